"""Who passed a street, a zone or a point, when, how fast and against which limit. Private trips never answer."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import func, select, true

from drivelens.analysis import LIMIT_SOURCES
from drivelens.route import CAR, LORRY
from drivelens.services.live.fleet import live_fleet
from drivelens.store.database import Store, batches
from drivelens.store.places import Named, Passing, Place, Point
from drivelens.store.schema import drivers, passages, trips, vehicles
from drivelens.store.viewer import Viewer

__all__ = ["Named", "Passings", "Place", "Point", "find_passings"]

MOST_FOUND = 200
TRIPS_AT_A_TIME = 400


@dataclass(frozen=True, slots=True)
class Passings:
    table: pd.DataFrame  # newest first: a `Passing` with the trip's FACTS, `at`, and its vehicle's limit and source
    trips: int  # that were under way in that time
    unsearchable: int  # of those: with no position or, for a street or zone, on no named road
    searched_from: float | None  # set if the search ended early: trips that began before then were not looked at
    likely_meant: list[str] | None  # set if no street of that name is known: those with a name like it
    still_driving: list[str]  # vehicles whose trip of that time has not ended, and so cannot be searched yet


FACTS = (
    *(trips.c.id.label("trip_id"), trips.c.started_at, trips.c.simulated, trips.c.passenger),
    *(drivers.c.name.label("driver"), vehicles.c.name.label("vehicle"), vehicles.c.vehicle_class),
    (trips.c.measurable_m == 0).label("sparse"),  # so its speeds are averages between fixes
)


def find_passings(
    store: Store, viewer: Viewer, place: Place, since: float | None = None, until: float | None = None
) -> Passings:
    """Trips are searched newest first, until enough is found or a quick answer would take too long."""
    viewer.require_manager()
    first_at, last_at = -np.inf if since is None else since, np.inf if until is None else until
    wanted = ~trips.c.private & ~trips.c.date_assumed
    wanted &= (true() if since is None else trips.c.ended_at >= since) & (
        true() if until is None else trips.c.started_at <= until
    )
    found, searched_from = list[Passing](), None
    with store.reading() as connection:
        counts = select(func.count(), func.count().filter(place.searchable)).select_from(trips.outerjoin(passages))
        under_way, searchable = connection.execute(counts.where(wanted)).one()
        query = select(trips.c.id, trips.c.started_at).join_from(trips, passages).where(wanted, place.maybe_passed)
        candidates = connection.execute(query.order_by(trips.c.started_at.desc()).limit(place.most_trips + 1)).all()
        for number, batch in enumerate(batches(candidates, TRIPS_AT_A_TIME)):
            if len(found) >= MOST_FOUND or number * TRIPS_AT_A_TIME >= place.most_trips:
                searched_from = batch[0].started_at
                break
            found += place.passings(connection, {one: (first_at - start, last_at - start) for one, start in batch})
        meant = place.likely_meant(connection) if isinstance(place, Named) and not found else None
    fleet = live_fleet(store, viewer, time.time())
    driving = fleet["vehicle"][(fleet["started_at"] <= last_at) & (fleet["fix_at"] >= first_at) & ~fleet["simulated"]]
    return Passings(_table(store, found), under_way, under_way - searchable, searched_from, meant, sorted(driving))


def _table(store: Store, found: list[Passing]) -> pd.DataFrame:
    people = trips.outerjoin(drivers).outerjoin(vehicles)
    wanted = trips.c.id.in_({one.trip_id for one in found}) & ~trips.c.private
    table = pd.DataFrame(found, columns=Passing._fields).astype({"trip_id": int, "start_s": float, "speed": float})
    table = table.merge(store.frame(select(*FACTS).select_from(people).where(wanted)), on="trip_id")
    own = np.where(table["vehicle_class"] == "truck", LORRY, CAR)
    return table.assign(
        at=table["started_at"] + table["start_s"],
        limit=np.array([both[side] for both, side in zip(table["limit"], own, strict=True)], float),
        source=[LIMIT_SOURCES[both[side]] for both, side in zip(table["source"], own, strict=True)],
    ).sort_values("at", ascending=False, ignore_index=True)
