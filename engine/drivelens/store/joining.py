"""One recording from the parts that several files each hold of it, and whether two parts are of one drive."""

import math
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from drivelens.arrays import Bools, Floats, Ints
from drivelens.geodesy import distance_m, wrap
from drivelens.recording import Fixes, Recording, Sensor
from drivelens.store.parts import Period
from drivelens.store.samples import FIX_FIELDS, SENSORS
from drivelens.store.timeline import Timeline

SLACK_S = 5.0  # two exports of one drive may begin or end this far apart through rounding and cleaning
SPARSE_S = 3.0  # fixes further apart than this hide harsh events, so they give way to a log twice as dense
SAME_SAMPLE_S = 1e-5  # more than the rounding of a time since 1970
SAME_READING = 0.01  # m/s²: below any accelerometer's noise, above an export's rounding


def join(parts: Sequence[Recording]) -> Recording:
    """On the earliest of their clocks. Each sensor is taken from the first part that has it at that time.

    What one connected device sent is kept whole, however its pieces interleave.
    """
    if len(parts) == 1:
        return parts[0]
    time, kept = _kept_samples(parts, "fixes")
    fixes = Fixes(time, *(np.concatenate([getattr(p.fixes, name) for p in parts])[kept] for name in FIX_FIELDS[1:]))
    accel, gyro, mag = (_joined_sensor(parts, name) for name in SENSORS)
    return Recording(_origin(parts), fixes, accel, gyro, mag)


def seconds_added(
    parts: Sequence[Recording], newcomer: Recording, from_at: float = -math.inf, until_at: float = math.inf
) -> float:
    """For how long in that time the newcomer would be used, by the sensor that it adds most to. Zero if not at all."""
    origin_at, added = _origin([*parts, newcomer]).timestamp(), [0.0]
    for name in ("fixes", *SENSORS):
        clocks = _clocks([*parts, newcomer], name)
        used = clocks[-1][_used([*parts, newcomer], clocks, name)[-1]] + origin_at
        added.append(np.count_nonzero((used >= from_at) & (used <= until_at)) * (_interval(clocks[-1]) or 1.0))
    return max(added)


def metres_apart(a: Recording, b: Recording) -> float | None:
    """How far apart the two usually were while both logged. None if their fixes cannot tell."""
    tracks = [
        Fixes(time, trip.fixes.latitude, trip.fixes.longitude, trip.fixes.speed)[np.isfinite(trip.fixes.latitude)]
        for trip, time in zip((a, b), _clocks([a, b], "fixes"), strict=True)
    ]
    if min(map(len, tracks)) < 2:
        return None
    dense, sparse = sorted(tracks, key=lambda track: _interval(track.time))
    sparse = sparse[_during(sparse.time, dense.time, SLACK_S)]
    if not len(sparse):
        return None
    latitude = np.interp(sparse.time, dense.time, dense.latitude)
    longitude = wrap(np.interp(sparse.time, dense.time, np.unwrap(dense.longitude, period=360)), 180)
    return float(np.median(distance_m(latitude, longitude, sparse.latitude, sparse.longitude)))


def same_accelerometer(a: Recording, b: Recording) -> bool:
    if not (a.accel and b.accel):
        return False
    time_a, time_b = _clocks([a, b], "accel")
    both = _during(time_a, time_b, SLACK_S)
    differences = np.interp(time_a[both], time_b, b.accel.xyz[:, 0]) - a.accel.xyz[both, 0]
    return bool(both.any() and np.median(np.abs(differences)) < SAME_READING)


def _joined_sensor(parts: Sequence[Recording], name: str) -> Sensor | None:
    readings = [sensor.xyz for part in parts if (sensor := getattr(part, name))]
    if not readings:
        return None
    time, kept = _kept_samples(parts, name)
    return Sensor(time, np.concatenate(readings)[kept])


def _kept_samples(parts: Sequence[Recording], name: str) -> tuple[Floats, Ints]:
    """Their times, rising strictly, and their positions among all the parts' samples laid end to end."""
    clocks = _clocks(parts, name)
    kept = np.flatnonzero(np.concatenate(_used(parts, clocks, name)))
    time, first = np.unique(np.concatenate(clocks)[kept], return_index=True)
    return time, kept[first]


def _origin(parts: Sequence[Recording]) -> datetime:
    return min(part.origin for part in parts)


def _clocks(parts: Sequence[Recording], name: str) -> list[Floats]:
    origin = _origin(parts)
    return [
        channel.time + (part.origin - origin).total_seconds() if (channel := getattr(part, name)) else np.empty(0)
        for part in parts
    ]


def _used(parts: Sequence[Recording], clocks: list[Floats], name: str) -> list[Bools]:
    used = [np.ones(len(clock), bool) for clock in clocks]
    spans = {index: Period(float(clock[0]), float(clock[-1])) for index, clock in enumerate(clocks) if len(clock)}
    timeline = Timeline(spans, spans.__getitem__)
    for earlier, later in ((one, other) for one, span in spans.items() for other in timeline.near(span, 1)):
        if later <= earlier or spans[earlier].shared_s(spans[later]) <= -1:
            continue
        if parts[earlier].device_id and parts[earlier].device_id == parts[later].device_id:
            first, stop = (clocks[earlier].searchsorted(clocks[later] + by) for by in (-SAME_SAMPLE_S, SAME_SAMPLE_S))
            used[later] &= first == stop
        else:
            sparse = _interval(clocks[earlier]) > max(SPARSE_S, 2 * _interval(clocks[later]))
            loser, winner = (earlier, later) if name == "fixes" and sparse else (later, earlier)
            used[loser] &= ~_during(clocks[loser], clocks[winner], 0.0 if name == "fixes" else SLACK_S)
    return used


def _during(time: Floats, clock: Floats, least_hole_s: float) -> Bools:
    """Whether the clock was running at each time. Late samples can fill the holes in it that are at least that long.

    There is a margin, so that one sample whose time was rounded in two ways is not taken for two.
    """
    if not len(clock):
        return np.zeros(len(time), bool)
    interval, edges = _interval(clock), np.r_[-np.inf, clock, np.inf]
    after = clock.searchsorted(time) + 1
    since, until = time - edges[after - 1], edges[after] - time
    hole = since + until
    margin = np.where(np.isinf(hole), min(interval, 1.0), interval) / 2
    return np.asarray((hole <= max(1.5 * interval, least_hole_s)) | (np.minimum(since, until) <= margin + 1e-6))


def _interval(time: Floats) -> float:
    return float(np.median(np.diff(time))) if len(time) > 1 else 0.0
