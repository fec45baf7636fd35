"""Tracks as steps in metres east and north: jumps removed, resampled and smoothed.

A step is measured at its own latitude, so a track may cross the date line or an ocean.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Bools, Floats
from drivelens.geodesy import EARTH_RADIUS_M, wrap
from drivelens.recording import Fixes
from drivelens.trajectory.ragged import Layout, Values, ahead, ratio

DEGREE_M = EARTH_RADIUS_M * np.pi / 180
GAP_INTERVALS = 5  # a longer silence is a gap in the log: what happened in it is unknown, and is not invented
JUMP_OVER_NEIGHBOURS = 5  # a bad fix makes a step this many times as fast as those around it...
JUMP_OVER_TRACK = 10  # ...and as the rest of its track
NO_DASH_ABOVE = 100.0  # m/s; nothing reaches this within one step and loses it in the next
SMOOTHED_UP_TO_S = 5.0  # over longer steps GPS noise is small beside the movement, and smoothing would cut corners
INTERVAL_SAMPLES = 31  # enough steps to tell a track's usual interval


@dataclass(frozen=True)
class RawSteps:
    """From each fix to the next. The last step of every track is empty."""

    layout: Layout
    time: Floats  # when the step starts
    seconds: Floats
    east: Values
    north: Values
    speed: Values
    jump: Bools


@dataclass(frozen=True)
class Steps:
    """Evenly spaced in time, with gaps closed up."""

    layout: Layout
    interval_s: Floats  # of each track
    east: Values
    north: Values


def raw_steps(tracks: Sequence[Fixes]) -> RawSteps:
    time = np.concatenate([track.time for track in tracks], dtype=float)
    latitude = np.concatenate([track.latitude for track in tracks], dtype=float)
    longitude = np.concatenate([track.longitude for track in tracks], dtype=float)
    layout = Layout(np.array([len(track) for track in tracks]))
    layout, (time, latitude, longitude) = layout.where(np.isfinite(latitude + longitude), time, latitude, longitude)
    seconds, northward, eastward = map(layout.changes, (time, latitude, longitude))
    crossings = np.flatnonzero(abs(eastward) > 180)  # of the date line
    eastward[crossings] = wrap(eastward[crossings], 180)
    north, east, middle = (each.astype(np.float32) for each in (northward, eastward, latitude))
    middle += north / 2
    north *= DEGREE_M
    east *= DEGREE_M * np.cos(middle * (np.pi / 180))
    speed = np.sqrt(east * east + north * north) / np.maximum(seconds.astype(np.float32), 1e-6)
    return RawSteps(layout, time, seconds, east, north, speed, _jumps(east, north, speed, layout))


def usual_intervals(raw: RawSteps) -> Floats:
    """Each track's median time between fixes, or 0 if it has fewer than two."""
    shares = (np.arange(INTERVAL_SAMPLES)[:, None] + 0.5) / INTERVAL_SAMPLES
    sampled = raw.layout.at(raw.seconds, (shares * (raw.layout.counts - 1)).astype(int))
    return np.asarray(np.sort(sampled, axis=0)[INTERVAL_SAMPLES // 2])


def resample(raw: RawSteps, interval_s: float) -> Steps:
    """A track that was logged more sparsely than `interval_s` keeps its own interval."""
    intervals = np.maximum(usual_intervals(raw), interval_s)
    ticks = raw.seconds / raw.layout.spread(intervals, float)
    usable = (ticks > 0) & (ticks <= GAP_INTERVALS) & ~raw.jump
    layout, (ticks, east, north) = raw.layout.where(usable, ticks, raw.east, raw.north)
    if (ticks != 1).any():
        layout, east, north = _onto_whole_ticks(layout, ticks, east, north)
    if (dense := intervals <= SMOOTHED_UP_TO_S).any():
        weight = layout.spread(dense / 4)
        weight[layout.lasts] = 0
        east, north = _smoothed(east, weight), _smoothed(north, weight)
    return Steps(layout, intervals, east, north)


def _jumps(east: Values, north: Values, speed: Values, layout: Layout) -> Bools:
    """Steps to or from a bad fix. An animal's dash is as sudden, but it is not undone by the very next step."""
    later, earlier = ahead(speed, 2), ahead(speed, -2)  # two away, since one bad fix spoils two steps
    later[layout.lasts - 1] = earlier[layout.firsts] = 0  # those are other tracks'
    jump: Bools = speed > JUMP_OVER_NEIGHBOURS * np.maximum(later, earlier)
    at = np.flatnonzero(jump)
    if len(at):
        track, others = layout.stops.searchsorted(at, "right"), layout.counts - 1 - layout.sum(jump)
        usual = np.where(others > 0, ratio(layout.sum(speed * ~jump), others), np.inf)[track]
        before, step, after = (east[at + offset] + 1j * north[at + offset] for offset in (-1, 0, 1))
        undone = np.minimum(abs(step + before), abs(step + after)) < abs(step) / 2
        outermost = (at == layout.starts[track]) | (at == layout.stops[track] - 2)
        jump[at] = (speed[at] > JUMP_OVER_TRACK * usual) & (undone | outermost | (speed[at] > NO_DASH_ABOVE))
    return jump


def _onto_whole_ticks(layout: Layout, ticks: Floats, east: Values, north: Values) -> tuple[Layout, Values, Values]:
    """Linear interpolation of the path. What is left over at a track's end is dropped."""
    clock, path = np.zeros(len(ticks) + 1), np.zeros(len(ticks) + 1, complex)
    path.real[1:], path.imag[1:] = east, north
    np.cumsum(ticks, out=clock[1:])
    np.cumsum(path, out=path)
    counts = (layout.sum(ticks) + 1e-6).astype(int)
    points = Layout(counts + 1)
    grid = np.arange(points.stops[-1]) + points.spread(clock[layout.starts] - points.starts, float)
    steps = np.diff(np.interp(grid, clock, path)).astype(np.complex64)[points.followed()[:-1]]
    return Layout(counts), steps.real.copy(), steps.imag.copy()


def _smoothed(steps: Values, weight: Values) -> Values:
    """Moves each point a quarter of the way to both neighbours, and leaves a track's two ends where they are."""
    pull = weight[:-1] * (steps[1:] - steps[:-1])
    smooth = steps.copy()
    smooth[:-1] += pull
    smooth[1:] -= pull
    return smooth
