"""The store's format: Alembic revisions, numbered in order."""

import secrets
from pathlib import Path

from sqlalchemy import Connection, Engine, exc, insert, inspect, text

from drivelens.errors import DriveLensError
from drivelens.store.schema import metadata, state

FOLDER = Path(__file__).parent
REVISIONS = sorted(path.name.split("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))
MIGRATION_LOCK = 0x44524956  # any number that other programs in the same PostgreSQL database do not use


def revision_of(connection: Connection) -> str | None:
    """None for an empty database. Reads only, so that a newer store is refused untouched."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if not (isinstance(revision, str) and revision.isdecimal() and revision >= REVISIONS[0]):
        raise ValueError("its format is not recorded")
    if revision not in REVISIONS:
        raise DriveLensError(f"This data comes from a newer DriveLens (format {revision}): upgrade to open it.")
    return revision


def bring_up_to_date(engine: Engine, home: Path) -> None:
    with engine.connect() as connection:
        if revision_of(connection) == REVISIONS[-1]:
            return
    if engine.name == "sqlite":
        _use_write_ahead_log(engine)
    with engine.execution_options(begin_with="BEGIN IMMEDIATE").begin() as connection:  # one process at a time
        if engine.name == "postgresql":
            connection.execute(text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))
        if revision_of(connection):
            _upgrade(connection, home)
        else:
            _create(connection)


def _use_write_ahead_log(engine: Engine) -> None:
    """Lets readers work beside a writer. The mode is kept in the file, and cannot be set in a transaction.

    SQLite refuses this at once while another process writes, since waiting could deadlock. So the wait comes first.
    """
    while True:
        with engine.execution_options(begin_with="BEGIN IMMEDIATE").begin():
            pass
        try:
            with engine.execution_options(begin_with="PRAGMA journal_mode = WAL").begin():
                return
        except exc.OperationalError as error:
            if getattr(error.orig, "sqlite_errorname", "") != "SQLITE_BUSY":
                raise


def _create(connection: Connection) -> None:
    """Straight in today's format. Loading Alembic to go through the older ones would take a third of a second."""
    metadata.create_all(connection, checkfirst=False)
    connection.execute(insert(state).values(version=secrets.randbits(52), token=secrets.token_hex(4)))
    key = "CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)"
    connection.execute(text(f"CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL, {key})"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:newest)"), {"newest": REVISIONS[-1]})


def _upgrade(connection: Connection, home: Path) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "home": home})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, "head")
