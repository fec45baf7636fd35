"""The one scorer: what was measured on any number of trips, judged under a policy and the reviews of their events."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.arrays import Bools, Floats, Ints
from drivelens.behaviours.base import Behaviour, Events
from drivelens.behaviours.measures import CANDIDATE, Records, TripMeasures, as_bytes
from drivelens.behaviours.registry import BEHAVIOUR_OF, BEHAVIOURS, COLUMN, HARSH, ON_TRIPS, TIMED
from drivelens.scoring import formula
from drivelens.scoring.confidence import Estimates, estimate
from drivelens.scoring.formula import Scores
from drivelens.scoring.periods import Period
from drivelens.scoring.policy import Policy
from drivelens.scoring.rankings import FULL, Ranking
from drivelens.scoring.totals import Totals

VERDICTS = ("unreviewed", "confirmed", "dismissed", "disputed")
UNREVIEWED, CONFIRMED, DISMISSED, DISPUTED = range(len(VERDICTS))
NOBODY = -1  # the driver of an unassigned trip
SEEN_SLACK_S, SEEN_SLACK_SHARE = 5.0, 0.2  # how far a new analysis or policy may stretch an episode that was decided

NO_REVIEWS = pd.DataFrame(columns=["trip_id", "kind", "started_at", "ended_at", "verdict"])
NO_SESSIONS = pd.DataFrame({"driver_id": np.empty(0, np.int64), "started_at": np.empty(0)})

# Gives the pool of each row of a table with `driver_id` and `started_at`, or -1 for none.
Pooling = Callable[[pd.DataFrame], Ints]


@dataclass(frozen=True, slots=True, eq=False)
class JudgedEvents:
    """The events that a policy finds in the measures, before any review. They are in order of behaviour and trip."""

    measures: TripMeasures
    policy: Policy
    events: pd.DataFrame  # trip (a row of `measures.trips`), behaviour (a column), times_limit, weight, seconds
    by_behaviour: Mapping[str, Events]  # the same events, with their records and details

    def split(self, rows: Ints) -> Iterator[tuple[Events, Ints, Ints]]:
        """Each behaviour's events, the places in `rows` that are its own, and those rows among its events."""
        first = 0
        for events in self.by_behaviour.values():
            own = np.flatnonzero((rows >= first) & (rows < first + len(events.weight)))
            yield events, own, rows[own] - first
            first += len(events.weight)

    def records(self, rows: Ints) -> Records:
        """A CANDIDATE for each of those events."""
        records = np.empty(len(rows), CANDIDATE)
        for events, own, own_rows in self.split(rows):
            as_bytes(records)[own] = as_bytes(events.found.records).take(own_rows)
        return records

    def numbers(self, name: str) -> NDArray[Any]:
        """One field of every event's record."""
        return np.concatenate([one.found.records[name] for one in self.by_behaviour.values()])


@dataclass(frozen=True, slots=True, eq=False)
class ReviewedDriving:
    """Trips with their events as they stand after review: what every score is worked out from."""

    judged: JudgedEvents
    events: pd.DataFrame  # those of `judged`, each with the index of its `verdict`
    totals: Totals  # by trip
    sessions: pd.DataFrame  # driver_id, started_at, observed_s, inattentive_s
    chosen: Bools  # the trips that a filter lets through
    ranking: Ranking = FULL  # what pooled scores rest on

    @property
    def trips(self) -> pd.DataFrame:
        return self.judged.measures.trips

    @property
    def policy(self) -> Policy:
        return self.judged.policy

    def where(self, trips: Bools, sessions: Bools) -> "ReviewedDriving":
        return replace(self, chosen=self.chosen & trips, sessions=self.sessions[sessions])

    def during(self, period: Period) -> "ReviewedDriving":
        return self.where(*(period.holds(table["started_at"].to_numpy()) for table in (self.trips, self.sessions)))

    def scored_for(self, ranking: Ranking) -> "ReviewedDriving":
        return replace(self, ranking=ranking)

    def of_drivers(self, ids: "pd.Index[int]") -> "ReviewedDriving":
        return self.where(*(table["driver_id"].isin(ids).to_numpy() for table in (self.trips, self.sessions)))

    def chosen_events(self) -> pd.DataFrame:
        return self.events if self.chosen.all() else self.events[self.chosen[self.events["trip"].to_numpy()]]

    def standing_events(self) -> pd.DataFrame:
        """Those of the chosen trips that were not dismissed."""
        events = self.chosen_events()
        return events[events["verdict"] != DISMISSED]

    def standing_harsh_rows(self) -> Ints:
        """Of `events`."""
        verdict, behaviour, trip = (self.events[name].to_numpy() for name in ("verdict", "behaviour", "trip"))
        return np.flatnonzero((verdict != DISMISSED) & HARSH[behaviour] & self.chosen[trip])

    def pooled_totals(self, pooling: Pooling, pools: int) -> Totals:
        totals = self.totals.pooled(np.where(self.chosen, pooling(self.trips), -1), pools)
        if len(self.sessions):
            totals += _session_totals(self.sessions).pooled(pooling(self.sessions), pools)
        return totals

    def pooled(self, pooling: Pooling, pools: int) -> Estimates:
        return estimate(self.pooled_totals(pooling, pools), self.policy, self.ranking)

    def overall(self) -> Estimates:
        return self.pooled(lambda table: np.zeros(len(table), np.int64), 1)

    def trip_scores(self) -> Scores:
        """Always full scores: one trip's speed alone says too little."""
        totals = self.totals
        measurable = self.judged.measures.shows & ((totals.exposure > 0) | ~TIMED)
        return formula.scores_of(totals.amount, totals.exposure, measurable, self.policy, checked=totals.checked_share)


def judge(measures: TripMeasures, policy: Policy, earlier: JudgedEvents | None = None) -> JudgedEvents:
    """`earlier` is of the same trips under another policy. A behaviour whose rules are the same keeps its events."""

    def events_of(behaviour: Behaviour) -> Events:
        if earlier and behaviour.judged_by(earlier.policy) == behaviour.judged_by(policy):
            return earlier.by_behaviour[behaviour.id]
        return behaviour.judge(measures, policy)

    by_behaviour = {name: events_of(behaviour) for name, behaviour in ON_TRIPS.items()}
    each = by_behaviour.values()
    seconds = [np.broadcast_to(np.nan, len(one.weight)) if one.seconds is None else one.seconds for one in each]
    events = {
        "trip": np.concatenate([one.found.trip for one in each]),
        "behaviour": np.array([COLUMN[name] for name in ON_TRIPS], np.int8).repeat([len(one.weight) for one in each]),
        "times_limit": np.concatenate([one.times_limit for one in each]),
        "weight": np.concatenate([one.weight for one in each]),
        "seconds": np.concatenate(seconds, dtype=np.float32),
    }
    return JudgedEvents(measures, policy, pd.DataFrame(events, copy=False), by_behaviour)


def apply_reviews(
    judged: JudgedEvents, reviews: pd.DataFrame = NO_REVIEWS, sessions: pd.DataFrame = NO_SESSIONS
) -> ReviewedDriving:
    """`reviews` has the columns of `NO_REVIEWS`, oldest first."""
    verdicts = _verdicts(judged, reviews)
    events, everything = judged.events.assign(verdict=verdicts), np.ones(len(judged.measures.trips), bool)
    return ReviewedDriving(judged, events, _trip_totals(judged, verdicts != DISMISSED), sessions, everything)


def overlapping(judged: JudgedEvents, reviews: pd.DataFrame) -> tuple[Ints, Ints]:
    """The rows of each event and of each review that is about it, in order of review.

    A new threshold or a new analysis moves an event's ends, and can turn a swerve into cornering, so a review is about
    the events of its behaviour that it overlaps.
    """
    if reviews.empty:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    trips, events = judged.measures.trips, judged.events
    trip = pd.Index(trips["id"]).get_indexer(pd.Index(reviews["trip_id"]))
    column = reviews["kind"].map({kind: COLUMN[one.id] for kind, one in BEHAVIOUR_OF.items()}).to_numpy(float)
    keys = events["behaviour"].to_numpy(np.int64) * len(trips) + events["trip"].to_numpy()
    wanted = np.where((trip >= 0) & (column >= 0), column * len(trips) + trip, -1).astype(np.int64)
    first, last = (np.searchsorted(keys, wanted, side) for side in ("left", "right"))
    review = np.repeat(np.arange(len(reviews)), last - first)
    event = np.arange(len(review)) + (last - np.cumsum(last - first))[review]
    trip_start = trips["started_at"].to_numpy()[trip[review]]
    records = judged.records(event)
    start, end = (trip_start + records[name] for name in ("start_s", "end_s"))
    since, until = (reviews[name].to_numpy(float)[review] for name in ("started_at", "ended_at"))
    same = (start <= until) & (end >= since)
    return event[same], review[same]


def _verdicts(judged: JudgedEvents, reviews: pd.DataFrame) -> NDArray[np.int8]:
    """The latest review stands. Where reviewed events have become one, it is the latest that held its peak."""
    verdicts, (event, review) = np.zeros(len(judged.events), np.int8), overlapping(judged, reviews)
    if not len(event):
        return verdicts
    trip_start = judged.measures.trips["started_at"].to_numpy()[judged.events["trip"].to_numpy()[event]]
    records = judged.records(event)
    start, peak, end = (trip_start + records[name] for name in ("start_s", "peak_s", "end_s"))
    since, until = (reviews[name].to_numpy(float)[review] for name in ("started_at", "ended_at"))
    verdict = pd.Index(VERDICTS).get_indexer(pd.Index(reviews["verdict"]))[review]
    pairs = pd.DataFrame({"event": event, "verdict": verdict, "since": since.clip(start), "until": until.clip(max=end)})
    stands = ~pairs.duplicated(["event", "since", "until"], keep="last").to_numpy()
    # A decision on an episode covers only the time that was seen.
    if (needs_seeing := stands & TIMED[judged.events["behaviour"].to_numpy()[event]] & (verdict != DISPUTED)).any():
        seconds = (end - start)[needs_seeing]
        unseen_s = seconds - _seen_s(pairs[needs_seeing])
        stands[needs_seeing] = unseen_s <= np.maximum(SEEN_SLACK_S, SEEN_SLACK_SHARE * seconds)
    for rows in stands, stands & (((since <= peak) & (peak <= until)) | (verdict == DISPUTED)):
        verdicts[event[rows]] = verdict[rows]  # the last one stays
    return verdicts


def _seen_s(pairs: pd.DataFrame) -> Floats:
    """For each row, the seconds of its event that all the reviews with its verdict span between them."""
    ordered = pairs.sort_values("since")
    alike = [ordered["event"], ordered["verdict"]]
    seen_until = ordered["until"].groupby(alike).cummax().groupby(alike).shift()
    added_s = (ordered["until"] - ordered["since"].clip(lower=seen_until)).clip(lower=0)
    return added_s.groupby(alike).transform("sum").sort_index().to_numpy()


def _trip_totals(judged: JudgedEvents, standing: Bools) -> Totals:
    """One behaviour at a time, since the copies of a million events would take longer to make than to add up."""
    measures, trips = judged.measures, judged.measures.trips
    ends = np.cumsum([len(own.weight) for own in judged.by_behaviour.values()])
    count, unweighted, amount, squares, exposure, checked = np.zeros((6, *measures.shows.shape))
    for (name, own), counts in zip(judged.by_behaviour.items(), np.split(standing, ends[:-1]), strict=True):
        column = COLUMN[name]
        add_up, weight = partial(np.bincount, own.found.trip, minlength=len(trips)), own.weight * counts
        count[:, column], amount[:, column], squares[:, column] = add_up(counts), add_up(weight), add_up(weight**2)
        unweighted[:, column] = count[:, column] if own.seconds is None else add_up(own.seconds * counts)
    for column, one in enumerate(BEHAVIOURS.values()):
        exposure[:, column] = exposed = trips[one.unit.exposure].to_numpy(float) * measures.shows[:, column]
        checked[:, column] = exposed * one.checked_share(measures, judged.policy)
    gps_only = exposure * (HARSH & trips["gps_only"].to_numpy(bool)[:, None])
    return Totals.of_rows(count, unweighted, amount, exposure, gps_only, checked, squares)


def _session_totals(sessions: pd.DataFrame) -> Totals:
    count, amount, exposure, gps_only = np.zeros((4, len(sessions), len(BEHAVIOURS)))
    column = COLUMN["attention"]
    amount[:, column], exposure[:, column] = sessions["inattentive_s"], sessions["observed_s"]
    return Totals.of_rows(count, amount, amount, exposure, gps_only, exposure, amount**2)
