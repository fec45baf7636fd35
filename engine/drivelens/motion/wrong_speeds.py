"""Blanks the reported speeds that a vehicle cannot have had, so that its positions speak instead."""

import numpy as np

from drivelens.arrays import Bools, Floats, changes, mask_of, running_total
from drivelens.batch import Batch
from drivelens.motion.wrong_places import POSITION_SLACK_M, ROLLING_SPEED, TOP_ACCELERATION, TOP_SPEED

WAKING_SPEED = 5.0  # m/s
WAKING_S = 3.0
MOMENT_S = 2.0  # either side of a speed, over which the positions must come near it
SPEED_SLACK = 8.0  # m/s
PEAK_RATIO = 2.0  # of a moment's speed to the mean beside it...
PEAK_GROWTH_S = 120.0  # ...and once more for every so long between fixes, since more can happen unseen
SUSTAINED_S = 15.0  # either side: long enough that the lag of positions behind speeds does not matter
SUSTAINED_STEPS = 4  # the same for sparse logs
SUSTAINED_RATIO = 1.3  # of the distance that speeds claim to the distance covered...
CORNER_CUTTING_S = 180.0  # ...and once more for every so long between fixes, whose straight lines cut corners
WRONG_COLUMN_SHARE = 0.3  # with so many speeds too high, the rest are in the same wrong unit


def believed_speeds(fixes: Batch) -> Floats:
    """NaN for absurd speeds, those that the positions rule out, and zeros reported while the position clearly moves."""
    speed = np.where((fixes.speed >= 0) & (fixes.speed <= TOP_SPEED), fixes.speed, np.nan)
    judged = (fixes.counts(np.isfinite(speed)) > 2)[fixes.owner]
    if judged.any():
        speed[judged] = _checked(fixes.where(judged), speed[judged])
    return speed


def _checked(fixes: Batch, speed: Floats) -> Floats:
    rows, known = np.flatnonzero(np.isfinite(speed)), fixes.where(np.isfinite(speed))
    speed[rows[_spikes(known, speed[rows])]] = np.nan
    if (speed == 0).any():
        speed[rows[_still_waking(known, speed[rows])]] = np.nan
        speed[(speed == 0) & _clearly_moving(fixes)] = np.nan
    speed[_ruled_out(fixes, speed)] = np.nan
    only_zeros = (fixes.counts(speed > 0) == 0) & (fixes.counts(np.isfinite(fixes.latitude)) > 0)
    return np.where(only_zeros[fixes.owner], np.nan, speed)


def _spikes(fixes: Batch, speed: Floats) -> Bools:
    change = changes(speed)
    # Reversing from hard acceleration to hard braking within one fix takes more than half of the tyres' limit.
    sudden = np.abs(change) > 1 + TOP_ACCELERATION / 3 * fixes.seconds
    return np.asarray(np.concatenate([[False], sudden[:-1] & sudden[1:] & (change[:-1] * change[1:] < 0), [False]]))


def _still_waking(fixes: Batch, speed: Floats) -> Bools:
    """Zeros just before a speed that no vehicle could have reached from rest."""
    leaps = 1 + np.flatnonzero((speed[:-1] == 0) & (speed[1:] > WAKING_SPEED + TOP_ACCELERATION / 3 * fixes.seconds))
    waking = mask_of(fixes.search(fixes.owner[leaps], fixes.time[leaps] - WAKING_S), leaps, len(fixes))
    return np.asarray(waking & (speed == 0))


def _clearly_moving(fixes: Batch) -> Bools:
    moving = (fixes.steps > 2 * ROLLING_SPEED * fixes.seconds) & (fixes.seconds < 3)
    return np.concatenate([[False], moving[:-1] & moving[1:], [False]])


def _ruled_out(fixes: Batch, speed: Floats) -> Bools:
    """Speeds far above what the route shows just before and after, or that keep claiming more distance than it has."""
    wrong, track = np.zeros(len(fixes), bool), fixes.placed()
    rows = np.flatnonzero((speed > SPEED_SLACK) & (track.counts(track.steps > 0) > 0)[fixes.owner])
    firsts, lasts = track.edges[fixes.owner[rows]], track.edges[fixes.owner[rows] + 1] - 1
    on_route = (fixes.time[rows] >= track.time[firsts]) & (fixes.time[rows] <= track.time[lasts])
    if not on_route.any():
        return wrong
    rows, firsts, lasts = rows[on_route], firsts[on_route], lasts[on_route]
    owner, at, time, covered = fixes.owner[rows], fixes.time[rows], track.time, running_total(track.steps)
    covered_at = track.interpolate(owner, at, covered)

    def around(seconds: Floats | float) -> tuple[Floats, Floats, Floats, Floats]:
        """The seconds and metres back to a position at least that long before, and on to one that long after."""
        before = np.maximum(track.search(owner, at - seconds, "right") - 1, firsts)
        after = np.minimum(track.search(owner, at + seconds), lasts)
        return at - time[before], covered_at - covered[before], time[after] - at, covered[after] - covered_at

    back_s, back_m, on_s, on_m = around(MOMENT_S)
    shown = np.maximum(back_m / np.maximum(back_s, 1e-3), on_m / np.maximum(on_s, 1e-3))
    wrong[rows] = speed[rows] > SPEED_SLACK + (PEAK_RATIO + np.minimum(back_s, on_s) / PEAK_GROWTH_S) * shown
    # At either end of the log, one side is unknown: the speed stands if braking from it fits into the other.
    wrong[rows] &= (np.minimum(back_s, on_s) > 0) | (speed[rows] ** 2 > TOP_ACCELERATION * (back_m + on_m))

    believed = np.isfinite(speed) & ~wrong
    known, usual_s = fixes.where(believed), track.medians(track.seconds, track.steps > ROLLING_SPEED * track.seconds)
    if not (judged := (np.isfinite(usual_s) & (known.sizes > 1))[owner]).any():
        return wrong
    # The slower end of each step is the least that it claims, and across a gap nothing is claimed.
    seconds = np.where(known.seconds <= 3 * usual_s[known.owner[1:]], known.seconds, 0)
    claimed = running_total(np.minimum(speed[believed][1:], speed[believed][:-1]) * seconds)
    back_s, back_m, on_s, on_m = around(np.fmax(SUSTAINED_S, SUSTAINED_STEPS * usual_s[owner]))
    first, last = (known.interpolate(owner[judged], ends[judged], claimed) for ends in (at - back_s, at + on_s))
    ratio = SUSTAINED_RATIO + usual_s[owner] / CORNER_CUTTING_S
    slack_m = POSITION_SLACK_M + speed[rows] * usual_s[owner]  # one step may hide a turn back
    overstated = rows[judged][last - first > (ratio * (back_m + on_m) + slack_m)[judged]]
    wrong[overstated] = True
    too_high, checked = (np.bincount(fixes.owner[some], minlength=fixes.count) for some in (overstated, rows))
    return np.asarray(wrong | (too_high > WRONG_COLUMN_SHARE * checked)[fixes.owner])
