"""Each vehicle's last report, distance and drivers, and which have gone quiet. Private trips are in none of it."""

import time

import pandas as pd
from sqlalchemy import func, select

from drivelens.scoring.periods import Period
from drivelens.services.devices import QUIET_DAYS, last_reports
from drivelens.services.live.fleet import hidden_vehicles
from drivelens.services.staff.people import list_drivers, list_vehicles
from drivelens.store.database import Store
from drivelens.store.driving import started_within
from drivelens.store.recent import Recent
from drivelens.store.schema import trip_parts, trips, vehicles
from drivelens.store.viewer import Viewer
from drivelens.units import DAY_S

_logged_until, _driven = Recent(2), Recent(4)


def vehicle_states(store: Store, viewer: Viewer) -> pd.DataFrame:
    """By id: name, vehicle_class, simulated, reported_at (NaN if it never has) and `quiet`.

    A live device is expected to report until now. Files come in batches, so other vehicles are set against the
    fleet's newest report.
    """
    viewer.require_manager()
    table, now = list_vehicles(store, viewer).set_index("id"), time.time()
    logged = _logged_until.get((store, store.version()), lambda: _read_logged_until(store)).reindex(table.index)
    heard = pd.Series(last_reports(store, viewer), dtype=float).reindex(table.index)
    reported = pd.concat([logged, heard], axis=1).max(axis=1)
    expected = logged.groupby(table["simulated"]).transform("max").clip(upper=now).mask(heard.notna(), now)
    quiet = expected - reported > QUIET_DAYS * DAY_S
    hidden = table.index.isin(hidden_vehicles(store, viewer, now) if heard.notna().any() else ())
    shown = logged.fillna((heard // DAY_S * DAY_S).where(quiet))  # a quiet vehicle needs a day to name
    return table.assign(reported_at=reported.mask(hidden, shown), quiet=quiet)


def vehicle_use(store: Store, viewer: Viewer, period: Period) -> pd.DataFrame:
    """For the vehicles that drove then, by id: trips, unassigned, distance_m, and drivers with the busiest first."""
    viewer.require_manager()

    def read() -> pd.DataFrame:
        sums = func.count().label("trips"), func.sum(trips.c.distance_m).label("distance_m")
        driven = started_within(period.since, period.until), ~trips.c.private, trips.c.vehicle_id.is_not(None)
        pairs = trips.c["vehicle_id", "driver_id"]
        rows = store.frame(select(*pairs, *sums).where(*driven).group_by(*pairs)).sort_values("trips", ascending=False)
        rows["driver"] = rows["driver_id"].map(list_drivers(store, viewer).set_index("id")["name"])
        rows["unassigned"] = rows["trips"].where(rows["driver"].isna(), 0)
        use = rows.groupby("vehicle_id")[["trips", "unassigned", "distance_m"]].sum()
        names = rows.dropna(subset="driver").groupby("vehicle_id")["driver"].agg(", ".join)
        return use.assign(drivers=names.astype(object))

    return _driven.get((store, store.version(), period), read)


def _read_logged_until(store: Store) -> "pd.Series[float]":
    """The last sample of each vehicle's last trip, which takes in the stop after it, or of any that are in no trip."""
    believed = ~trips.c.private, ~trips.c.date_assumed, trips.c.ended_at < time.time() + DAY_S
    no_sample_file = vehicles.c.simulated | ~trips.c.simulated
    last_trip = select(trips.c.id).where(trips.c.vehicle_id == vehicles.c.id, no_sample_file, *believed)
    last_id = last_trip.order_by(trips.c.ended_at.desc()).limit(1).correlate(vehicles).scalar_subquery()
    parts = trip_parts.c
    ends = [
        select(func.max(parts.ended_at)).where(its)
        for its in (parts.trip_id == last_id, parts.vehicle_id == vehicles.c.id)
    ]
    found = store.frame(select(vehicles.c.id, *(end.scalar_subquery().label(f"end_{n}") for n, end in enumerate(ends))))
    return found.set_index("id").astype(float).max(axis=1)
