"""Each driver's lessons for the attention model."""

import time

from sqlalchemy import Connection, delete, insert, select

from drivelens.attention.levels.calibration import Calibration, Change
from drivelens.services.staff.people import require_row
from drivelens.store.database import Store
from drivelens.store.schema import calibrations, drivers
from drivelens.store.viewer import Viewer


def load_calibration(store: Store, viewer: Viewer, driver_id: int) -> Calibration:
    viewer.require_driver(driver_id)
    with store.reading() as connection:
        return _read(connection, driver_id)


def change_calibration(store: Store, viewer: Viewer, driver_id: int, change: Change) -> Calibration:
    """Reads and writes in one turn, so that a lesson from another page is never lost. An empty result is a reset."""
    viewer.require_driver(driver_id)
    with store.writing(changes=False) as connection:
        require_row(connection, drivers, driver_id)
        return change_within(connection, driver_id, change)


def change_within(connection: Connection, driver_id: int, change: Change) -> Calibration:
    calibration = change(_read(connection, driver_id))
    connection.execute(delete(calibrations).where(calibrations.c.driver_id == driver_id))
    if calibration:
        row = {"driver_id": driver_id, "updated_at": time.time(), "content": calibration.to_bytes()}
        connection.execute(insert(calibrations).values(row))
    return calibration


def _read(connection: Connection, driver_id: int) -> Calibration:
    content = connection.scalar(select(calibrations.c.content).where(calibrations.c.driver_id == driver_id))
    return Calibration() if content is None else Calibration.from_bytes(content)
