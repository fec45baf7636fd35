"""The Attention page's background work."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from drivelens.attention.levels.calibration import Calibration
from drivelens.attention.levels.recordings import split_recordings
from drivelens.attention.levels.report import judged
from drivelens.attention.watching.containers import filmed_at
from drivelens.attention.watching.session import TABLE_COLUMNS
from drivelens.jobs.runner import Job, Workspace, start_job
from drivelens.services.attention.calibrations import load_calibration
from drivelens.services.attention.sessions import labelled_tables
from drivelens.services.attention.unsaved_sessions import Unsaved, keep_unsaved
from drivelens.services.jobs import dismiss_failures
from drivelens.services.staff.people import require_row
from drivelens.store import Store, Viewer
from drivelens.store.schema import drivers

VIDEO, COMPARISON = "attention-video", "attention-comparison"  # the kinds of job


def start_video(
    store: Store, viewer: Viewer, upload: tuple[str, memoryview], driver_id: int | None, dlib: Path | None, desk: bool
) -> Job:
    dismiss_failures(store, viewer, VIDEO)
    work = partial(watch_upload, driver_id=driver_id, dlib_predictor=dlib, at_desk=desk)
    return start_job(store, viewer, VIDEO, "Analysing the video", work, [upload])


def watch_upload(workspace: Workspace, driver_id: int | None, dlib_predictor: Path | None, at_desk: bool) -> None:
    """Leaves an unsaved session. The runner deletes the video when the job ends, however it ends."""
    from drivelens.attention.watching.video import analyze_video

    store, viewer, (video,), uploaded_at = workspace.store, workspace.viewer, workspace.uploads, time.time()
    session, filmed = analyze_video(video, dlib_predictor, at_desk, workspace.progress), filmed_at(video)
    with store.reading() as connection:
        require_row(connection, drivers, driver_id)  # they may have been deleted in the meantime
    calibration = None if driver_id is None else load_calibration(store, viewer, driver_id)
    unsaved = Unsaved(
        owner=viewer, source="video", driver_id=driver_id, started_at=filmed or uploaded_at, dated=bool(filmed)
    )
    keep_unsaved(store, unsaved, judged(session, calibration), Calibration())


def start_comparison(store: Store, viewer: Viewer) -> Job:
    return start_job(store, viewer, COMPARISON, "Comparing with the LSTM", compare_labelled)


def compare_labelled(workspace: Workspace) -> dict[str, list[dict[str, Any]]]:
    from drivelens.attention.training.comparison import compare_methods

    recordings = split_recordings(labelled_tables(workspace.store, workspace.viewer), TABLE_COLUMNS)
    comparisons, evaluations = compare_methods(recordings, TABLE_COLUMNS, "yours", workspace.progress)
    return {
        "comparisons": [comparison.model_dump() for comparison in comparisons],
        "evaluations": [evaluation.model_dump() for evaluation in evaluations],
    }
