"""Making one driver of two spellings of a name."""

from sqlalchemy import Connection, delete, insert, select, update

from drivelens.errors import DriveLensError
from drivelens.services.learning.destinations import retire_model_naming
from drivelens.services.staff.people import name_key, require_row
from drivelens.store.database import Store
from drivelens.store.schema import NO_ADDRESS, calibrations, drivers, metadata, spellings, trips
from drivelens.store.viewer import Viewer


def merge_drivers(store: Store, viewer: Viewer, merged_id: int, kept_id: int) -> None:
    """All that was the merged driver's becomes the kept one's, and so do later files that use the merged name.

    A private trip still opens only to the address that it opened to before.
    """
    viewer.require_manager()
    if merged_id == kept_id:
        raise DriveLensError("Choose two different drivers.")
    with store.writing() as connection:
        for driver_id in (merged_id, kept_id):
            require_row(connection, drivers, driver_id)
        merged, kept = (connection.execute(select(drivers).filter_by(id=one)).one() for one in (merged_id, kept_id))
        if merged.simulated or kept.simulated:
            raise DriveLensError("A driver of the sample fleet cannot be merged.")
        identity = kept.identity or merged.identity
        private_to = select(trips.c.private_to).where(trips.c.driver_id.in_([merged_id, kept_id]), trips.c.private)
        if len({merged.identity, kept.identity, *connection.scalars(private_to.distinct())} - {None, NO_ADDRESS}) > 1:
            raise DriveLensError(
                f"{merged.name} and {kept.name} sign in with different addresses, or have trips that are private to "
                "different ones, so they may be two people. Nothing was merged."
            )
        retire_model_naming(store, connection, merged.name, "A driver that it learned from was merged with another.")
        _hand_over(connection, merged_id, kept_id)
        connection.execute(delete(drivers).where(drivers.c.id == merged_id))
        filled = {"identity": identity, "group_id": kept.group_id or merged.group_id}
        connection.execute(update(drivers).where(drivers.c.id == kept_id).values(filled))
        connection.execute(delete(spellings).where(spellings.c.key == name_key(merged.name)))
        connection.execute(insert(spellings).values(key=name_key(merged.name), name=merged.name, driver_id=kept_id))


def other_spellings(store: Store, viewer: Viewer, driver_id: int) -> list[str]:
    viewer.require_manager()
    with store.reading() as connection:
        return sorted(connection.scalars(select(spellings.c.name).where(spellings.c.driver_id == driver_id)))


def forget_spelling(store: Store, viewer: Viewer, name: str) -> None:
    """A later file with that name then adds a new driver."""
    viewer.require_manager()
    with store.writing() as connection:
        connection.execute(delete(spellings).where(spellings.c.key == name_key(name)))


def _hand_over(connection: Connection, merged_id: int, kept_id: int) -> None:
    """Goes by the schema, so that nothing is deleted with the merged driver because it was forgotten here."""
    both = calibrations.c.driver_id.in_([merged_id, kept_id])
    newest_first = select(calibrations.c.driver_id).where(both).order_by(calibrations.c.updated_at.desc())
    for older in connection.scalars(newest_first).all()[1:]:  # a driver has only one
        connection.execute(delete(calibrations).where(calibrations.c.driver_id == older))
    for table in metadata.sorted_tables:
        for column in (key.parent for key in table.foreign_keys if key.references(drivers)):
            connection.execute(update(table).where(column == merged_id).values({column: kept_id}))
