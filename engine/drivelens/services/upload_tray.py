"""A person's uploaded files, and what became of each.

They lie beside the jobs that import them, and outlive those, so that a question, a cancelled job or a failed retry
loses no file. Like a job, a tray is deleted a day after its last use.
"""

import contextlib
import hashlib
import shutil
import time
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from drivelens.errors import DriveLensError
from drivelens.files import replacing
from drivelens.ingest import ReadOptions
from drivelens.ingest.answers import Answered
from drivelens.ingest.questions import Question
from drivelens.jobs.runner import TRAYS, save_upload
from drivelens.services.import_outcome import Imported
from drivelens.store.database import Store, batches
from drivelens.store.schema import imports, trips
from drivelens.store.viewer import Viewer


@dataclass(frozen=True)
class Order:
    """How a file is to be imported."""

    reading: ReadOptions
    driver: str | None = None
    vehicle: str | None = None
    answers: tuple[Answered, ...] = ()

    def options(self) -> ReadOptions:
        return reduce(lambda options, each: each.question.answered(options, each.answer), self.answers, self.reading)


class Upload(BaseModel):
    id: str
    name: str
    order: Order  # the latest that was given
    to_do: bool = True  # that order has not been carried out yet
    question: Question | None = None  # which it waits for
    refusal: str | None = None  # why it failed
    imported: Imported | None = None  # what is stored, which a later order that fails leaves as it is
    read_as: Order | None = None  # the order that stored it


def tray_folder(store: Store, whose: object) -> Path:
    return store.home / "jobs" / f"{TRAYS}{hashlib.sha256(repr(whose).encode()).hexdigest()[:24]}"


class Tray:
    def __init__(self, store: Store, viewer: Viewer) -> None:
        self.folder = tray_folder(store, viewer)

    def uploads(self) -> list[Upload]:
        """In the order in which they came."""
        return _uploads_in(self.folder)

    def add(self, files: list[tuple[str, bytes | memoryview]], order: Order) -> list[Upload]:
        batch, added = time.time_ns(), list[Upload]()
        try:
            for number, (name, content) in enumerate(files):
                added.append(upload := Upload(id=f"{batch}-{number:06}", name=name, order=order))
                upload.name = save_upload(self.folder / upload.id / "file", name, content).name
                self.save(upload)
        except OSError as error:
            for upload in added:
                self.remove(upload)
            raise DriveLensError(f"The files could not be saved: {error.strerror}.") from error
        return added

    def path_of(self, upload: Upload) -> Path:
        return self.folder / upload.id / "file" / upload.name

    def save(self, upload: Upload) -> None:
        with replacing(self.folder / upload.id / "upload.json") as draft:
            draft.write_text(upload.model_dump_json(), encoding="utf-8")
        self.folder.touch()

    def remove(self, upload: Upload) -> None:
        shutil.rmtree(self.folder / upload.id, ignore_errors=True)


def drop_withdrawn_uploads(store: Store) -> None:
    """Deletes everyone's copies of imported files that may hold a trip which has been deleted or made private."""
    for folder in store.home.glob(f"jobs/{TRAYS}*"):
        with store.reading() as connection:
            for upload in _uploads_in(folder):
                if upload.imported and not _is_still_open(connection, upload.imported):
                    shutil.rmtree(folder / upload.id, ignore_errors=True)


def _is_still_open(connection: Connection, imported: Imported) -> bool:
    ids = list({*imported.new_trips, *imported.extended_trips})
    count = select(func.count()).where(~trips.c.private)
    if imported.known_trips or imported.left_out_trips:  # which trips those are is not kept
        return False
    if imported.import_id and not connection.scalar(select(imports.c.id).where(imports.c.id == imported.import_id)):
        return False
    return all(connection.scalar(count.where(trips.c.id.in_(batch))) == len(batch) for batch in batches(ids))


def _uploads_in(folder: Path) -> list[Upload]:
    found = []
    for path in sorted(folder.glob("*/upload.json")):
        with contextlib.suppress(FileNotFoundError):  # being removed
            found.append(Upload.model_validate_json(path.read_bytes()))
    return found
