"""Stored trips, judged. A whole fleet's stay in memory, and a change to the store renews only the days it touches."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from sqlalchemy import BigInteger, ColumnElement, and_, cast, func, select, true

from drivelens.behaviours.attention import BEHAVIOUR as ATTENTION
from drivelens.behaviours.measures import TripMeasures
from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.behaviours.speeding import CAP
from drivelens.scoring.driving import NO_REVIEWS, NO_SESSIONS, JudgedEvents, ReviewedDriving, apply_reviews, judge
from drivelens.scoring.hot_spots import Traffic
from drivelens.scoring.periods import Period
from drivelens.scoring.policy import Policy
from drivelens.store import measures
from drivelens.store.database import Store
from drivelens.store.recent import Recent
from drivelens.store.schema import drivers, groups, reviews, sessions, trips, vehicles
from drivelens.store.viewer import LEFT_OUT, LOCAL_MANAGER, Viewer, scorable, session_visible, visible
from drivelens.units import DAY_S

LOOK_BACK_S = max(one.looks_back_s for one in BEHAVIOURS.values())
_REVIEW_COUNTS = select(func.count(), func.count(reviews.c.undone_at), func.max(reviews.c.id))

_contents, _few_trips = Recent(16), Recent(16)
_measured, _judged, _reviewed, _traffic = Recent(2), Recent(2), Recent(3), Recent(1)

Days = frozenset[tuple[int, ...]]  # for each UTC day: its number, then sums that any change to its trips alters


@dataclass(frozen=True, slots=True)
class Stamp:
    """Equal stamps mean equal scores. It keys whatever is worked out from the whole fleet, which is for managers."""

    store: Store
    days: Days
    people: Hashable  # the drivers, vehicles and groups
    policy: Policy
    changes: tuple[object, ...]  # of reviews and sessions
    scope: ColumnElement[bool] = field(compare=False)
    bounds: tuple[float | None, float | None] = field(compare=False)  # of `scope`

    def outdates(self, other: "Stamp") -> bool:
        """It is of the same days, which have changed since. Nobody will ask for the other again."""
        same_days = (self.store, self.bounds) == (other.store, other.bounds)
        return same_days and (self.days, self.people) != (other.days, other.people)


def stamp_of(store: Store, viewer: Viewer, policy: Policy, days: Period) -> Stamp:
    viewer.require_manager()
    changes = _review_changes(store)
    if policy.includes(ATTENTION):
        changes += (int(pd.util.hash_pandas_object(_sessions(store, LOCAL_MANAGER, policy)).sum()),)
    since, until = _needed_bounds(store, days.since - LOOK_BACK_S, days.until)
    scope = scorable(LOCAL_MANAGER) & started_within(since, until)
    contents = _contents.get((store, store.version(), since, until), lambda: _read_contents(store, scope))
    return Stamp(store, *contents, policy, changes, scope, (since, until))


def fleet_driving(stamp: Stamp) -> ReviewedDriving:
    """Every trip that counts. Private trips count for no one, so all managers share the one result."""
    store, policy, scope = stamp.store, stamp.policy, stamp.scope

    def judged() -> JudgedEvents:
        _judged.forget(stamp.outdates)
        measures_key = (store, stamp.days, policy.setting(CAP), stamp.bounds)
        measured = _measured.get(measures_key, lambda: _read_changed_days(stamp))
        _measured.forget(lambda key: (key[0], key[3]) == (store, stamp.bounds) and key[1] != stamp.days)
        alike = [
            old
            for of, old in _judged.kept().items()
            if of.people == stamp.people and old.measures.candidates is measured.candidates
        ]
        with store.reading() as connection:
            return judge(measures.with_classes(connection, measured), policy, alike[-1] if alike else None)

    def reviewed() -> ReviewedDriving:
        _reviewed.forget(lambda old: stamp.outdates(old) or replace(old, changes=stamp.changes) == stamp)
        events = _judged.get(replace(stamp, changes=()), judged)
        return apply_reviews(events, _standing_reviews(store, scope), _sessions(store, LOCAL_MANAGER, policy))

    return _reviewed.get(stamp, reviewed)


def fleet_traffic(stamp: Stamp, driving: ReviewedDriving) -> Traffic:
    def read() -> Traffic:
        kept: dict[tuple[Store, Days], Traffic] = _traffic.kept()
        known = [(days & stamp.days, old) for (of, days), old in kept.items() if of is stamp.store]
        same, old = known[0] if known else (frozenset(), None)
        with stamp.store.reading() as connection:
            if old is None or not _can_patch(stamp.days, same):
                return measures.read_traffic(connection, stamp.scope)
            new = measures.read_traffic(connection, stamp.scope & started_within(*_changed_span(stamp.days, same)))
        return old.patched(driving.trips["id"].to_numpy(), new)

    return _traffic.get((stamp.store, stamp.days), read)


def read_driving(store: Store, policy: Policy, scope: ColumnElement[bool]) -> ReviewedDriving:
    """A few trips, read afresh: they are the chosen ones. `scope` must include a condition from `store.viewer`."""
    with store.reading() as connection:
        query = select(trips.c.id, trips.c.driver_id, trips.c.started_at).where(scope)
        if wanted := connection.execute(query).all():
            _, driver_ids, starts = zip(*wanted, strict=True)
            theirs = trips.c.driver_id.in_(set(driver_ids)) & started_within(min(starts) - LOOK_BACK_S, max(starts))
            scope |= theirs & scorable(LOCAL_MANAGER)
        measured = measures.with_classes(connection, measures.read_measures(connection, scope, policy))
    driving = apply_reviews(judge(measured, policy), _standing_reviews(store, scope))
    return replace(driving, chosen=np.isin(driving.trips["id"], [row.id for row in wanted])) if wanted else driving


def driver_driving(store: Store, viewer: Viewer, policy: Policy, driver_id: int) -> ReviewedDriving:
    """All of one driver's trips that count."""
    viewer.require_driver(driver_id)
    driving = _kept(store, policy, scorable(viewer) & (trips.c.driver_id == driver_id), (viewer, "driver", driver_id))
    return replace(driving, sessions=_sessions(store, viewer, policy, sessions.c.driver_id == driver_id))


def trip_driving(store: Store, viewer: Viewer, policy: Policy, trip_id: int) -> ReviewedDriving:
    """One trip, whether or not it counts. None is chosen if the viewer may not see it."""
    return _kept(store, policy, visible(viewer) & (trips.c.id == trip_id), (viewer, "trip", trip_id))


def started_within(since: float | None, until: float | None) -> ColumnElement[bool]:
    return and_(
        true() if since is None else trips.c.started_at >= since,
        true() if until is None else trips.c.started_at < until,
    )


def _kept(store: Store, policy: Policy, scope: ColumnElement[bool], name: Hashable) -> ReviewedDriving:
    """`name` stands for `scope`. One screen asks for the same trips several times."""
    key = (store, store.version(), _review_changes(store), policy, name)
    return _few_trips.get(key, lambda: read_driving(store, policy, scope))


def _review_changes(store: Store) -> tuple[object, ...]:
    """Differs after any review is given or undone."""
    with store.reading() as connection:
        return tuple(connection.execute(_REVIEW_COUNTS).one())


def _standing_reviews(store: Store, scope: ColumnElement[bool]) -> pd.DataFrame:
    """Those not undone, oldest first."""
    in_scope = select(trips.c.id).where(trips.c.id == reviews.c.trip_id, scope).exists()
    query = select(*reviews.c[*NO_REVIEWS]).where(in_scope, reviews.c.undone_at.is_(None))
    return store.frame(query.order_by(reviews.c.id))


def _read_contents(store: Store, scope: ColumnElement[bool]) -> tuple[Days, Hashable]:
    """A link that the database clears by itself renews no revision, so links are counted too."""
    day = trips.c.started_at / DAY_S
    day = cast(day if store.engine.name == "sqlite" else func.floor(day), BigInteger).label("day")
    sums = func.sum(trips.c.id), func.sum(trips.c.revision), *map(func.count, trips.c["driver_id", "vehicle_id"])
    with store.reading() as connection:
        days = frozenset(map(tuple, connection.execute(select(day, *sums).where(scope).group_by("day"))))
        people = [frozenset(map(tuple, connection.execute(select(table)))) for table in (drivers, vehicles, groups)]
    return days, hash(tuple(people))


def _read_changed_days(stamp: Stamp) -> TripMeasures:
    """Takes what it can from measures that are in memory, and reads the span of days that they lack."""
    store, scope, policy, wanted = stamp.store, stamp.scope, stamp.policy, stamp.policy.setting(CAP)
    known = [(days & stamp.days, cap, old) for (of, days, cap, _), old in _measured.kept().items() if of is store]
    known.sort(key=lambda one: (len(one[0]), one[1] <= wanted, one[1]))
    same, cap, old = known[-1] if known else (frozenset(), wanted, None)
    with store.reading() as connection:
        if old is None or not _can_patch(stamp.days, same):
            return measures.read_measures(connection, scope, policy)
        since, until = _changed_span(stamp.days, same)
        start = old.trips["started_at"].to_numpy()
        kept = np.isin(start // DAY_S, [day for day, *_ in same]) & ((start < since) | (start >= until))
        if since < until or not kept.all():
            new = measures.read_measures(connection, scope & started_within(since, until), policy)
            old = measures.patched(old, kept, new)
        if cap <= wanted:  # the speeds that were read for a lower cap hold all that is over this one
            return old
        return replace(old, speeds=measures.read_speeds(connection, scope, policy, old.trips["id"]))


def _can_patch(days: Days, same: Days) -> bool:
    return bool(same) and min(days)[0] > 0  # before 1970, the databases round days differently


def _changed_span(days: Days, same: Days) -> tuple[int, int]:
    """From the first changed day to the end of the last. It is empty if none changed."""
    changed = [day for day, *_ in days - same]
    return min(changed, default=0) * DAY_S, (max(changed, default=-1) + 1) * DAY_S


def _needed_bounds(store: Store, since: float, until: float) -> tuple[float | None, float | None]:
    """Drops a bound that leaves no trip out: reading in order of id is quicker than through the index of times."""
    with store.reading() as connection:
        oldest, newest = (connection.scalar(select(end(trips.c.started_at))) or 0 for end in (func.min, func.max))
    return since if since > oldest else None, until if until <= newest else None


def _sessions(store: Store, viewer: Viewer, policy: Policy, *conditions: ColumnElement[bool]) -> pd.DataFrame:
    if not policy.includes(ATTENTION):
        return NO_SESSIONS
    uncounted = select(trips.c.id).where(trips.c.id == sessions.c.trip_id, LEFT_OUT).exists()
    query = select(*sessions.c["driver_id", "started_at", "observed_s", "inattentive_s"])
    return store.frame(query.where(session_visible(viewer), ~uncounted, sessions.c.source != "simulated", *conditions))
