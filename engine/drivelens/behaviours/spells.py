"""What long driving and night driving share: a *spell* is a part of a trip with no real stop in it."""

import numpy as np
import pandas as pd

from drivelens.analysis import Candidate, TripAnalysis
from drivelens.arrays import Floats
from drivelens.behaviours.base import PERCENT_OF_TIME, Behaviour
from drivelens.behaviours.measures import ByTrip, TripMeasures
from drivelens.geodesy import distance_m
from drivelens.wording import duration

HOUR_S, DAY_S = 3600.0, 86_400.0
SHORTEST_STOP_S = 600.0  # a shorter one may be a queue, which is no rest
DRIVING_SPEED = 1.5  # m/s; a parked receiver wanders more slowly
SHORTEST_EVENT_S = 60.0


class TimeAtTheWheel(Behaviour):
    """Its events are parts of spells. They are about time, so they have no place or speed."""

    unit = PERCENT_OF_TIME._replace(typical=900.0)

    def measure(self, analysis: TripAnalysis) -> list[Candidate]:
        unknown = (np.nan,) * 6
        return [Candidate(self.id, start, end, end, *unknown) for start, end in _spells(analysis)]

    def time_spent(self, events: pd.DataFrame) -> str:
        return duration((events["end_s"] - events["start_s"]).sum())


def _spells(analysis: TripAnalysis) -> list[tuple[float, float]]:
    """A silence in the log is a stop, unless the vehicle got far in it. Without GPS, the whole trip is one spell."""
    motion, start_s, end_s = analysis.motion, analysis.trip.start_s, analysis.trip.end_s
    if end_s - start_s < SHORTEST_STOP_S:
        return [(start_s, end_s)]
    moving = (motion.speed > DRIVING_SPEED).nonzero()[0]
    time = motion.time[moving]
    if not len(pauses := (time[1:] - time[:-1] >= SHORTEST_STOP_S).nonzero()[0]):
        return [(start_s, end_s)]
    before, after = moving[pauses], moving[pauses + 1]
    metres = distance_m(*(axis[rows] for rows in (before, after) for axis in (motion.latitude, motion.longitude)))
    stops = pauses[~(metres > DRIVING_SPEED * (time[pauses + 1] - time[pauses]))]
    return list(zip([start_s, *time[stops + 1].tolist()], [*time[stops].tolist(), end_s], strict=True))


def moving_share(measures: TripMeasures, spells: ByTrip) -> Floats:
    """By trip. Rates are shares of moving time, and spells also hold the waits at red lights."""
    seconds = np.bincount(spells.trip, spells.records["end_s"] - spells.records["start_s"], len(measures.trips))
    return np.asarray(np.minimum(measures.trips["moving_s"].to_numpy() / np.maximum(seconds, 1), 1))


def cut_to(spells: ByTrip, start_s: Floats, end_s: Floats) -> ByTrip:
    records = spells.records.copy()
    records["start_s"], records["end_s"], records["peak_s"] = start_s, end_s, (start_s + end_s) / 2
    return ByTrip(records, spells.trip)
