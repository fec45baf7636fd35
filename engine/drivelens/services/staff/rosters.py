"""Setting who drives each vehicle, and giving stored trips with no driver to them. New trips get theirs on arrival."""

from collections import defaultdict

from sqlalchemy import Connection, select, update

from drivelens.roster import Roster
from drivelens.services.staff.people import find_or_add, require_row
from drivelens.services.trips import IN_QUEUE, Queue
from drivelens.store.database import Store, batches
from drivelens.store.rosters import read_rosters, rostered_driver, write_roster
from drivelens.store.schema import drivers, trips, vehicles
from drivelens.store.viewer import Viewer


def list_rosters(store: Store, viewer: Viewer) -> dict[int, Roster[str]]:
    """By vehicle, with drivers by name."""
    viewer.require_manager()
    with store.reading() as connection:
        return named_rosters(connection)


def named_rosters(connection: Connection) -> dict[int, Roster[str]]:
    names = {row.id: row.name for row in connection.execute(select(drivers.c.id, drivers.c.name))}
    return {
        vehicle: Roster(names.get(roster.usual), [(names[driver], hours) for driver, hours in roster.shifts])
        for vehicle, roster in read_rosters(connection).items()
    }


def set_roster(store: Store, viewer: Viewer, vehicle_id: int, roster: Roster[str]) -> None:
    """Drivers who are new are added. No stored trip changes."""
    viewer.require_manager()
    with store.writing() as connection:
        require_row(connection, vehicles, vehicle_id)
        roster.check(connection.execute(select(vehicles.c.name).where(vehicles.c.id == vehicle_id)).scalar_one())
        usual = find_or_add(connection, drivers, roster.usual) if roster.usual else None
        worked = [(find_or_add(connection, drivers, name), hours) for name, hours in roster.shifts]
        write_roster(connection, vehicle_id, Roster(usual, worked))


def count_assignable(store: Store, viewer: Viewer) -> int:
    """How many trips `assign_by_roster` would give a driver."""
    viewer.require_manager()
    with store.reading() as connection:
        return sum(map(len, _assignable(connection).values()))


def assign_by_roster(store: Store, viewer: Viewer) -> int:
    """Trips that have a driver, and private ones, stay as they are. Returns how many were assigned."""
    viewer.require_manager()
    with store.writing() as connection:
        return sum(
            connection.execute(update(trips).where(trips.c.id.in_(batch)).values(driver_id=driver_id)).rowcount
            for driver_id, trip_ids in _assignable(connection).items()
            for batch in batches(trip_ids)
        )


def _assignable(connection: Connection) -> dict[int, list[int]]:
    """Trips by the driver whom they would go to."""
    rosters, found = read_rosters(connection), defaultdict(list)
    facts = trips.c["id", "vehicle_id", "started_at", "ended_at", "time_zone", "date_assumed"]
    for trip in connection.execute(select(*facts).where(IN_QUEUE[Queue.UNASSIGNED])).mappings() if rosters else ():
        if driver_id := rostered_driver(rosters, trip):
            found[driver_id].append(trip["id"])
    return found
