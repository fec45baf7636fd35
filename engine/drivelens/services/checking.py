"""Reading everything in the store to find damage, and saying how to mend it."""

from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection, select

from drivelens.errors import DriveLensError
from drivelens.jobs.runner import Job, Workspace, start_job
from drivelens.learning.model_files import load_model
from drivelens.learning.registry import missing_files, users_files
from drivelens.progress import Progress, quietly
from drivelens.services.importing.one_file import shown_name
from drivelens.services.learning.models import FAMILY_OF
from drivelens.store.atlas import damaged_regions
from drivelens.store.database import Store, batches, verify_database
from drivelens.store.samples import SIMULATOR, Place, SampleReader
from drivelens.store.schema import imports, trip_parts, trips
from drivelens.store.trips import list_trips
from drivelens.store.viewer import Viewer

JOB_KIND = "check"
MEND_SAMPLES = (
    "Import each of these files again to mend its trips, which keep their reviews. If you no longer have a file, "
    "restore a backup, or undo its import under Manage."
)
MEND_REGIONS = "Add each one's extract again, or remove it, on the Roads screen."
MEND_MODELS = (
    "On the Models screen, use another model or go back to the shipped one, and delete those of your models that "
    "cannot be opened. Or restore a backup."
)


class DamagedTrip(BaseModel):
    id: int
    date: str
    driver: str | None


class DamagedImport(BaseModel):
    file: str
    trips: list[DamagedTrip]  # none if only samples outside any trip are lost


class Checked(BaseModel):
    """The database was sound, or there would have been an error instead."""

    sample_files: int
    imports: list[DamagedImport]
    models: list[str]  # paths within the data folder
    regions: list[str]  # of roads, by name

    @property
    def sound(self) -> bool:
        return not (self.imports or self.models or self.regions)

    @property
    def trip_count(self) -> int:
        return len({trip.id for damaged in self.imports for trip in damaged.trips})


def check_store(store: Store, viewer: Viewer, progress: Progress = quietly) -> Checked:
    viewer.require_manager()
    progress(0, "Checking the database")
    verify_database(store)
    with store.reading() as connection:
        files, regions = sample_files(connection), list(damaged_regions(store, connection).values())
    damaged = damaged_among(store, files, progress)
    with store.reading() as connection:  # again, since a file that was deleted meanwhile is not damage
        trip_ids: dict[tuple[int, str], set[int]] = defaultdict(set)
        query = select(imports.c.id, shown_name(viewer), trip_parts.c.trip_id).join_from(trip_parts, imports)
        for name in damaged:
            for import_id, file, trip_id in connection.execute(query.where(trip_parts.c.sample_file == name)):
                trip_ids[import_id, file] |= {trip_id} - {None}
    found = [
        DamagedImport(file=file, trips=_described(store, viewer, ids)) for (_, file), ids in sorted(trip_ids.items())
    ]
    return Checked(sample_files=len(files), imports=found, models=damaged_models(store.home), regions=regions)


def start_check(store: Store, viewer: Viewer) -> Job:
    viewer.require_manager()
    return start_job(store, viewer, JOB_KIND, "Checking the stored data", _work)


def _work(workspace: Workspace) -> Checked:
    return check_store(workspace.store, workspace.viewer, workspace.progress)


def sample_files(connection: Connection) -> dict[str, int | None]:
    """Those in use, each with the checksum that was recorded for it, if any."""
    used = select(trip_parts.c.sample_file, trip_parts.c.file_checksum).where(trip_parts.c.sample_file != SIMULATOR)
    return {name: checksum for name, checksum in connection.execute(used.distinct())}  # noqa: C416


def damaged_among(store: Store, files: dict[str, int | None], progress: Progress = quietly) -> list[str]:
    reader, damaged = SampleReader(store.samples), []
    for done, (name, checksum) in enumerate(files.items()):
        progress(done / len(files), f"Checking sample file {done + 1:,} of {len(files):,}")
        if not reader.is_sound(Place(name, 0, file_checksum=checksum)):
            damaged.append(name)
    return damaged


def damaged_models(home: Path) -> list[str]:
    damaged = missing_files(home)
    for name, path in users_files(home).items():
        use = name.split("/")[1].removesuffix(".model")
        try:
            if use in FAMILY_OF:
                load_model(path, FAMILY_OF[use])
        except DriveLensError:
            damaged.append(name)
    return damaged


def _described(store: Store, viewer: Viewer, trip_ids: set[int]) -> list[DamagedTrip]:
    described = []
    for batch in batches(sorted(trip_ids)):
        listed = list_trips(store, viewer, trips.c.id.in_(batch)).sort_values("id")
        for trip_id, date, driver in zip(listed["id"], listed["date"], listed["driver"], strict=True):
            described.append(
                DamagedTrip(id=trip_id, date=str(date), driver=driver if isinstance(driver, str) else None)
            )
    return described
