"""Drivers, vehicles and groups, and who a signed-in person is. Names match whatever their letter case or spacing."""

import unicodedata
from collections.abc import Collection
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, true, update

from drivelens.behaviours.measures import VEHICLE_CLASSES
from drivelens.errors import DriveLensError
from drivelens.store.database import Store
from drivelens.store.links import link, link_log
from drivelens.store.schema import devices, drivers, groups, spellings, trips, vehicles
from drivelens.store.viewer import LOCAL_MANAGER, NotAllowed, Viewer, visible, within_reach

MAX_NAME_LENGTH = 200


def viewer_for(store: Store, email: str, managers: Collection[str]) -> Viewer | None:
    """Who someone is, by an address that their identity provider has verified. None if they are no one here."""
    identity = email.strip().lower()
    with store.reading() as connection:
        driver_id = connection.scalar(select(drivers.c.id).where(drivers.c.identity == identity))
    manager = identity in {address.strip().lower() for address in managers}
    return Viewer(identity, manager, driver_id) if identity and (manager or driver_id is not None) else None


def is_still_manager(name: str, managers: Collection[str] | None) -> bool:
    """Whether what that person set up may go on. Without sign-in there is no list of `managers`."""
    return managers is None or name in {*managers, LOCAL_MANAGER.name}


def list_drivers(store: Store, viewer: Viewer, *where: ColumnElement[bool]) -> pd.DataFrame:
    query = select(drivers, groups.c.name.label("group")).outerjoin_from(drivers, groups)
    return _by_name(store.frame(query.where(within_reach(viewer, drivers.c.id), *where)))


def list_vehicles(store: Store, viewer: Viewer) -> pd.DataFrame:
    """For a driver, those that they have driven."""
    driven = vehicles.c.id.in_(select(trips.c.vehicle_id).where(visible(viewer)))
    return _by_name(store.frame(select(vehicles).where(true() if viewer.manager else driven)))


def list_groups(store: Store, viewer: Viewer) -> pd.DataFrame:
    own = groups.c.id.in_(select(drivers.c.group_id).where(within_reach(viewer, drivers.c.id)))
    return _by_name(store.frame(select(groups).where(true() if viewer.manager else own)))


def _by_name(frame: pd.DataFrame) -> pd.DataFrame:
    """Sorted here, since the two databases order text differently."""
    names = [name.casefold() for name in frame["name"].tolist()]
    return frame.take(sorted(range(len(names)), key=names.__getitem__)).reset_index(drop=True)


def add_driver(store: Store, viewer: Viewer, name: str) -> int:
    """The driver of that name, who is added if need be."""
    return _add(store, viewer, drivers, name)


def add_vehicle(store: Store, viewer: Viewer, name: str) -> int:
    return _add(store, viewer, vehicles, name)


def add_group(store: Store, viewer: Viewer, name: str) -> int:
    return _add(store, viewer, groups, name)


def edit_driver(
    store: Store, viewer: Viewer, driver_id: int, name: str, group_id: int | None, identity: str | None
) -> None:
    viewer.require_manager()
    with store.writing() as connection:
        require_row(connection, groups, group_id)
        _edit(connection, drivers, driver_id, name, group_id=group_id)
        linked = connection.scalar(select(drivers.c.identity).where(drivers.c.id == driver_id))
        if name_key(identity or "") != name_key(linked or ""):  # saving another field must open no private trip
            link(connection, viewer, driver_id, identity)


def sign_in_history(store: Store, viewer: Viewer, driver_id: int) -> pd.DataFrame:
    """Who linked the driver to which address, and when. Newest first."""
    return link_log(store, viewer, driver_id)


def link_driver(store: Store, viewer: Viewer, name: str, identity: str) -> None:
    viewer.require_manager()
    with store.writing() as connection:
        if (driver_id := ids_by_key(connection, drivers).get(name_key(name))) is None:
            raise DriveLensError(f"There is no driver called {name}.")
        link(connection, viewer, driver_id, identity)


def edit_vehicle(store: Store, viewer: Viewer, vehicle_id: int, name: str, vehicle_class: str) -> None:
    if vehicle_class not in VEHICLE_CLASSES:
        raise DriveLensError(f"A vehicle's class is one of {', '.join(VEHICLE_CLASSES)}.")
    viewer.require_manager()
    with store.writing() as connection:
        _edit(connection, vehicles, vehicle_id, name, vehicle_class=vehicle_class)


def edit_group(store: Store, viewer: Viewer, group_id: int, name: str, driver_ids: Collection[int]) -> None:
    """A driver is in one group, so those named leave any other."""
    viewer.require_manager()
    with store.writing() as connection:
        _edit(connection, groups, group_id, name)
        connection.execute(update(drivers).where(drivers.c.group_id == group_id).values(group_id=None))
        connection.execute(update(drivers).where(drivers.c.id.in_(driver_ids)).values(group_id=group_id))


def delete_vehicle(store: Store, viewer: Viewer, vehicle_id: int) -> None:
    """Its trips stay, with no vehicle."""
    viewer.require_manager()
    with store.reading() as connection:
        if name := connection.scalar(select(devices.c.name).where(devices.c.vehicle_id == vehicle_id)):
            raise DriveLensError(f"“{name}” reports from this vehicle. Remove or move it first, under Devices.")
    _delete(store, viewer, vehicles, vehicle_id)


def delete_group(store: Store, viewer: Viewer, group_id: int) -> None:
    """Its drivers stay, with no group."""
    _delete(store, viewer, groups, group_id)


def name_key(name: str) -> str:
    return _tidy(name).casefold()


def ids_by_key(connection: Connection, table: Table) -> dict[str, int]:
    """A driver is also found by the spellings that were merged into them."""
    rows = [*connection.execute(select(spellings.c.driver_id, spellings.c.name))] if table is drivers else []
    return {name_key(name): row_id for row_id, name in (*rows, *connection.execute(select(table.c.id, table.c.name)))}


def names_meant(connection: Connection) -> dict[str, str]:
    """The driver's own name for the key of each other spelling."""
    return {row.key: row.name for row in connection.execute(select(spellings.c.key, drivers.c.name).join(drivers))}


def add_named(connection: Connection, table: Table, name: str) -> int:
    return add_all_named(connection, table, [name])[0]


def add_all_named(connection: Connection, table: Table, names: list[str]) -> list[int]:
    """Their new ids, in the same order."""
    rows = [{"name": checked_name(name)} for name in names]
    if not rows:
        return []
    adding = insert(table).returning(table.c.name, table.c.id)  # asked to keep the order, SQLite takes a row at a time
    ids = {row.name: row.id for row in connection.execute(adding, rows)}
    return [ids[row["name"]] for row in rows]


def find_or_add(connection: Connection, table: Table, name: str) -> int:
    return ids_by_key(connection, table).get(name_key(name)) or add_named(connection, table, name)


def require_row(connection: Connection, table: Table, row_id: int | None) -> None:
    if row_id is not None and connection.scalar(select(table.c.id).where(table.c.id == row_id)) is None:
        raise NotAllowed(f"That {table.name.removesuffix('s')} no longer exists.")


def _tidy(name: str) -> str:
    """An accent is one character in some programs' files, and two in others'."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\0", "").split())


def checked_name(name: str) -> str:
    tidy = _tidy(name)
    if not 0 < len(tidy) <= MAX_NAME_LENGTH:
        raise DriveLensError(f"A name must have between 1 and {MAX_NAME_LENGTH} characters.")
    return tidy


def _add(store: Store, viewer: Viewer, table: Table, name: str) -> int:
    viewer.require_manager()
    with store.writing() as connection:
        return find_or_add(connection, table, name)


def _edit(connection: Connection, table: Table, row_id: int, name: str, **values: Any) -> None:
    require_row(connection, table, row_id)
    if ids_by_key(connection, table).get(name_key(name), row_id) != row_id:
        raise DriveLensError(f"There is already a {table.name.removesuffix('s')} called {checked_name(name)}.")
    connection.execute(update(table).where(table.c.id == row_id).values(name=checked_name(name), **values))


def _delete(store: Store, viewer: Viewer, table: Table, row_id: int) -> None:
    viewer.require_manager()
    with store.writing() as connection:
        connection.execute(delete(table).where(table.c.id == row_id))
