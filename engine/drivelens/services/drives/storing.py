"""Storing the trips that a drive was cut into, in place of those that it had."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, delete, insert, literal, select, update

from drivelens.services.attention.sessions import delete_sessions
from drivelens.services.drives.deriving import Derivation, DerivedTrip
from drivelens.services.drives.entries import Entry
from drivelens.services.learning.destinations import retire_models
from drivelens.services.working_hours import hide_outside_hours
from drivelens.store.database import batches
from drivelens.store.deleted_privacy import remember_privacy, were_private
from drivelens.store.parts import Part, insert_parts
from drivelens.store.rosters import read_rosters, rostered_driver
from drivelens.store.rows import Row, insert_trips, update_trips
from drivelens.store.sample_trips import mark_sample_trips
from drivelens.store.schema import destination_model_trips, reviews, sessions, trip_parts, trips

MARKS = trips.c["private", "private_to", "privacy_requested", "passenger", "mode_reviewed"]
NOW_PRIVATE = "A trip that it learned from became private."


@dataclass
class DerivationWriter:
    """Inside the writing transaction. A stored trip keeps its id, marks and reviews in the trip that it becomes."""

    connection: Connection
    driver_ids: Mapping[str, int]
    vehicle_ids: Mapping[str, int]
    import_ids: Mapping[int | None, int] = field(default_factory=dict)  # by the position of the file

    def write(self, derivations: Sequence[Derivation]) -> None:
        derivations = [self._sparing_reviewed(one) for one in derivations]
        derived = [trip for one in derivations for trip in one.trips]
        lost = [trip_id for one in derivations for trip_id in one.lost]
        self._private = were_private(self.connection)
        heirs: dict[int, DerivedTrip] = {}
        for trip in derived:
            unclaimed = [trip_id for trip_id in trip.stored_sources if trip_id not in heirs]
            trip.trip_id, trip.added = next(iter(unclaimed), None), not unclaimed
            heirs |= dict.fromkeys(unclaimed, trip)
        self._insert([trip for trip in derived if trip.added])
        self._update([trip for trip in derived if not trip.added])
        for batch in batches(lost):
            retire_models(self.connection, batch, "A trip that it learned from turned out to be none.")
            remember_privacy(self.connection, trip_parts.c.trip_id.in_(batch))
        self._write_parts(derivations)
        for trip_id, heir in heirs.items():
            if trip_id != heir.trip_id:
                self._hand_over(trip_id, heir.trip_id)
        for trip in derived:
            for first_half in {heirs[trip_id] for trip_id in trip.stored_sources} - {trip}:
                self._split_off(first_half.trip_id, trip)
        for batch in batches(lost):
            delete_trip_rows(self.connection, batch)
        mark_sample_trips(self.connection)

    def _sparing_reviewed(self, derivation: Derivation) -> Derivation:
        """A reviewed trip that turns out to be none stays as it is, since its reviews would go with it."""
        if derivation.shrunk or not (lost := derivation.lost):  # whoever undoes an import means its trips to go
            return derivation
        reviewed = set(self.connection.scalars(select(reviews.c.trip_id).distinct())).intersection(lost)
        entries = [entry for entry in derivation.entries if entry.trip_id not in reviewed]
        parts = [share for share in derivation.parts if share[0].trip_id not in reviewed]
        return replace(derivation, entries=entries, parts=parts)

    def _people(self, entries: Sequence[Entry]) -> Row:
        driver, vehicle = None, None
        for entry in entries:
            driver, vehicle = driver or entry.driver, vehicle or entry.vehicle
        return {"driver_id": driver and self.driver_ids[driver], "vehicle_id": vehicle and self.vehicle_ids[vehicle]}

    def _privacy(self, entries: Iterable[Entry]) -> Row:
        """That of the deleted private trip whose samples these hold, if any."""
        for entry in entries if self._private else ():
            for part in entry.parts:
                if part.fingerprint in self._private:
                    return {"private": True, "private_to": self._private[part.fingerprint]}
        return {}

    def _insert(self, new: list[DerivedTrip]) -> None:
        facts, unmarked = [], dict.fromkeys(MARKS.keys(), False) | {"private_to": None}
        rosters = read_rosters(self.connection)
        for trip in new:
            if trip.stored_sources:
                marks = dict(
                    self.connection.execute(select(*MARKS).where(trips.c.id == trip.stored_sources[0])).mappings().one()
                )
            else:
                marks = unmarked | self._privacy(trip.sources)
            fact = self._people(trip.sources) | marks | {"date_assumed": trip.sources[0].date_assumed}
            if rosters and trip.rows and not (fact["driver_id"] or trip.stored_sources):
                fact["driver_id"] = rostered_driver(rosters, trip.rows.trip | fact)
            facts.append(fact)
        trip_ids = insert_trips(self.connection, [trip.rows for trip in new if trip.rows], facts)
        for trip, trip_id in zip(new, trip_ids, strict=True):
            trip.trip_id = trip_id

    def _update(self, kept: list[DerivedTrip]) -> None:
        changed = {trip.trip_id: trip for trip in kept if trip.trip_id and trip.rows}
        for trip_id, trip in changed.items():
            self.connection.execute(update(trips).where(trips.c.id == trip_id).values(self._people(trip.sources)))
            stored = [entry for entry in trip.sources if entry.trip_id]
            # One that came back private before, and is visible now, was made so on purpose.
            if not self._privacy(stored) and (privacy := self._privacy(trip.sources)):
                self.connection.execute(update(trips).where(trips.c.id == trip_id, ~trips.c.private).values(privacy))
                retire_models(self.connection, trip.stored_sources, NOW_PRIVATE)
        update_trips(self.connection, {trip_id: trip.rows for trip_id, trip in changed.items() if trip.rows})
        earlier = [trip_id for trip_id, trip in changed.items() if trip.began_earlier]
        for trip_id in hide_outside_hours(self.connection, earlier):
            retire_models(self.connection, changed[trip_id].stored_sources, NOW_PRIVATE)

    def _write_parts(self, derivations: Sequence[Derivation]) -> None:
        new: list[tuple[Part, Row]] = []
        for derivation in derivations:
            uncut = set()
            for entry, part, trip in derivation.parts:
                owners = {"trip_id": trip and trip.trip_id} | self._people(() if trip else [entry])
                if part.id is None:
                    new.append((part, owners | {"import_id": part.import_id or self.import_ids[entry.file]}))
                elif owners["trip_id"] != entry.trip_id:
                    self.connection.execute(update(trip_parts).where(trip_parts.c.id == part.id).values(owners))
                uncut.add(part.id)
            if cut := {part.id for entry in derivation.entries if not entry.piece for part in entry.parts} - uncut:
                self.connection.execute(delete(trip_parts).where(trip_parts.c.id.in_(cut)))
        insert_parts(self.connection, new)

    def _hand_over(self, trip_id: int, heir_id: int | None) -> None:
        """Two stored trips have turned out to be one."""
        for table in (reviews, sessions, destination_model_trips):
            self.connection.execute(update(table).where(table.c.trip_id == trip_id).values(trip_id=heir_id))
        if self.connection.scalar(select(trips.c.privacy_requested).where(trips.c.id == trip_id)):
            self.connection.execute(update(trips).where(trips.c.id == heir_id).values(privacy_requested=True))
        delete_trip_rows(self.connection, [trip_id])

    def _split_off(self, trip_id: int | None, later: DerivedTrip) -> None:
        """One stored trip has turned out to be two."""
        for table in (reviews, sessions):
            its = (table.c.trip_id == trip_id) & (table.c.started_at >= later.period.started_at)
            self.connection.execute(update(table).where(its).values(trip_id=later.trip_id))
        learned = destination_model_trips.c
        models = select(learned.model_id, literal(later.trip_id)).where(learned.trip_id == trip_id).distinct()
        self.connection.execute(insert(destination_model_trips).from_select(["model_id", "trip_id"], models))


def delete_trip_rows(connection: Connection, trip_ids: Sequence[int]) -> None:
    """A private trip takes its attention sessions along, or they would come into view."""
    private = select(trips.c.id).where(trips.c.id.in_(trip_ids), trips.c.private)
    delete_sessions(connection, sessions.c.trip_id.in_(private))
    connection.execute(delete(trips).where(trips.c.id.in_(trip_ids)))
