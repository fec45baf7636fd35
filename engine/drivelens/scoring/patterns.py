"""When things happen: over the days, and by hour and weekday. Always set against the driving done then."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from drivelens.arrays import Floats, Ints
from drivelens.behaviours.registry import BEHAVIOURS, HARSH_BEHAVIOURS
from drivelens.scoring.driving import ReviewedDriving
from drivelens.scoring.listing import moments
from drivelens.scoring.periods import WEEK_DAYS, Period

SLOT_S = 900  # every zone's hours begin on a quarter of a UTC hour
SPARKLINE_STEPS = 13
MAX_STEPS = 45  # more bars than this cannot be read


def step_days(period: Period) -> int:
    """A day, or as many whole weeks as keep a chart readable."""
    return 1 if period.days <= MAX_STEPS else WEEK_DAYS * -(-period.days // (WEEK_DAYS * MAX_STEPS))


def over_time(driving: ReviewedDriving, period: Period, days: int) -> pd.DataFrame:
    """By first day of each step: the pooled score and its interval, and each behaviour's plain rate and events."""
    step, starts = period.step_of(driving.trips["started_at"].to_numpy(), days)
    pools = driving.pooled(lambda table: period.step_of(table["started_at"].to_numpy(), days)[0], len(starts))
    inside = driving.chosen & (step >= 0)
    distance_m = np.bincount(step[inside], driving.trips["distance_m"].fillna(0)[inside], len(starts))
    return pd.DataFrame(pools.totals.plain_rate, starts, list(BEHAVIOURS)).assign(
        harsh=lambda table: table[list(HARSH_BEHAVIOURS)].sum(axis=1, min_count=1),
        score=pools.score.value,
        low=pools.score.low,
        high=pools.score.high,
        distance_m=distance_m,
        **{f"{name}_events": counts for name, counts in zip(BEHAVIOURS, pools.totals.events.T, strict=True)},
    )


def weekly_scores(driving: ReviewedDriving, period: Period, driver_ids: pd.Index) -> Floats:
    """By driver and step. Steps are weeks, or longer where there would be too many for a sparkline."""
    days = WEEK_DAYS * -(-period.days // (WEEK_DAYS * SPARKLINE_STEPS))
    steps = -(-period.days // days)

    def pooling(table: pd.DataFrame) -> Ints:
        driver = driver_ids.get_indexer(pd.Index(table["driver_id"]))
        step, _ = period.step_of(table["started_at"].to_numpy(), days)
        return np.where((driver >= 0) & (step >= 0), driver * steps + step, -1)

    return driving.pooled(pooling, len(driver_ids) * steps).score.value.reshape(len(driver_ids), steps)


def by_hour_of_week(driving: ReviewedDriving, zone: tzinfo) -> tuple[Floats, Floats]:
    """Harsh events and measurable metres, each by weekday (Monday first) and hour on the fleet's clock."""
    timed = (driving.trips["measurable_m"] > 0) & ~driving.trips["date_assumed"]  # an undated log's hour is a guess
    driving = driving.where(timed.to_numpy(), np.zeros(len(driving.sessions), bool))
    start, end, metres = (driving.trips[name].to_numpy() for name in ("started_at", "ended_at", "measurable_m"))
    rows, chosen = driving.standing_harsh_rows(), driving.chosen
    event_slot = _slot_of(start[driving.events["trip"].to_numpy()[rows]] + driving.judged.numbers("peak_s")[rows])
    return _fold(event_slot, np.ones(len(rows)), zone), _fold(
        *_spread(start[chosen], end[chosen], metres[chosen]), zone
    )


def _slot_of(moment: Floats) -> Ints:
    return np.floor(moment / SLOT_S).astype(np.int64)


def _spread(start: Floats, end: Floats, metres: Floats) -> tuple[Ints, Floats]:
    """Shares each trip's distance among the slots that it touches, by its time in each."""
    first, last = _slot_of(start), _slot_of(end)
    touched = last - first + 1
    trip = np.repeat(np.arange(len(start)), touched)
    slot = np.arange(len(trip)) + (last + 1 - np.cumsum(touched))[trip]
    seconds = np.minimum(end[trip], (slot + 1) * SLOT_S) - np.maximum(start[trip], slot * SLOT_S)
    return slot, metres[trip] * seconds / (end - start)[trip]


def _fold(slot: Ints, amounts: Floats, zone: tzinfo) -> Floats:
    codes, slots = pd.factorize(slot)
    local = moments(np.asarray(slots * SLOT_S, float)).tz_convert(zone)
    hour_of_week = np.asarray(local.day_of_week * 24 + local.hour, np.int64)
    return np.bincount(hour_of_week, np.bincount(codes, amounts), WEEK_DAYS * 24).astype(float).reshape(WEEK_DAYS, 24)
