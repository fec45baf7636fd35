"""Vehicles' working hours. A trip that begins outside them is private from the moment it is stored."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, func, insert, select, update

from drivelens.errors import DriveLensError
from drivelens.live.hours import WorkingHours
from drivelens.services.staff.people import require_row
from drivelens.store import Store, Viewer
from drivelens.store.database import batches
from drivelens.store.schema import NO_ADDRESS, drivers, trips, vehicles, working_hours


def hours_by_vehicle(store: Store) -> dict[int, WorkingHours]:
    with store.reading() as connection:
        return {row.vehicle_id: WorkingHours(**row.hours) for row in connection.execute(select(working_hours))}


def set_working_hours(store: Store, viewer: Viewer, vehicle_ids: Collection[int], hours: WorkingHours | None) -> None:
    """None is for vehicles that work at all times. Trips that are already stored stay as they are."""
    viewer.require_manager()
    if hours and not hours.weekdays:
        raise DriveLensError("Choose at least one working day.")
    with store.writing(changes=False) as connection:
        for vehicle_id in vehicle_ids:
            require_row(connection, vehicles, vehicle_id)
            connection.execute(delete(working_hours).where(working_hours.c.vehicle_id == vehicle_id))
            if hours:
                row = {"vehicle_id": vehicle_id, "hours": hours.model_dump(mode="json")}
                connection.execute(insert(working_hours).values(row))


def hide_outside_hours(connection: Connection, former_starts: Mapping[int, float | None]) -> list[int]:
    """Returns those that it hid. Call it in the transaction that adds these trips or moves their start.

    One whose former start was outside the hours too is visible on purpose, or is older than the hours.
    """
    dated = select(trips.c.id, trips.c.started_at, working_hours.c.hours).where(~trips.c.date_assumed, ~trips.c.private)
    dated = dated.join(working_hours, working_hours.c.vehicle_id == trips.c.vehicle_id)
    address = select(func.coalesce(drivers.c.identity, NO_ADDRESS)).where(drivers.c.id == trips.c.driver_id)
    hide = update(trips).values(private=True, private_to=address.scalar_subquery())
    hidden = []
    for batch in batches(list(former_starts)):
        rows = connection.execute(dated.where(trips.c.id.in_(batch))).all()
        if outside := [
            row.id for row in rows if _left(WorkingHours(**row.hours), former_starts[row.id], row.started_at)
        ]:
            connection.execute(hide.where(trips.c.id.in_(outside)))
            hidden += outside
    return hidden


def _left(hours: WorkingHours, former_start: float | None, start: float) -> bool:
    return not hours.include(start) and (former_start is None or hours.include(former_start))
