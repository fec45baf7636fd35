"""Writing a backup, without ever putting a worse one in the place of a good one."""

import os
import zipfile
from pathlib import Path

from drivelens.errors import DriveLensError
from drivelens.learning.registry import users_files
from drivelens.progress import Progress, part_of, quietly
from drivelens.services.backups.archive import (
    LEFT_OUT,
    ROADS,
    copy_tables,
    count_all_trips,
    member_for,
    opened,
    require_local,
    scratch_folder,
)
from drivelens.services.checking import damaged_among, damaged_models, sample_files
from drivelens.store.atlas import damaged_regions, region_files
from drivelens.store.database import (
    SQLITE_FILE,
    Store,
    verify_database,
)
from drivelens.store.sample_folder import settle
from drivelens.store.samples import path_of
from drivelens.store.viewer import Viewer
from drivelens.wording import counted


def back_up(store: Store, viewer: Viewer, path: Path, progress: Progress = quietly) -> int:
    """Writers wait meanwhile, so that tables and files are of one moment. Returns the number of trips.

    If files of the store are damaged, the rest is still backed up, but never over an earlier backup.
    """
    require_local(viewer)
    _refuse_to_overwrite_other_files(path)
    verify_database(store)
    settle(store)
    with scratch_folder(path.parent) as scratch:
        with store.writing(changes=False) as source:
            count, files = count_all_trips(source), sample_files(source)
            if not (count or files) and path.exists() and _holds_samples(path):
                raise DriveLensError(
                    f"This store holds no trips and {path.name} does, so it was kept: name a new file."
                )
            with opened(scratch) as copy, copy.writing() as target:
                copy_tables(source, target, part_of(progress, 0, 0.3))
            damaged = [
                *map(member_for, damaged_among(store, files, part_of(progress, 0.3, 0.6))),
                *damaged_models(store.home),
                *(f"{ROADS}{file}" for file in damaged_regions(store, source)),
            ]
            members = {SQLITE_FILE: scratch / SQLITE_FILE} | users_files(store.home)
            members |= {f"{ROADS}{path.name}": path for path in region_files(store, source)}
            members |= {member_for(name): path_of(store.samples, name) for name in files}
            _write_archive(scratch / "draft", members, damaged, part_of(progress, 0.6, 1))
        written = path.with_suffix(f".incomplete{path.suffix}") if damaged and path.exists() else path
        _put_in_place(scratch / "draft", written)
    if damaged:
        kept = f"{path.name} was kept as it is, and " if written != path else ""
        raise DriveLensError(
            f"Damage was found in {counted(len(damaged), 'stored file')}. {kept}{written.name} holds everything else. "
            "Run `drivelens check` to see how to mend them."
        )
    return count


def _write_archive(draft: Path, members: dict[str, Path], damaged: list[str], progress: Progress) -> None:
    draft.touch(mode=0o600)  # it holds everyone's trips, private ones too
    with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
        if damaged:
            archive.writestr(LEFT_OUT, "\n".join(damaged))
        for done, name in enumerate(sorted(members.keys() - set(damaged))):
            progress(done / len(members), "Copying files")
            archive.write(members[name], name, zipfile.ZIP_DEFLATED if name == SQLITE_FILE else zipfile.ZIP_STORED, 1)


def _put_in_place(draft: Path, path: Path) -> None:
    _refuse_to_overwrite_other_files(path)
    with zipfile.ZipFile(draft) as archive:
        if archive.testzip():
            raise DriveLensError(f"{path.name} was not written: its disk did not give back what was put on it.")
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    draft.replace(path)


def _refuse_to_overwrite_other_files(path: Path) -> None:
    """Trip logs and spreadsheets are zip files too."""
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, SQLITE_FILE).exists()):
        raise DriveLensError(f"{path.name} exists and is not a backup: name a new file.")


def _holds_samples(backup: Path) -> bool:
    return zipfile.Path(backup, "samples/").exists()
