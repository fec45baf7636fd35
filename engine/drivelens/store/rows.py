"""What the database keeps of an analysed trip, and writing that for many trips at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import Connection, Table, bindparam, delete, func, insert, select, update

from drivelens.analysis import TripAnalysis
from drivelens.batch import Batch, in_batches
from drivelens.behaviours.speeding import speed_stretches
from drivelens.learning.registry import fingerprint
from drivelens.scoring.packing import candidate_records, trip_facts, visited_cells
from drivelens.store.atlas import edition_of, outdate
from drivelens.store.checksums import Checksummed, with_checksum
from drivelens.store.passages import passage_rows
from drivelens.store.routes import pack_maneuvers, pack_routes
from drivelens.store.schema import measures, new_revision, passages, routes, speeds, trips
from drivelens.store.speeds import speeds_rows

Row = dict[str, Any]

ROWS_AN_INSERT = 1000  # so that a large import never holds a second copy of all its rows

# Tables with one row a trip, by `TripRows` field.
PER_TRIP = {"measures": measures, "route": routes, "speeds": speeds, "passages": passages}


@dataclass(frozen=True, slots=True)
class TripRows:
    """The columns that analysis decides, by table."""

    trip: Row
    measures: Row
    route: Row
    speeds: Row
    passages: Row
    atlas_edition: str | None  # that they were matched with; None if any will do


def rows_of(analyses: Iterable[TripAnalysis]) -> list[TripRows]:
    models = models_in_use()
    batches = in_batches(analyses, lambda analysis: len(analysis.motion.time))
    return [rows for batch in batches for rows in _rows(batch, models)]


def _rows(analyses: Sequence[TripAnalysis], models: str) -> Iterator[TripRows]:
    fixes = Batch.of([analysis.trip.fixes for analysis in analyses])
    packed = (
        pack_routes(fixes, np.array([analysis.trip.start_s for analysis in analyses])),
        speeds_rows(speed_stretches(analyses), len(analyses)),
        passage_rows(analyses, fixes),
    )
    for analysis, points, speeds_row, passage_row in zip(analyses, *packed, strict=True):
        doubt = analysis.not_driven
        mode = {"suggested_mode": doubt and doubt.mode, "mode_confidence": doubt and doubt.probability}
        yield TripRows(
            trip_facts(analysis) | mode | {"models": models},
            {"candidates": candidate_records(analysis).tobytes(), "cells": visited_cells(analysis.motion)},
            {"points": points, "maneuvers": pack_maneuvers(analysis.maneuvers, analysis.trip.start_s)},
            speeds_row,
            passage_row,
            analysis.atlas_edition,
        )


def insert_rows(connection: Connection, table: Table, rows: Iterable[Row]) -> None:
    """Plain values go straight to the driver, which is three times as quick as having SQLAlchemy convert each."""
    remaining, statement = iter(rows), None
    checksummed = [column.name for column in table.c if isinstance(column.type, Checksummed)]
    while block := list(islice(remaining, ROWS_AN_INSERT)):
        if statement is None:
            statement = insert(table).inline().compile(dialect=connection.dialect, column_keys=list(block[0]))
        columns = {name: map(itemgetter(name), block) for name in statement.positiontup or block[0]}
        columns |= {name: map(with_checksum, columns[name]) for name in checksummed}
        values: list[Any] = list(zip(*columns.values(), strict=True))
        named = values if statement.positiontup else [dict(zip(columns, row, strict=True)) for row in values]
        connection.exec_driver_sql(str(statement), named)


def models_in_use() -> str:
    return "".join(fingerprint(name)[:6] for name in ("events", "maneuvers", "travel_mode"))


def insert_trips(connection: Connection, new: Sequence[TripRows], facts: Sequence[Row]) -> list[int]:
    """`facts` holds each trip's other columns. Ids rise as rows go in, and no other writer is at work."""
    revision = {"revision": new_revision()}
    newest = connection.scalar(select(func.max(trips.c.id))) or 0
    insert_rows(connection, trips, ({**rows.trip, **fact, **revision} for rows, fact in zip(new, facts, strict=True)))
    ids = list(connection.scalars(select(trips.c.id).where(trips.c.id > newest).order_by(trips.c.id)))
    _insert_per_trip(connection, dict(zip(ids, new, strict=True)))
    return ids


def update_trips(connection: Connection, fresh: dict[int, TripRows]) -> None:
    """Ids, people, flags and reviews stay as they are."""
    if rows := [new.trip | {"target": trip_id} for trip_id, new in fresh.items()]:
        connection.execute(update(trips).where(trips.c.id == bindparam("target")), rows)
        for table in PER_TRIP.values():
            connection.execute(delete(table).where(table.c.trip_id == bindparam("id")), [{"id": key} for key in fresh])
        _insert_per_trip(connection, fresh)


def _insert_per_trip(connection: Connection, by_id: dict[int, TripRows]) -> None:
    for field, table in PER_TRIP.items():
        insert_rows(connection, table, (dict(getattr(rows, field), trip_id=key) for key, rows in by_id.items()))
    current = (None, edition_of(connection))  # the roads may have changed while these were being analysed
    outdate(connection, [trip_id for trip_id, rows in by_id.items() if rows.atlas_edition not in current])
