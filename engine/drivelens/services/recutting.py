"""Cutting the kept samples into trips again, so that a better way of cleaning or cutting reaches stored trips."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, select

from drivelens.errors import DriveLensError
from drivelens.progress import Progress, quietly
from drivelens.services.drives.deriving import Derivation, analyze_derived, derive
from drivelens.services.drives.entries import PARTS_AND_TRIPS, Entry, covering, entries_of, find_stored, reach_s
from drivelens.services.drives.storing import DerivationWriter
from drivelens.services.staff.people import ids_by_key
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import Store, batches, count_change
from drivelens.store.parts import Part
from drivelens.store.samples import SIMULATOR, SampleReader
from drivelens.store.schema import drivers, trip_parts, vehicles


def cut_trips_again(store: Store, wanted: ColumnElement[bool], progress: Progress = quietly) -> None:
    """In the sample files of the wanted trips. A trip may shrink, split, join its neighbour or turn out to be none.

    Trips of the first format are left as they are, since what lay around them was not kept.
    """
    as_read = trip_parts.c.file_checksum.is_(None) & (trip_parts.c.sample_file != SIMULATOR)
    files = select(trip_parts.c.sample_file).select_from(PARTS_AND_TRIPS).where(as_read, wanted).distinct()
    names = store.frame(files)["sample_file"].tolist()
    for done, name in enumerate(names):
        progress(done / len(names), "Finding the trips again")
        version = store.version()
        try:
            _cut_file(store, name)
        except DriveLensError:
            if store.version() == version:  # else its samples were deleted while they were being read
                raise


def _cut_file(store: Store, name: str) -> None:
    reader, in_file = SampleReader(store.samples), trip_parts.c.sample_file == name
    with store.reading() as connection:
        found = find_stored(connection, in_file)
    usable = [
        entry
        for entry in entries_of(found)
        if entry.is_sound(reader) and all(part.place.file_checksum is None for part in entry.parts)
    ]
    derivations = [derive(reader, stretch) for stretch in _unbroken(usable)]
    if changed := [derivation for derivation in derivations if _differs(derivation)]:
        analyze_derived(changed, stored_atlas(store))
        with store.writing(changes=False) as connection:
            if find_stored(connection, in_file) == found:
                count_change(connection)
                _write(connection, changed)


def cut_shrunk_trips(store: Store, connection: Connection, taken_out: Sequence[tuple[Part, int]]) -> None:
    """After these parts have gone from these trips, which still have others.

    Their neighbours are cut with them, since the samples that went may have shown the stops between them.
    """
    reader, shrunk = SampleReader(store.samples), {trip_id for _, trip_id in taken_out}
    own = [entry for batch in batches(sorted(shrunk)) for entry in _stored(connection, trip_parts.c.trip_id.in_(batch))]
    time = covering([period for entry in own for period in (entry.core, entry.span)])
    near = (trip_parts.c.ended_at >= time.started_at - reach_s()) & (
        trip_parts.c.started_at <= time.ended_at + reach_s()
    )
    files = sorted({part.place.sample_file for entry in own for part in entry.parts})
    around = {
        entry.parts[0].id: entry
        for batch in batches(files)
        for entry in _stored(connection, trip_parts.c.sample_file.in_(batch) & near)
        if entry.trip_id not in shrunk and entry.is_sound(reader)
    }
    for entry in own:
        entry.shrunk = True
    by_id = {entry.trip_id: entry for entry in own}
    stretches = _unbroken([*own, *around.values()], [(part, by_id[trip_id]) for part, trip_id in taken_out])
    derivations = [derive(reader, stretch) for stretch in stretches if any(entry.shrunk for entry in stretch)]
    cut = {entry for derivation in derivations for entry in derivation.entries}
    derivations += [derive(reader, [entry]) for entry in own if entry not in cut]  # those with no GPS left
    analyze_derived(derivations, stored_atlas(store))
    _write(connection, derivations)


def _stored(connection: Connection, which: ColumnElement[bool]) -> list[Entry]:
    return entries_of(find_stored(connection, which))


def _write(connection: Connection, derivations: Sequence[Derivation]) -> None:
    DerivationWriter(connection, ids_by_key(connection, drivers), ids_by_key(connection, vehicles)).write(derivations)


def _unbroken(entries: list[Entry], former: Sequence[tuple[Part, Entry]] = ()) -> list[list[Entry]]:
    """Groups of entries that follow each other in some recording, by the parts that they have or formerly had."""
    from scipy.cluster.hierarchy import DisjointSet

    owned = [*former, *((part, entry) for entry in entries for part in entry.parts)]
    beginning = {(*part.place[:2], part.place.from_at): entry for part, entry in owned}
    groups = DisjointSet(entries)
    for part, entry in owned:
        following = beginning.get((*part.place[:2], part.place.until_at))
        if following and _drive_of(following) == _drive_of(entry):
            groups.merge(entry, following)
    return [sorted(group, key=lambda one: (not one.trip_id, one.span)) for group in groups.subsets()]


def _drive_of(entry: Entry) -> tuple[object, ...]:
    return entry.vehicle, None if entry.vehicle else entry.driver, entry.trip_key


def _differs(derivation: Derivation) -> bool:
    return bool(derivation.lost) or any(trip.trip for trip in derivation.trips)
