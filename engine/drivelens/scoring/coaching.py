"""What to tell a driver, drawn from their own events, and whether telling them changed anything."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from drivelens.arrays import Bools, Floats
from drivelens.behaviours.registry import BEHAVIOUR_OF, BEHAVIOURS, COLUMN, HARSH, URGENT
from drivelens.scoring.confidence import Estimates, comparable, direction, estimate
from drivelens.scoring.display import units_of
from drivelens.scoring.driving import ReviewedDriving
from drivelens.scoring.formula import weights_of
from drivelens.scoring.headlines import rate_range
from drivelens.scoring.listing import event_table
from drivelens.scoring.packing import cell_at
from drivelens.scoring.patterns import by_hour_of_week
from drivelens.scoring.periods import DEFAULT_DAYS
from drivelens.wording import listed

WORTH_ADVICE_POINTS = 2.0
MAX_ADVICE = 3
MAX_STREETS = 3
MIN_PATTERN_EVENTS = 4
SAME_PLACE_SHARE = 0.3
PATTERN_BY_CHANCE = 0.01
PARTS_OF_DAY = {"before 6:00": (0, 6), "in the morning": (6, 12), "in the afternoon": (12, 18), "after 18:00": (18, 24)}
EFFECT_WINDOW_S = DEFAULT_DAYS * 86_400


@dataclass(frozen=True, slots=True)
class Advice:
    behaviour: str
    points_lost: float | None  # None if the behaviour is not in the score
    evidence: str
    tip: str
    event_id: int | None  # the worst example


@dataclass(frozen=True, slots=True)
class Effect:
    """A behaviour's plain rate in up to four weeks either side of a conversation. NaN where no driving shows it."""

    before: float
    after: float
    enough: bool  # driving on both sides, from like devices, to compare them
    trend: int  # 1 or -1 only for a change that chance does not explain


def advise(
    driving: ReviewedDriving, zone: tzinfo, named: Callable[[pd.DataFrame], pd.DataFrame] = lambda events: events
) -> list[Advice]:
    """For one driver's chosen trips: collisions, the behaviours that cost the most, then those outside the score.

    `named` adds events' streets.
    """
    overall, units = driving.overall(), units_of(driving.policy)
    lost, in_score = np.nan_to_num(overall.scores.points_lost[0]), weights_of(driving.policy) > 0
    costly = [column for column in np.argsort(-lost)[:MAX_ADVICE] if lost[column] >= WORTH_ADVICE_POINTS]
    seen = overall.totals.events[0] > 0
    columns = dict.fromkeys([*np.flatnonzero(seen & URGENT), *costly, *np.flatnonzero(seen & ~in_score)])
    standing = driving.standing_events().sort_values("times_limit", ascending=False, kind="stable")
    standing = standing[standing["behaviour"].isin(columns)]
    table, dated = named(event_table(driving, standing)), ~driving.trips["date_assumed"].to_numpy()[standing["trip"]]
    metres_by_hour = by_hour_of_week(driving, zone)[1].sum(axis=0)
    advice = []
    for column in columns:
        own = standing["behaviour"].to_numpy() == column
        events, behaviour = table[own], list(BEHAVIOURS.values())[column]
        evidence = [behaviour.evidence(events, overall.rate.value[0, column], units)]
        if HARSH[column]:
            evidence += _patterns(table, own & dated, metres_by_hour, zone)
        if column == COLUMN["speeding"]:
            evidence += _streets(events)
        example = int(events["id"].iloc[0]) if len(events) else None
        cost = float(lost[column]) if in_score[column] else None
        advice.append(Advice(behaviour.id, cost, " ".join(evidence), behaviour.advice, example))
    return advice


def effect_of(driving: ReviewedDriving, behaviour: str, coached_at: float) -> Effect:
    def between(since: float, until: float) -> Estimates:
        tables = (driving.trips, driving.sessions)
        return driving.where(
            *(rows["started_at"].between(since, until, "left").to_numpy() for rows in tables)
        ).overall()

    column = COLUMN[behaviour]
    before, after = between(coached_at - EFFECT_WINDOW_S, coached_at), between(coached_at, coached_at + EFFECT_WINDOW_S)
    enough = bool(comparable(before, after)[0, column])
    trend = int(direction(rate_range(before, column), rate_range(after, column))[0]) if enough else 0
    return Effect(before.totals.plain_rate[0, column], after.totals.plain_rate[0, column], enough, trend)


def scores_with_and_without(driving: ReviewedDriving, event: "pd.Series[Any]") -> tuple[float, float]:
    """The pooled score if a row of an `event_table` counts and if not. NaN if its trip is not among those chosen."""
    if event["trip_id"] not in driving.trips["id"][driving.chosen].to_numpy():
        return np.nan, np.nan
    totals = driving.overall().totals
    both, weight = totals[np.zeros(2, np.int64)], event["weight"]
    amount = both.amount.copy()
    amount[:, COLUMN[BEHAVIOUR_OF[event["kind"]].id]] += (
        [weight, 0] if event["verdict"] == "dismissed" else [0, -weight]
    )
    both = replace(both, amount=np.maximum(amount, 0))
    counting, without = estimate(both, driving.policy, driving.ranking).score.value
    return counting, without


def _streets(events: pd.DataFrame) -> list[str]:
    """Where it happened again and again."""
    counts = events.get("street", pd.Series()).value_counts()
    often = counts[counts > 1].head(MAX_STREETS)
    streets = [f"{street} ({count} times)" for street, count in often.items()]
    return [f"Most often: {listed(streets)}."] if streets else []


def _patterns(events: pd.DataFrame, wanted: Bools, metres: Floats, zone: tzinfo) -> list[str]:
    """A time of day is named only if it holds more events than its share of the driving explains."""
    found, latitude, longitude = [], events["latitude"].to_numpy(), events["longitude"].to_numpy()
    located = np.flatnonzero(wanted & ~np.isnan(latitude))
    together = np.unique(cell_at(latitude[located], longitude[located]), return_counts=True)[1].max(initial=0)
    if together >= max(MIN_PATTERN_EVENTS, SAME_PLACE_SHARE * wanted.sum()):
        found.append(f"{together} of the events were at the same place.")
    by_hour = np.bincount(pd.DatetimeIndex(events["time"]).tz_convert(zone).hour.to_numpy()[located], minlength=24)
    for name, (first, last) in PARTS_OF_DAY.items():
        count, share = int(by_hour[first:last].sum()), metres[first:last].sum() / max(metres.sum(), 1)
        chance = bdtrc(count - 1, len(located), share)
        if count >= MIN_PATTERN_EVENTS and chance < PATTERN_BY_CHANCE / len(PARTS_OF_DAY):
            found.append(f"{count} happened {name}, when only {share:.0%} of the driving was done.")
    return found
