"""Recognises walks, rides and trains by their pace, with rules that can be read out to the person who made the trip.

Few real routes are public, and classifiers trained on them learn the routes. The limits here are those of legs, small
motors and railways.
"""

import numpy as np
from scipy.ndimage import minimum_filter1d

from drivelens.arrays import Floats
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


def mode_by_pace(track: Fixes) -> str | None:
    """One of MODES, or None for what moves like a road vehicle. A scooter counts as a bicycle."""
    placed = track.placed()
    speed = _window_speeds(placed)
    moving = speed[speed > STANDING]
    if len(moving) * STEP_S < WINDOW_S:
        return None
    last = len(moving) - 1  # on a short trip, np.quantile takes as long as all the rest
    usual, top = np.interp([last / 2, TOP_QUANTILE * last], np.arange(last + 1), np.sort(moving))
    distance_m = speed.sum() * STEP_S
    if top < RIDE_TOP and (len(placed) < FEWEST_SLOW_FIXES or _had_an_engine(track, speed)):
        return None
    if usual < WALK_USUAL and top < WALK_TOP:
        return "walk"
    evenness = np.interp(distance_m, (RIDE_SHORTEST_M, LONG_RIDE_M), (SHORT_RIDE_EVENNESS, LONG_RIDE_EVENNESS))
    if top < RIDE_TOP and usual > evenness * top and distance_m > RIDE_SHORTEST_M:
        return "bicycle"
    changes = np.count_nonzero(np.diff(speed[(speed < RAIL_HALT) | (speed > RAIL_FAST)] > RAIL_FAST))
    between_stations = changes >= RAIL_CHANGES and 2 * distance_m / changes < RAIL_LONGEST_RUN_M
    return "train" if between_stations and usual > RAIL_USUAL and not _too_brisk_for_rail(track) else None


def goes_far_and_fast(track: Fixes) -> bool:
    """Whether it usually moves at a train's speed, and gets somewhere: positions from cell masts only jump about."""
    track = track.placed()
    speed = _window_speeds(track)
    away_m = np.hypot(*to_local(track.latitude[-1], track.longitude[-1], track.latitude[0], track.longitude[0]))
    return bool(away_m > RAIL_SHORTEST_M and 2 * np.sum(speed > RAIL_USUAL) > np.sum(speed > STANDING))


def _window_speeds(track: Fixes) -> Floats:
    east, north = to_local(track.latitude, track.longitude, track.latitude[0], track.longitude[0])
    place = np.interp(np.arange(track.time[0], track.time[-1], STEP_S), track.time, east + 1j * north)
    steps = round(WINDOW_S / STEP_S)
    return np.asarray(np.abs(place[steps:] - place[:-steps]) / WINDOW_S)


def _had_an_engine(track: Fixes, window_speed: Floats) -> bool:
    """A long crawl must not hide one fast stretch. A jump of the GPS is fast for one window only, or one fix."""
    runs = (window_speed, 2 * round(WINDOW_S / STEP_S)), (track.speed[np.isfinite(track.speed)], 3)
    return any(minimum_filter1d(speed, length, mode="constant").max(initial=0) > ENGINE for speed, length in runs)


def _too_brisk_for_rail(track: Fixes) -> bool:
    """A car on a fast road with traffic lights halts as often as a train, but its logged speed changes sooner."""
    logged = track[np.isfinite(track.speed)]
    if len(logged) < 2:
        return False
    speed = np.interp(np.arange(logged.time[0], logged.time[-1], STEP_S), logged.time, logged.speed)
    return bool(np.count_nonzero(np.abs(np.diff(speed)) > RAIL_MOST_ACCELERATION * STEP_S) >= RAIL_CHANGES)
