"""A device's samples as a recording, by the steps that the rows of a file go through."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from drivelens.arrays import Floats
from drivelens.ingest import ReadOptions
from drivelens.ingest.context import Reading
from drivelens.ingest.logs.devices import NO_GRAVITY
from drivelens.ingest.logs.fixes import one_per_time, without_held
from drivelens.ingest.logs.physics import check_against_route
from drivelens.ingest.logs.recordings import SECOND_DIGITS
from drivelens.ingest.logs.speed_units import unit_among
from drivelens.ingest.logs.streams import Stream, rising, without_frozen
from drivelens.ingest.receipt import Receipt
from drivelens.live.apps import APPS
from drivelens.live.protocols import SPEED_UNITS
from drivelens.live.reports import SENSORS, Fix, SensorSample, unpack
from drivelens.recording import NO_FIXES, Fixes, Recording, Sensor

UNITS_IN_USE = ("m/s", "knots", "km/h")  # by apps that send OsmAnd queries; each is near twice the next
UNIT_UNKNOWN = (
    "DriveLens cannot yet tell whether this device sends its speed in m/s, knots or km/h. "
    "Until it can, it works out the speed from the positions."
)
_ONE_VEHICLE = ReadOptions(columns={"vehicle_id": "none"})


class Habits(NamedTuple):
    """What a device's reports leave unsaid, as far as its earlier drives have shown it."""

    speed_unit: str | None = None  # set once the distances between fixes have proved it
    accel_reversed: bool = False


@dataclass(frozen=True)
class Assembled:
    recording: Recording
    receipt: Receipt
    habits: Habits
    problem: str | None  # that its owner could mend
    speed_reported: bool  # its newest fix came with a speed, in a unit that was known by then


def assemble(reports: Sequence[Any], device: Any) -> Assembled:
    """From one or more rows of the reports table, and their device's row."""
    fixes, motion = unpack((row.fixes for row in reports), Fix), unpack((row.motion for row in reports), SensorSample)
    habits = Habits(device.speed_unit, device.accel_reversed)
    receipt = Receipt(file="Live reports", format="live", rows=len(fixes) + len(motion))
    reading, streams, problem = Reading(receipt.file, _ONE_VEHICLE, receipt), dict[str, Stream](), None
    origin_at = math.floor(min(rows[0, 0] for rows in (fixes, motion) if len(rows)))

    def stream(rows: Floats, values: slice) -> Stream:
        time = np.round(rows[:, 0] - origin_at, SECOND_DIGITS)
        return Stream(np.zeros(len(rows), np.int64), time, rows[:, values].T.copy())

    if len(fixes):
        track, unstated = stream(fixes, slice(1, 6)), (fixes[:, 6] == 0) & (fixes[:, 3] > 0)
        if unstated.any():
            sent = track[np.flatnonzero(fixes[:, 6] == 0)]
            unit = unit_among(sent, UNITS_IN_USE, habits.speed_unit or APPS[device.app].speed_unit)
            proven = unit == habits.speed_unit or unit == unit_among(sent, UNITS_IN_USE, None)
            track.values[2, unstated] *= SPEED_UNITS.get(unit or "", np.nan)
            habits, problem = habits._replace(speed_unit=unit if proven else None), None if unit else UNIT_UNKNOWN
        streams["fixes"] = without_held(one_per_time(track, reading), reading)
    for code, name in enumerate(SENSORS):
        if len(sensor := rising(stream(motion[motion[:, 1] == code], slice(2, 5)), None, reading)) > 1:
            streams[name] = without_frozen(sensor, reading) if name in ("accel", "gyro") else sensor
    if accel := _with_gravity(streams):
        streams["accel"] = replace(accel, values=accel.values * (-1 if habits.accel_reversed else 1))
        if _turned_round(streams, reading):
            habits = habits._replace(accel_reversed=not habits.accel_reversed)
    elif "linear" in streams:
        problem = NO_GRAVITY
    sensors = {name: Sensor(one.time, one.values.T) for name, one in streams.items() if name != "fixes"}
    route = Fixes(streams["fixes"].time, *streams["fixes"].values) if "fixes" in streams else NO_FIXES
    origin = datetime.fromtimestamp(origin_at, UTC)
    recording = Recording(origin, route, sensors.get("accel"), sensors.get("gyro"), sensors.get("mag"))
    newest = Fix(*fixes[-1]) if len(fixes) else Fix(0, 0, 0)
    unit_known = newest.unit_known or (habits.speed_unit and habits.speed_unit == device.speed_unit)
    return Assembled(recording, receipt, habits, problem, bool(unit_known and newest.speed >= 0))


def _with_gravity(streams: dict[str, Stream]) -> Stream | None:
    if "accel" in streams or not {"linear", "gravity"} <= streams.keys():
        return streams.get("accel")
    linear, gravity = streams["linear"], streams["gravity"]
    return replace(linear, values=linear.values + [np.interp(linear.time, gravity.time, g) for g in gravity.values])


def _turned_round(streams: dict[str, Stream], reading: Reading) -> bool:
    """Corrects the accelerometer's sign in place, if the route shows it to be wrong. A push does not name its phone."""
    compared = {name: stream for name, stream in streams.items() if name in ("fixes", "accel")}
    before = streams["accel"].values.sum(axis=1)
    check_against_route(compared, None, False, reading)
    return bool(before @ streams["accel"].values.sum(axis=1) < 0)
