"""What an import compares: stored trips, stored samples that are in no trip, and the pieces of new files."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, or_, select

from drivelens.recording import Recording, Trip
from drivelens.services.staff.people import name_key
from drivelens.store.joining import join
from drivelens.store.parts import IN_ORDER, PART, Part, Period, part_from
from drivelens.store.rows import TripRows
from drivelens.store.samples import SIMULATOR, SampleReader
from drivelens.store.schema import drivers, trip_parts, trips, vehicles

DRIVER_ID = func.coalesce(trips.c.driver_id, trip_parts.c.driver_id)
VEHICLE_ID = func.coalesce(trips.c.vehicle_id, trip_parts.c.vehicle_id)
PARTS_AND_TRIPS = trip_parts.outerjoin(trips)

Found = list[tuple[Any, ...]]


@dataclass(eq=False, slots=True)
class Piece:
    """A part of a new file that is on disk but not yet stored."""

    part: Part
    recording: int  # its position in the file
    driver: str | None
    vehicle: str | None
    date_assumed: bool
    period: Period | None  # of its trip, or None if it is too short or too still to be one
    cut_ends: int  # how many ends of its recording it holds, where the vehicle was under way
    trip: Trip | None  # until it is analysed or leaves this process
    rows: TripRows | None = None
    device_id: int | None = None  # if a connected device sent it


@dataclass(eq=False, slots=True)
class Entry:
    parts: list[Part]
    period: Period | None  # of its trip, if it is one
    driver: str | None  # both as `name_key` gives them
    vehicle: str | None
    date_assumed: bool = False
    trip_id: int | None = None
    marks: tuple[object, ...] = ()  # of a stored trip: private, to whom, and passenger
    piece: Piece | None = None  # if it is new, with its file's position in the import
    file: int | None = None
    disputed: bool = False  # it holds stored samples, but gives them another driver
    shrunk: bool = False  # it has lost samples, so neither its ends nor its analysis still hold
    span: Period = field(init=False)  # of all its samples

    def __post_init__(self) -> None:
        self.span = self.parts[0].period
        for part in self.parts[1:]:
            self.span = Period(min(self.span.started_at, part.started_at), max(self.span.ended_at, part.ended_at))

    @property
    def core(self) -> Period:
        return self.period or self.span

    @property
    def private(self) -> bool:
        return any(self.marks[:1])

    @property
    def trip_key(self) -> int | None:
        return next((part.trip_key for part in self.parts if part.trip_key is not None), None)

    def is_sound(self, reader: SampleReader) -> bool:
        return all(reader.is_sound(part.place) for part in self.parts)

    def samples(self, reader: SampleReader) -> Recording:
        return join([reader.read(part.place) for part in self.parts])

    def shares_device(self, reader: SampleReader, new: Piece) -> bool:
        """Whether it has samples from the device that sent that piece, under the names that the device has now."""
        places = (part.place for part in self.parts if part.source == new.part.source)
        sent = (reader.read(place).device_id == new.device_id for place in places)
        return bool(new.device_id) and self.is_sound(reader) and any(sent)


def agree(entries: Sequence[Entry]) -> bool:
    """Whether they can be one trip without changing what any of them says of who drove what, or of who may look."""
    said = ({getattr(one, name) for one in entries} - {None, ()} for name in ("driver", "vehicle", "marks"))
    return max(map(len, said)) <= 1


def reach_s() -> float:
    """The longest silence that one trip can have in it."""
    from drivelens.motion.gaps import LONGEST_GAP_S

    return LONGEST_GAP_S


def time_affected(new: Iterable[Entry], stored: Collection[Entry]) -> Period:
    """In which new samples can change the trips: from the stored trip before them to the one after, if in reach."""
    own = covering([entry.span for entry in new])
    near = [one.core for one in stored if one.trip_id and one.core.shared_s(own) >= -reach_s()]
    reached = Period(
        max((one.started_at for one in near if one.ended_at < own.started_at), default=own.started_at - reach_s()),
        min((one.ended_at for one in near if one.started_at > own.ended_at), default=own.ended_at + reach_s()),
    )
    return covering([reached, *(one for one in near if one.shared_s(reached) >= 0)])


def covering(periods: Sequence[Period]) -> Period:
    return Period(min(one.started_at for one in periods), max(one.ended_at for one in periods))


def find_stored(connection: Connection, which: ColumnElement[bool]) -> Found:
    """These parts and the rest of their trips, as rows that compare equal for as long as none of it changes."""
    chosen = select(trip_parts.c.id, trip_parts.c.trip_id).select_from(PARTS_AND_TRIPS).where(which).cte()
    owners = PARTS_AND_TRIPS.outerjoin(drivers, drivers.c.id == DRIVER_ID).outerjoin(
        vehicles, vehicles.c.id == VEHICLE_ID
    )
    trip = trips.c["id", "started_at", "ended_at", "date_assumed", "private", "private_to", "passenger"]
    wanted = or_(trip_parts.c.id.in_(select(chosen.c.id)), trip_parts.c.trip_id.in_(select(chosen.c.trip_id)))
    query = select(*PART, drivers.c.name, vehicles.c.name, *trip).select_from(owners)
    query = query.where(wanted, trip_parts.c.sample_file != SIMULATOR)
    return list(map(tuple, connection.execute(query.order_by(*IN_ORDER))))


def entries_of(found: Found) -> list[Entry]:
    rows_by_owner: dict[tuple[str, int | None], Found] = {}
    for row in found:
        trip_id = row[len(PART) + 2]
        rows_by_owner.setdefault(("trip", trip_id) if trip_id else ("part", part_from(row).id), []).append(row)
    entries = []
    for rows in rows_by_owner.values():
        driver, vehicle, trip_id, started_at, ended_at, undated, *marks = rows[0][len(PART) :]
        period = Period(started_at, ended_at) if trip_id else None
        names = driver and name_key(driver), vehicle and name_key(vehicle)
        parts = list(map(part_from, rows))
        entries.append(Entry(parts, period, *names, bool(undated), trip_id, tuple(marks) if trip_id else ()))
    return entries
