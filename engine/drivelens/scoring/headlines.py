"""A fleet's headline figures, and whether each has really changed."""

from dataclasses import dataclass, replace

import numpy as np

from drivelens.behaviours.registry import COLUMN, HARSH, TIMED
from drivelens.scoring.confidence import Estimates, Range, comparable, direction, estimate, score_change
from drivelens.scoring.driving import NOBODY, UNREVIEWED, VERDICTS, ReviewedDriving
from drivelens.scoring.periods import Comparison, Period
from drivelens.scoring.queue import PRESSING, queue_of
from drivelens.scoring.standings import MOST
from drivelens.scoring.totals import Totals

ALL_HARSH = int(HARSH.argmax())  # the column in which `_plain_estimates` counts them together
MIN_CHANGE_PERCENT = 0.1  # of the time. Less would not show in the figure beside "Getting worse"


@dataclass(frozen=True, slots=True)
class Headline:
    """NaN where the data cannot say. `trend` is 1 or -1 only for a change that chance does not explain."""

    value: float
    change: float = np.nan
    trend: int = 0
    later: float = np.nan  # in the later of the two periods compared


@dataclass(frozen=True, slots=True)
class Headlines:
    overall: Estimates
    harsh_rate: Headline  # events per 100 km
    speeding: Headline  # percent of driving time
    distance_m: Headline  # its change is a share of the earlier distance
    trips: int
    unassigned: int  # of those trips
    simulated: int
    events: int  # dismissed ones too
    unreviewed: int
    pressing: int  # of those: the possible collisions and the severe ones
    measurable_m: float

    @property
    def mostly_measurable(self) -> bool:
        """If not, the harsh rate speaks for too little of the driving to be shown."""
        return self.measurable_m > MOST * self.distance_m.value


@dataclass(frozen=True, slots=True)
class PooledScore:
    """Many drivers' driving, scored as if by one."""

    estimates: Estimates
    change: float
    trend: int


def pooled_score(driving: ReviewedDriving, period: Period, comparison: Comparison | None) -> PooledScore:
    now = driving.during(period).overall()
    if comparison is None:
        return PooledScore(now, np.nan, 0)
    change, trend = score_change(*(driving.during(days).overall() for days in (comparison.earlier, comparison.later)))
    return PooledScore(now, change[0], int(trend[0]))


def headlines(driving: ReviewedDriving, period: Period, comparison: Comparison | None) -> Headlines:
    in_period = driving.during(period)
    overall = in_period.overall()
    plain = _plain_estimates(driving, period, comparison, [ALL_HARSH, COLUMN["speeding"]], harsh_together=True)
    verdicts = np.bincount(in_period.chosen_events()["verdict"], minlength=len(VERDICTS))
    waiting = queue_of(in_period, PRESSING)["verdict"]
    return Headlines(
        overall=overall,
        harsh_rate=_rate_headline(plain, ALL_HARSH),
        speeding=_rate_headline(plain, COLUMN["speeding"]),
        distance_m=_distance_headline(driving, period, comparison),
        trips=int(in_period.chosen.sum()),
        unassigned=int((in_period.chosen & (driving.trips["driver_id"].to_numpy() == NOBODY)).sum()),
        simulated=int((in_period.chosen & driving.trips["simulated"].to_numpy()).sum()),
        events=int(verdicts.sum()),
        unreviewed=int(verdicts[UNREVIEWED]),
        pressing=int((waiting == UNREVIEWED).sum()),
        measurable_m=float(overall.totals.exposure[0, HARSH].max()),
    )


def rate_headlines(driving: ReviewedDriving, period: Period, comparison: Comparison | None) -> dict[str, Headline]:
    """Each behaviour's plain rate. One that shows on camera, and not on trips, has no trend."""
    plain = _plain_estimates(driving, period, comparison, list(COLUMN.values()), harsh_together=False)
    rates = driving.during(period).overall().totals.plain_rate[0]
    return {name: replace(_rate_headline(plain, column), value=rates[column]) for name, column in COLUMN.items()}


def rate_range(estimates: Estimates, column: int) -> Range:
    rate = estimates.rate
    return Range(rate.value[:, column], rate.low[:, column], rate.high[:, column])


def _rate_headline(estimates: list[Estimates], column: int) -> Headline:
    """The first estimate is the period's own. Two more, if given, are compared."""
    whole, *compared = estimates
    value = whole.totals.plain_rate[0, column]
    if not compared:
        return Headline(value)
    earlier, later = (rate_range(each, column) for each in compared)
    change = later.value[0] - earlier.value[0]
    shows = abs(change) >= MIN_CHANGE_PERCENT or not TIMED[column]
    trend = direction(earlier, later)[0] * comparable(*compared)[0, column] * shows
    return Headline(value, change, int(trend), later.value[0])


def _distance_headline(driving: ReviewedDriving, period: Period, comparison: Comparison | None) -> Headline:
    def driven(since: float, until: float) -> float:
        inside = driving.chosen & driving.trips["started_at"].between(since, until, "left")
        return float(driving.trips["distance_m"][inside].sum())

    total = driven(period.since, period.until)
    if comparison is None or not total:
        return Headline(total)
    earlier, later = comparison.earlier, comparison.later
    # The newest day may still be going on, so the earlier period ends at the same time of day.
    newest = driving.trips["ended_at"].max()
    to_come_s = later.until - newest if later.final(1).holds(np.array(newest)) else 0
    before = driven(earlier.since, earlier.until - to_come_s)
    return Headline(total, driven(later.since, later.until) / before - 1 if before else np.nan)


def _plain_estimates(
    driving: ReviewedDriving, period: Period, comparison: Comparison | None, columns: list[int], harsh_together: bool
) -> list[Estimates]:
    """For the period and the two compared, with each event, or second of an episode, of weight one."""
    totals, measurable_m = driving.totals, driving.trips["measurable_m"].to_numpy()
    parts = totals.events, totals.unweighted, totals.exposure, totals.gps_only
    events, amount, exposure, gps_only = (part.take(columns, axis=1) for part in parts)
    if harsh_together:
        at = columns.index(ALL_HARSH)
        amount[:, at], exposure[:, at] = totals.events @ HARSH, measurable_m
        gps_only[:, at] = measurable_m * driving.trips["gps_only"].to_numpy()
    squares = np.where(TIMED[columns], amount**2 / np.maximum(events, 1), amount)
    plain = Totals.of_rows(events, amount, amount, exposure, gps_only, exposure, squares)
    periods = (period, comparison.earlier, comparison.later) if comparison else (period,)
    pooled = (plain.pooled(np.where(driving.during(days).chosen, 0, -1), 1) for days in periods)
    return [estimate(one.widened(columns), driving.policy) for one in pooled]
