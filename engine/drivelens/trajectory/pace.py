"""Recognises walks, rides and trains by their pace, with rules that can be read out to the person who made the trip.

Few real routes are public, and classifiers trained on them learn the routes. The limits here are those of legs, small
motors and railways.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy  # which loads its parts when they are first used, and most drives use none

from drivelens.arrays import Floats, Ints
from drivelens.batch import Batch, in_batches, slices_of
from drivelens.geodesy import to_local
from drivelens.recording import Fixes
from drivelens.units import KM, KMH

MODES = ("walk", "bicycle", "train")

STEP_S = 5.0
WINDOW_S = 30.0  # a phone in a pocket or among towers is tens of metres off, which this long a stretch evens out
STANDING = 2 * KMH
TOP_QUANTILE = 0.9  # of the moving time: what lies above it may be a jump

WALK_USUAL, WALK_TOP = 6.5 * KMH, 12 * KMH
RIDE_TOP = 30 * KMH  # the motors of e-bikes and scooters stop helping at 25 or 32 km/h
RIDE_SHORTEST_M, LONG_RIDE_M = 800.0, 3 * KM  # a van may cross a yard at an even pace
# Usual over top speed: a rider keeps near the top, and a slow car surges between halts. Less is asked of a long ride,
# because a car seldom goes that far without once speeding up.
SHORT_RIDE_EVENNESS, LONG_RIDE_EVENNESS = 0.75, 0.55
FEWEST_SLOW_FIXES = 12  # a few sparse fixes blur the stops and starts of a queue into a steady walk
ENGINE = 55 * KMH  # no rider keeps this up on an ordinary trip

RAIL_HALT, RAIL_FAST, RAIL_USUAL = 15 * KMH, 85 * KMH, 40 * KMH
RAIL_CHANGES = 5  # between halted and fast: three runs from station to station
RAIL_LONGEST_RUN_M = 16 * KM  # on average; a motorway drive with a few breaks has longer ones
RAIL_SHORTEST_M = 2 * KM
RAIL_MOST_ACCELERATION = 1.6  # m/s²; more would fell standing passengers


def modes_by_pace(tracks: Sequence[Fixes]) -> Iterator[str | None]:
    """For each, one of MODES, or None for what moves like a road vehicle. A scooter counts as a bicycle."""
    for some in in_batches(tracks, len):
        windows = _windows(some)
        speed, moving = windows.speed, windows.speed > STANDING
        figures = (
            windows.counts(moving) * STEP_S,
            windows.sums(speed, speed >= 0) * STEP_S,
            *windows.quantiles(speed, moving, [0.5, TOP_QUANTILE]),
            _rail_changes(windows),
        )
        rows = zip(some, slices_of(windows.owner, windows.count), *(each.tolist() for each in figures), strict=True)
        for track, own, moving_s, *pace in rows:
            yield _mode(track, speed[own], *pace) if moving_s >= WINDOW_S else None


def _mode(track: Fixes, speed: Floats, distance_m: float, usual: float, top: float, changes: int) -> str | None:
    if top < RIDE_TOP and (len(track.placed()) < FEWEST_SLOW_FIXES or _had_an_engine(track, speed)):
        return None
    if usual < WALK_USUAL and top < WALK_TOP:
        return "walk"
    if top < RIDE_TOP and distance_m > RIDE_SHORTEST_M:
        evenness = np.interp(distance_m, (RIDE_SHORTEST_M, LONG_RIDE_M), (SHORT_RIDE_EVENNESS, LONG_RIDE_EVENNESS))
        if usual > evenness * top:
            return "bicycle"
    between_stations = changes >= RAIL_CHANGES and 2 * distance_m / changes < RAIL_LONGEST_RUN_M
    return "train" if between_stations and usual > RAIL_USUAL and not _too_brisk_for_rail(track) else None


def goes_far_and_fast(track: Fixes) -> bool:
    """Whether it usually moves at a train's speed, and gets somewhere: positions from cell masts only jump about."""
    track = track.placed()
    speed = _windows([track]).speed
    away_m = np.hypot(*to_local(track.latitude[-1], track.longitude[-1], track.latitude[0], track.longitude[0]))
    return bool(away_m > RAIL_SHORTEST_M and 2 * np.sum(speed > RAIL_USUAL) > np.sum(speed > STANDING))


def _windows(tracks: Sequence[Fixes]) -> Batch:
    """Every STEP_S of each track, with the speed in a straight line over the next WINDOW_S. Each needs a position."""
    fixes, ahead = Batch.of(tracks).placed(), round(WINDOW_S / STEP_S)
    home, start_s, end_s = fixes.edges[fixes.owner], fixes.time[fixes.edges[:-1]], fixes.time[fixes.edges[1:] - 1]
    east, north = to_local(fixes.latitude, fixes.longitude, fixes.latitude[home], fixes.longitude[home])
    owner = np.arange(fixes.count).repeat(np.ceil((end_s - start_s) / STEP_S).astype(int))
    time = start_s[owner] + STEP_S * (np.arange(len(owner)) - owner.searchsorted(owner))
    east, north = (fixes.interpolate(owner, time, axis) for axis in (east, north))
    first = np.flatnonzero(owner[ahead:] == owner[:-ahead])
    speed = np.hypot(east[first + ahead] - east[first], north[first + ahead] - north[first]) / WINDOW_S
    return Batch(fixes.count, owner[first], time[first], speed * np.nan, speed * np.nan, speed)


def _rail_changes(windows: Batch) -> Ints:
    """How often each track goes from halted to fast, or back."""
    either = windows.where((windows.speed < RAIL_HALT) | (windows.speed > RAIL_FAST))
    return either.counts(np.diff(either.speed > RAIL_FAST) & ~either.seam)


def _had_an_engine(track: Fixes, window_speed: Floats) -> bool:
    """A long crawl must not hide one fast stretch. A jump of the GPS is fast for one window only, or one fix."""
    runs = (window_speed, 2 * round(WINDOW_S / STEP_S)), (track.speed[np.isfinite(track.speed)], 3)
    return any(
        scipy.ndimage.minimum_filter1d(speed, length, mode="constant").max(initial=0) > ENGINE for speed, length in runs
    )


def _too_brisk_for_rail(track: Fixes) -> bool:
    """A car on a fast road with traffic lights halts as often as a train, but its logged speed changes sooner."""
    logged = track[np.isfinite(track.speed)]
    if len(logged) < 2:
        return False
    speed = np.interp(np.arange(logged.time[0], logged.time[-1], STEP_S), logged.time, logged.speed)
    return bool(np.count_nonzero(np.abs(np.diff(speed)) > RAIL_MOST_ACCELERATION * STEP_S) >= RAIL_CHANGES)
