"""GPS rows to fixes, one for each time. A stream's rows are latitude, longitude, speed, accuracy and heading."""

import numpy as np

from drivelens.geodesy import distance_m
from drivelens.ingest.context import Reading
from drivelens.ingest.logs.streams import Stream, in_order, with_ties_sorted
from drivelens.ingest.logs.vehicles import APART_M
from drivelens.ingest.tables.columns import which_vehicle_column
from drivelens.recording import ROLLING_SPEED

MIN_UPDATE_S = 0.5  # an identical fix sooner than this is the same fix again
HELD = "The file repeats each GPS position until the next one arrives. Each was counted once."


def one_per_time(fixes: Stream, reading: Reading) -> Stream:
    """A position and a speed that came on rows of their own are joined. Of two positions, the more accurate stays."""
    fixes, firsts = in_order(fixes)
    if firsts is None:
        return fixes
    fixes, counts = with_ties_sorted(fixes, firsts), np.diff(firsts, append=len(fixes))
    latitude, longitude, speed, accuracy, _ = fixes.values
    one, other = firsts[counts > 1], (firsts + counts - 1)[counts > 1]
    apart = distance_m(latitude[one], longitude[one], latitude[other], longitude[other]) > APART_M
    if apart.sum() > max(10, len(firsts) / 10) and "vehicle_id" not in reading.options.columns:
        raise which_vehicle_column("has rows with the same time but different places", [], reading)
    reading.drop("repeated position", len(fixes) - len(firsts))
    best_first = np.lexsort((np.where(accuracy > 0, accuracy, np.inf), np.isnan(latitude), np.repeat(firsts, counts)))
    single = fixes[best_first[firsts]]
    single.values[2] = np.fmax.reduceat(speed, firsts)
    return single


def without_held(fixes: Stream, reading: Reading) -> Stream:
    """A logger that writes faster than its GPS repeats each fix until the next. Only the first says when it was."""
    latitude, longitude, speed = fixes.values[:3]
    steps = np.diff(fixes.time)
    in_place = np.r_[False, (latitude[1:] == latitude[:-1]) & (longitude[1:] == longitude[:-1]) & fixes.follows()]
    if not len(fixes) or not in_place.any():
        return fixes
    new_speed = np.r_[False, np.abs(np.diff(speed)) > 0]
    repeat = in_place & ~new_speed
    firsts = np.flatnonzero(~repeat)
    if 3 * np.count_nonzero(repeat) < len(fixes) or np.median(np.diff(firsts, append=len(fixes))) < 2:
        held = repeat & np.r_[False, steps < MIN_UPDATE_S] & (speed > ROLLING_SPEED)
    else:
        # A vehicle that stands has the same fix for longer than any update takes: it keeps one for each update.
        update_s = max(MIN_UPDATE_S, np.median(np.diff(fixes.time[firsts]))) if len(firsts) > 2 else 1.0
        run = np.cumsum(~repeat) - 1
        updates = (fixes.time - fixes.time[firsts][run]) / update_s
        standing = (np.maximum.reduceat(updates, firsts)[run] > 2.5) & ~(speed > ROLLING_SPEED)
        due = np.r_[False, np.diff(np.floor(updates + 1e-3)) > 0]
        held = repeat & ~(standing & due)
    old_position = in_place & new_speed & (speed > ROLLING_SPEED)
    fixes.values[:2, old_position] = np.nan  # only the speed is news
    if held.any():
        reading.note(HELD)
    return fixes.without(held, None, reading)
