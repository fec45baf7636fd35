"""The parts that kept samples are divided into. Each belongs to one import, and to one trip unless it is loose."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, select

from drivelens.recording import Recording
from drivelens.store.database import Store
from drivelens.store.rows import Row, insert_rows
from drivelens.store.sample_folder import SampleFolder
from drivelens.store.samples import SIMULATOR, Place
from drivelens.store.schema import imports, trip_parts

JUST_S = 1e-4  # more than the rounding of a time since 1970, and less than any step between two samples
PLACE = tuple(trip_parts.c[Place._fields])
IN_ORDER = trip_parts.c["import_id", "id"]  # where parts overlap, the samples that were stored first are used


class Period(NamedTuple):
    started_at: float
    ended_at: float

    @property
    def seconds(self) -> float:
        return self.ended_at - self.started_at

    def shared_s(self, other: "Period") -> float:
        """Negative if there is a gap between the two."""
        return min(self.ended_at, other.ended_at) - max(self.started_at, other.started_at)

    def is_about(self, other: "Period") -> bool:
        return math.dist(self, other) < JUST_S


def period_of(recording: Recording) -> Period:
    origin_at = recording.origin.timestamp()
    return Period(origin_at + recording.start_s, origin_at + recording.end_s)


class Part(NamedTuple):
    """A row of `trip_parts`, without its owners."""

    place: Place
    started_at: float
    ended_at: float
    sample_count: int
    fingerprint: int
    source: int | None = None
    trip_key: int | None = None
    import_id: int | None = None  # these two are None until it is stored
    id: int | None = None

    @property
    def period(self) -> Period:
        return Period(self.started_at, self.ended_at)


PART = (*PLACE, *trip_parts.c[Part._fields[1:]])
_WRITTEN = (*Place._fields, *Part._fields[1:-2])


def part_from(row: Sequence[Any]) -> Part:
    """From a row that begins with the columns PART."""
    return Part(Place(*row[: len(PLACE)]), *row[len(PLACE) : len(PART)])


def insert_parts(connection: Connection, parts: Iterable[tuple[Part, Row]]) -> None:
    """Each with its `import_id` and `trip_id`, and with a `driver_id` and a `vehicle_id` if it is loose."""
    no_one = {"driver_id": None, "vehicle_id": None}
    rows = (dict(zip(_WRITTEN, part.place + part[1:-2], strict=True)) | no_one | owners for part, owners in parts)
    insert_rows(connection, trip_parts, rows)


def mark_for_erasing(store: Store, connection: Connection, which: ColumnElement[bool]) -> None:
    """Before these parts are deleted or shortened. `settle` then erases from their files what no part holds."""
    files = set(connection.scalars(select(trip_parts.c.sample_file).where(which).distinct()))
    SampleFolder(store.samples).mark_changed(files - {SIMULATOR})


def drop_empty_imports(connection: Connection) -> None:
    connection.execute(delete(imports).where(~exists().where(trip_parts.c.import_id == imports.c.id)))
