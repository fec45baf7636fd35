"""Importing one file that a program has sent. No one is there to ask, so a file that raises a question is refused."""

from functools import partial

from drivelens.environment import collect_garbage_seldom
from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions
from drivelens.jobs.runner import Job, Workspace, start_job
from drivelens.services.import_outcome import Imported
from drivelens.services.importing.bulk import import_files
from drivelens.store import Store, Viewer


def start_importing(
    store: Store,
    viewer: Viewer,
    name: str,
    content: memoryview,
    reading: ReadOptions,
    driver: str | None,
    vehicle: str | None,
) -> Job:
    """The job's result is an `Imported`."""
    return start_job(store, viewer, "sent-file", name, partial(_import, reading, driver, vehicle), [(name, content)])


def _import(reading: ReadOptions, driver: str | None, vehicle: str | None, workspace: Workspace) -> Imported:
    collect_garbage_seldom()
    ((_, outcome),) = import_files(
        workspace.store, workspace.viewer, workspace.uploads, reading, driver, vehicle, progress=workspace.progress
    )
    if isinstance(outcome, DriveLensError):
        raise outcome
    return outcome
