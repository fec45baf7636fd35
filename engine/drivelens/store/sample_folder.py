"""Keeping the sample files in step with the database, whenever a process dies or a disk fills.

The database says which samples of which files are alive. Before a file can come to differ from that, a folder of its
name is made under `pending`, and `settle` later makes the file match and removes the folder.
"""

import contextlib
import os
import shutil
import socket
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pyarrow as pa
from sqlalchemy import Connection, select

from drivelens.errors import DriveLensError
from drivelens.files import replacing
from drivelens.recording import Recording
from drivelens.store.database import Store
from drivelens.store.samples import (
    DamagedSamples,
    Place,
    path_of,
    read_table,
    tables_of,
    without_dead_samples,
    write_table,
)
from drivelens.store.schema import trip_parts

ABANDONED_AFTER_S = 24 * 3600  # for an import on another machine, whose process cannot be looked for


@dataclass(frozen=True, slots=True)
class SampleFolder:
    """Workers are handed this, so what they write counts as abandoned only when the importing process is gone."""

    path: Path
    importer: str = field(default_factory=lambda: f"{this_process()}@{uuid.uuid4().hex}")

    def write(self, recordings: Sequence[Recording]) -> list[Place]:
        places: list[Place] = []
        names = []
        try:
            for table in tables_of(recordings):
                names.append(name := uuid.uuid4().hex)
                with self.drafting(name) as draft:
                    write_table(table, draft)
                places += [Place(name, row) for row in range(table.num_rows)]
        except OSError:
            for name in names:
                self.discard(name)
            raise
        if len(names) > 1:
            pa.default_memory_pool().release_unused()  # the analysis that follows cannot use what Arrow keeps
        return places

    @contextlib.contextmanager
    def drafting(self, name: str) -> Iterator[Path]:
        """The file is deleted again unless the database comes to refer to it."""
        marker, path = self._marker(name), path_of(self.path, name)
        (marker / self.importer).mkdir(parents=True, exist_ok=True)
        with replacing(marker / "whole") as draft:  # beside the marker, where a crash's leftovers are found again
            yield draft
        path.parent.mkdir(exist_ok=True)
        (marker / "whole").replace(path)

    def mark_changed(self, names: Iterable[str]) -> None:
        """Inside the transaction that removes parts from these files."""
        for name in names:
            (self._marker(name) / "changed").mkdir(parents=True, exist_ok=True)

    def discard(self, name: str) -> None:
        path_of(self.path, name).unlink(missing_ok=True)
        shutil.rmtree(self._marker(name), ignore_errors=True)

    def keep_whole(self, name: str) -> None:
        """For a new file, once the database refers to every sample in it. A deletion may have marked it since."""
        if not (self._marker(name) / "changed").exists():
            shutil.rmtree(self._marker(name), ignore_errors=True)

    def keep_only(self, name: str, alive: Sequence[Place]) -> None:
        windows = defaultdict(list)
        for place in alive:
            windows[place.sample_row].append((place.from_at, place.until_at))
        try:
            table = without_dead_samples(read_table(path_of(self.path, name), alive[0].file_checksum), windows)
        except DamagedSamples:  # it cannot be rewritten or used, and may still hold what had to be erased
            self.discard(name)
            return
        if table is not None:
            with self.drafting(name) as draft:
                write_table(table, draft)
        shutil.rmtree(self._marker(name), ignore_errors=True)

    def own_pending(self) -> list[str]:
        return [note.parent.name for note in self.path.glob(f"pending/*/{self.importer}")]

    def left_pending(self) -> Iterator[str]:
        for marker in self.path.glob("pending/*"):
            with contextlib.suppress(FileNotFoundError):
                old = marker.stat().st_mtime < time.time() - ABANDONED_AFTER_S
                if old or any(note.name == "changed" or has_died(note.name) for note in marker.iterdir()):
                    yield marker.name

    def _marker(self, name: str) -> Path:
        return self.path / "pending" / name


def this_process() -> str:
    return f"{os.getpid()}@{socket.gethostname()}"


def has_died(name: str) -> bool:
    """Given a name that begins as `this_process` gave it."""
    process_id, *rest = name.split("@")
    return rest[:1] == [socket.gethostname()] and not psutil.pid_exists(int(process_id))


def settle(store: Store, own: Iterable[str] = ()) -> None:
    """Erases the samples that no part holds, from the caller's own new files and those that others left pending."""
    folder = SampleFolder(store.samples)
    for name in {*own, *folder.left_pending()}:
        # A file that cannot be rewritten now, on a full disk say, stays pending for the next time.
        with (
            contextlib.suppress(OSError, pa.ArrowException, DriveLensError),
            store.writing(changes=False) as connection,
        ):
            if alive := _alive_in(connection, name):
                folder.keep_only(name, alive)
            else:
                folder.discard(name)


def _alive_in(connection: Connection, name: str) -> list[Place]:
    places = select(*trip_parts.c[Place._fields]).where(trip_parts.c.sample_file == name)
    return [Place(*row) for row in connection.execute(places)]
