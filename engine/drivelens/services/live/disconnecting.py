"""Removing a device or moving it elsewhere. What it has sent so far is stored first, under the names that it had."""

import time

from sqlalchemy import delete, or_, select, update

from drivelens.services.live.closing import store_now
from drivelens.services.staff.people import require_row
from drivelens.store import Store, Viewer
from drivelens.store.reports import NO_POSITION
from drivelens.store.revoked import note_revoked
from drivelens.store.schema import devices, drivers, vehicles


def reassign_device(
    store: Store, viewer: Viewer, device_id: int, vehicle_id: int | None, driver_id: int | None
) -> None:
    """With no `vehicle_id`, it stays in its vehicle."""
    viewer.require_manager()
    store_now(store, [device_id], time.time())
    with store.writing(changes=False) as connection:
        for table, row_id in (devices, device_id), (vehicles, vehicle_id), (drivers, driver_id):
            require_row(connection, table, row_id)
        moved = {"vehicle_id": vehicle_id or devices.c.vehicle_id, "driver_id": driver_id}
        connection.execute(update(devices).where(devices.c.id == device_id).values(moved | NO_POSITION))


def remove_device(store: Store, viewer: Viewer, device_id: int) -> None:
    """Its trips stay. A Traccar server takes its trackers along."""
    viewer.require_manager()
    going = or_(devices.c.id == device_id, devices.c.server_id == device_id)
    with store.reading() as connection:
        waiting = list(connection.scalars(select(devices.c.id).where(going, devices.c.waiting_since.is_not(None))))
    store_now(store, waiting, time.time())
    with store.writing(changes=False) as connection:
        note_revoked(store, connection.scalars(delete(devices).where(going).returning(devices.c.token_hash)))
    store.erase_log()
