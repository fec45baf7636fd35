"""What some staged files add to the store: looked up at one moment, worked out with no lock held, and then written."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, false, insert, or_, select, true

from drivelens.errors import DriveLensError
from drivelens.ingest.receipt import Receipt
from drivelens.progress import Progress, quietly
from drivelens.services.drives.deriving import Derivation, analyze_derived, derive
from drivelens.services.drives.entries import VEHICLE_ID, Entry, Found, entries_of, find_stored, reach_s
from drivelens.services.drives.lent_names import record_lent_names
from drivelens.services.drives.storing import DerivationWriter
from drivelens.services.import_outcome import Imported
from drivelens.services.importing.linking import Linker, Route
from drivelens.services.importing.naming import Naming
from drivelens.services.importing.recognising import Twin, find_twins
from drivelens.services.importing.staging import StagedFile
from drivelens.services.staff.people import ids_by_key, name_key, names_meant
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import MAX_BOUND_VALUES, Store, batches, count_change
from drivelens.store.deleted_privacy import Privacy, were_private
from drivelens.store.routes import POINT
from drivelens.store.rows import Row
from drivelens.store.sample_folder import SampleFolder, settle
from drivelens.store.samples import SampleReader, path_of
from drivelens.store.schema import devices, drivers, expired_files, imports, routes, trip_parts, trips, vehicles
from drivelens.store.viewer import NotAllowed, Viewer, owned

LEFT_OUT = (
    "{:,} of the trips overlap stored ones that have another driver or are marked differently, and were left out. "
    "A manager can reassign those, and the file can then be imported again."
)
BLOCKED = "{:,} of the trips overlap stored ones whose samples are damaged, and were left out. Run `drivelens check`."
BY_PLACE = "The file names no vehicle. It starts or ends where another drive does, so the two were joined."
NO_TRIP_YET = "Its data is kept, because a file from just before or after it may complete a trip."


@dataclass(frozen=True, slots=True)
class Importer:
    """Who imports into which store. `driver` and `vehicle` apply to every trip, unless its file names several."""

    store: Store
    viewer: Viewer
    driver: str | None = None
    vehicle: str | None = None


def require_samples(store: Store, files: Sequence[StagedFile]) -> None:
    for file in files:
        if not all(path_of(store.samples, name).exists() for name in file.sample_files):
            raise DriveLensError(f"{file.receipt.file} was not stored: its samples are not in {store.home}.")


class Plan:
    """Made with a connection. Then come `work_out`, `write` if it still `holds`, and `tidy_up`."""

    def __init__(self, connection: Connection, importer: Importer, files: Sequence[StagedFile]) -> None:
        self.store, self.viewer, self.files = importer.store, importer.viewer, files
        self.uploader = _uploading_driver(connection, self.viewer)
        meant = names_meant(connection)
        self.namings = [
            (
                Naming(
                    drivers,
                    (p.driver for p in file.pieces),
                    self.uploader or importer.driver,
                    bool(self.uploader),
                    meant,
                ),
                Naming(vehicles, (piece.vehicle for piece in file.pieces), importer.vehicle),
            )
            for file in files
        ]
        self.new = {
            piece: Entry(
                [piece.part],
                piece.period,
                who.key_of[piece.driver],
                what.key_of[piece.vehicle],
                piece.date_assumed,
                piece=piece,
                file=number,
            )
            for number, (file, (who, what)) in enumerate(zip(files, self.namings, strict=True))
            for piece in file.pieces
        }
        self.seen = self.twins, found = self._look(connection)
        self.stored = entries_of(found)
        self.routes = self._routes(connection)
        self.vehicle_of = _fellow_devices(connection, {piece.device_id for piece in self.new if piece.device_id})

    def holds(self, connection: Connection) -> bool:
        return self._look(connection) == self.seen and _uploading_driver(connection, self.viewer) == self.uploader

    def _look(self, connection: Connection) -> tuple[list[Twin], Found]:
        twins = [twin for its in find_twins(connection, self.viewer, self.files) for twin in its]
        undated = trip_parts.c.id.in_({twin.part.id for twin in twins if twin.piece.date_assumed})
        return twins, find_stored(connection, self._nearby(connection, twins) | undated)

    def _nearby(self, connection: Connection, twins: list[Twin]) -> ColumnElement[bool]:
        if not (dated := [piece for piece in self.new if not piece.date_assumed]):
            return false()
        keys = {
            what.key_of[p.vehicle]
            for file, (_, what) in zip(self.files, self.namings, strict=True)
            for p in file.pieces
        }
        ids = {row_id for key, row_id in ids_by_key(connection, vehicles).items() if key in keys}
        ids.update(twin.vehicle_id for twin in twins if twin.vehicle_id)
        sent = {piece.part.source for piece in dated if piece.device_id}  # its trips may be another vehicle's by now
        any_vehicle = None in keys or len(ids) + len(sent) > MAX_BOUND_VALUES
        return (
            (trip_parts.c.ended_at >= min(piece.part.started_at for piece in dated) - reach_s())
            & (trip_parts.c.started_at <= max(piece.part.ended_at for piece in dated) + reach_s())
            & trips.c.date_assumed.is_not(True)
            & (true() if any_vehicle else or_(VEHICLE_ID.in_(ids), VEHICLE_ID.is_(None), trip_parts.c.source.in_(sent)))
        )

    def _routes(self, connection: Connection) -> dict[int | None, bytes]:
        """Of the stored trips that may have to be told from new ones by place alone."""
        unnamed = any(not entry.vehicle for entry in self.new.values())
        ids = [entry.trip_id for entry in self.stored if entry.trip_id and (unnamed or not entry.vehicle)]
        query = select(routes.c.trip_id, routes.c.points)
        return {
            row[0]: row[1]
            for batch in batches(ids)
            for row in connection.execute(query.where(routes.c.trip_id.in_(batch)))
        }

    def _route_of(self, entry: Entry) -> Route | None:
        points = np.frombuffer(self.routes.get(entry.trip_id, b""), POINT)
        time, latitude, longitude = (points[name].astype(float) for name in ("time", "latitude", "longitude"))
        return time + entry.core.started_at, latitude, longitude

    def work_out(self, progress: Progress = quietly, spread: bool = False) -> None:
        reader, only_driver = SampleReader(self.store.samples), self.uploader and name_key(self.uploader)
        self.linker = Linker(reader, self.stored, list(self.new.values()), self._route_of, only_driver, self.vehicle_of)
        self.derivations = list[Derivation]()
        for entries in self.linker.drives(self._named_after_twins(reader)):
            derivation = derive(reader, entries)
            if self.uploader and derivation.lost:  # a driver's upload never takes a trip away
                self.linker.left_out.update(entry for entry in entries if entry.piece)
            else:
                self.derivations.append(derivation)
        analyze_derived(self.derivations, stored_atlas(self.store), progress, spread)

    def _named_after_twins(self, reader: SampleReader) -> dict[Entry, list[Entry]]:
        """The very same samples are of the same drive, whichever names they are given now."""
        owner = {part.id: entry for entry in self.stored for part in entry.parts}
        twins = defaultdict(list)
        for twin in self.twins:
            if (stored := owner.get(twin.part.id)) and not stored.shares_device(reader, twin.piece):
                twins[entry := self.new[twin.piece]].append(stored)
                entry.vehicle = stored.vehicle or entry.vehicle
                entry.disputed |= len({entry.driver, stored.driver} - {None}) > 1
                entry.driver = stored.driver or entry.driver
        return twins

    def write(self, connection: Connection) -> list[Imported]:
        require_samples(self.store, self.files)
        kept = defaultdict(list)
        for derivation in self.derivations:
            for entry in derivation.entries:
                kept[entry.file].append(entry)
        self.outcomes = [self._outcome(number) for number in range(len(self.files))]
        ids = ids_by_key(connection, drivers), ids_by_key(connection, vehicles)
        import_ids: dict[int | None, int] = {}
        private = were_private(connection)
        for number, (file, (who, what), outcome) in enumerate(
            zip(self.files, self.namings, self.outcomes, strict=True)
        ):
            if entries := kept[number]:
                added = {
                    "added_drivers": who.add_missing(connection, ids[0], (entry.driver for entry in entries)),
                    "added_vehicles": what.add_missing(connection, ids[1], (entry.vehicle for entry in entries)),
                }
                digest = None if outcome.left_out_trips else file.digest
                count = sum(piece.period is not None for piece in file.pieces)
                import_ids[number] = outcome.import_id = record_import(
                    connection, self.viewer, outcome.receipt, digest, count, added
                )
                self._mark_deleted_private(file, private)
            elif file.expired_as:
                connection.execute(delete(expired_files).where(expired_files.c.key == file.expired_as))
                connection.execute(insert(expired_files).values(key=file.expired_as, trip_count=file.expired_trips))
        if self.derivations:
            count_change(connection)
            self._write_derivations(DerivationWriter(connection, *ids, import_ids))
            record_lent_names(connection, self.derivations, import_ids)
        return self.outcomes

    def _outcome(self, number: int) -> Imported:
        """As far as it is known before the trips have ids."""
        file, linker, (who, what) = self.files[number], self.linker, self.namings[number]
        entries = [self.new[piece] for piece in file.pieces]
        left_out = Counter(entry in linker.blocked for entry in entries if entry in linker.left_out)
        notes = [*file.receipt.notes, *who.notes, *what.notes]
        notes += [(BLOCKED if blocked else LEFT_OUT).format(count) for blocked, count in left_out.items()]
        notes += [BY_PLACE] if not linker.by_place.isdisjoint(entries) else []
        return Imported(
            import_id=None,
            receipt=file.receipt.model_copy(update={"notes": notes}),
            known_trips=sum(entry.period is not None for entry in entries if entry in linker.known),
            left_out_trips=left_out.total(),
            expired_trips=file.expired_trips,
        )

    def _mark_deleted_private(self, file: StagedFile, private: Privacy) -> None:
        """A piece that holds samples of a deleted private trip takes that trip's fingerprint."""
        for fingerprint, piece in file.pieces_holding(private):
            self.new[piece].parts[0] = piece.part._replace(fingerprint=fingerprint)

    def _write_derivations(self, writer: DerivationWriter) -> None:
        for derivation in self.derivations:
            derivation.parts = [
                (e, e.parts[0] if e.piece and p is e.piece.part else p, t) for e, p, t in derivation.parts
            ]
        writer.write(self.derivations)
        for derivation in self.derivations:
            for trip in derivation.trips:
                new = [entry for entry in trip.sources if entry.piece]
                if not trip.rows:
                    for entry in new:
                        self.outcomes[entry.file or 0].known_trips += entry.period is not None
                    continue
                numbers = sorted({one.file for one in new or derivation.entries if one.file is not None})
                for number in numbers:
                    outcome, first = self.outcomes[number], trip.added and number == numbers[0]
                    (outcome.new_trips if first else outcome.extended_trips).append(trip.trip_id or 0)
        for outcome in self.outcomes:
            outcome.new_trips.sort()
            if outcome.import_id and not (outcome.new_trips or outcome.extended_trips or outcome.known_trips):
                outcome.receipt.notes.append(NO_TRIP_YET)

    def tidy_up(self) -> None:
        """After the commit: erases the staged samples that were not stored."""
        unused = self.linker.known | self.linker.left_out
        partly_dead = {entry.parts[0].place.sample_file for entry in unused}
        # In turn with other writers, whose marks must not be lost. If that fails, the files are settled later.
        with suppress(DriveLensError), self.store.writing(changes=False):
            for name in set[str]().union(*(file.sample_files for file in self.files)) - partly_dead:
                SampleFolder(self.store.samples).keep_whole(name)
        settle(self.store, partly_dead)


def _fellow_devices(connection: Connection, device_ids: set[int]) -> dict[int | None, int]:
    """These devices and the others in their vehicles, each with its vehicle's id."""
    theirs = select(devices.c.vehicle_id).where(devices.c.id.in_(device_ids))
    query = select(devices.c.id, devices.c.vehicle_id).where(devices.c.vehicle_id.in_(theirs))
    return {row.id: row.vehicle_id for row in connection.execute(query)} if device_ids else {}


def _uploading_driver(connection: Connection, viewer: Viewer) -> str | None:
    """Whatever a driver uploads is their own. None for a manager, who uploads for anyone."""
    if viewer.manager:
        return None
    name: str | None = connection.scalar(select(drivers.c.name).where(owned(viewer, drivers.c.id)))
    if name is None:
        raise NotAllowed("Only managers and drivers can import trips.")
    return name


def record_import(
    connection: Connection,
    viewer: Viewer,
    receipt: Receipt,
    digest: str | None,
    trip_count: int,
    new_names: Row,
    simulated: bool = False,
) -> int:
    """The receipt is kept with the ids of the drivers and vehicles that the file brought, for undoing it."""
    record = {
        "file_name": receipt.file,
        "digest": digest,
        "trip_count": trip_count,
        "imported_at": time.time(),
        "imported_by": viewer.name,
        "uploader_id": viewer.driver_id,
        "receipt": receipt.model_dump(mode="json") | new_names,
        "simulated": simulated,
    }
    return int(connection.execute(insert(imports).returning(imports.c.id), record).scalar_one())
