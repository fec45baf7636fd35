"""Each sender's request as a report. docs/live.md says where each protocol is defined."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

from drivelens.live.reports import SENSORS, Fix, Refused, Report, SensorSample, Tracker
from drivelens.units import KMH, KNOT, MPH

SPEED_UNITS = {"m/s": 1.0, "knots": KNOT, "km/h": KMH, "mph": MPH}
MAX_AHEAD_S = 600.0  # a clock that is further ahead is wrong
EARLIEST_AT = 946_684_800.0  # the year 2000; a receiver that has no time yet says 1970 or 1980
MAX_SECONDS = 1e11  # a larger timestamp counts milliseconds
MAX_NAME_LENGTH = 80
MAX_READING = 1e6

_SENSOR_LOGGER_NAMES = {
    "totalacceleration": "accel",  # only Android has it
    "accelerometer": "linear",
    "gravity": "gravity",
    "gyroscope": "gyro",
    "magnetometer": "mag",
}
_SENSOR_CODES = {theirs: SENSORS.index(ours) for theirs, ours in _SENSOR_LOGGER_NAMES.items()}


@dataclass
class Message:
    query: str
    body: bytes
    received_at: float

    @cached_property
    def is_json(self) -> bool:
        return self.body[:64].lstrip().startswith((b"{", b"["))

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """Those of the query and of a form."""
        form = "" if self.is_json else self.body.decode(errors="replace")
        return parse_qsl(f"{form}&{self.query}")

    @cached_property
    def json(self) -> Any:
        """None if it is not JSON."""
        try:
            return json.loads(self.body) if self.is_json else None
        except (ValueError, RecursionError):
            return None

    def token(self) -> str:
        """An app may add a short identifier of its own to an address that holds the token."""
        if ids := [value for name, value in self.pairs if name in ("id", "deviceid")]:
            return max(ids, key=len)
        return str(self.json.get("device_id", "")) if isinstance(self.json, dict) else ""


@dataclass(frozen=True)
class Protocol:
    parse: Callable[[Message], Report]
    max_bytes: int
    answer: str = ""  # what the sender expects back, as JSON

    def read(self, message: Message) -> Report:
        if message.is_json and message.json is None:
            raise Refused("The report is not valid JSON.")
        try:
            report = self.parse(message)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise Refused("The report lacks a field that its protocol needs, or has one that is unreadable.") from None
        if times := report.times():
            if max(times) > message.received_at + MAX_AHEAD_S:
                raise Refused("The report is dated in the future. Check the device's clock.")
            if not all(time >= EARLIEST_AT for time in times):
                raise Refused("The report is dated before the year 2000. Check the device's clock.")
        return report


def _osmand(message: Message) -> Report:
    if message.is_json and "location" in message.json:
        one_or_more = message.json["location"]
        fixes = []
        for location in one_or_more if isinstance(one_or_more, list) else [one_or_more]:
            values = map(location["coords"].get, ("latitude", "longitude", "speed", "accuracy", "heading"))
            fixes += _fix(_time(location["timestamp"]), *values)
        return Report(fixes)
    fields = dict(message.pairs) | (message.json or {})
    latitude, longitude = fields["location"].split(",") if "location" in fields else map(fields.get, ("lat", "lon"))
    if (latitude is None and longitude is None) or str(fields.get("valid")).lower() in ("false", "0"):
        return Report()
    time = _time(fields["timestamp"]) if "timestamp" in fields else round(message.received_at, 3)
    if (unit := fields.get("speed_unit")) and unit not in SPEED_UNITS:
        raise Refused(f"The report's speed_unit is none of {', '.join(SPEED_UNITS)}.")
    speed, accuracy, heading = fields.get("speed"), fields.get("accuracy"), fields.get("bearing", fields.get("heading"))
    return Report(_fix(time, latitude, longitude, speed, accuracy, heading, unit=SPEED_UNITS.get(unit or "")))


def _owntracks(message: Message) -> Report:
    sent = message.json if message.body else {}  # an empty message says that a friend was removed
    fixes = []
    for each in sent if isinstance(sent, list) else [sent]:
        if each.get("_type") == "encrypted":
            raise Refused("The report is encrypted. Clear the encryption key in OwnTracks, and use HTTPS.")
        if each.get("_type") == "location":
            fixes += _fix(_time(each["tst"]), *map(each.get, ("lat", "lon", "vel", "acc", "cog")), unit=KMH)
    return Report(fixes)


def _sensor_logger(message: Message) -> Report:
    report = Report()
    for sample in message.json["payload"]:
        name, values = sample["name"], sample.get("values", sample)
        if name == "location":
            fields = map(values.get, ("latitude", "longitude", "speed", "horizontalAccuracy", "bearing"))
            report.fixes.extend(_fix(int(sample["time"]) / 10**9, *fields))
        elif name in _SENSOR_CODES:
            x, y, z = _number(values["x"]), _number(values["y"]), _number(values["z"])
            if abs(x) + abs(y) + abs(z) < MAX_READING:
                report.motion.append(SensorSample(int(sample["time"]) / 10**9, _SENSOR_CODES[name], x, y, z))
    return report


def _traccar(message: Message) -> Report:
    device, position = message.json["device"], message.json["position"]
    identifier = _name(device["uniqueId"])
    if not identifier:
        raise Refused("The report names no tracker.")
    tracker = Tracker(identifier, _name(device.get("name") or "") or identifier)
    if position.get("outdated") or position.get("valid") is False:  # Traccar repeats the last position it had
        return Report(tracker=tracker)
    latitude, longitude, speed, course = map(position.get, ("latitude", "longitude", "speed", "course"))
    accuracy = position.get("accuracy") or None  # Traccar writes 0 for unknown
    return Report(
        _fix(_time(position["fixTime"]), latitude, longitude, speed, accuracy, course, unit=KNOT), [], tracker
    )


def _fix(time: float, *sent: Any, unit: float | None = 1.0) -> list[Fix]:
    """From the latitude, longitude, speed, accuracy and heading. Empty where the device says that it has no fix."""
    latitude, longitude, speed, accuracy, heading = map(_number, sent)
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise Refused("The report's latitude or longitude is missing or impossible.")
    if latitude == longitude == 0:
        return []
    speed, heading = (value if value >= 0 else math.nan for value in (speed, heading))  # -1 stands for unknown
    return [Fix(time, latitude, longitude, speed * (unit or 1), accuracy, heading, unit is not None)]


def _number(sent: Any) -> float:
    return number if sent is not None and math.isfinite(number := float(sent)) else math.nan


def _time(sent: Any) -> float:
    try:
        count = float(sent)
    except ValueError:
        day, mark, clock = sent.partition("T")
        moment = datetime.fromisoformat(day + mark + clock.replace(" ", "+"))  # a query turns a plus into a space
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return count / 1000 if count > MAX_SECONDS else count


def _name(sent: object) -> str:
    return " ".join("".join(filter(str.isprintable, str(sent)[:MAX_NAME_LENGTH])).split())


PROTOCOLS: Mapping[str, Protocol] = {
    "osmand": Protocol(_osmand, 2**20),
    "owntracks": Protocol(_owntracks, 2**20, answer="[]"),
    "sensorlogger": Protocol(_sensor_logger, 8 * 2**20),
    "traccar": Protocol(_traccar, 2**20),
}
