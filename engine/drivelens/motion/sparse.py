"""Route and speed from fixes that are too far apart to show anything else."""

from collections.abc import Iterator, Sequence

import numpy as np

from drivelens.analysis import Motion
from drivelens.arrays import Floats, Ints, changes
from drivelens.batch import Batch, in_batches, slices_of
from drivelens.geodesy import wrap
from drivelens.motion.gaps import MISSED_FIXES, unseen_steps
from drivelens.recording import Fixes

HARMLESS_SPEED = 8.0  # m/s; above this, one wrong fix or clock must not be enough to accuse a driver
DOUBTED_SPEED = 25.0  # m/s; below this, bends and traffic make one step differ from the next...
TOWN_ALLOWANCE = 1.2  # ...so a speed may be this many times what both bear out
MOTORWAY_SPEED = 33.0  # m/s; above this it takes three steps in a row
GAP_EDGE_S = 1.0
UNBELIEVED_SPEED = 56.0  # m/s, or 200 km/h, kept up from fix to fix
BURST_STEPS = 1.5  # two steps in less than this many usual ones are late fixes, stamped as they arrived

_GPS = frozenset(["gps"])


def sparse_motions(tracks: Sequence[Fixes]) -> Iterator[Motion]:
    """At the times of the fixes, and just inside each end of a gap, where the speed is unknown."""
    for some in in_batches(tracks, len):
        batch = with_positions(some)
        speed, gaps = batch.speed, np.flatnonzero(unseen_steps(batch))
        if len(batch) > 1 and (missing := np.isnan(speed)).any():
            speed = np.where(missing, _speed_between(batch), speed)
        rows, own_gaps = slices_of(batch.owner, batch.count), slices_of(batch.owner[gaps], batch.count)
        for track, own, its_gaps in zip(some, rows, own_gaps, strict=True):
            if its_gaps.stop > its_gaps.start:
                yield _with_gaps(track, speed[own], gaps[its_gaps] - own.start)
            else:
                yield _motion(track.time, batch.latitude[own], batch.longitude[own], speed[own])


def with_positions(tracks: Sequence[Fixes]) -> Batch:
    """Rows that hold only a speed are placed between their neighbours."""
    batch = Batch.of(tracks)
    for at in set(batch.owner[np.isnan(batch.latitude)].tolist()):
        rows = slice(*batch.edges[at : at + 2])
        batch.latitude[rows], batch.longitude[rows] = positions_at(tracks[at], tracks[at].time)
    return batch


def _with_gaps(track: Fixes, speed: Floats, gaps: Ints) -> Motion:
    time = np.concatenate([track.time, track.time[gaps] + GAP_EDGE_S, track.time[gaps + 1] - GAP_EDGE_S])
    order = time.argsort(kind="stable")
    speed = np.concatenate([speed, np.full(2 * len(gaps), np.nan)])
    return _motion(time[order], *positions_at(track, time[order]), speed[order])


def _motion(time: Floats, latitude: Floats, longitude: Floats, speed: Floats) -> Motion:
    unknown, nowhere = time * np.nan, np.zeros(len(time), bool)
    felt = unknown, unknown, unknown, unknown, unknown, unknown
    return Motion(time, latitude, longitude, speed, *felt, nowhere, nowhere, dense=False, sensors=_GPS)


def positions_at(fixes: Fixes, time: Floats) -> tuple[Floats, Floats]:
    track = fixes.placed()
    if not len(track):
        return time * np.nan, time * np.nan
    crosses_date_line = (np.abs(changes(track.longitude)) >= 180).any()
    longitude = np.interp(
        time, track.time, np.unwrap(track.longitude, period=360) if crosses_date_line else track.longitude
    )
    return np.interp(time, track.time, track.latitude), wrap(longitude, 180)


def _speed_between(track: Batch) -> Floats:
    """The mean over the steps either side, as far as both, and their chord, bear it out.

    The first step of a trip, or after a gap, bears out no high speed: it often starts from an old position.
    """
    time, seconds, steps, seam = track.time, track.seconds, track.steps, track.seam
    first, last = np.concatenate([[True], seam]), np.concatenate([seam, [True]])
    end = first | last
    speed = track.either_side(steps) / np.where(first & last, np.nan, track.either_side(seconds))
    each, both_s = steps / seconds, np.where(end[1:-1], np.nan, time[2:] - time[:-2])
    chords = track.apart_m(slice(None, -2), slice(2, None)) / both_s
    usual_s = _usual_seconds(track)[track.owner]
    doubted = (both_s < BURST_STEPS * usual_s[1:-1]) | (np.maximum(each[:-1], each[1:]) > UNBELIEVED_SPEED)
    borne_out = np.zeros(len(time))
    borne_out[1:-1] = np.where(doubted | end[1:-1], 0, np.minimum(np.minimum(each[:-1], each[1:]), chords))
    opening = ~(np.concatenate([[np.nan, np.nan], seconds[:-1]]) <= MISSED_FIXES * usual_s)
    beside = np.concatenate([[0], np.where(opening, 0, borne_out), [0]])
    ceiling = np.maximum(np.maximum(beside[:-2], beside[2:]), np.where(opening, DOUBTED_SPEED, MOTORWAY_SPEED))
    inward = np.arange(len(time)) + first - last  # an end is borne out as its neighbour is
    borne_out = np.where(end[inward], DOUBTED_SPEED, np.minimum(borne_out, ceiling)[inward])
    return np.minimum(speed, np.maximum(borne_out, np.clip(TOWN_ALLOWANCE * borne_out, HARMLESS_SPEED, DOUBTED_SPEED)))


def _usual_seconds(track: Batch) -> Floats:
    """For each track, the mean step or the upper quartile, whichever is less: neither bursts nor gaps are usual."""
    ordered, firsts, counts = track.in_order(track.seconds, ~track.seam)
    means = track.sums(track.seconds, ~track.seam) / np.maximum(counts, 1)
    return np.asarray(np.minimum(means, ordered[firsts + 3 * counts // 4]))
