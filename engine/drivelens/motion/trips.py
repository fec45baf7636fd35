"""Cuts a recording into trips, at stops and at gaps."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from drivelens.arrays import Bools, Floats, Ints, mask_of, running_total, runs
from drivelens.batch import Batch, in_batches, slices_of
from drivelens.geodesy import EARTH_RADIUS_M
from drivelens.motion.cleaning import WALKING_SPEED, clean_fixes
from drivelens.motion.estimate import has_close_samples, is_dense
from drivelens.motion.gaps import breaks
from drivelens.motion.signals import means_over
from drivelens.motion.wrong_places import ROLLING_SPEED, teleports
from drivelens.recording import Recording, Sensor, Trip

MIN_STOP_S = 180.0  # longer than a red light; fleet trackers use 180-300 s
STOP_RADIUS_M = 50.0  # how far a parked vehicle's fixes usually wander
NAMED_TRIP_GAP_S = 7200.0  # a trip id that stands or is silent for this long is being reused
LONGEST_NAMED_TRIP_S = 86_400.0
PROBES = (1, 0.47, 0.29, 0.83)  # shares of a stop, so uneven that no lap time brings the vehicle round at all of them
STANDING_LEAP = 12.0  # m/s, as the mean from one standing fix to the next
MIN_LAPS_M = 1000.0  # by the reported speed: a trip, though it never gets far
MIN_REACH_M = 150.0  # shorter is drift, or a shuffle in the car park
MARGIN_S = 30.0  # kept either side, so that pulling away and the last brake belong to the trip
ROAD_VIBRATION = 0.06  # m/s²; a phone on a desk or in a parked car reads less
MIN_DRIVING_S = 10.0

Stretch = tuple[float, float]


def find_trips(recording: Recording) -> tuple[list[Trip], Counter[str]]:
    """The recording's trips in order of time, and how many fixes were dropped for each reason."""
    (trips,), dropped = find_trips_of_each([recording])
    return trips, dropped


def find_trips_of_each(recordings: Iterable[Recording]) -> tuple[list[list[Trip]], Counter[str]]:
    """The same for many recordings, which is far quicker than taking short ones in turn."""
    found, dropped = list[list[Trip]](), Counter[str]()
    for batch in in_batches(recordings, lambda one: len(one.fixes)):
        believed, track, dropped_here = clean_fixes([recording.fixes for recording in batch])
        dropped.update(dropped_here)
        named = [recording.trip_id is not None for recording in batch]
        cut = _cut(list(map(Recording.with_fixes, batch, believed)), track, named)
        found += (_cut_again(trips) if is_named else trips for trips, is_named in zip(cut, named, strict=True))
    return found, dropped


def clean_trip(stretch: Recording) -> Trip:
    """A stretch that is already known to be one trip, such as a stored one, cleaned by today's rules and not cut."""
    return stretch.with_fixes(clean_fixes([stretch.fixes])[0][0])


def _cut(cleaned: Sequence[Recording], track: Batch, named: Sequence[bool]) -> list[list[Trip]]:
    """`track` holds their positions. A recording that its file names as one trip is cut only at very long stops."""
    firsts, lasts = _travelled(track, np.array(named))
    travelled = list(zip(track.time[firsts].tolist(), track.time[lasts].tolist(), strict=True))
    own_stretches, placed = slices_of(track.owner[firsts], track.count), (track.sizes > 1).tolist()
    found = []
    for recording, own, has_route, is_named in zip(cleaned, own_stretches, placed, named, strict=True):
        stretches = travelled[own] if has_route else _without_a_route(recording, is_named)
        trips = [recording.between(start_s, end_s) for start_s, end_s in _with_margins(stretches)]
        found.append([trip for trip in trips if len(trip.fixes) > 1 or is_dense(trip)])
    return found


def _cut_again(named: list[Trip]) -> list[Trip]:
    trips = []
    for trip in named:
        trips += _cut([trip], Batch.of([trip.fixes]).placed(), [False])[0] if _is_unwieldy(trip) else [trip]
    return trips


def _is_unwieldy(trip: Trip) -> bool:
    """A named trip that lasts for days, or stands so much that it would lose its events, is really several."""
    return trip.end_s - trip.start_s > LONGEST_NAMED_TRIP_S or (has_close_samples(trip) and not is_dense(trip))


def _travelled(track: Batch, named: Bools) -> tuple[Ints, Ints]:
    """The first and last fix of each stretch between two stops."""
    parked, in_named = _parked_steps(track), named[track.owner]
    ended = parked | breaks(track) | teleports(track)
    if named.any():
        firsts, lasts = runs(parked)
        long = track.time[lasts] - track.time[firsts] >= NAMED_TRIP_GAP_S
        reused = (track.seconds >= NAMED_TRIP_GAP_S) | mask_of(firsts[long], lasts[long], len(parked))
        ended = np.where(in_named[1:], reused, ended)
    firsts, lasts = runs(~(ended | track.seam))
    real = _leading_away(track, firsts, lasts, np.where(in_named, STOP_RADIUS_M, MIN_REACH_M))
    return firsts[real], lasts[real]


def _parked_steps(track: Batch) -> Bools:
    """Steps inside any period of MIN_STOP_S that stays near where it began, and is not spent driving round."""
    lasts = track.search(track.owner, track.time + MIN_STOP_S)
    firsts = np.flatnonzero(lasts < track.edges[track.owner + 1])
    # Latitude alone rules out most, at a fraction of the cost of a distance.
    near = np.abs(track.latitude[lasts[firsts]] - track.latitude[firsts]) < np.degrees(STOP_RADIUS_M / EARTH_RADIUS_M)
    firsts, lasts = firsts[near], lasts[firsts[near]]
    for share in PROBES:
        if not len(firsts):
            return np.zeros(len(track.seam), bool)
        probes = firsts + np.ceil(share * (lasts - firsts)).astype(int)
        stayed = track.apart_m(firsts, probes) < STOP_RADIUS_M
        firsts, lasts = firsts[stayed], lasts[stayed]
    driven = _driven_m(track)
    stood = driven[lasts] - driven[firsts] < ROLLING_SPEED * MIN_STOP_S
    return mask_of(firsts[stood], lasts[stood], len(track.seam))


def _driven_m(track: Batch) -> Floats:
    """The distance up to each fix that both the reported speeds and the positions bear out."""
    slower = np.minimum(track.speed[1:], track.speed[:-1])
    if not (rolling := slower > ROLLING_SPEED).any():
        return np.zeros(len(track))
    return running_total(np.where(rolling, np.minimum(slower * track.seconds, track.steps), 0))


def _leading_away(track: Batch, firsts: Ints, lasts: Ints, min_reach_m: Floats) -> Bools:
    """Which of these runs of travelling steps really lead away from where they began."""
    if not len(firsts):
        return np.zeros(0, bool)
    home = np.zeros(len(track), int)
    home[firsts] = firsts
    away = track.apart_m(np.maximum.accumulate(home), slice(None)) > min_reach_m

    def count(chosen: Bools) -> Floats:
        total = np.cumsum(chosen)
        return np.asarray(total[lasts] - total[firsts])

    standing = count(track.speed < WALKING_SPEED) == lasts - firsts
    # A parked receiver can hop to a wrong place and back: a round trip needs several fixes, and some speed.
    real = away[lasts] | ((count(away) >= 3) & ~standing)
    real &= ~(standing & (lasts - firsts > 10))
    # Nor does a vehicle that is never seen rolling get anywhere at a road's pace.
    if (still := count(track.speed < ROLLING_SPEED) == lasts - firsts).any():
        real &= ~(still & (count(np.concatenate([[False], track.steps > STANDING_LEAP * track.seconds])) > 0))
    if not real.all():
        driven = _driven_m(track)
        real |= driven[lasts] - driven[firsts] > MIN_LAPS_M
    return np.asarray(real)


def _without_a_route(cleaned: Recording, named: bool) -> list[Stretch]:
    """By the reported speed, or else by the road's vibration."""
    fixes = cleaned.fixes
    stretches = _active_stretches(fixes.time[fixes.speed > WALKING_SPEED], named)
    if not stretches and cleaned.accel and (named or not len(fixes)):
        return _active_stretches(_shaken_seconds(cleaned.accel), named)
    return stretches


def _shaken_seconds(accel: Sensor) -> Floats:
    seconds = np.unique(np.floor(accel.time)) + 0.5
    readings = accel.xyz - accel.xyz[0]
    variance = means_over(accel.time, readings**2, seconds, 1.0) - means_over(accel.time, readings, seconds, 1.0) ** 2
    return np.asarray(seconds[variance.sum(axis=1) > ROAD_VIBRATION**2])


def _active_stretches(moments: Floats, named: bool) -> list[Stretch]:
    """Groups the moments at which the vehicle was seen to move."""
    firsts, lasts = runs(np.diff(moments) < (NAMED_TRIP_GAP_S if named else MIN_STOP_S))
    return [
        (float(moments[first]), float(moments[last]))
        for first, last in zip(firsts, lasts, strict=True)
        if moments[last] - moments[first] >= MIN_DRIVING_S and last - first >= 5
    ]


def _with_margins(stretches: list[Stretch]) -> list[Stretch]:
    """Widens each stretch, but never so far that two share a sample."""
    between = [min((later[0] - earlier[1]) / 2.01, MARGIN_S) for earlier, later in pairwise(stretches)]
    margins = [MARGIN_S, *between, MARGIN_S]
    return [(start_s - margins[at], end_s + margins[at + 1]) for at, (start_s, end_s) in enumerate(stretches)]
