"""Clocks that start again in the middle of a file, and clocks that tick more slowly than rows are written."""

from datetime import date
from itertools import pairwise

import numpy as np

from drivelens.arrays import Floats
from drivelens.geodesy import distance_m, steps_m
from drivelens.ingest.context import Reading
from drivelens.ingest.tables.columns import which_vehicle_column
from drivelens.ingest.time.corrections import SAME_LOG_S, Track
from drivelens.ingest.time.spellings import YEAR_S, day_number
from drivelens.units import DAY_S

MIN_RESTART_S = 5.0  # sensors that share a file arrive out of order by less
MAX_JUMP_SHARE = 0.05  # of rows; with more, the rows are simply not in order
UNSET_CLOCKS_S = [DAY_S * day_number(day) for day in (date(1970, 1, 1), date(1980, 1, 6), date(2000, 1, 1))]
ELSEWHERE_M = 100.0  # two fixes of one moment that lie further apart cannot both be right
FAST = 30.0  # m/s
MAX_SEAM_S = 15.0  # between sparser fixes, a vehicle could have got to where another starts
PAUSE_S = 1800.0  # put where a restart hides how long the break was; long enough to end a trip
MAX_TICK_S = 60.0  # a spreadsheet drops the seconds when it saves


def continue_restarts(time: Floats, track: Track, signal: Floats, relative: bool, reading: Reading) -> None:
    """Moves each stretch after a restart to follow the one before. `signal` is a sensor, for logs with no GPS.

    Rows that are merely out of order, or exported twice, agree with the other rows of their time and are left.
    """
    steps = np.diff(time)
    jumps = np.flatnonzero((steps < -MIN_RESTART_S) | (steps > YEAR_S)) + 1
    jumps = jumps[track.group[jumps] == track.group[jumps - 1]]
    if len(jumps) > MAX_JUMP_SHARE * len(time):
        return
    for own in np.split(jumps, np.flatnonzero(np.diff(track.group[jumps])) + 1) if len(jumps) else ():
        first, end = np.searchsorted(track.group, track.group[own[0]] + np.arange(2))
        stretches = [slice(*ends) for ends in pairwise([first, *own, end]) if ends[1] - ends[0] > 2]
        shifts = _shifts(time, track, signal, stretches, relative, reading)
        for rows, shift in zip(stretches, shifts, strict=True):
            time[rows] += shift
        if any(shifts):
            reading.note(
                "The clock restarts partway through the file. The later rows were placed after the earlier ones."
            )


def _shifts(
    time: Floats, track: Track, signal: Floats, stretches: list[slice], relative: bool, reading: Reading
) -> list[float]:
    unset = [
        not relative and any(-DAY_S < time[rows.start] - at < SAME_LOG_S for at in UNSET_CLOCKS_S) for rows in stretches
    ]
    anchor = unset.index(False) if False in unset else 0
    shifts = [0.0] * len(stretches)
    vehicles_known = track.vehicle.max() > 0 or "vehicle_id" in reading.options.columns

    def seam(at: int) -> float:
        before, after = stretches[at - 1], stretches[at]
        return float(time[before].max() + _break_s(time, track, before, after) - time[after.start])

    for at in range(anchor, 0, -1):  # the clock had not been set yet
        shifts[at - 1] = shifts[at] - seam(at)
    for at in range(anchor + 1, len(stretches)):
        before, after = stretches[at - 1], stretches[at]
        if unset[at] or _contradicts(time, track, signal, before, after, relative):
            if not (unset[at] or relative or vehicles_known or _resumes(time, track, before, after)):
                raise which_vehicle_column("repeats the same times at other places", [], reading)
            shifts[at] = shifts[at - 1] + seam(at)
        elif not unset[at - 1]:
            shifts[at] = shifts[at - 1]
    return shifts


def _contradicts(time: Floats, track: Track, signal: Floats, before: slice, after: slice, relative: bool) -> bool:
    placed = not (np.isnan(track.latitude[before]).all() or np.isnan(track.latitude[after]).all())
    witness = track.latitude if placed else signal
    earlier, later = (np.flatnonzero(~np.isnan(witness[rows])) + rows.start for rows in (before, after))
    if len(earlier) < 3 or len(later) < 3:
        return False
    from_the_top = relative and time[after.start] < time[before.start] + MIN_RESTART_S
    nearest = earlier[np.minimum(np.searchsorted(time[earlier], time[later]), len(earlier) - 1)]
    together = np.abs(time[nearest] - time[later]) <= np.median(np.diff(time[earlier]))
    nearest, later = nearest[together], later[together]
    if len(later) < 3:
        return bool(from_the_top)
    if not placed:
        return bool(from_the_top and np.mean(signal[nearest] == signal[later]) < 0.5)
    apart = distance_m(track.latitude[nearest], track.longitude[nearest], track.latitude[later], track.longitude[later])
    stride_m = np.median(steps_m(track.latitude[earlier], track.longitude[earlier]))
    return bool(np.median(apart) > ELSEWHERE_M + 2 * stride_m)


def _resumes(time: Floats, track: Track, before: slice, after: slice) -> bool:
    """A vehicle whose clock was put back is still where it was. So may the next one of a fleet be, at its depot."""
    last, first = (np.flatnonzero(~np.isnan(track.latitude[rows])) + rows.start for rows in (before, after))
    across_m = distance_m(
        *(degrees[row] for row in (last[-1], first[0]) for degrees in (track.latitude, track.longitude))
    )
    step_s = np.median(np.diff(time[last]))
    return (
        bool(across_m < ELSEWHERE_M + FAST * step_s and step_s <= MAX_SEAM_S)
        or _break_s(time, track, before, after) != PAUSE_S
    )


def _break_s(time: Floats, track: Track, before: slice, after: slice) -> float:
    """One row's step where the vehicle went on as it was going, and else a pause."""
    earlier, later = (np.flatnonzero(~np.isnan(track.latitude[rows])) + rows.start for rows in (before, after))
    if len(earlier) < 2 or not len(later):
        return PAUSE_S
    around = [earlier[-2], earlier[-1], later[0]]
    last_m, across_m = steps_m(track.latitude[around], track.longitude[around])
    return float(np.median(np.diff(time[before]))) if abs(across_m - last_m) < 3 + last_m / 4 else PAUSE_S


def spread_ticks(time: Floats, track: Track, signal: Floats, reading: Reading) -> None:
    """Where times are whole seconds or minutes and several samples share each, they are spaced evenly within it."""
    steps = np.diff(time)
    within = track.group[1:] == track.group[:-1]
    shared = (steps == 0) & within
    if 3 * np.count_nonzero(shared) < len(time) or (steps[within] < 0).any() or not (steps[within] > 0).any():
        return
    tick_s = steps[within & (steps > 0)].min()
    if np.isnan(signal).all():
        moved_m = steps_m(track.latitude, track.longitude)[shared]
        differing = (moved_m > 0) & (moved_m < ELSEWHERE_M * tick_s)
    else:
        differing = np.abs(np.diff(signal)[shared]) > 0
    if not 1 <= tick_s <= MAX_TICK_S or differing.mean() < 0.4:
        return
    starts = np.flatnonzero(np.r_[True, ~shared])
    counts = np.diff(starts, append=len(time))
    # A log begins part of the way through its first tick, and ends part of the way through its last.
    opens, closes = np.r_[True, ~within][starts], np.r_[~within, True][starts + counts - 1]
    slots = np.where(opens | closes, np.maximum(counts, np.median(counts)), counts)
    slot = np.arange(len(time)) - np.repeat(starts - np.where(opens, slots - counts, 0), counts)
    time += tick_s * slot / np.repeat(slots, counts)
    reading.note(f"Times are rounded to {tick_s:g} s, so rows with the same time were spread out evenly.")
