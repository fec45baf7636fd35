"""Training on uploaded tracks as a background job.

The model is kept until it is deleted. The tracks stay with the job for a day, for its maps, and never join the fleet.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from drivelens.ingest import ReadOptions
from drivelens.jobs.runner import Job, Workspace, forget_job
from drivelens.learning.model_files import ModelFile
from drivelens.services.jobs import results_of
from drivelens.services.learning import models
from drivelens.services.learning.models import TRACK_MODELS
from drivelens.store import Store, Viewer
from drivelens.trajectory.folds import usable
from drivelens.trajectory.study import Study
from drivelens.trajectory.tracks import read_tracks, tracks_of

JOB = "track-study"


def start_study(store: Store, viewer: Viewer, paths: Sequence[Path], reading: ReadOptions, variant: str) -> Job:
    return models.start_on_files(store, viewer, JOB, "Comparing classifiers", partial(_work, reading, variant), paths)


def tracks_file(store: Store, viewer: Viewer, model_id: str) -> Path | None:
    """The tracks that the model learned from, for as long as they are kept."""
    return next((_tracks_in(job.folder) for job in _jobs_that_made(store, viewer, model_id)), None)


def study_of(model: ModelFile, tracks: Path) -> Study:
    return Study(model, tracks_of(pd.read_parquet(tracks)))


def delete_study(store: Store, viewer: Viewer, model_id: str) -> None:
    """The model, and the tracks that it learned from."""
    models.delete_model(viewer, TRACK_MODELS, model_id)
    for job in _jobs_that_made(store, viewer, model_id):
        forget_job(store, viewer, job.id)


def _jobs_that_made(store: Store, viewer: Viewer, model_id: str) -> list[Job]:
    return [job for job in results_of(store, viewer, JOB) if job.result == model_id]


def _tracks_in(folder: Path) -> Path:
    return folder / "tracks.parquet"


def _work(reading: ReadOptions, variant: str, workspace: Workspace) -> str:
    workspace.progress(0, "Reading the tracks")
    from drivelens.trajectory.training import train_classifier  # scikit-learn, which the page does without

    tracks = read_tracks(workspace.uploads, reading)
    model = train_classifier(tracks, variant, workspace.progress)
    usable(tracks).to_table().to_parquet(_tracks_in(workspace.folder), index=False)
    return models.keep_model(workspace.viewer, TRACK_MODELS, model)
