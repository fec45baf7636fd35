"""Making a destination model: from the stored trips, the sample fleet, uploaded trips or a model file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from drivelens.destination.methods import ROUTINE
from drivelens.destination.reading import read_whole_trips
from drivelens.destination.training import train_model
from drivelens.ingest import ReadOptions
from drivelens.jobs.runner import Job, Workspace
from drivelens.progress import Progress, quietly
from drivelens.services.learning.destinations import keep_and_use, model_in_use
from drivelens.services.learning.models import checked_upload, start_on_files
from drivelens.services.learning.tracks import load_tracks, match_to_store, trips_naming
from drivelens.store import Store, Viewer

JOB, TITLE = "destination", "Learning destinations"
STORED, SAMPLE, UPLOADED, MODEL_FILE = "stored trips", "sample fleet", "uploaded files", "model file"


def start_training(store: Store, viewer: Viewer, variant: str, simulated: bool = False) -> Job:
    return start_on_files(store, viewer, JOB, TITLE, partial(_work_on_store, variant, simulated), [])


def start_training_on_files(
    store: Store, viewer: Viewer, variant: str, paths: Sequence[Path], reading: ReadOptions
) -> Job:
    return start_on_files(store, viewer, JOB, TITLE, partial(_work_on_files, variant, reading), paths)


def train_on_store(
    store: Store, viewer: Viewer, variant: str | None = None, simulated: bool = False, progress: Progress = quietly
) -> None:
    """Learns from the real trips or from the sample fleet's, and never from one in place of the other."""
    progress(0, "Reading the trips")
    tracks = load_tracks(store, viewer, simulated)
    model = train_model(tracks, "simulated" if simulated else "yours", variant, progress)
    keep_and_use(store, viewer, model.to_file(), SAMPLE if simulated else STORED, tracks.trip_id.tolist())


def train_sample_model(store: Store, viewer: Viewer, progress: Progress = quietly) -> None:
    """Trains the routine alone, since it takes a second. A model that is in use stays."""
    in_use = model_in_use(store, viewer)
    if in_use is None or in_use.file is None:
        train_on_store(store, viewer, ROUTINE, True, progress)


def train_on_files(
    store: Store,
    viewer: Viewer,
    paths: Sequence[Path],
    reading: ReadOptions,
    variant: str | None = None,
    progress: Progress = quietly,
) -> None:
    """A file may be an export of the store's own drivers, so their privacy holds for it too."""
    viewer.require_manager()
    progress(0, "Reading the trips")
    tracks, trip_ids = match_to_store(store, viewer, read_whole_trips(paths, reading))
    model = train_model(tracks, "yours", variant, progress).with_examples(tracks)
    keep_and_use(store, viewer, model.to_file(), UPLOADED, trip_ids)


def load_model_file(store: Store, viewer: Viewer, file_name: str, content: bytes) -> None:
    """Puts a downloaded model in use. It is retired with any trip of a driver or vehicle that it names."""
    viewer.require_manager()
    model = checked_upload("destination", file_name, content)
    named = trips_naming(store, viewer, model.settings["drivers"], model.settings["vehicles"])
    keep_and_use(store, viewer, model, MODEL_FILE, named)


def _work_on_store(variant: str, simulated: bool, workspace: Workspace) -> None:
    train_on_store(workspace.store, workspace.viewer, variant, simulated, workspace.progress)


def _work_on_files(variant: str, reading: ReadOptions, workspace: Workspace) -> None:
    train_on_files(workspace.store, workspace.viewer, workspace.uploads, reading, variant, workspace.progress)
