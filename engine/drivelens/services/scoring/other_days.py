"""What lies outside the chosen days, so that a screen with little in them can say where the rest is."""

import time
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd
from sqlalchemy import ColumnElement, func, select

from drivelens.scoring.periods import DEFAULT_DAYS, Period
from drivelens.scoring.queue import QUEUES, queue_of
from drivelens.services.scoring.scores import CLOCK_SLACK_S, Fleet, Selection, matching
from drivelens.store.database import Store, batches
from drivelens.store.driving import read_driving, started_within
from drivelens.store.recent import Recent
from drivelens.store.schema import reviews, trips
from drivelens.store.viewer import Viewer, scorable

TRIPS_AT_A_TIME = 2000  # a search for events nearly always ends in its first batch

_by_driver, _event_days = Recent(8), Recent(8)


@dataclass(frozen=True, slots=True)
class OtherDays:
    trips: int
    absent_drivers: int  # who have trips only on other days
    latest: Period  # up to the newest trip of those drivers or, if there are none, of anyone


def other_days(store: Store, viewer: Viewer, selection: Selection, period: Period) -> OtherDays | None:
    """Counted trips of the selected driver, vehicle and group that are not in `period`. None if there are none."""

    def read() -> pd.DataFrame:
        columns = trips.c.driver_id, func.count().label("trips"), func.max(trips.c.started_at).label("newest")
        table = store.frame(select(*columns).where(_outside(viewer, selection, period)).group_by(trips.c.driver_id))
        if table.empty:
            return table
        inside = scorable(viewer) & matching(selection) & started_within(period.since, period.until)
        present = store.frame(select(trips.c.driver_id).where(inside).distinct())["driver_id"]
        return table.assign(absent=table["driver_id"].notna() & ~table["driver_id"].isin(present))

    whose = viewer.manager or viewer  # the same trips count for every manager
    table = _by_driver.get((store, store.version(), whose, selection, period), read)
    if table.empty:
        return None
    absent = table[table["absent"]]
    newest = (absent if len(absent) else table)["newest"].max()
    return OtherDays(int(table["trips"].sum()), len(absent), _weeks_up_to(newest, period))


def latest_event_days(
    store: Store, viewer: Viewer, fleet: Fleet, status: str, behaviour: str | None, driver_id: int | None
) -> Period | None:
    """Up to the newest trip outside the fleet's period that has an event for that queue."""
    viewer.require_manager()
    scope = _outside(viewer, replace(fleet.selection, driver_id=driver_id), fleet.period)
    if "unreviewed" not in QUEUES[status]:
        scope &= trips.c.id.in_(select(reviews.c.trip_id).where(reviews.c.verdict.in_(QUEUES[status])))

    def search() -> Period | None:
        ids = store.frame(select(trips.c.id).where(scope).order_by(trips.c.started_at.desc()))["id"].tolist()
        for batch in batches(ids, TRIPS_AT_A_TIME):
            driving = read_driving(store, fleet.driving.policy, scorable(viewer) & trips.c.id.in_(batch))
            if len(found := queue_of(driving, status, behaviour)):
                return _weeks_up_to(driving.trips["started_at"].to_numpy()[found["trip"]].max(), fleet.period)
        return None

    return _event_days.get((fleet.key, store.version(), status, behaviour, driver_id), search)


def _outside(viewer: Viewer, selection: Selection, period: Period) -> ColumnElement[bool]:
    later = started_within(period.until, time.time() + CLOCK_SLACK_S)
    return scorable(viewer) & matching(selection) & (started_within(None, period.since) | later)


def _weeks_up_to(moment: float, like: Period) -> Period:
    day = datetime.fromtimestamp(moment, like.zone).date()
    return Period(day, day, like.zone).final(DEFAULT_DAYS)
