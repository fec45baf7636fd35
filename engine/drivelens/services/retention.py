"""Deleting trips and attention sessions once they are older than the fleet wants to keep. Off by default."""

import logging
import math
import threading
import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, case, exists, func, select, update

from drivelens.errors import DriveLensError
from drivelens.jobs.runner import forget_old_jobs
from drivelens.services.attention.sessions import delete_sessions
from drivelens.services.deleting import delete_parts, delete_trips, erasing, read_files_again
from drivelens.store.database import Store, open_store
from drivelens.store.parts import drop_empty_imports, mark_for_erasing
from drivelens.store.reports import erase_reports_before, has_reports_before
from drivelens.store.sample_folder import settle
from drivelens.store.schema import sessions, trip_parts, trips
from drivelens.store.settings import RETENTION_DAYS, get_setting, read_setting, write_setting
from drivelens.store.viewer import LOCAL_MANAGER, Viewer, session_visible
from drivelens.units import DAY_S

EVERY_S = 3600
TRIM_AFTER_S = 1800.0  # so that one import after another does not rewrite a file for a few seconds of parking


@dataclass(frozen=True, slots=True)
class Expired:
    trips: int = 0
    drivers: int = 0  # who have such trips
    distance_m: float = 0.0
    sessions: int = 0


def retention_days(store: Store) -> int | None:
    days: int | None = get_setting(store, RETENTION_DAYS)
    return days


def preview_retention(store: Store, viewer: Viewer, days: int) -> Expired:
    """What keeping only that many days would delete now."""
    viewer.require_manager()
    return _expired(store, time.time() - days * DAY_S)


def set_retention(store: Store, viewer: Viewer, days: int | None) -> Expired:
    if days is not None and days < 1:
        raise DriveLensError("Keep trips for at least one day.")
    viewer.require_manager()
    with store.writing(changes=False) as connection:
        if (days or math.inf) > read_setting(connection, RETENTION_DAYS, math.inf):
            read_files_again(connection)
        write_setting(connection, RETENTION_DAYS, days)
    return enforce_retention(store)


def enforce_retention(store: Store) -> Expired:
    """Carries out what a manager has already decided, so it needs no viewer. Also clears away old leftovers."""
    forget_old_jobs(store)
    settle(store)
    if (days := retention_days(store)) is None:
        return Expired()
    limit = time.time() - days * DAY_S
    expired = _expired(store, limit)
    with store.reading() as connection:
        parked = connection.scalar(select(exists().where(_old_stops(limit)) | has_reports_before(limit)))
    if expired.trips or expired.sessions or parked:
        with erasing(store) as connection:
            delete_trips(
                store, connection, _old_trips(limit), "Trips that it learned from passed the retention period."
            )
            delete_sessions(connection, sessions.c.started_at < limit)
            _trim_stops(store, connection, limit)
            erase_reports_before(connection, limit)
    return expired


def keep_enforcing(stopping: threading.Event) -> None:
    """For a thread of a server."""
    while not stopping.is_set():
        try:
            enforce_retention(open_store())
        except Exception:  # a database that is down now may be back next time
            logging.getLogger(__name__).exception("Old data could not be deleted.")
        stopping.wait(EVERY_S)


def _old_stops(limit: float) -> ColumnElement[bool]:
    """The parts with samples from before the limit that no trip is using."""
    in_use = exists().where(trips.c.id == trip_parts.c.trip_id, trips.c.started_at < limit + 1).correlate(trip_parts)
    return (trip_parts.c.started_at < limit - TRIM_AFTER_S) & ~in_use


def _trim_stops(store: Store, connection: Connection, limit: float) -> None:
    delete_parts(store, connection, _old_stops(limit) & (trip_parts.c.ended_at < limit))
    mark_for_erasing(store, connection, _old_stops(limit))
    connection.execute(update(trip_parts).where(_old_stops(limit)).values(from_at=limit, started_at=limit))
    drop_empty_imports(connection)


def _old_trips(limit: float) -> ColumnElement[bool]:
    ended_at = case((trips.c.private, trips.c.noon_at + DAY_S), else_=trips.c.ended_at)  # or a preview tells its hour
    return (ended_at < limit) & ~trips.c.simulated  # the sample fleet's dates mean nothing


def _expired(store: Store, limit: float) -> Expired:
    figures = func.count(), func.count(trips.c.driver_id.distinct()), func.coalesce(func.sum(trips.c.distance_m), 0.0)
    old_sessions = (
        select(func.count()).where(sessions.c.started_at < limit, session_visible(LOCAL_MANAGER)).scalar_subquery()
    )
    with store.reading() as connection:
        return Expired(*connection.execute(select(*figures, old_sessions).where(_old_trips(limit))).one())
