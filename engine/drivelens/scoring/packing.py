"""An analysed trip as the store keeps it for scoring, and many such trips as the scorer takes them."""

import math
import zlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time
from operator import attrgetter, sub
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.analysis import ANALYSIS_VERSION, LIMIT_SOURCES, Motion, TripAnalysis
from drivelens.arrays import Floats, Ints
from drivelens.behaviours.measures import CANDIDATE, NUMBERS, ByTrip, Records, TripMeasures, as_bytes
from drivelens.behaviours.registry import BEHAVIOURS, KINDS, ON_TRIPS
from drivelens.geodesy import EARTH_RADIUS_M, steps_m
from drivelens.ingest.zones import zone_at

VISIT = np.dtype([("cell", "<u4"), ("metres", "<u2")])  # part of the store's format
CELL_M = 250.0  # a junction and the braking before it
FULLY_CHECKED_S = 60.0  # the longest step between fixes that counts in full as checked against its limit

# Stored with each trip. A new behaviour changes it too, so that older trips are analysed again.
CURRENT_ANALYSIS = zlib.crc32(repr((ANALYSIS_VERSION, *ON_TRIPS)).encode()) >> 1

_numbers_of = attrgetter(*NUMBERS)
_IS_TIME = [name.endswith("_s") for name in NUMBERS]

_OWNER_OF_CODE = np.full(256, len(ON_TRIPS), np.uint8)  # a place in `ON_TRIPS`, or past its end for an unknown kind
for _place, _behaviour in enumerate(ON_TRIPS.values()):
    _OWNER_OF_CODE[[kind.code for kind in _behaviour.kinds]] = _place


def trip_facts(analysis: TripAnalysis) -> dict[str, Any]:
    """The columns of a trip that say when it ran, how much driving it holds, and which behaviours that could show."""
    trip, exposure, origin_at = analysis.trip, analysis.exposure, analysis.trip.origin.timestamp()
    track = trip.fixes if len(trip.fixes) and math.isfinite(trip.fixes.latitude[0]) else trip.fixes.placed()
    zone = zone_at(track.latitude[0], track.longitude[0]) if len(track) else None
    day = trip.moment(trip.start_s).astimezone(zone or UTC).date()
    return {
        "started_at": origin_at + trip.start_s,
        "ended_at": origin_at + trip.end_s,
        "noon_at": datetime.combine(day, time(12), zone or UTC).timestamp(),
        "time_zone": zone.key if zone else None,
        "distance_m": None if exposure.distance_m is None else float(exposure.distance_m),
        "measurable_m": float(exposure.measurable_m),
        "unseen_m": float(exposure.unseen_m),
        **_limit_distances(analysis),
        "moving_s": float(exposure.seconds_at_kmh.sum()),
        "gps_only": "accel" not in analysis.motion.sensors,
        "max_speed": None if exposure.max_speed is None else float(exposure.max_speed),
        "measured": ",".join([name for name, one in ON_TRIPS.items() if one.measurable(analysis)]),
        "analysis_version": CURRENT_ANALYSIS,
    }


def candidate_records(analysis: TripAnalysis) -> Records:
    if not (candidates := [one for behaviour in ON_TRIPS.values() for one in behaviour.measure(analysis)]):
        return np.empty(0, CANDIDATE)
    start_s = analysis.trip.start_s
    offsets = [start_s if is_time else 0.0 for is_time in _IS_TIME]
    rows = [(KINDS[one.kind].code, one.real, *map(sub, _numbers_of(one), offsets)) for one in candidates]
    return np.array(rows, CANDIDATE)


def measures_of(trips: pd.DataFrame, candidates: Iterable[ByTrip], speeds: ByTrip) -> TripMeasures:
    """`trips` has the columns in `FACTS`. A behaviour that a trip's analysis did not know is not measured on it."""
    codes, spellings = pd.factorize(trips["measured"])
    by_spelling = [[name in measured.split(",") for name in BEHAVIOURS] for measured in spellings]
    shows = np.array(by_spelling, bool).reshape(-1, len(BEHAVIOURS))[codes]
    return TripMeasures(trips.drop(columns="measured"), shows, _by_behaviour(candidates), speeds)


def _by_behaviour(blocks: Iterable[ByTrip]) -> dict[str, ByTrip]:
    """Sorts one block of trips at a time, so that a fleet's candidates are never in memory twice."""
    packed = {name: (bytearray(), bytearray()) for name in ON_TRIPS}
    for block in blocks:
        owner = _OWNER_OF_CODE.take(block.records["kind"])
        records, trip = block.take(owner.argsort(kind="stable"))
        edges = np.r_[0, np.bincount(owner, minlength=len(ON_TRIPS)).cumsum()]
        for (own_records, own_trips), first, stop in zip(packed.values(), edges, edges[1:], strict=False):
            own_records += as_bytes(records[first:stop]).data
            own_trips += trip[first:stop].astype(np.int64, copy=False).data
    return {
        name: ByTrip(np.frombuffer(own_records, CANDIDATE), np.frombuffer(own_trips, np.int64))
        for name, (own_records, own_trips) in packed.items()
    }


def unpack(blobs: Sequence[bytes], layout: np.dtype[Any]) -> tuple[NDArray[Any], Ints]:
    """Many trips' items end to end, and how many each trip has."""
    sizes = np.fromiter(map(len, blobs), np.int64, len(blobs))
    return np.frombuffer(b"".join(blobs), layout), sizes // layout.itemsize


def cell_at(latitude: Floats, longitude: Floats) -> NDArray[np.uint32]:
    """The square of the map that holds each place. Numbers repeat only 16,000 km apart."""
    cells_per_degree = np.radians(EARTH_RADIUS_M) / CELL_M
    row = np.floor(latitude * cells_per_degree)
    column = np.floor(longitude * cells_per_degree * np.cos(np.radians(np.round(row / cells_per_degree))))
    return np.asarray(((row.astype(np.int64) & 0xFFFF) << 16) | (column.astype(np.int64) & 0xFFFF), np.uint32)


def visited_cells(motion: Motion) -> bytes:
    """A VISIT for each cell of the map where harsh events could have shown."""
    if not (motion.dense and motion.measurable.any()):
        return b""
    steps = steps_m(motion.latitude, motion.longitude)
    seen = np.flatnonzero(motion.measurable[1:] & (steps > 0))
    cells, cell_of_step = np.unique(cell_at(motion.latitude[seen], motion.longitude[seen]), return_inverse=True)
    visits = np.empty(len(cells), VISIT)
    visits["cell"] = cells
    visits["metres"] = np.minimum(np.bincount(cell_of_step, steps[seen]).round(), np.iinfo(np.uint16).max)
    return visits.tobytes()


def _limit_distances(analysis: TripAnalysis) -> dict[str, float | None]:
    """The distance with a limit from any source, or None where limits were not looked up; and its estimated part.

    Longer steps average speeding away, about as the square of their length, so only that part of them counts.
    """
    limits, motion, exposure = analysis.limits, analysis.motion, analysis.exposure
    if limits is None or not exposure.distance_m:
        return {"known_limit_m": None, "estimated_limit_m": 0.0}
    seconds = np.diff(motion.time)
    metres = np.nan_to_num(motion.speed[:-1] + motion.speed[1:]) * seconds
    checked_m = metres / np.maximum(seconds / FULLY_CHECKED_S, 1) ** 2
    by_source = np.bincount(limits.source[limits.at(motion.time[:-1]), 0], checked_m, len(LIMIT_SOURCES))
    seen_m = max(exposure.distance_m - exposure.unseen_m, 0)
    _, estimated, *surer = (by_source * seen_m / (metres.sum() or 1)).tolist()
    return {"known_limit_m": estimated + sum(surer), "estimated_limit_m": estimated}
