"""Scores of a fleet or a driver, under the policy in force."""

import time
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Select, func, select, true

from drivelens.errors import DriveLensError
from drivelens.scoring.coaching import scores_with_and_without
from drivelens.scoring.driving import ReviewedDriving
from drivelens.scoring.periods import DEFAULT_DAYS, Comparison, Period, comparison_for
from drivelens.scoring.policy import Policy
from drivelens.scoring.rankings import RANKINGS
from drivelens.scoring.standings import best_ranking, standings
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.staff.people import list_drivers
from drivelens.store.database import Store
from drivelens.store.driving import (
    Stamp,
    driver_driving,
    fleet_driving,
    stamp_of,
    started_within,
)
from drivelens.store.recent import Recent
from drivelens.store.schema import drivers, trips
from drivelens.store.viewer import NotAllowed, Viewer, scorable

ALL_DAYS = date(1900, 1, 1), date(2999, 12, 31)  # which leaves room in the calendar for a period before
CLOCK_SLACK_S = 86_400  # a trip dated later than this comes from a wrong clock, and must not move the window
MIN_EARLIER_SHARE = 0.1  # of the period's trips, that the period before must hold to be compared with it

_standings, _comparisons = Recent(8), Recent(16)


@dataclass(frozen=True, slots=True)
class Selection:
    """Days are on the fleet's clock, and include both ends."""

    first: date | None = None
    last: date | None = None
    driver_id: int | None = None
    vehicle_id: int | None = None
    group_id: int | None = None


EVERYTHING = Selection()


@dataclass(frozen=True)
class Scored:
    """The selected driving, which reaches back beyond `period` at least as far as `comparison` needs."""

    driving: ReviewedDriving
    period: Period
    comparison: Comparison | None
    drivers: pd.DataFrame  # by id: name, group, simulated and their `standings`

    @cached_property
    def in_period(self) -> ReviewedDriving:
        return self.driving.during(self.period)


@dataclass(frozen=True)
class Fleet(Scored):
    key: tuple[Stamp, Selection]  # for keeping what is worked out from it

    @property
    def selection(self) -> Selection:
        """With the days filled in."""
        return self.key[1]


def driven_days(
    store: Store, viewer: Viewer, zone: tzinfo, until: float | None = None, driver_id: int | None = None
) -> Period | None:
    """From the oldest counted trip to the newest."""
    started = select(trips.c.started_at).where(scorable(viewer)).limit(1)
    if until is not None:
        started = started.where(trips.c.started_at < until)
    if driver_id is not None:
        started = started.where(trips.c.driver_id == driver_id)
    with store.reading() as connection:
        oldest = connection.scalar(started.order_by(trips.c.started_at))
        past = started.where(trips.c.started_at < time.time() + CLOCK_SLACK_S)
        newest = connection.scalar(past.order_by(trips.c.started_at.desc())) or oldest
    if oldest is None:
        return None
    return Period(datetime.fromtimestamp(oldest, zone).date(), datetime.fromtimestamp(newest, zone).date(), zone)


def latest_day(store: Store, viewer: Viewer, zone: tzinfo) -> date:
    """Where screens open: the day of the newest counted trip, or today if there is none.

    A log with no date is put on the day of its import, and a simulated date means nothing, so those come last.
    """
    started, real = select(trips.c.started_at).where(scorable(viewer)).limit(1), ~trips.c.simulated
    past = started.where(trips.c.started_at < time.time() + CLOCK_SLACK_S).order_by(trips.c.started_at.desc())
    choices = past.where(real, ~trips.c.date_assumed), past.where(real), past, started.order_by(trips.c.started_at)
    with store.reading() as connection:
        newest = next((at for at in map(connection.scalar, choices) if at is not None), time.time())
    return datetime.fromtimestamp(newest, zone).date()


def chosen_days(store: Store, viewer: Viewer, selection: Selection) -> Period:
    """By default, the four weeks up to the `latest_day`."""
    return _days(store, viewer, selection, current_policy(store))[0]


def open_ended(store: Store, viewer: Viewer, selection: Selection) -> Selection:
    """A first or last day that is not given becomes that of the oldest or the newest trip."""
    if (driven := driven_days(store, viewer, fleet_zone(store, current_policy(store)))) is None:
        return selection
    first = selection.first or min(driven.first, selection.last or driven.first)
    return replace(selection, first=first, last=selection.last or max(driven.last, first))


def fleet_scores(
    store: Store, viewer: Viewer, selection: Selection = EVERYTHING, policy: Policy | None = None
) -> Fleet:
    """By default, the four weeks up to the `latest_day`. Another `policy` gives a preview."""
    policy = policy or current_policy(store)
    period, comparison = _window(store, viewer, selection, policy)
    reach = (
        Period(comparison.earlier.first, period.last, period.zone) if comparison and not comparison.within else period
    )
    stamp = stamp_of(store, viewer, policy, reach)
    everyone = fleet_driving(stamp)

    def rank() -> pd.DataFrame:
        people = people_in(store, viewer, selection)
        return standings(narrowed(everyone, selection, people), people.index, period, comparison).join(people)

    key = (stamp, Selection(period.first, period.last, selection.driver_id, selection.vehicle_id, selection.group_id))
    table = _standings.get(key, rank)
    return Fleet(narrowed(everyone, selection, table), period, comparison, table, key)


def driver_scores(store: Store, viewer: Viewer, driver_id: int, selection: Selection = EVERYTHING) -> Scored:
    """One driver, with all of their history, scored for their ranking. Nothing comes from another driver's trips."""
    policy = current_policy(store)
    driving = driver_driving(store, viewer, policy, driver_id)
    people = people_in(store, viewer, Selection(driver_id=driver_id))
    if people.empty:
        raise NotAllowed("There is no such driver, or you may not see them.")
    period, comparison = _window(store, viewer, selection, policy)
    table = standings(driving, people.index, period, comparison).join(people)
    return Scored(driving.scored_for(RANKINGS[table["ranking"].iloc[0]]), period, comparison, table)


def score_at_stake(store: Store, viewer: Viewer, event: "pd.Series[Any]", period: Period) -> tuple[float, float]:
    """Its driver's score in the period if the event counts, and if not. NaN if it is no part of a score."""
    driving = driver_driving(store, viewer, current_policy(store), int(event["driver_id"])).during(period)
    return scores_with_and_without(driving.scored_for(best_ranking(driving)), event)


def check_days(selection: Selection) -> None:
    if any(day and not ALL_DAYS[0] <= day <= ALL_DAYS[1] for day in (selection.first, selection.last)):
        raise DriveLensError(f"Choose days between the years {ALL_DAYS[0].year} and {ALL_DAYS[1].year}.")
    if selection.first and selection.last and selection.first > selection.last:
        raise DriveLensError("The first day comes after the last.")


def _window(store: Store, viewer: Viewer, selection: Selection, policy: Policy) -> tuple[Period, Comparison | None]:
    period, oldest = _days(store, viewer, selection, policy)
    key = (store, store.version(), viewer.manager or viewer, period)
    return period, _comparisons.get(key, lambda: _comparison(store, viewer, period, oldest))


def _days(store: Store, viewer: Viewer, selection: Selection, policy: Policy) -> tuple[Period, date]:
    """The period, and the day of the oldest trip."""
    check_days(selection)
    zone = fleet_zone(store, policy)
    today = datetime.now(zone).date()
    driven = driven_days(store, viewer, zone) or Period(today, today, zone)
    last = selection.last or (max(driven.last, selection.first) if selection.first else latest_day(store, viewer, zone))
    period = Period(selection.first or last, last, zone)
    return period if selection.first else period.final(DEFAULT_DAYS), driven.first


def _comparison(store: Store, viewer: Viewer, period: Period, oldest: date) -> Comparison | None:
    """A few stray trips before the period are not records that reach back, so they don't decide what is compared."""

    def started(days: Period) -> Select[float]:
        return select(trips.c.started_at).where(scorable(viewer), started_within(days.since, days.until))

    def count(query: Select[float]) -> int:
        return connection.execute(select(func.count()).select_from(query.subquery())).scalar_one()

    if oldest < period.first:
        with store.reading() as connection:
            many = int(count(started(period.previous())) / MIN_EARLIER_SHARE) + 1
            if count(started(period).limit(many)) == many:
                first = connection.execute(started(period).order_by(trips.c.started_at).limit(1)).scalar_one()
                oldest = datetime.fromtimestamp(first, period.zone).date()
    return comparison_for(period, oldest)


def people_in(store: Store, viewer: Viewer, selection: Selection) -> pd.DataFrame:
    wanted = {drivers.c.id: selection.driver_id, drivers.c.group_id: selection.group_id}
    people = list_drivers(store, viewer, *(column == value for column, value in wanted.items() if value is not None))
    return people.set_index("id")[["name", "group", "simulated"]]


def narrowed(driving: ReviewedDriving, selection: Selection, people: pd.DataFrame) -> ReviewedDriving:
    if selection.driver_id is not None or selection.group_id is not None:
        driving = driving.of_drivers(people.index)
    if selection.vehicle_id is not None:  # a camera session belongs to no vehicle
        in_vehicle = driving.trips["vehicle_id"].to_numpy() == selection.vehicle_id
        driving = driving.where(in_vehicle, np.zeros(len(driving.sessions), bool))
    return driving


def matching(selection: Selection) -> ColumnElement[bool]:
    in_group = trips.c.driver_id.in_(select(drivers.c.id).where(drivers.c.group_id == selection.group_id))
    return (
        (true() if selection.driver_id is None else trips.c.driver_id == selection.driver_id)
        & (true() if selection.vehicle_id is None else trips.c.vehicle_id == selection.vehicle_id)
        & (true() if selection.group_id is None else in_group)
    )
