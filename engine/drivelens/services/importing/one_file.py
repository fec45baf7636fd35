"""Importing one file: all or nothing, and with no effect the second time."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, Select, bindparam, case, exists, func, literal, select

from drivelens.files import name_of
from drivelens.ingest import NO_OPTIONS, ReadOptions
from drivelens.ingest.receipt import Receipt
from drivelens.services.import_outcome import Imported
from drivelens.services.importing.committing import commit
from drivelens.services.importing.staging import (
    Intake,
    digest_of,
    expired_key,
    stage_file,
)
from drivelens.store.database import Store
from drivelens.store.parts import PLACE
from drivelens.store.sample_folder import settle
from drivelens.store.samples import Place, SampleReader
from drivelens.store.schema import expired_files, imports, trip_parts, trips
from drivelens.store.viewer import Viewer, visible, within_reach

__all__ = ["Imported", "already_imported", "import_file", "list_imports"]

DEVICE = Viewer("a device", manager=True)  # who imports what connected devices send
PRIVATE_FILE = Receipt(file="A file with a private trip", format="private")

_EXPIRED = select(expired_files.c.trip_count).where(expired_files.c.key == bindparam("key"))


def import_file(
    store: Store,
    viewer: Viewer,
    path: Path,
    reading: ReadOptions = NO_OPTIONS,
    driver: str | None = None,
    vehicle: str | None = None,
) -> Imported:
    """`driver` and `vehicle` apply to every trip, unless the file itself names several."""
    digest = digest_of(path)
    if known := already_imported(store, viewer, path, digest, reading):
        settle(store)  # the first import may have been killed before it could
        return known
    return commit(store, viewer, stage_file(Intake.of(store), path, reading, digest), driver, vehicle)


def list_imports(store: Store, viewer: Viewer, limit: int | None = None, name_part: str = "") -> pd.DataFrame:
    """Newest first, with how many stored `trips` have samples from each.

    What devices sent is left out: there is one for every trip, and its time would give away a private trip's.
    """
    its_part = trip_parts.c.import_id == imports.c.id
    held = select(func.count(trip_parts.c.trip_id.distinct())).where(its_part).scalar_subquery()
    hidden, name = _hidden_from(viewer), shown_name(viewer)
    receipt = case((hidden, literal(PRIVATE_FILE.model_dump(), imports.c.receipt.type)), else_=imports.c.receipt)
    query = select(*imports.c["id", "imported_at", "imported_by"], name, receipt.label("receipt"), held.label("trips"))
    query = query.where(~imports.c.simulated, within_reach(viewer, imports.c.uploader_id))
    query = query.where(imports.c.imported_by != DEVICE.name)
    query = query.where(name.icontains(name_part.replace("\0", "").strip(), autoescape=True))
    return store.frame(query.order_by(imports.c.id.desc()).limit(limit))


def shown_name(viewer: Viewer) -> ColumnElement[str]:
    """An import's file name, as far as the viewer may know it."""
    return case((_hidden_from(viewer), PRIVATE_FILE.file), else_=imports.c.file_name).label("file_name")


def _hidden_from(viewer: Viewer) -> ColumnElement[bool]:
    """Apps name their exports by the time or the place. A manager's own files tell them nothing new."""
    parts = trip_parts.alias()
    closed = exists().where(parts.c.import_id == imports.c.id, parts.c.trip_id == trips.c.id, ~visible(viewer))
    return imports.c.uploader_id.is_not(None) & closed


def already_imported(
    store: Store, viewer: Viewer, path: Path, digest: str, reading: ReadOptions = NO_OPTIONS
) -> Imported | None:
    """Spares reading a file that is stored byte for byte and undamaged, or that holds only what has expired."""
    with store.reading() as connection:
        if count := connection.scalar(_EXPIRED, {"key": expired_key(digest, reading)}):
            note = "This file was read before, and all of it is older than the retention period."
            receipt = Receipt(file=name_of(path), format="not read again", notes=[note])
            return Imported(import_id=None, receipt=receipt, expired_trips=count)
        if (earlier := connection.execute(_of_digest(viewer), {"digest": digest}).first()) is None:
            return None
        places = connection.execute(select(*PLACE).where(trip_parts.c.import_id == earlier.id)).all()
    reader = SampleReader(store.samples)
    if not all(reader.is_sound(Place(*place)) for place in places):
        return None
    receipt = Receipt.model_validate(earlier.receipt | {"file": name_of(path)})
    receipt.notes.append("This file was imported before. To read it in another way, undo that import first.")
    return Imported(import_id=None, receipt=receipt, known_trips=earlier.trip_count)


@lru_cache  # building a query takes longer than running it, and a folder may hold thousands of files
def _of_digest(viewer: Viewer) -> Select[*tuple[Any, ...]]:
    return select(imports).where(imports.c.digest == bindparam("digest"), within_reach(viewer, imports.c.uploader_id))
