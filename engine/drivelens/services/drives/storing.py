"""Storing the trips that a drive was cut into, in place of those that it had."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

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
        successors = defaultdict(list)
        for trip in derived:
            for entry in trip.sources:
                if entry.trip_id:
                    successors[entry].append(trip)
        _pass_on_ids(derived, successors)
        self._insert([trip for trip in derived if trip.added])
        self._update([trip for trip in derived if not trip.added])
        for batch in batches(lost):
            retire_models(self.connection, batch, "A trip that it learned from turned out to be none.")
            remember_privacy(self.connection, trip_parts.c.trip_id.in_(batch))
        self._write_parts(derivations)
        for entry, its in successors.items():
            if entry.trip_id and [trip.trip_id for trip in its] != [entry.trip_id]:
                self._hand_over(entry.trip_id, its)
        self._hide_outside_hours([trip for trip in derived if trip.rows])
        for batch in batches(lost):
            delete_trip_rows(self.connection, batch)
        mark_sample_trips(self.connection)

    def _sparing_reviewed(self, derivation: Derivation) -> Derivation:
        """A reviewed trip that turns out to be none stays as it is, since its reviews would go with it."""
        shrunk = {entry.trip_id for entry in derivation.entries if entry.shrunk}
        if not (lost := set(derivation.lost) - shrunk):  # whoever undoes an import means its trips to go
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
            marks = unmarked
            if trip.stored_sources:
                marks = dict(
                    self.connection.execute(select(*MARKS).where(trips.c.id == trip.stored_sources[0])).mappings().one()
                )
            if not trip.was_a_trip:
                marks = marks | self._privacy(trip.sources)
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

    def _hide_outside_hours(self, changed: list[DerivedTrip]) -> None:
        hidden = hide_outside_hours(self.connection, {one.trip_id: one.former_start for one in changed if one.trip_id})
        for batch in batches(hidden):
            retire_models(self.connection, batch, NOW_PRIVATE)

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

    def _hand_over(self, trip_id: int, successors: list[DerivedTrip]) -> None:
        """A stored trip has turned out to be several, or part of another. The successors are in order of time."""
        requested = self.connection.scalar(select(trips.c.privacy_requested).where(trips.c.id == trip_id))
        learned = destination_model_trips.c
        edges = [-math.inf, *(trip.period.started_at for trip in successors[1:]), math.inf]
        for trip, (from_at, until_at) in zip(successors, pairwise(edges), strict=True):
            if trip.trip_id == trip_id:
                continue
            for table in (reviews, sessions):
                its = (table.c.trip_id == trip_id) & (table.c.started_at >= from_at) & (table.c.started_at < until_at)
                self.connection.execute(update(table).where(its).values(trip_id=trip.trip_id))
            models = select(learned.model_id, literal(trip.trip_id)).where(learned.trip_id == trip_id).distinct()
            self.connection.execute(insert(destination_model_trips).from_select(["model_id", "trip_id"], models))
            if requested:
                self.connection.execute(update(trips).where(trips.c.id == trip.trip_id).values(privacy_requested=True))
        if all(trip.trip_id != trip_id for trip in successors):
            delete_trip_rows(self.connection, [trip_id])


def _pass_on_ids(derived: list[DerivedTrip], successors: Mapping[Entry, list[DerivedTrip]]) -> None:
    """A stored trip's id stays with it if it is unchanged, and else goes to the first trip that overlaps it.

    A trip that is offered several ids takes the oldest, and one that is offered none is added.
    """
    for entry in sorted(successors, key=lambda one: one.trip_id or 0):
        heir = max(successors[entry], key=lambda trip: (not trip.rows, entry.core.shared_s(trip.period) > 0))
        heir.trip_id = heir.trip_id or entry.trip_id
    for trip in derived:
        trip.added = not trip.trip_id


def delete_trip_rows(connection: Connection, trip_ids: Sequence[int]) -> None:
    """A private trip takes its attention sessions along, or they would come into view."""
    private = select(trips.c.id).where(trips.c.id.in_(trip_ids), trips.c.private)
    delete_sessions(connection, sessions.c.trip_id.in_(private))
    connection.execute(delete(trips).where(trips.c.id.in_(trip_ids)))
