"""Deleting for good: rows, the samples in files, and the models that learned from them."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, and_, delete, exists, select, update

from drivelens.jobs.runner import forget_jobs_about
from drivelens.services.attention.cameras import forget_recordings_of
from drivelens.services.drives.entries import entries_of, find_stored
from drivelens.services.drives.lent_names import take_back_names
from drivelens.services.drives.storing import delete_trip_rows
from drivelens.services.learning.destinations import retire_model_naming, retire_models
from drivelens.services.recutting import cut_shrunk_trips
from drivelens.services.staff.people import require_row
from drivelens.services.upload_tray import drop_withdrawn_uploads
from drivelens.store.database import Store, batches
from drivelens.store.deleted_privacy import forget_addresses, remember_privacy
from drivelens.store.links import addresses_of
from drivelens.store.parts import drop_empty_imports, mark_for_erasing
from drivelens.store.reports import erase_reports
from drivelens.store.sample_folder import settle
from drivelens.store.samples import SampleReader
from drivelens.store.schema import (
    calibrations,
    coaching,
    devices,
    drivers,
    expired_files,
    imports,
    reviews,
    sessions,
    settings,
    shifts,
    spellings,
    trip_parts,
    trips,
    usual_drivers,
    vehicles,
)
from drivelens.store.settings import preferences_of
from drivelens.store.viewer import Viewer

DELETED_PERSON = "a deleted driver"


@contextmanager
def erasing(store: Store) -> Iterator[Connection]:
    """A transaction after which what it deleted is gone from the files too."""
    with store.writing() as connection:
        yield connection
    settle(store)
    drop_withdrawn_uploads(store)
    store.erase_log()


def delete_trips(store: Store, connection: Connection, which: ColumnElement[bool], reason: str) -> int:
    """Inside `erasing`. The reason is given for the models that are retired."""
    doomed = list(connection.scalars(select(trips.c.id).where(which)))
    for batch in batches(doomed):
        retire_models(connection, batch, reason)
        delete_parts(store, connection, trip_parts.c.trip_id.in_(batch))
        delete_trip_rows(connection, batch)
    if doomed:
        drop_empty_imports(connection)
    return len(doomed)


def delete_parts(store: Store, connection: Connection, which: ColumnElement[bool]) -> None:
    mark_for_erasing(store, connection, which)
    remember_privacy(connection, which)
    connection.execute(delete(trip_parts).where(which))


def read_files_again(connection: Connection) -> None:
    """Any file may hold what has just been deleted, or is no longer too old, so none can be skipped unread any more."""
    connection.execute(update(imports).where(imports.c.digest.is_not(None)).values(digest=None))
    connection.execute(delete(expired_files))


def delete_driver(store: Store, viewer: Viewer, driver_id: int) -> None:
    """With their trips, samples, devices, reviews, coaching, sessions, calibration and preferences."""
    viewer.require_manager()
    reason = "A driver that it learned from was deleted."
    forget_jobs_about(store, driver_id)
    with erasing(store) as connection:
        require_row(connection, drivers, driver_id)
        delete_parts(store, connection, _loose_parts_of(driver_id))
        driven = select(trips.c.vehicle_id).where(trips.c.driver_id == driver_id)
        usual = select(usual_drivers.c.vehicle_id).where(usual_drivers.c.driver_id == driver_id)
        erase_reports(connection, devices.c.driver_id.is_(None) & devices.c.vehicle_id.in_(driven.union(usual)))
        delete_trips(store, connection, trips.c.driver_id == driver_id, reason)
        drop_empty_imports(connection)
        read_files_again(connection)
        name = connection.execute(select(drivers.c.name).where(drivers.c.id == driver_id)).scalar_one()
        retire_model_naming(store, connection, name, reason)
        connection.execute(update(imports).where(imports.c.uploader_id == driver_id).values(imported_by=DELETED_PERSON))
        _forget_person(connection, addresses_of(connection, driver_id))
        connection.execute(delete(drivers).where(drivers.c.id == driver_id))
    forget_recordings_of(store, driver_id)


def _loose_parts_of(driver_id: int) -> ColumnElement[bool]:
    """With those of their vehicles that name no driver, which may show where they parked."""
    parts, theirs = trip_parts.c, trips.alias()
    driven = exists().where(theirs.c.driver_id == driver_id, theirs.c.vehicle_id.is_not_distinct_from(parts.vehicle_id))
    return parts.trip_id.is_(None) & ((parts.driver_id == driver_id) | (parts.driver_id.is_(None) & driven))


def _forget_person(connection: Connection, addresses: list[str]) -> None:
    forget_addresses(connection, addresses)
    connection.execute(delete(reviews).where(reviews.c.author.in_(addresses), reviews.c.verdict == "disputed"))
    for address in addresses:
        connection.execute(delete(settings).where(settings.c.key.startswith(preferences_of(address), autoescape=True)))


def undo_import(store: Store, viewer: Viewer, import_id: int) -> None:
    viewer.require_manager()
    with erasing(store) as connection:
        require_row(connection, imports, import_id)
        take_out_import(store, connection, import_id)


def take_out_import(store: Store, connection: Connection, import_id: int) -> None:
    """Takes out what the file added. A trip that other files have parts of shrinks to those parts."""
    reason, own = "An import that it learned from was undone.", trip_parts.c.import_id == import_id
    touched = trips.c.id.in_(select(trip_parts.c.trip_id).where(own))
    in_other_files = exists().where(trip_parts.c.trip_id == trips.c.id, ~own)
    receipt = connection.execute(select(imports.c.receipt).where(imports.c.id == import_id)).scalar_one()
    delete_trips(store, connection, touched & ~in_other_files, reason)
    reader, taken_out = SampleReader(store.samples), []
    for entry in entries_of(find_stored(connection, own & trip_parts.c.trip_id.is_not(None))):
        if entry.trip_id and all(part.import_id == import_id or reader.is_sound(part.place) for part in entry.parts):
            retire_models(connection, [entry.trip_id], reason)
            taken_out += [(part, entry.trip_id) for part in entry.parts if part.import_id == import_id]
        else:  # its route and events would otherwise go on showing what the file held
            delete_trips(store, connection, trips.c.id == entry.trip_id, reason)
    delete_parts(store, connection, own)
    connection.execute(delete(imports).where(imports.c.id == import_id))
    read_files_again(connection)
    if taken_out:
        take_back_names(connection, receipt)
        cut_shrunk_trips(store, connection, taken_out)
    _drop_unused_names(connection, receipt.get("added_drivers", []), receipt.get("added_vehicles", []))


def _drop_unused_names(connection: Connection, driver_ids: list[int], vehicle_ids: list[int]) -> None:
    """Those that a file brought go with it, unless they have since been given anything else."""
    no_rows = [
        ~exists().where(table.c.driver_id == drivers.c.id)
        for table in (trips, trip_parts, devices, sessions, coaching, calibrations, usual_drivers, shifts, spellings)
    ]
    bare_driver = and_(*no_rows, drivers.c.identity.is_(None), drivers.c.group_id.is_(None))
    undriven = [
        ~exists().where(table.c.vehicle_id == vehicles.c.id)
        for table in (usual_drivers, shifts, trips, trip_parts, devices)
    ]
    bare_vehicle = and_(*undriven, vehicles.c.vehicle_class == "car")
    for table, ids, bare in ((drivers, driver_ids, bare_driver), (vehicles, vehicle_ids, bare_vehicle)):
        for batch in batches(ids):
            connection.execute(delete(table).where(table.c.id.in_(batch), bare))
