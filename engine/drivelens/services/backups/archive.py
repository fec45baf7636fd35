"""What making and restoring a backup share.

A backup is a zip file. It holds the tables as a SQLite database, whichever database they came from, with the sample
files, the roads and the user's models.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Table, func, insert, select

from drivelens.progress import Progress
from drivelens.store.database import (
    Store,
    connect,
)
from drivelens.store.sample_folder import ABANDONED_AFTER_S, has_died, this_process
from drivelens.store.schema import metadata, state, trips
from drivelens.store.viewer import LOCAL_MANAGER, NotAllowed, Viewer

TABLES = [table for table in metadata.sorted_tables if table is not state]  # each after those it refers to
LEFT_OUT = "left-out.txt"  # lists the files that were damaged when a backup was made
ROADS = "roads/"
SCRATCH = ".drivelens-"
ROWS_AT_ONCE = 2_000
LARGE_ROWS_AT_ONCE = 20  # of tables whose `content` runs to megabytes


def require_local(viewer: Viewer) -> None:
    if viewer != LOCAL_MANAGER:
        raise NotAllowed("A backup holds private trips, so it is made and restored on the server.")


def member_for(sample_file: str) -> str:
    return f"samples/{sample_file}.parquet"


@contextmanager
def scratch_folder(within: Path) -> Iterator[Path]:
    """Not in the system's temporary folder, which may be small and is not where this data belongs."""
    within.mkdir(parents=True, exist_ok=True)
    for left in (*within.glob(f"{SCRATCH}*"), *within.glob(f".{'[0-9a-f]' * 32}.draft")):
        with suppress(OSError, ValueError):
            if left.stat().st_mtime < time.time() - ABANDONED_AFTER_S or has_died(left.name.removeprefix(SCRATCH)):
                shutil.rmtree(left) if left.is_dir() else left.unlink()
    with tempfile.TemporaryDirectory(prefix=f"{SCRATCH}{this_process()}@", dir=within) as folder:
        yield Path(folder)


@contextmanager
def opened(folder: Path, url: str | None = None) -> Iterator[Store]:
    store = connect(folder, url)
    try:
        yield store
    finally:
        store.engine.dispose()  # which also folds SQLite's log into the one file


def copy_tables(source: Connection, target: Connection, progress: Progress) -> None:
    for done, table in enumerate(TABLES):
        progress(done / len(TABLES), f"Copying {table.name.replace('_', ' ')}")
        at_once = LARGE_ROWS_AT_ONCE if "content" in table.c else ROWS_AT_ONCE
        for rows in source.execute(select(table).execution_options(yield_per=at_once)).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
        if target.dialect.name == "postgresql" and "id" in table.c:
            _continue_ids(target, table)


def _continue_ids(connection: Connection, table: Table) -> None:
    """PostgreSQL's counter takes no notice of rows that bring their own ids."""
    counter = func.pg_get_serial_sequence(table.name, "id")
    connection.execute(select(func.setval(counter, func.greatest(func.max(table.c.id), func.nextval(counter)))))


def count_all_trips(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(trips)).scalar_one()
