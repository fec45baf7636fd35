"""Axes, units and signs, checked against physics: a route has one scale, and gravity is 1 g and points down."""

from dataclasses import replace

import numpy as np

from drivelens.arrays import Floats
from drivelens.geodesy import bearing, steps_m, wrap
from drivelens.ingest.context import Reading
from drivelens.ingest.logs.streams import Stream
from drivelens.ingest.tables.columns import given_unit
from drivelens.ingest.tables.vocabulary import UNITS
from drivelens.units import G

MIN_PAIRS = 8
MAX_PAIRS = 20_000
DENSE_S = 15.0  # between fixes further apart than this, a straight line is clearly shorter than the road
SWAPPED_SPREAD = 0.25  # steps whose length differs this much at one speed are not merely noisy
MAX_TURN_RATE = 8.0  # rad/s; a hundredth of the samples beyond it are degrees
WINDOW_S = 4.0  # long enough that the GPS delay does not hide a turn or a brake


def looks_swapped(fixes: Stream) -> bool:
    """With the two swapped, a step's length depends on its direction, so no unit of speed fits every step."""
    fixes = _spaced(fixes[:MAX_PAIRS])[: MAX_PAIRS // 10]
    spreads = []
    for rows in [0, 1, 2], [1, 0, 2]:
        ratios = _ratios(replace(fixes, values=fixes.values[rows]))
        if len(ratios) < MIN_PAIRS or np.abs(fixes.values[rows[0]]).max() > 90:
            return False
        spreads.append(np.ptp(np.log(np.sort(ratios)[[len(ratios) // 10, -1 - len(ratios) // 10]])))
        if spreads[0] < SWAPPED_SPREAD:
            return False
    return bool(spreads[1] < spreads[0] / 3)


def _spaced(fixes: Stream) -> Stream:
    """Positions at least 2 s apart, so that noise counts for little."""
    fixes = fixes[np.flatnonzero(~np.isnan(fixes.values[0, : 50 * MAX_PAIRS]))]
    return fixes[:: max(1, round(2 / np.nan_to_num(fixes.step_s(), nan=2)))][:MAX_PAIRS]


def _ratios(fixes: Stream) -> Floats:
    """Each short step's length over the distance that its speeds claim."""
    latitude, longitude, speed = fixes.values[:3]
    seconds, covered, claimed = np.diff(fixes.time), steps_m(latitude, longitude), (speed[1:] + speed[:-1]) / 2
    usable = fixes.follows() & (seconds <= DENSE_S) & (claimed > 0) & (covered > 2 * seconds)
    # While the vehicle is mostly slow, GPS noise passes for distance.
    usable &= np.count_nonzero(usable) >= np.count_nonzero(claimed > 0) / 4
    return np.asarray(covered[usable] / (claimed * seconds)[usable])


def with_gravity(accel: Stream, unit: str | None, reading: Reading) -> Stream | None:
    """The stream in m/s², or None if gravity has been taken out of it."""
    width = int(np.clip(np.nan_to_num(1 / accel.step_s(), nan=1), 1, min(len(accel), 200)))
    starts = np.linspace(0, len(accel) - width, 200).astype(int)
    sizes = np.linalg.norm(accel.values[:, starts[:, None] + np.arange(width)].mean(axis=2), axis=0)
    low, size, high = np.quantile(sizes, [0.25, 0.5, 0.75])
    if unit and 0.8 < low / G < 1.25:  # on a race track, only the calmer moments feel gravity alone
        size = low
    elif high - low > 0.3 * size or not size:
        return None
    assumed = unit or "m/s²"
    written = size / UNITS["accel"][assumed]
    candidates = [assumed] if given_unit("accel", reading) else [assumed, *UNITS["accel"]]
    found = next((name for name in candidates if 0.8 < written * UNITS["accel"][name] / G < 1.25), None)
    if found is None and written < 100:
        return None
    reading.receipt.units["acceleration"] = found or "raw counts"
    if found == assumed:
        return accel
    reading.note(f"Acceleration was read in {found or 'raw counts'}, because gravity shows as {written:.4g}.")
    factor = UNITS["accel"][found] / UNITS["accel"][assumed] if found else G / size
    return replace(accel, values=accel.values * factor)


def check_against_route(streams: dict[str, Stream], gyro_unit: str | None, sign_known: bool, reading: Reading) -> None:
    """Corrects, in place, an accelerometer with the iPhone's sign, and a gyroscope in degrees or running clockwise."""
    gyro = streams.get("gyro")
    if sign_known and (gyro_unit or not gyro):
        return
    sign, turn_ratio = _compare_with_route(streams) if "accel" in streams and "fixes" in streams else (1, np.nan)
    if sign < 0 and not sign_known:
        streams["accel"].values[:] *= -1
        reading.note("The accelerometer's readings have the opposite sign, as an iPhone's do. This was corrected.")
    if gyro and turn_ratio < 0 and not sign_known:
        gyro.values[:] *= -1
        reading.note("The gyroscope counts clockwise turns as positive. This was corrected.")
    if gyro and not gyro_unit:
        fast = np.quantile(np.abs(gyro.values[:, :: max(1, len(gyro) // 5000)]).max(axis=0), 0.99) > MAX_TURN_RATE
        if fast if np.isnan(turn_ratio) else abs(turn_ratio) > 15:
            gyro.values[:] *= UNITS["gyro"]["deg/s"]
            reading.receipt.units["rotation"] = "deg/s"
            reading.note("The turn rates are too fast to be rad/s, so they were read as deg/s.")


def _compare_with_route(streams: dict[str, Stream]) -> tuple[int, float]:
    """The accelerometer's sign, and the gyroscope's turn over the route's: 1 and NaN without clear evidence."""
    group = int(streams["accel"].group[len(streams["accel"]) // 2])
    fixes = streams["fixes"].of_group(group)
    fixes = fixes[np.flatnonzero(~np.isnan(fixes.values[0]))]
    fixes = fixes[np.flatnonzero(np.diff(fixes.time // WINDOW_S, prepend=-np.inf))]
    if len(fixes) < 15:
        return 1, np.nan
    latitude, longitude = fixes.values[:2]
    speed, edges = steps_m(latitude, longitude) / np.diff(fixes.time), (fixes.time[1:] + fixes.time[:-1]) / 2
    seconds = np.diff(edges)
    turn_rate = -wrap(np.diff(bearing(latitude[:-1], longitude[:-1], latitude[1:], longitude[1:]))) / seconds
    route = np.column_stack([np.diff(speed) / seconds, turn_rate * (speed[1:] + speed[:-1]) / 2])
    felt = _window_means(streams["accel"].of_group(group), edges)
    usable = (np.minimum(speed[1:], speed[:-1]) > 2) & (seconds < 3 * WINDOW_S) & ~np.isnan(felt[:, 0])
    usable &= np.abs(route).max(axis=1) < G
    if usable.sum() < 12 or route[usable].std(axis=0).min() < 0.15:
        return 1, np.nan
    up = felt[usable].mean(axis=0)
    route, felt = route[usable] - route[usable].mean(axis=0), felt[usable] - up
    (forward, left), *_ = np.linalg.lstsq(route, felt)
    # Forward × left points up whichever sign the sensor has, while the gravity that it reads turns with the sign.
    agreement = np.cross(forward, left) @ up / np.linalg.norm(up)
    if np.sum((felt - route @ [forward, left]) ** 2) > np.sum(felt**2) / 2 or abs(agreement) < 0.3:
        return 1, np.nan
    sign = 1 if agreement > 0 else -1
    if "gyro" not in streams:
        return sign, np.nan
    turned = _window_means(streams["gyro"].of_group(group), edges) @ (sign * up / np.linalg.norm(up))
    usable &= ~np.isnan(turned)
    if usable.sum() < 12 or not turned[usable].std() or abs(np.corrcoef(turned[usable], turn_rate[usable])[0, 1]) < 0.7:
        return sign, np.nan
    return sign, float(np.polyfit(turn_rate[usable], turned[usable], 1)[0])


def _window_means(sensor: Stream, edges: Floats) -> Floats:
    """One row for each window between `edges`; NaN where the sensor has no sample."""
    cuts = np.searchsorted(sensor.time, edges)
    counts = np.diff(cuts)
    means = np.full((len(counts), 3), np.nan)
    if counts.any():
        sums = np.add.reduceat(sensor.values[:, : cuts[-1]], cuts[:-1][counts > 0], axis=1)
        means[counts > 0] = (sums / counts[counts > 0]).T
    return means
