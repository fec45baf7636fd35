"""Finding stored trips, and opening one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import pandas as pd
from sqlalchemy import ColumnElement, select

from drivelens.scoring.periods import Period
from drivelens.store import Store, Viewer
from drivelens.store import trips as stored
from drivelens.store.database import batches
from drivelens.store.schema import trips
from drivelens.store.trips import StoredTrip, TripSamples, has_trips, load_trip, read_trip
from drivelens.store.viewer import DOUBTED, listed_within, visible

__all__ = [
    "Queue",
    "StoredTrip",
    "TripSamples",
    "TripSearch",
    "count_trips",
    "find_trips",
    "has_trips",
    "load_trip",
    "read_trip",
    "top_speeds",
    "trip_ids",
]


class Queue(Enum):
    """Why a trip waits for a manager's decision."""

    ASKED_TO_BE_PRIVATE = auto()
    UNASSIGNED = auto()
    MAYBE_NOT_DRIVEN = auto()


IN_QUEUE = {
    Queue.ASKED_TO_BE_PRIVATE: trips.c.privacy_requested & ~trips.c.private,
    Queue.UNASSIGNED: trips.c.driver_id.is_(None) & ~trips.c.private,
    Queue.MAYBE_NOT_DRIVEN: DOUBTED & ~trips.c.private,
}


@dataclass(frozen=True)
class TripSearch:
    """Which trips are wanted. What is not given leaves none out."""

    trip_id: int | None = None
    driver_id: int | None = None
    vehicle_id: int | None = None
    period: Period | None = None
    queue: Queue | None = None


def find_trips(store: Store, viewer: Viewer, search: TripSearch, limit: int | None = None) -> pd.DataFrame:
    """A row for each, newest first. Someone else's private trip shows only its date and distance."""
    return stored.list_trips(store, viewer, _condition(search), limit=limit)


def count_trips(store: Store, viewer: Viewer, search: TripSearch) -> int:
    return stored.count_trips(store, viewer, _condition(search))


def trip_ids(store: Store, viewer: Viewer, search: TripSearch) -> list[int]:
    return stored.find_trip_ids(store, viewer, _condition(search))


def top_speeds(store: Store, viewer: Viewer, ids: Sequence[int]) -> "pd.Series[float]":
    """By id. NaN for a trip with no speed, and for one that is hidden from the viewer."""
    query = select(trips.c.id, trips.c.max_speed).where(visible(viewer))
    with store.reading() as connection:
        rows = [row for batch in batches(ids) for row in connection.execute(query.where(trips.c.id.in_(batch)))]
    return pd.Series({row.id: row.max_speed for row in rows}, dtype=float).reindex(list(ids))


def _condition(search: TripSearch) -> ColumnElement[bool]:
    which = stored.trips_of(search.driver_id, search.vehicle_id)
    if search.trip_id is not None:
        which &= trips.c.id == search.trip_id
    if search.period:
        which &= listed_within(search.period.since, search.period.until)
    if search.queue:
        which &= IN_QUEUE[search.queue]
    return which
