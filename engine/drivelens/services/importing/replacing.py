"""Making room for a new reading of a file that was imported before."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, exists, or_, select, update

from drivelens.errors import DriveLensError
from drivelens.services.deleting import take_out_import
from drivelens.services.staff.people import find_or_add
from drivelens.store.database import Store, count_change
from drivelens.store.fingerprints import hash_of
from drivelens.store.schema import drivers, imports, reviews, sessions, trip_parts, trips, vehicles
from drivelens.store.viewer import Viewer, within_reach

UNDO_FIRST = "A manager can undo the import under Manage, and the file can then be imported again."


class Assigned(NamedTuple):
    """Whose trip a piece of a file belongs to."""

    trip_id: int
    sample_count: int
    driver: str | None
    vehicle: str | None


Assignments = dict[int | None, list[Assigned]]  # in order of time, for each hash of the names that the file gave


def make_room(store: Store, connection: Connection, viewer: Viewer, import_id: int) -> dict[str, str]:
    """Takes out the first reading, in the transaction that stores the second.

    Returns the "driver" and the "vehicle" that all its trips have, unless the file brought that name.
    """
    own_import = select(imports.c.receipt).where(imports.c.id == import_id, within_reach(viewer, imports.c.uploader_id))
    if (receipt := connection.scalar(own_import)) is None:
        raise DriveLensError("That import is no longer stored. Import the file again.")
    its_trips = trips.c.id.in_(select(trip_parts.c.trip_id).where(trip_parts.c.import_id == import_id))
    worked_on = or_(
        *trips.c["private", "privacy_requested", "passenger", "mode_reviewed"],
        *(exists().where(table.c.trip_id == trips.c.id) for table in (reviews, sessions)),
        ~within_reach(viewer, trips.c.driver_id),
    )
    if connection.scalar(select(exists().where(its_trips, worked_on))):
        raise DriveLensError(f"Its trips have been reviewed or marked, and a new reading would lose that. {UNDO_FIRST}")
    names = {}
    for what, table in ("driver", drivers), ("vehicle", vehicles):
        named = trips.outerjoin(table, table.c.id == trips.c[f"{what}_id"])
        rows = connection.execute(select(table.c.id, table.c.name).select_from(named).where(its_trips).distinct()).all()
        if len(rows) == 1 and rows[0].id not in (None, *receipt.get(f"added_{table.name}", [])):
            names[what] = rows[0].name
    take_out_import(store, connection, import_id)
    count_change(connection)
    return names


def assignments_of(connection: Connection, import_id: int | None) -> Assignments:
    named = trip_parts.join(trips)
    for what, table in ("driver", drivers), ("vehicle", vehicles):
        named = named.outerjoin(table, table.c.id == trips.c[f"{what}_id"])
    query = select(*trip_parts.c["source", "trip_id", "sample_count"], drivers.c.name, vehicles.c.name)
    query = query.select_from(named).where(trip_parts.c.import_id == import_id).order_by(trip_parts.c.started_at)
    found = defaultdict(list)
    for source, *assigned in connection.execute(query):
        found[source].append(Assigned(*assigned))
    return dict(found)


def assign_as_before(
    connection: Connection, before: Assignments, import_id: int | None, kept: Mapping[str, str]
) -> None:
    """Gives the new reading's trips the drivers and vehicles of the first. `kept` is what `make_room` returned."""
    after = assignments_of(connection, import_id)
    for source, olds in before.items():
        news, names = after.get(source, []), {(old.driver, old.vehicle) for old in olds}
        if len(before) == len(names) == 1 or (not news and all(_as_in_file(old, source, kept) for old in olds)):
            continue  # so that another encoding can correct the names
        if len(names) == 1 and news:
            olds = olds[:1] * len(news)
        elif [old.sample_count for old in olds] != [new.sample_count for new in news]:
            raise DriveLensError(f"Its trips have been reassigned, and this reading would lose that. {UNDO_FIRST}")
        for old, new in zip(olds, news, strict=True):
            for what, table in ("driver", drivers), ("vehicle", vehicles):
                if (name := getattr(old, what)) and name != getattr(new, what):
                    given = {f"{what}_id": find_or_add(connection, table, name)}
                    connection.execute(update(trips).where(trips.c.id == new.trip_id).values(given))


def _as_in_file(old: Assigned, source: int | None, kept: Mapping[str, str]) -> bool:
    vehicle, driver = (
        {getattr(old, what), None if what in kept else getattr(old, what)} for what in ("vehicle", "driver")
    )
    return any(source == hash_of(one, other) for one in vehicle for other in driver)
