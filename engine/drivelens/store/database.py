"""Opening a store, and its transactions, which behave alike on SQLite and PostgreSQL."""

import atexit
import contextlib
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import URL, Connection, Engine, Select, create_engine, event, exc, make_url, select, update

from drivelens.errors import DriveLensError
from drivelens.paths import data_home
from drivelens.store.checksums import has_checksums
from drivelens.store.migrations import bring_up_to_date, revision_of
from drivelens.store.schema import metadata, state

SQLITE_FILE = "drivelens.sqlite"
SQLITE_FILES = (f"{SQLITE_FILE}-wal", f"{SQLITE_FILE}-shm", SQLITE_FILE)
POSTGRESQL_MARK = "of-postgresql"  # a folder among the samples, which tells whose they are when the database cannot
MEND_DATABASE = "Stop the dashboard, and run `drivelens restore --replace` with your latest backup."
NO_PRIVILEGE, NO_SCHEMA = "42501", "3F000"  # PostgreSQL's codes: a schema that the role may not use looks absent
GRANT = (
    "The role in DRIVELENS_DATABASE_URL must be able to make and own DriveLens's tables. As the database's owner, "
    "run in it: GRANT USAGE, CREATE ON SCHEMA public TO that_role; If another role made the tables, also run: "
    "REASSIGN OWNED BY other_role TO that_role;"
)
WRITER_WAIT_S = 600  # writers take turns, and a backup of a large store holds its turn for minutes
MAX_BOUND_VALUES = 10_000  # well under what either database takes in one statement
ROWS_A_BLOCK = 10_000
ROWS_AT_A_TIME = 200  # rows that are let go soon reuse their memory, and cost the garbage collector nothing
DTYPE_OF = {float: "float64", bool: "bool", int: "int64", str: "str"}


class DamagedDatabase(DriveLensError):
    """Only a backup can mend it."""


@dataclass(frozen=True, eq=False)
class Store:
    engine: Engine
    home: Path
    samples: Path

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A view of one moment, which neither waits for writers nor holds them up."""
        with _explained(), self.engine.connect() as connection:
            if self.engine.name == "postgresql":
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self, changes: bool = True) -> Iterator[Connection]:
        """All or nothing, with no other writer at work. Without `changes`, the version stays as it is."""
        with _explained(), self.engine.begin() as connection:
            connection.execute(update(state).values(version=state.c.version + int(changes)))
            yield connection

    def version(self) -> int:
        """Differs after any process changes trips, drivers, vehicles or groups. With the viewer, it keys caches."""
        with self.reading() as connection:
            return int(connection.execute(select(state.c.version)).scalar_one())

    def erase_log(self) -> None:
        """SQLite's log holds deleted rows until they happen to be overwritten."""
        if self.engine.name == "sqlite":
            with _explained(), self.engine.execution_options(begin_with="PRAGMA wal_checkpoint(TRUNCATE)").begin():
                pass

    def frame(self, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
        with self.reading() as connection:
            return frame_of(connection, query)


def count_change(connection: Connection) -> None:
    """For a writer that learns only along the way that it changes trips."""
    connection.execute(update(state).values(version=state.c.version + 1))


def frame_of(connection: Connection, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    """Columns have the same types with no rows as with many. Whole numbers that may be missing are Int64."""
    result = connection.execute(query)
    names, partitions, frames = list(result.keys()), result.partitions(ROWS_AT_A_TIME), list[pd.DataFrame]()
    while True:  # a block at a time, because values take several times the memory until they are in arrays
        cells: list[list[Any]] = [[] for _ in names]
        for rows in islice(partitions, ROWS_A_BLOCK // ROWS_AT_A_TIME):
            for values, more in zip(cells, zip(*rows, strict=True), strict=True):
                values += more
        columns = zip(names, query.selected_columns, cells, strict=True)
        frames.append(pd.DataFrame({name: _array(values, column) for name, column, values in columns}, copy=False))
        if len(cells[0]) < ROWS_A_BLOCK:
            return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]


def _array(values: list[Any], column: Any) -> Any:
    """An array where it can be, since a frame takes several times as long to make from Series."""
    dtype = DTYPE_OF.get(column.type.python_type)
    if dtype is None:
        return pd.Series(values, dtype=object)  # or pandas would guess a type
    if dtype == "int64" and (getattr(column, "nullable", False) or None in values):
        return pd.array(values, "Int64")
    return pd.array(values, "str") if dtype == "str" else np.array(values, dtype)


def batches(values: Sequence[Any], size: int = MAX_BOUND_VALUES) -> Iterator[list[Any]]:
    """By default, lists that are short enough for one `IN (...)`."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def open_store(home: Path | None = None, url: str | None = None) -> Store:
    """The store in the data folder, made or upgraded if need be. Opening it again costs nothing."""
    return _open(*whereabouts(home, url))


def whereabouts(home: Path | None = None, url: str | None = None) -> tuple[Path, str | None]:
    """The data folder, and the address of the database unless that is SQLite."""
    return (home or data_home()).resolve(), url or os.environ.get("DRIVELENS_DATABASE_URL") or None


@cache
def _open(home: Path, url: str | None) -> Store:
    store = connect(home, url)
    atexit.register(store.engine.dispose)  # SQLite folds its log into the database as the last connection closes
    return store


def connect(home: Path, url: str | None = None) -> Store:
    """A store of the caller's own, who disposes of its engine."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    _close_to_others(home)
    engine = _postgresql(url) if url else _sqlite(home / SQLITE_FILE)
    try:
        with _explained(suspect=True):
            _refuse_if_emptied(engine, home)
            bring_up_to_date(engine, home)
            with engine.connect() as connection:
                samples = home / "samples" / connection.execute(select(state.c.token)).scalar_one()
    except DriveLensError:
        engine.dispose()
        raise
    if url:
        (samples / POSTGRESQL_MARK).mkdir(parents=True, exist_ok=True)
    return Store(engine, home, samples)


def _close_to_others(home: Path) -> None:
    """Where the folder is someone else's, or is shared on purpose as /tmp is, only what is ours in it."""
    if not (mode := home.stat().st_mode) & 0o077:
        return
    if not mode & stat.S_ISVTX:
        with contextlib.suppress(OSError):
            home.chmod(stat.S_IMODE(mode) & ~0o077)
            return
    with contextlib.suppress(OSError):
        for name in ("samples", "models", "jobs"):
            (home / name).mkdir(exist_ok=True)
            (home / name).chmod(0o700)
        if not (home / SQLITE_FILE).exists():
            (home / SQLITE_FILE).touch(0o600)
        (home / SQLITE_FILE).chmod(0o600)


def _sample_folders(home: Path, postgresql: bool) -> list[Path]:
    """Those of one kind of database."""
    return [folder for folder in home.glob("samples/*") if (folder / POSTGRESQL_MARK).exists() == postgresql]


def _refuse_if_emptied(engine: Engine, home: Path) -> None:
    """Samples are looked for first, so a store that another process is making has its tables by then."""
    postgresql = engine.name == "postgresql"
    if any(any(folder.glob("*/*.parquet")) for folder in _sample_folders(home, postgresql)):
        if postgresql or (home / SQLITE_FILE).exists():
            with engine.connect() as connection:
                if revision_of(connection):
                    return
        database = "The PostgreSQL database is empty" if postgresql else f"{SQLITE_FILE} is missing or empty"
        raise DamagedDatabase(
            f"{database}, but {home} holds the samples of stored trips. Check DRIVELENS_DATABASE_URL if you use "
            f"PostgreSQL. Otherwise the database is damaged. {MEND_DATABASE}"
        )


def verify_database(store: Store) -> None:
    """Raises DamagedDatabase unless SQLite finds its file whole, and every row can be read.

    DamagedMeasures comes only after that, since its mend needs a database that is otherwise sound.
    """
    with _explained(suspect=True), store.engine.connect() as connection:
        if store.engine.name == "sqlite":  # PostgreSQL's files are its server's to check
            faults = [row[0] for row in connection.exec_driver_sql("PRAGMA integrity_check(1)") if row[0] != "ok"]
            if faults or connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise ValueError("its tables do not fit together")
        for table in sorted(metadata.sorted_tables, key=has_checksums):
            with connection.execute(select(table).execution_options(yield_per=ROWS_AT_A_TIME)) as rows:
                for _ in rows:
                    pass


def discard_damaged(home: Path, url: str | None) -> None:
    """Deletes a store whose database is past use, with its samples, so that a backup can take its place."""
    for folder in _sample_folders(home, postgresql=bool(url)):
        shutil.rmtree(folder)
    for name in () if url else SQLITE_FILES:
        (home / name).unlink(missing_ok=True)
    _open.cache_clear()


def _sqlite(path: Path) -> Engine:
    arguments = {"timeout": WRITER_WAIT_S, "isolation_level": None}
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args=arguments, max_overflow=-1)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, record: object) -> None:
        connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:  # Python's driver would leave reads and schema changes outside it
        connection.exec_driver_sql(connection.get_execution_options().get("begin_with", "BEGIN")).close()

    return engine


def _postgresql(address: str) -> Engine:
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise DriveLensError("DRIVELENS_DATABASE_URL must look like postgresql://user:password@host/database.")
    try:
        return create_engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, max_overflow=35)
    except ImportError as error:
        raise DriveLensError("PostgreSQL needs its driver: pip install 'drivelens[postgres]'.") from error


@contextmanager
def _explained(suspect: bool = False) -> Iterator[None]:
    """A full disk, a damaged file or a server that is down is the user's to fix. A faulty statement is not.

    With `suspect`, the statements are known to be right, so a table or a value that does not fit them is damage.
    """
    try:
        yield
    except exc.DatabaseError as error:
        cause, name = str(error.orig).splitlines()[0], getattr(error.orig, "sqlite_errorname", "")
        if cause.startswith("Could not decode"):  # the driver's own error, which would quote the user's text
            cause, name = "it holds text that cannot be read", "SQLITE_CORRUPT"
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or (suspect and name == "SQLITE_ERROR"):
            raise DamagedDatabase(f"The database is damaged ({cause}). {MEND_DATABASE}") from error
        if getattr(error.orig, "sqlstate", None) in (NO_PRIVILEGE, NO_SCHEMA):
            raise DriveLensError(f"PostgreSQL refused: {cause}. {GRANT}") from error
        if type(error) not in (exc.OperationalError, exc.DatabaseError):
            raise
        raise DriveLensError(f"The database cannot be used: {cause}.") from error
    except (ValueError, TypeError, exc.NoResultFound, exc.MultipleResultsFound) as error:
        if not suspect:
            raise
        raise DamagedDatabase(f"The database is damaged ({error}). {MEND_DATABASE}") from error
