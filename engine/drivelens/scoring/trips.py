"""Scores of single trips: stored ones, or those of a file that was only analysed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from drivelens.analysis import TripAnalysis
from drivelens.behaviours.measures import CANDIDATE, FACTS, VEHICLE_CLASSES, ByTrip, TripMeasures
from drivelens.behaviours.registry import BEHAVIOURS, ON_TRIPS
from drivelens.behaviours.speeding import speed_stretches
from drivelens.scoring.driving import ReviewedDriving, apply_reviews, judge
from drivelens.scoring.listing import event_table, limit_checked
from drivelens.scoring.packing import candidate_records, measures_of, trip_facts, unpack
from drivelens.scoring.policy import Policy


@dataclass(frozen=True, slots=True)
class TripScore:
    """A score and its parts, by behaviour. What the data cannot show is left out of each."""

    score: float | None
    points_lost: dict[str, float]
    rates: dict[str, float]  # weighted, per 100 km or in percent of the time
    not_measurable: tuple[str, ...]
    limit_checked: float  # the share of it that was checked against a road's limit
    events: list[Any]  # the rows of an `event_table` as named tuples, in order of time


def score_trip(analysis: TripAnalysis, policy: Policy, vehicle_class: str = "car") -> TripScore:
    return score_trips([analysis], policy, vehicle_class)[0]


def score_trips(analyses: Sequence[TripAnalysis], policy: Policy, vehicle_class: str = "car") -> list[TripScore]:
    """Events' times are on their trip's clock. A trip with no GPS is scored as the least distance allowed."""
    if not analyses:
        return []
    driving = apply_reviews(judge(measure_trips(analyses, vehicle_class), policy))
    return scores_by_trip(driving, events_on_clocks(driving, np.array([one.trip.start_s for one in analyses])))


def measure_trips(analyses: Sequence[TripAnalysis], vehicle_class: str = "car") -> TripMeasures:
    """As the store would hand them over. Ids count from 1, and a driver or vehicle that is named gets a number."""
    recordings = [one.trip for one in analyses]
    facts = list(map(trip_facts, analyses))
    columns: dict[str, Any] = {name: [own[name] for own in facts] for name in facts[0] if name in FACTS}
    columns |= {name: np.array(columns[name], float) for name in ("distance_m", "known_limit_m")}
    for part in "driver", "vehicle":
        columns[f"{part}_id"] = pd.factorize(np.array([getattr(trip, part) for trip in recordings], object))[0]
    columns |= {"id": np.arange(1, len(facts) + 1), "date_assumed": [trip.date_assumed for trip in recordings]}
    trips = pd.DataFrame(columns | {"vehicle_class": VEHICLE_CLASSES.index(vehicle_class), "simulated": False})
    candidates = ByTrip.of(*unpack([candidate_records(one).tobytes() for one in analyses], CANDIDATE))
    return measures_of(trips, [candidates], speed_stretches(analyses))


def events_on_clocks(driving: ReviewedDriving, start_s: Any) -> pd.DataFrame:
    """The chosen trips' `event_table` in order of time, on clocks that read `start_s` when each trip starts."""
    chosen = driving.chosen_events()
    events, offset_s = event_table(driving, chosen), np.broadcast_to(start_s, len(driving.trips))[chosen["trip"]]
    events = events.assign(**{name: events[name] + offset_s for name in ("start_s", "end_s", "peak_s")})
    return events.sort_values("start_s", kind="stable", ignore_index=True)


def scores_by_trip(driving: ReviewedDriving, events: pd.DataFrame) -> list[TripScore]:
    """For each chosen trip."""
    scores, ids, results = driving.trip_scores(), driving.trips["id"].tolist(), []
    by_trip: dict[Any, list[Any]] = {trip_id: [] for trip_id in ids}
    for event in events.itertuples(index=False):
        by_trip[event.trip_id].append(event)
    checked = limit_checked(driving)
    for row in np.flatnonzero(driving.chosen):
        points_lost, rates = (
            {name: value for name, value in zip(BEHAVIOURS, values[row].tolist(), strict=True) if not np.isnan(value)}
            for values in (scores.points_lost, scores.rate)
        )
        score = None if np.isnan(scores.score[row]) else float(scores.score[row])
        unseen = tuple(name for name in ON_TRIPS if name not in rates)
        results.append(TripScore(score, points_lost, rates, unseen, float(checked[row]), by_trip[ids[row]]))
    return results
