"""Two aids for lane changes in a log of GPS alone, where they are barely larger than the receiver's noise."""

from dataclasses import replace

import numpy as np

from drivelens.analysis import MANEUVERS, Motion
from drivelens.arrays import Bools, Floats
from drivelens.geodesy import bearing, wrap
from drivelens.maneuvers.channels import row_times
from drivelens.motion.signals import samples_in, shifted

OPEN_ROAD_SPEED = 12.0  # m/s; from here the direction between two fixes is clear, and a lane change barely turns
CHORD_S = 1.0
MOST_NOISE = 0.1  # m/s², a third of a lane change's peak; a noisier receiver is better smoothed
SPEED_CHANGE_S = 10.0
FIND_ROWS = 5  # about what one sure lane change adds up to
DOUBTING_FINDS = 4  # of no habit, counted in so that a few finds make none
FALSE_SHARE = 0.5  # of the first finds, which dilute the habit by as much
LEFT, RIGHT = map(MANEUVERS.index, ("lane_left", "lane_right"))


def unsmoothed(motion: Motion) -> Motion:
    """The motion with its turning on the open road read straight from the fixes, if those are clean enough.

    Smoothing suits harsh events, but it makes a single jump of the receiver look like a lane change.
    """
    if motion.sensors != {"gps"}:
        return motion
    before, here, after = (
        [shifted(axis, s) for axis in (motion.latitude, motion.longitude)] for s in (-CHORD_S, 0, CHORD_S)
    )
    yaw_rate = wrap(bearing(*before, *here) - bearing(*here, *after)) / CHORD_S
    left = motion.speed * yaw_rate
    clear = _on_open_road(motion) & np.isfinite(left)
    reach = samples_in(CHORD_S)
    clear[:reach] = clear[-reach:] = False
    if not clear.any() or np.median(np.abs(left - motion.accel_left)[clear]) > MOST_NOISE:
        return motion
    return replace(
        motion, accel_left=np.where(clear, left, motion.accel_left), yaw_rate=np.where(clear, yaw_rate, motion.yaw_rate)
    )


def with_speed_habit(probabilities: Floats, motion: Motion) -> Floats:
    """Favours the lane changes that fit this driver's habit, such as speeding up to pull out and easing off to return.

    The habit is read from the lane changes first found in the trip itself, so it suits either side of the road.
    """
    moments = row_times(motion)
    open_road = np.interp(moments, motion.time, _on_open_road(motion)) > 0.5
    if motion.sensors != {"gps"} or not open_road.any():
        return probabilities
    gained = shifted(motion.speed, SPEED_CHANGE_S / 2) - shifted(motion.speed, -SPEED_CHANGE_S / 2)
    gained = np.where(open_road, np.nan_to_num(np.interp(moments, motion.time, gained)), 0.0)
    gained = (gained / np.hypot(gained[open_road].clip(-4, 4).std(), 0.1)).clip(-2, 2)
    leftward = probabilities[:, LEFT] ** 2 - probabilities[:, RIGHT] ** 2  # squared, so that faint ones hardly count
    habit = leftward @ gained / (np.abs(leftward).sum() + DOUBTING_FINDS * FIND_ROWS) / (1 - FALSE_SHARE)
    odds = probabilities.copy()
    odds[:, [LEFT, RIGHT]] *= np.exp(np.outer(habit * gained, [1, -1]))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _on_open_road(motion: Motion) -> Bools:
    return motion.measurable & (motion.speed > OPEN_ROAD_SPEED)
