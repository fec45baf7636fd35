"""Trips as a list with their scores, under the policy in force."""

from collections.abc import Hashable, Sequence

import pandas as pd
from sqlalchemy import ColumnElement, select

from drivelens.scoring.driving import NOBODY, ReviewedDriving
from drivelens.scoring.listing import moments, trip_table
from drivelens.scoring.periods import Period
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.scoring.scores import ALL_DAYS, EVERYTHING, Selection, matching, narrowed, people_in
from drivelens.services.staff.people import list_drivers, list_vehicles
from drivelens.store.database import Store
from drivelens.store.driving import (
    fleet_driving,
    read_driving,
    stamp_of,
)
from drivelens.store.recent import Recent
from drivelens.store.schema import trips
from drivelens.store.viewer import DOUBTED, LEFT_OUT, Viewer, listed_within, scorable, visible, within_reach

_trip_lists = Recent(3)


def trip_scores(store: Store, viewer: Viewer, selection: Selection = EVERYTHING) -> pd.DataFrame:
    """Every trip within reach by id, newest first. Someone else's private trip has only its driver, day and distance.

    Columns: driver_id, driver, vehicle_id, vehicle, start, duration_s, distance_m, score, events (harsh ones),
    speeding_percent, worst, simulated, private, passenger, doubted and hidden.
    """
    policy = current_policy(store)
    zone = fleet_zone(store, policy)
    days = Period(selection.first or ALL_DAYS[0], selection.last or ALL_DAYS[1], zone)
    wanted = listed_within(days.since, days.until) & matching(selection)

    def listed(driving: ReviewedDriving) -> pd.DataFrame:
        table = trip_table(driving.during(days)).assign(private=False, passenger=False, doubted=False, hidden=False)
        if len(uncounted := _uncounted(store, viewer, selection, wanted)):
            table = pd.concat([table, uncounted]).sort_values("start", ascending=False, kind="stable")
        return with_names(store, viewer, table)

    if not viewer.manager or selection.driver_id is not None:
        return listed(read_driving(store, policy, scorable(viewer) & wanted))
    stamp = stamp_of(store, viewer, policy, days)
    return _trip_lists.get(
        # The stamp knows only trips that count, and a manager who drives sees more of their own private trips.
        (stamp, store.version(), selection, viewer.driver_id and viewer),
        lambda: listed(narrowed(fleet_driving(stamp), selection, people_in(store, viewer, selection))),
    ).copy(deep=False)


def with_names(store: Store, viewer: Viewer, table: pd.DataFrame) -> pd.DataFrame:
    """Adds the driver and the vehicle that a table's ids stand for."""
    named = {"driver": list_drivers(store, viewer), "vehicle": list_vehicles(store, viewer)}
    return table.assign(
        **{
            part: pd.Categorical.from_codes(
                pd.Index(rows["id"]).get_indexer(table[f"{part}_id"]), pd.Index(rows["name"])
            )
            for part, rows in named.items()
        }
    )


def who_drove(store: Store, viewer: Viewer, table: pd.DataFrame) -> "pd.Series[str]":
    """Each row's driver or, failing that, its vehicle, by which a manager can find out."""
    named = with_names(store, viewer, table)[["driver", "vehicle"]].astype("str")
    return named["driver"].fillna("No driver, in " + named["vehicle"]).fillna("No driver")


def trip_clocks(store: Store, viewer: Viewer, trip_ids: Sequence[int]) -> dict[Hashable, tuple[str | None, bool]]:
    """By id: the time zone, and whether the date was assumed. Trips hidden from the viewer are absent."""
    query = select(trips.c.id, trips.c.time_zone, trips.c.date_assumed).where(trips.c.id.in_(trip_ids), visible(viewer))
    with store.reading() as connection:
        return {trip_id: (zone, assumed) for trip_id, zone, assumed in connection.execute(query)}


def _uncounted(store: Store, viewer: Viewer, selection: Selection, wanted: ColumnElement[bool]) -> pd.DataFrame:
    """Private, passenger and doubted trips, which have no score."""
    reach = within_reach(viewer, trips.c.driver_id) if selection.vehicle_id is None else visible(viewer)
    facts = trips.c[
        "id", "driver_id", "vehicle_id", "started_at", "ended_at", "distance_m", "simulated", "private", "passenger"
    ]
    query = select(*facts, trips.c.noon_at, DOUBTED.label("doubted"), (~visible(viewer)).label("hidden"))
    query = query.where(reach, wanted, LEFT_OUT)
    rows = store.frame(query).set_index("id")
    rows = rows.fillna({"driver_id": NOBODY, "vehicle_id": NOBODY}).astype({"driver_id": int, "vehicle_id": int})
    hidden = rows.pop("hidden").astype(bool)
    return rows.assign(
        start=moments(rows["started_at"].mask(hidden, rows["noon_at"]).to_numpy(float)),
        duration_s=(rows["ended_at"] - rows["started_at"]).mask(hidden),
        vehicle_id=rows["vehicle_id"].mask(hidden, NOBODY),
        passenger=rows["passenger"] & ~hidden,
        doubted=rows["doubted"].astype(bool) & ~hidden,
        hidden=hidden,
    ).drop(columns=["started_at", "ended_at", "noon_at"])
