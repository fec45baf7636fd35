"""Filling a store from a backup. Its database is opened like any other, so an old backup is upgraded."""

import re
import shutil
import sqlite3
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, delete, exists, select, true, update

from drivelens.errors import DriveLensError
from drivelens.learning.registry import USERS_MODEL, restore_files, users_files
from drivelens.progress import Progress, part_of, quietly
from drivelens.services.backups.archive import (
    LEFT_OUT,
    ROADS,
    TABLES,
    copy_tables,
    count_all_trips,
    member_for,
    opened,
    require_local,
    scratch_folder,
)
from drivelens.services.backups.withdrawn import hide_again, revoke_again
from drivelens.services.checking import damaged_models, sample_files
from drivelens.store.atlas import regions_folder, remove_unused_regions
from drivelens.store.checksums import DamagedMeasures
from drivelens.store.database import (
    SQLITE_FILE,
    DamagedDatabase,
    Store,
    discard_damaged,
    open_store,
    verify_database,
    whereabouts,
)
from drivelens.store.deleted_privacy import Privacy, privacy_with
from drivelens.store.sample_folder import SampleFolder, settle
from drivelens.store.samples import SIMULATOR, path_of
from drivelens.store.schema import settings, trip_parts
from drivelens.store.viewer import Viewer

BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError)


def restore(store: Store, viewer: Viewer, path: Path, replace: bool = False, progress: Progress = quietly) -> int:
    """All or nothing, into an empty store unless told to replace what is there. Returns the number of trips."""
    require_local(viewer)
    with store.reading() as connection:
        _check_room(connection, replace)
    with _unpacked(path, store.home, part_of(progress, 0, 0.6)) as backup:
        return _fill(store, backup, replace, {}, part_of(progress, 0.6, 1))


def restore_anyhow(viewer: Viewer, path: Path, progress: Progress = quietly) -> int:
    """Replaces the data folder's store, even if its database is damaged. That goes only once the backup is unpacked."""
    require_local(viewer)
    home, url = whereabouts()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _unpacked(path, home, part_of(progress, 0, 0.6)) as backup:
        private: Privacy = {}
        try:
            with opened(home, url) as store:
                private = _privacy_if_readable(store)
                with suppress(DamagedMeasures):  # rows, which are about to be replaced
                    verify_database(store)
        except DamagedDatabase:
            discard_damaged(home, url)
        return _fill(open_store(), backup, True, private, part_of(progress, 0.6, 1))


def _privacy_if_readable(store: Store) -> Privacy:
    with suppress(DriveLensError, ValueError, TypeError), store.reading() as connection:
        return privacy_with(connection, true())
    return {}


@contextmanager
def _unpacked(path: Path, home: Path, progress: Progress) -> Iterator[Store]:
    """The backup as a store of its own, upgraded and checked."""
    # Among the jobs, so that what a killed restore leaves is cleared away with theirs.
    with scratch_folder(home / "jobs") as scratch, ExitStack() as stack:
        try:
            with zipfile.ZipFile(path) as archive:
                _extract(archive, SQLITE_FILE, scratch / SQLITE_FILE)
                for name in archive.namelist():
                    if USERS_MODEL.fullmatch(name) or re.fullmatch(f"{ROADS}[0-9a-f]+", name):
                        _extract(archive, name, scratch / name)
                _unpack_samples(archive, scratch, progress)
            backup = stack.enter_context(opened(scratch))
            verify_database(backup)
        except (*BROKEN_ZIP, sqlite3.DatabaseError, DamagedDatabase, DamagedMeasures) as error:
            raise DriveLensError(f"{path.name} is damaged, or is not a DriveLens backup.") from error
        yield backup


def _unpack_samples(archive: zipfile.ZipFile, scratch: Path, progress: Progress) -> None:
    """Before the database is upgraded, which may need them. An empty file fails here, and is not a new store."""
    with closing(sqlite3.connect(scratch / SQLITE_FILE)) as database:
        ((token,),) = database.execute("SELECT token FROM state")
        names = [name for (name,) in database.execute("SELECT DISTINCT sample_file FROM trip_parts")]
    left_out = set(archive.read(LEFT_OUT).decode().splitlines()) if LEFT_OUT in archive.namelist() else set()
    if not all(str(name).isalnum() for name in (token, *names)):
        raise KeyError(token)
    for done, name in enumerate(names):
        progress(done / len(names), "Copying files")
        if name != SIMULATOR and member_for(name) not in left_out:
            _extract(archive, member_for(name), path_of(scratch / "samples" / token, name))


def _fill(store: Store, backup: Store, replace: bool, private: Privacy, progress: Progress) -> int:
    """`private` is what was saved from a database that has been discarded."""
    folder = SampleFolder(store.samples)
    try:
        with backup.writing() as source:
            for old in sample_files(source):  # under new names, so no file is touched until the restore is certain
                new = uuid.uuid4().hex
                if (file := path_of(backup.samples, old)).exists():
                    with folder.drafting(new) as draft:
                        shutil.move(file, draft)
                source.execute(update(trip_parts).where(trip_parts.c.sample_file == old).values(sample_file=new))
            with store.writing() as target:
                _check_room(target, replace)
                private = private | privacy_with(target, true())
                _empty(target, folder)
                copy_tables(source, target, progress)
                revoke_again(store, target)
                hide_again(target, private)
                regions_folder(store).mkdir(parents=True, exist_ok=True)
                for file in (backup.home / ROADS).glob("*"):  # a region's file never changes, so it keeps its name
                    file.replace(regions_folder(store) / file.name)
                count = count_all_trips(target)
    finally:
        settle(store, folder.own_pending())
    remove_unused_regions(store)
    for name in damaged_models(store.home):
        (store.home / name).unlink(missing_ok=True)
    restore_files(store.home, {name: file.read_bytes() for name, file in users_files(backup.home).items()})
    store.erase_log()
    return count


def _check_room(connection: Connection, replace: bool) -> None:
    in_use = [exists().select_from(table) for table in TABLES if table is not settings]
    if not replace and any(connection.execute(select(*in_use)).one()):
        raise DriveLensError("This store already holds data. Restore into an empty one, or pass --replace.")


def _empty(connection: Connection, folder: SampleFolder) -> None:
    folder.mark_changed(sample_files(connection))
    for table in reversed(TABLES):
        connection.execute(delete(table))


def _extract(archive: zipfile.ZipFile, name: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(name) as member, path.open("wb") as file:
        shutil.copyfileobj(member, file)
