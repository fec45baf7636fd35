"""One stored trip with its samples, and lists of trips that show no more of a private one than date and distance."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import pandas as pd
from sqlalchemy import ColumnElement, Connection, and_, case, func, select, true

from drivelens.analysis import Motion
from drivelens.recording import Trip
from drivelens.spans import Span
from drivelens.store.database import Store, batches
from drivelens.store.joining import join
from drivelens.store.parts import IN_ORDER, JUST_S, PLACE, Period
from drivelens.store.routes import unpack_maneuvers
from drivelens.store.samples import SIMULATOR, DamagedSamples, Place, SampleReader, samples_in
from drivelens.store.schema import drivers, imports, routes, trip_parts, trips, vehicles
from drivelens.store.viewer import NotAllowed, Viewer, visible, within_reach

LARGEST_ID = 2**31 - 1
CONTEXT_S = 3600.0  # before and after a trip, for cleaning

WITH_NAMES = trips.outerjoin(drivers).outerjoin(vehicles)
NAMES = (drivers.c.name.label("driver"), vehicles.c.name.label("vehicle"))


class TripSamples(NamedTuple):
    """Where a trip's samples lie, and the time that it takes of them. They never change there."""

    places: tuple[Place, ...]
    period: Period


@dataclass(frozen=True, slots=True)
class StoredTrip:
    id: int
    driver_id: int | None
    driver: str | None
    vehicle_id: int | None
    vehicle: str | None
    vehicle_class: str
    started_at: float  # the moment that `trip.start_s` stands for
    ended_at: float
    time_zone: str | None
    distance_m: float | None
    max_speed: float | None
    unseen_m: float
    known_limit_m: float | None
    date_assumed: bool
    private: bool
    privacy_requested: bool
    privacy_declined: bool
    passenger: bool
    simulated: bool
    suggested_mode: str | None
    mode_confidence: float | None
    mode_reviewed: bool
    places: TripSamples
    trip: Trip
    maneuvers: list[Span]

    def motion(self) -> Motion:
        """Estimated afresh: stored, it would take more room than the samples themselves."""
        from drivelens.motion import estimate_motion

        return estimate_motion(self.trip)


def has_trips(store: Store, viewer: Viewer) -> bool:
    with store.reading() as connection:
        return connection.scalar(select(trips.c.id).where(within_reach(viewer, trips.c.driver_id)).limit(1)) is not None


def load_trip(
    store: Store, viewer: Viewer, trip_id: int, read: Callable[[SampleReader, TripSamples], Trip] | None = None
) -> StoredTrip:
    """`read` takes the place of `read_trip`, for a caller that keeps samples in memory."""
    query = select(trips, *NAMES, vehicles.c.vehicle_class, routes.c.maneuvers).select_from(WITH_NAMES.join(routes))
    with store.reading() as connection:
        wanted = query.where(trips.c.id == max(0, min(int(trip_id), LARGEST_ID)), visible(viewer))
        row = connection.execute(wanted).mappings().first()
        if row is None:
            raise NotAllowed("There is no such trip, or you may not see it.")
        places = places_of(connection, [row["id"]])[row["id"]]
    reader = SampleReader(store.samples)
    try:
        trip = (read or read_trip)(reader, places)
    except DamagedSamples as error:
        raise DamagedSamples(_how_to_mend(store, viewer, row["id"], reader)) from error
    values: dict[str, Any] = dict(row) | {
        "trip": replace(trip, driver=row["driver"], vehicle=row["vehicle"], date_assumed=row["date_assumed"]),
        "places": places,
        "vehicle_class": row["vehicle_class"] or "car",
        "maneuvers": unpack_maneuvers(row["maneuvers"], row["started_at"] - trip.origin.timestamp()),
    }
    return StoredTrip(**{field.name: values[field.name] for field in fields(StoredTrip)})


def places_of(connection: Connection, trip_ids: Sequence[int]) -> dict[int, TripSamples]:
    places, periods = defaultdict(list), {}
    query = select(*trips.c["id", "started_at", "ended_at"], *PLACE).join_from(trip_parts, trips).order_by(*IN_ORDER)
    for batch in batches(trip_ids):
        for trip_id, started_at, ended_at, *place in connection.execute(query.where(trip_parts.c.trip_id.in_(batch))):
            places[trip_id].append(Place(*place))
            periods[trip_id] = Period(started_at, ended_at)
    return {trip_id: TripSamples(tuple(places[trip_id]), period) for trip_id, period in periods.items()}


def read_trip(reader: SampleReader, samples: TripSamples) -> Trip:
    """Cleaned by today's rules, which judge a fix by those around it."""
    from drivelens.motion import clean_trip

    if samples.places[0].sample_file == SIMULATOR:
        from drivelens.store.demo_rows import simulated_trips

        return simulated_trips(samples.places[0].sample_row)[0]
    (started_at, ended_at), parts = samples.period, [reader.read(place, CONTEXT_S) for place in samples.places]
    around = samples_in(join(parts), [(started_at - CONTEXT_S, ended_at + CONTEXT_S)])
    start_s, end_s = (moment - around.origin.timestamp() for moment in (started_at - JUST_S, ended_at + JUST_S))
    cleaned = clean_trip(around).between(start_s, end_s)
    return cleaned if len(cleaned.fixes) > 1 or cleaned.accel else around.between(start_s, end_s)


def _how_to_mend(store: Store, viewer: Viewer, trip_id: int, reader: SampleReader) -> str:
    """Only a manager and its uploader learn a file's name."""
    query = select(imports.c.file_name, *PLACE).join_from(trip_parts, imports).order_by(*IN_ORDER)
    with store.reading() as connection:
        rows = connection.execute(
            query.where(trip_parts.c.trip_id == trip_id, within_reach(viewer, imports.c.uploader_id))
        )
        names = dict.fromkeys(name for name, *place in rows if not reader.is_sound(Place(*place)))
    mend = f"Import {' and '.join(names)} again" if names else "Ask a manager to import its file again"
    return f"This trip's stored samples are damaged or missing. {mend} to mend it. Its score and reviews are kept."


def list_trips(store: Store, viewer: Viewer, *where: ColumnElement[bool], limit: int | None = None) -> pd.DataFrame:
    """Newest first, with the local `date`. Someone else's private trip has no times, vehicle or other details."""
    details = (NAMES[1], trips.c.ended_at, trips.c.suggested_mode, trips.c.mode_confidence)
    query = (
        select(
            *(trips.c.id, trips.c.driver_id, NAMES[0], trips.c.started_at, trips.c.time_zone, trips.c.distance_m),
            *(trips.c.private, trips.c.privacy_requested, trips.c.simulated),
            case((visible(viewer), trips.c.passenger), else_=False).label("passenger"),
            *(case((visible(viewer), column)).label(column.name) for column in details),
        )
        .select_from(WITH_NAMES)
        .where(within_reach(viewer, trips.c.driver_id), *where)
    )
    frame = store.frame(query.order_by(trips.c.started_at.desc(), trips.c.id).limit(limit))
    frame["date"] = [
        datetime.fromtimestamp(moment, ZoneInfo(zone)).date()
        for moment, zone in zip(frame["started_at"], frame["time_zone"].fillna("UTC"), strict=True)
    ]
    frame.loc[frame["ended_at"].isna(), ["started_at", "time_zone"]] = None
    # Last in its day, or the trips either side would tell when it began.
    return frame.sort_values(["date", "started_at"], ascending=False, kind="stable", ignore_index=True)


def find_trip_ids(store: Store, viewer: Viewer, *where: ColumnElement[bool]) -> list[int]:
    with store.reading() as connection:
        return list(connection.scalars(select(trips.c.id).where(within_reach(viewer, trips.c.driver_id), *where)))


def count_trips(store: Store, viewer: Viewer, *where: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(trips).where(within_reach(viewer, trips.c.driver_id), *where)
    with store.reading() as connection:
        return connection.execute(query).scalar_one()


def trips_of(driver_id: int | None = None, vehicle_id: int | None = None) -> ColumnElement[bool]:
    """A condition for the functions above. No vehicle finds a private trip, since that would give its vehicle away."""
    return and_(
        true() if driver_id is None else trips.c.driver_id == driver_id,
        true() if vehicle_id is None else (trips.c.vehicle_id == vehicle_id) & ~trips.c.private,
    )
