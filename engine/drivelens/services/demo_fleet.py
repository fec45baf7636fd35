"""The simulated fleet that an empty store offers. It is marked as simulated, and never mixes with real trips."""

from datetime import timedelta
from pathlib import Path

from sqlalchemy import Connection, Table, delete, exists, insert, or_, select, update

from drivelens.ingest.receipt import Receipt
from drivelens.jobs.runner import Job, Workspace, start_job
from drivelens.progress import Progress, part_of, quietly
from drivelens.services.deleting import delete_trips, erasing
from drivelens.services.importing.planning import record_import
from drivelens.services.learning.destination_training import train_sample_model
from drivelens.services.maps.road_tiles import town_region
from drivelens.services.maps.roads import add_sample_town, delete_sample_town
from drivelens.services.staff.people import ids_by_key, name_key
from drivelens.store.atlas import outdate_in_zones, remove_unused_regions
from drivelens.store.database import Store
from drivelens.store.parts import Part, insert_parts
from drivelens.store.rows import Row, insert_trips
from drivelens.store.samples import SIMULATOR, Place
from drivelens.store.schema import (
    coaching,
    destination_models,
    devices,
    drivers,
    groups,
    imports,
    sessions,
    shifts,
    trips,
    usual_drivers,
    vehicles,
)
from drivelens.store.viewer import Viewer

REMOVED = "The sample fleet was removed."
NOTE = {
    "behaviour": "braking",
    "note": "Simulated note: went through the hardest stops together.",
    "author": "sample fleet",
}


def has_sample_fleet(store: Store) -> bool:
    with store.reading() as connection:
        return _is_loaded(connection)


def warm_up() -> None:
    """Loads what the first view of a sample trip needs."""
    from drivelens.store.demo_rows import simulated_trips

    town_region()
    simulated_trips(0)


def start_loading(store: Store, viewer: Viewer) -> Job:
    viewer.require_manager()
    return start_job(store, viewer, "sample_fleet", "Loading the sample fleet", _work)


def _work(workspace: Workspace) -> None:
    load_sample_fleet(workspace.store, workspace.viewer, workspace.progress)


def load_sample_fleet(store: Store, viewer: Viewer, progress: Progress = quietly) -> None:
    viewer.require_manager()
    if has_sample_fleet(store):
        return
    progress(0, "Building its town")
    add_sample_town(store, viewer)
    progress(0.2, "Storing its trips")
    with store.writing() as connection:
        if _is_loaded(connection):
            return
        _insert(connection, viewer)
        outdate_in_zones(connection)
    train_sample_model(store, viewer, part_of(progress, 0.4, 1))


def remove_sample_fleet(store: Store, viewer: Viewer) -> None:
    """A sample driver, vehicle or group that has since been given something real stays, and counts as real."""
    viewer.require_manager()
    real_session = exists().where(sessions.c.driver_id == drivers.c.id, sessions.c.source != "simulated")
    named = [exists().where(table.c.driver_id == drivers.c.id) for table in (trips, devices, usual_drivers, shifts)]
    in_use = {  # vehicles first, so that only real ones' rosters are left
        vehicles: or_(*(exists().where(table.c.vehicle_id == vehicles.c.id) for table in (trips, devices))),
        drivers: or_(*named, real_session, drivers.c.identity.is_not(None)),
        groups: exists().where(drivers.c.group_id == groups.c.id),
    }
    with erasing(store) as connection:
        delete_trips(store, connection, trips.c.simulated, REMOVED)
        connection.execute(delete(coaching).where(coaching.c.author == NOTE["author"]))
        retired = destination_models.c.retired_reason == REMOVED
        connection.execute(delete(destination_models).where(retired))
        delete_sample_town(connection)
        connection.execute(delete(devices).where(devices.c.simulated))
        for table, used in in_use.items():
            connection.execute(delete(table).where(table.c.simulated, ~used))
            connection.execute(update(table).values(simulated=False))
    remove_unused_regions(store)


def rebuild_shipped_fleet(progress: Progress = quietly) -> tuple[int, Path]:
    """For developers. Returns the number of trips, and the file that ships them."""
    from drivelens.store import demo_rows

    return demo_rows.rebuild(progress=progress), demo_rows.SHIPPED


def _is_loaded(connection: Connection) -> bool:
    found = [exists().where(table.c.simulated) for table in (imports, drivers, vehicles, groups)]
    return any(connection.execute(select(*found)).one())


def _insert(connection: Connection, viewer: Viewer) -> None:
    from drivelens.simulate.fleet import DRIVERS, FIRST_MONDAY, WEEKS, planned_trips
    from drivelens.store.demo_rows import shipped_rows

    fleet = sorted(DRIVERS, key=lambda driver: driver.name)
    group_id = _add(connection, groups, {driver.group: {} for driver in fleet})
    driver_id = _add(connection, drivers, {driver.name: {"group_id": group_id[driver.group]} for driver in fleet})
    vehicle_id = _add(connection, vehicles, {one.vehicle: {"vehicle_class": one.vehicle_class} for one in fleet})
    shipped = shipped_rows()
    facts = [
        {"driver_id": driver_id[driver.name], "vehicle_id": vehicle_id[driver.vehicle], "simulated": True}
        for driver in (planned_trips()[plan].driver for plan in shipped)
    ]
    trip_ids = insert_trips(connection, list(shipped.values()), facts)
    receipt = Receipt(file="Sample fleet", format="simulated")
    import_id = record_import(connection, viewer, receipt, None, len(shipped), {}, simulated=True)
    parts = [
        Part(Place(SIMULATOR, n), rows.trip["started_at"], rows.trip["ended_at"], 0, n) for n, rows in shipped.items()
    ]
    insert_parts(connection, zip(parts, ({"import_id": import_id, "trip_id": one} for one in trip_ids), strict=True))
    improved, half_way = min(fleet, key=lambda driver: driver.trend), FIRST_MONDAY + timedelta(weeks=WEEKS / 2)
    connection.execute(
        insert(coaching).values(driver_id=driver_id[improved.name], coached_at=half_way.timestamp(), **NOTE)
    )


def _add(connection: Connection, table: Table, rows: dict[str, Row]) -> dict[str, int]:
    """A name that a real driver, vehicle or group already has is left to them."""
    taken, ids = ids_by_key(connection, table), dict[str, int]()
    for name, values in rows.items():
        free = name
        while name_key(free) in taken:
            free += " (sample)"
        added = insert(table).values(name=free, simulated=True, **values)
        ids[name] = connection.execute(added.returning(table.c.id)).scalar_one()
    return ids
