"""Silences in a log: those that end a trip, and those that the vehicle drove through unseen."""

import numpy as np

from drivelens.arrays import Bools
from drivelens.batch import Batch
from drivelens.motion.wrong_places import ROLLING_SPEED

MISSED_FIXES = 4
GAP_S = (300.0, 1200.0)  # a gap is MISSED_FIXES, within these bounds
LONGEST_GAP_S = 3600.0  # after a longer one, a break in the driving is likelier than not
UNSEEN_S = 120.0  # some trackers write nothing for nearly this long on a straight road
UNSEEN_M = 150.0


def breaks(track: Batch) -> Bools:
    """The gaps that end a trip: all but those with driving at both ends and a driving pace across them."""
    steps, seconds = track.steps, track.seconds
    gap = seconds > GAP_S[0]
    if not gap.any():
        return gap
    gap &= seconds > np.minimum(MISSED_FIXES * track.medians(seconds, ~track.seam), GAP_S[1])[track.owner[1:]]
    pace = steps / seconds
    beside = np.r_[0, np.where(gap, 0, pace), 0]
    entered, left = np.fmax(track.speed[:-1], beside[:-2]), np.fmax(track.speed[1:], beside[2:])
    driven = np.min([entered, pace, left], axis=0) > ROLLING_SPEED
    return np.asarray(gap & ~(driven & (seconds <= LONGEST_GAP_S)))


def unseen_steps(track: Batch) -> Bools:
    """The steps of a trip in which the vehicle drove on while several fixes went missing."""
    if not (long := (track.seconds > UNSEEN_S) & (track.steps > UNSEEN_M)).any():
        return long
    usual_s = track.medians(track.seconds, track.steps > 0)
    return np.asarray(long & (track.seconds > MISSED_FIXES * usual_s[track.owner[1:]]))
