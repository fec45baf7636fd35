"""Drops the fixes that a vehicle cannot have made. Every judgement of a fix is made here, on what was read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drivelens.arrays import Bools, Floats, compact
from drivelens.batch import Batch, end_to_end, slices_of
from drivelens.motion import wrong_places
from drivelens.motion.wrong_speeds import believed_speeds
from drivelens.recording import NO_FIXES, Fixes

POOR_ACCURACY_M = 50.0  # a fix is dropped only if it is worse than this
POOR_ACCURACY_RATIO = 5.0  # and this many times worse than is usual for its device on the move
MAX_PASSES = 8
WALKING_SPEED = 0.5  # m/s

# In order: a hop looks like a lost fix to the rule for those, and a long false signal outvotes the real one in a jump.
RULES = (
    ("GPS jumped while parked", wrong_places.hops),
    ("GPS jumped while parked", wrong_places.masts),
    ("old GPS position sent again", wrong_places.echoes),
    ("old GPS position sent again", wrong_places.stale),
    ("GPS jumped off the route", wrong_places.spikes),
    ("GPS jumped off the route", wrong_places.spoofs),
    ("GPS jumped off the route", wrong_places.jumps),
)


def clean_fixes(logs: Sequence[Fixes]) -> tuple[list[Fixes], Batch, Counter[str]]:
    """The believable fixes of each log; their positions as one batch; and how many were dropped for each reason.

    Rows with only a speed are kept.
    """
    read, accuracy = Batch.of(logs), end_to_end(logs, "accuracy")
    poor, has_place = _poor(read, accuracy), np.isfinite(read.latitude)
    placed, keep = np.flatnonzero(has_place & ~poor), (has_place | np.isfinite(read.speed)) & ~poor
    dropped = +Counter({"poor GPS accuracy": int(np.count_nonzero(poor & has_place))})
    track = read.where(has_place & ~poor)
    for reason, faulty in RULES:
        for _ in range(MAX_PASSES):
            if len(track) < 3 or not ((bad := faulty(track)).any() and (bad := bad & _judged(track)).any()):
                break
            dropped[reason] += int(bad.sum())
            keep[placed[bad]] = False
            placed, track = placed[~bad], track.where(~bad)
    kept = track if np.count_nonzero(keep) == len(track) else read.where(keep)
    speed = believed_speeds(kept)
    remarks = (compact(values[keep]) for values in (accuracy, end_to_end(logs, "heading")))
    together = Fixes(kept.time, kept.latitude, kept.longitude, compact(speed), *remarks)
    moves = track.counts(track.steps > 0) > 0
    own = zip(slices_of(kept.owner, kept.count), moves.tolist(), strict=True)
    cleaned = [together[rows] if moved else _without_positions(together[rows]) for rows, moved in own]
    return cleaned, track.with_speed(speed[np.isfinite(kept.latitude)]).where(moves[track.owner]), dropped


def _judged(track: Batch) -> Bools:
    """Of only two fixes, either could be the wrong one."""
    return (track.sizes > 2)[track.owner]


def _poor(fixes: Batch, accuracy: Floats) -> Bools:
    stated = accuracy > 0
    if not stated.any():
        return stated
    on_the_move = fixes.medians(accuracy, stated & (fixes.speed > wrong_places.ROLLING_SPEED))
    usual = np.where(np.isnan(on_the_move), fixes.medians(accuracy, stated), on_the_move)[fixes.owner]
    no_fix = (accuracy < 0) & np.isfinite(usual)  # as iOS writes it; others write it for "not known", and then always
    return np.asarray(no_fix | (accuracy > np.maximum(POOR_ACCURACY_M, POOR_ACCURACY_RATIO * usual)))


def _without_positions(fixes: Fixes) -> Fixes:
    """A position that never changes is no position, and without it neither is a frozen speed."""
    if np.count_nonzero(fixes.speed > WALKING_SPEED) > 1 and np.nanmin(fixes.speed) < np.nanmax(fixes.speed):
        return replace(fixes, latitude=np.full(len(fixes), np.nan), longitude=np.full(len(fixes), np.nan))
    return NO_FIXES
