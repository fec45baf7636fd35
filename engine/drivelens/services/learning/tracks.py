"""Stored trips as the destination models read them: never a private one, and only for managers."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, func, select

from drivelens.destination.tracks import Tracks
from drivelens.scoring.packing import unpack
from drivelens.services.staff.people import name_key
from drivelens.store.database import Store
from drivelens.store.routes import POINT
from drivelens.store.schema import routes, trips
from drivelens.store.trips import NAMES, WITH_NAMES
from drivelens.store.viewer import Viewer, scorable

_WHO = func.coalesce(*(name.element for name in NAMES), "")


def count_tracks(store: Store, viewer: Viewer, simulated: bool) -> int:
    with store.reading() as connection:
        return connection.execute(select(func.count()).where(_usable(viewer, simulated))).scalar_one()


def drivers_of_tracks(store: Store, viewer: Viewer, simulated: bool) -> list[str]:
    """As `Tracks.driver` names them."""
    with store.reading() as connection:
        return sorted(
            connection.scalars(select(_WHO).select_from(WITH_NAMES).where(_usable(viewer, simulated)).distinct())
        )


def load_tracks(
    store: Store, viewer: Viewer, simulated: bool, limit: int | None = None, driver: str | None = None
) -> Tracks:
    """The sample fleet's trips or the real ones, newest first."""
    query = select(trips.c.id, *NAMES, trips.c.started_at, routes.c.points).select_from(WITH_NAMES.join(routes))
    if driver is not None:
        query = query.where(_WHO.in_([driver]))
    rows = store.frame(query.where(_usable(viewer, simulated)).order_by(trips.c.started_at.desc()).limit(limit))
    points, sizes = unpack(rows["points"].tolist(), POINT)
    fixes = np.column_stack([points[name] for name in ("time", "latitude", "longitude")]).astype(float)
    start = rows["started_at"] + fixes[np.cumsum(sizes) - sizes, 0]
    drivers, vehicles = (rows[name].fillna("").tolist() for name in ("driver", "vehicle"))
    return Tracks.of(rows["id"].tolist(), drivers, vehicles, start, sizes, fixes)


def match_to_store(store: Store, viewer: Viewer, tracks: Tracks) -> tuple[Tracks, list[int]]:
    """A file's trips without those that are private here, and the stored trips of the drivers and vehicles it names.

    A trip is private here if its driver or its vehicle was on a private trip at the time.
    """
    viewer.require_manager()
    query = select(trips.c.started_at, trips.c.ended_at, *NAMES).select_from(WITH_NAMES).where(trips.c.private)
    stored, hidden = store.frame(query), np.zeros(len(tracks), bool)
    for column, names in ("driver", tracks.driver), ("vehicle", tracks.vehicle):
        theirs = pd.Series(names, dtype=str).map(name_key)
        rows_of = theirs.groupby(theirs).indices
        for name, private in stored.groupby(stored[column].map(name_key, na_action="ignore")):
            rows = np.asarray(rows_of.get(name, []), np.int64)
            begun = np.sort(private["started_at"]).searchsorted(tracks.start[rows] + tracks[rows].elapsed_s, "right")
            hidden[rows] |= begun > np.sort(private["ended_at"]).searchsorted(tracks.start[rows])
    return tracks[~hidden], trips_naming(store, viewer, tracks.driver, tracks.vehicle)


def trips_naming(store: Store, viewer: Viewer, drivers: Iterable[str], vehicles: Iterable[str]) -> list[int]:
    """The stored trips of drivers or vehicles with these names, apart from those that no model may learn from."""
    viewer.require_manager()
    stored = store.frame(select(trips.c.id, *NAMES).select_from(WITH_NAMES).where(scorable(viewer)))
    by_driver, by_vehicle = (
        stored[column].map(name_key, na_action="ignore").isin({name_key(name) for name in set(names)})
        for column, names in (("driver", drivers), ("vehicle", vehicles))
    )
    return stored["id"][by_driver | by_vehicle].tolist()


def _usable(viewer: Viewer, simulated: bool) -> ColumnElement[bool]:
    viewer.require_manager()
    located = trips.c.time_zone.is_not(None)
    return scorable(viewer) & (trips.c.simulated == simulated) & located
