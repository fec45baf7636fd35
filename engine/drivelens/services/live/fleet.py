"""Where each tracked vehicle is now, as far as the viewer may know."""

import math
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Boolean, case, exists, func, select, true

from drivelens.live.under_way import Findings
from drivelens.live.whereabouts import STOP_S
from drivelens.recording import ROLLING_SPEED
from drivelens.services.devices import NAMES, SILENT_AT, WITH_NAMES, drivers_on_duty, is_paused, used_by
from drivelens.services.working_hours import hours_by_vehicle
from drivelens.store import Store, Viewer
from drivelens.store.database import batches
from drivelens.store.schema import devices, drivers, trips, trips_under_way, vehicles
from drivelens.store.viewer import visible

MOVING, SILENT, PARKED, PAUSED, PRIVATE = STATES = ("moving", "silent", "parked", "paused", "private")

SILENT_MOVING_S = 180.0  # without a fix, for a vehicle that was not last seen standing
POSITION = ["fix_at", "latitude", "longitude", "speed", "heading", "started_at", "moved_at"]


def live_fleet(store: Store, viewer: Viewer, now: float) -> pd.DataFrame:
    """A row for each vehicle, by the id of its device with the newest fix. `state` is one of STATES.

    Where it is "paused" or "private", the columns of POSITION are NaN. `started_at` is that of its open trip,
    which has been analysed as far as the report that was heard at `analysed_until`.
    """
    where = devices.c["fix_at", "latitude", "longitude", "speed", "heading", "moved_at", "heard_at"]
    facts = devices.c["id", "vehicle_id", "driver_id", "simulated", "pauses"]
    # Where a private trip ended stays hidden until the vehicle sets out again.
    latest = select(~visible(viewer) & trips.c.private).where(trips.c.vehicle_id == devices.c.vehicle_id)
    latest = latest.where(trips.c.started_at <= devices.c.fix_at).order_by(trips.c.ended_at.desc()).limit(1)
    at_rest = trips_under_way.c.started_at.is_(None)
    # Late or repeated reports of a private trip look like a new trip until they have been stored.
    reopened = exists().where(trips.c.vehicle_id == devices.c.vehicle_id, trips.c.private, ~visible(viewer))
    reopened = reopened.where(trips.c.ended_at > trips_under_way.c.started_at - STOP_S)
    reopened = reopened.where(trips.c.started_at <= devices.c.fix_at)
    hidden = func.coalesce(case((at_rest, latest.scalar_subquery()), else_=reopened), False, type_=Boolean)
    under_way = *trips_under_way.c["started_at", "event_at"], trips_under_way.c.heard_at.label("analysed_until")
    query = select(*facts, *where, SILENT_AT, *NAMES, hidden.label("hidden"), *under_way)
    query = query.select_from(WITH_NAMES.outerjoin(trips_under_way)).where(vehicles.c.id.is_not(None))
    table = store.frame(query.where(devices.c.folder.is_(None), used_by(store, viewer)))
    table = table.sort_values("fix_at", ascending=False).drop_duplicates("vehicle_id").set_index("id")
    if on_duty := drivers_on_duty(store, now):
        names = store.frame(select(drivers.c.id, drivers.c.name)).set_index("id")["name"]
        table["driver_id"] = table["driver_id"].fillna(table["vehicle_id"].map(on_duty).astype("Int64"))
        table["driver"] = table["driver_id"].map(names).astype("str")
    paused = table.pop("pauses").map(is_paused).to_numpy(bool)
    private = table.pop("hidden").to_numpy(bool) | _off_duty(store, table, now)
    fix_age_s, rolling = now - table["fix_at"], table["speed"] > ROLLING_SPEED
    just_moved = table["speed"].isna() & (table["moved_at"] >= table["fix_at"])  # nothing shows that it stopped there
    lost = (rolling | just_moved) & (fix_age_s > SILENT_MOVING_S)
    silent = lost | table["latitude"].isna() | ~(now < table.pop("silent_at"))
    moving = rolling | (table["started_at"].notna() & (now - table["moved_at"] < STOP_S))
    table["state"] = np.select([paused, private, silent, moving], [PAUSED, PRIVATE, SILENT, MOVING], PARKED)
    table.loc[paused | private, [*POSITION, "event_at"]] = np.nan
    return table


def hidden_vehicles(store: Store, viewer: Viewer, now: float) -> set[int]:
    """The time of their last report must not be shown either, since most phones report only while they move."""
    fleet = live_fleet(store, viewer, now)
    return set(fleet.loc[fleet["state"].isin([PAUSED, PRIVATE]), "vehicle_id"].tolist())


def _off_duty(store: Store, table: pd.DataFrame, now: float) -> Any:
    """Also for a trip that began before the working hours, and a position from before them."""
    by_vehicle, off = hours_by_vehicle(store), np.zeros(len(table), bool)
    rows = table[["vehicle_id", "fix_at", "started_at"]].itertuples(index=False) if by_vehicle else ()
    for row, (vehicle_id, *moments) in enumerate(rows):
        if hours := by_vehicle.get(vehicle_id):
            off[row] = not all(hours.include(moment) for moment in (now, *moments) if not math.isnan(moment))
    return off


def open_trips(store: Store, fleet: pd.DataFrame) -> dict[int, Findings]:
    """Those of some rows of `live_fleet`, which has left out what the viewer may not see. By the device's id."""
    query = select(trips_under_way.c.device_id, trips_under_way.c.findings)
    with store.reading() as connection:
        return {
            row.device_id: Findings(**row.findings)
            for batch in batches(fleet.index[fleet["started_at"].notna()].tolist())
            for row in connection.execute(query.where(trips_under_way.c.device_id.in_(batch)))
        }


def just_ended(store: Store, viewer: Viewer, since: float, limit: int, device_id: int | None = None) -> pd.DataFrame:
    """The latest stored trips of the tracked vehicles, or of one device's: id, ended_at, distance_m and vehicle."""
    wanted = true() if device_id is None else devices.c.id == device_id
    tracked = trips.c.vehicle_id.in_(select(devices.c.vehicle_id).where(used_by(store, viewer), wanted))
    query = select(*trips.c["id", "ended_at", "distance_m"], NAMES[0]).join_from(trips, vehicles)
    query = query.where(trips.c.ended_at >= since, tracked, visible(viewer))
    return store.frame(query.order_by(trips.c.ended_at.desc()).limit(limit))
