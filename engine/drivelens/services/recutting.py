"""Cutting the kept samples into trips again, so that a better way of cleaning or cutting reaches stored trips."""

from collections.abc import Collection, Iterator

from sqlalchemy import ColumnElement, select

from drivelens.errors import DriveLensError
from drivelens.progress import Progress, quietly
from drivelens.services.drives.deriving import Derivation, analyze_derived, derive
from drivelens.services.drives.entries import PARTS_AND_TRIPS, Entry, entries_of, find_stored
from drivelens.services.drives.storing import DerivationWriter
from drivelens.services.staff.people import ids_by_key
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import Store, count_change
from drivelens.store.samples import SIMULATOR, SampleReader
from drivelens.store.schema import drivers, trip_parts, vehicles


def cut_trips_again(store: Store, wanted: ColumnElement[bool], progress: Progress = quietly) -> None:
    """In the sample files of the wanted trips. A trip may shrink, split, join its neighbour or turn out to be none.

    Trips of the first format are left as they are, since what lay around them was not kept.
    """
    as_read = trip_parts.c.file_checksum.is_(None) & (trip_parts.c.sample_file != SIMULATOR)
    files = select(trip_parts.c.sample_file).select_from(PARTS_AND_TRIPS).where(as_read, wanted).distinct()
    cut_files_again(store, store.frame(files)["sample_file"].tolist(), progress)


def cut_files_again(store: Store, names: Collection[str], progress: Progress = quietly) -> None:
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
    derivations = [derive(reader, stretch) for stretch in _unbroken(usable, name)]
    if changed := [derivation for derivation in derivations if _differs(derivation)]:
        analyze_derived(changed, stored_atlas(store))
        with store.writing(changes=False) as connection:
            if find_stored(connection, in_file) == found:
                count_change(connection)
                ids = ids_by_key(connection, drivers), ids_by_key(connection, vehicles)
                DerivationWriter(connection, *ids).write(changed)


def _unbroken(entries: list[Entry], name: str) -> Iterator[list[Entry]]:
    """Runs of entries that follow each other in one recording, with the same people and marks."""
    places = {entry: min(part.place for part in entry.parts if part.place.sample_file == name) for entry in entries}
    run: list[Entry] = []
    for entry in sorted(entries, key=places.__getitem__):
        if run:
            last, place = run[-1], places[entry]
            follows = any(part.place[:2] == place[:2] and part.place.until_at == place.from_at for part in last.parts)
            if not (follows and _people_and_marks(last) == _people_and_marks(entry)):
                yield run
                run = []
        run.append(entry)
    if run:
        yield run


def _people_and_marks(entry: Entry) -> tuple[object, ...]:
    return entry.driver, entry.vehicle, any(entry.marks) and entry.marks


def _differs(derivation: Derivation) -> bool:
    return bool(derivation.lost) or any(trip.trip for trip in derivation.trips)
