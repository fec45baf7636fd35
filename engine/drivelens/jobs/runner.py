"""Long work in a process of its own, so that it outlives the page that started it and holds up no one else.

A job's state is a file in its folder, not a row: progress must flow while an import holds the database's one turn
at writing. The work reaches the process through a pipe, so nothing is pickled to disk.
"""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, cast

import psutil
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from drivelens.environment import SHARING_THE_CORES
from drivelens.errors import DriveLensError
from drivelens.files import once_free, replacing
from drivelens.progress import Progress
from drivelens.store.database import Store
from drivelens.store.viewer import NotAllowed, Viewer

KEPT_S = 24 * 3600  # long enough to come back for a result the next morning
TRAYS = "tray-"  # starts the name of a folder that holds a person's uploads from one job or visit to the next
MAX_RUNNING = 4  # for one viewer: each job may take a core and gigabytes
MAX_NAME_BYTES = 200  # file systems take 255


class TooManyJobs(DriveLensError):
    """The same job can be started once another has ended."""


@dataclass(frozen=True, slots=True)
class Workspace:
    store: Store
    viewer: Viewer
    progress: Progress
    uploads: list[Path]  # under their own names; deleted when the job ends
    folder: Path  # for files that are part of the result


Work = Callable[[Workspace], Any]


class Job(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    id: str
    kind: str
    title: str
    owner: Viewer
    started_at: float
    process_id: int
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    share: float = 0.0
    message: str = "Starting"
    result: Any = None
    error: str | None = None
    folder: Path = Field(default=Path(), exclude=True)

    @property
    def running(self) -> bool:
        return self.state == "running"

    def save(self) -> None:
        with replacing(self.folder / "job.json") as draft:
            draft.write_text(self.model_dump_json(), encoding="utf-8")


def start_job(
    store: Store,
    viewer: Viewer,
    kind: str,
    title: str,
    work: Work,
    uploads: Iterable[tuple[str, bytes | memoryview]] = (),
) -> Job:
    """`work` is a module's function, or a partial of one. What it returns must turn into JSON."""
    forget_old_jobs(store)
    if sum(job.running for job in list_jobs(store, viewer)) >= MAX_RUNNING:
        raise TooManyJobs(f"You have {MAX_RUNNING} jobs running, which is the limit: wait for one or cancel it.")
    folder = store.home / "jobs" / uuid.uuid4().hex
    folder.mkdir(parents=True)
    try:
        paths = [save_upload(folder / "uploads" / str(number), *upload) for number, upload in enumerate(uploads)]
        order = pickle.dumps((work, paths))
        process = _launch(store, folder)
        with cast(IO[bytes], process.stdin) as pipe:  # the process waits for its order, and by then the job is on file
            job = Job(
                id=folder.name, kind=kind, title=title, owner=viewer, started_at=time.time(), process_id=process.pid
            )
            job.folder = folder
            job.save()
            pipe.write(order)
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise DriveLensError(f"The job could not be started: {error.strerror}.") from error
    return job


def save_upload(folder: Path, name: str, content: bytes | memoryview) -> Path:
    """The browser supplies the name, so only its last part is used."""
    last = name.replace("\\", "/").rpartition("/")[2].replace("\0", "").strip(". ")
    path = folder / (last.encode()[-MAX_NAME_BYTES:].decode(errors="ignore") or "upload")
    folder.mkdir(parents=True)
    path.write_bytes(content)
    return path


def _launch(store: Store, folder: Path) -> subprocess.Popen[bytes]:
    url = store.engine.url.render_as_string(hide_password=False) if store.engine.name == "postgresql" else ""
    settings = {
        "DRIVELENS_HOME": str(store.home),
        "DRIVELENS_DATABASE_URL": url,
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "drivelens.jobs.process", str(folder)],
        stdin=subprocess.PIPE,
        env=SHARING_THE_CORES | dict(os.environ) | settings,
        start_new_session=True,
    )
    while process.poll() is None and not psutil.Process(process.pid).cmdline():  # empty for an instant at the start
        time.sleep(0.001)
    threading.Thread(target=process.wait, daemon=True).start()  # or it would linger as a zombie
    return process


def list_jobs(store: Store, viewer: Viewer) -> list[Job]:
    """The viewer's own, newest first."""
    own = [job for job in _all_jobs(store) if job.owner == viewer]
    return sorted(own, key=lambda job: job.started_at, reverse=True)


def latest_job(store: Store, viewer: Viewer, kind: str) -> Job | None:
    return next((job for job in list_jobs(store, viewer) if job.kind == kind), None)


def get_job(store: Store, viewer: Viewer, job_id: str) -> Job:
    job = _current(store.home / "jobs" / job_id) if job_id.isalnum() else None
    if job is None or job.owner != viewer:
        raise NotAllowed("There is no such job, or it is not yours.")
    return job


def cancel_job(store: Store, viewer: Viewer, job_id: str) -> None:
    """Stops it at once. That is safe, since every write to the store is all or nothing."""
    _stop(get_job(store, viewer, job_id))


def forget_job(store: Store, viewer: Viewer, job_id: str) -> None:
    _forget(get_job(store, viewer, job_id))


def forget_jobs_about(store: Store, driver_id: int) -> None:
    """Before a driver is deleted: their own jobs, and every finished one and kept upload, which may name them."""
    for job in _all_jobs(store):
        if not job.running or (job.owner.driver_id == driver_id and not job.owner.manager):
            _forget(job)
    for tray in store.home.glob(f"jobs/{TRAYS}*"):
        shutil.rmtree(tray, ignore_errors=True)


def read_job(folder: Path) -> Job:
    saved = once_free((folder / "job.json").read_bytes)
    return Job.model_validate_json(saved).model_copy(update={"folder": folder})


def end_job(job: Job, **outcome: Any) -> Job:
    shutil.rmtree(job.folder / "uploads", ignore_errors=True)  # first, since it frees space on a full disk
    ended = job.model_copy(update=outcome)
    ended.save()
    return ended


def _all_jobs(store: Store) -> list[Job]:
    return [job for folder in store.home.glob("jobs/*") if (job := _current(folder))]


def _current(folder: Path) -> Job | None:
    try:
        job = read_job(folder)
        if job.running and _process_of(job) is None:
            job = read_job(folder)  # it may have ended well in the meantime
            if job.running:
                return end_job(job, state="failed", error="The job was interrupted. Start it again to finish it.")
    except (FileNotFoundError, ValidationError):  # being made, being removed, or damaged
        return None
    return job


def _process_of(job: Job) -> psutil.Process | None:
    """Ids are used again, so the process must also name the job."""
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(job.process_id)
        if any(job.id in argument for argument in process.cmdline()):
            return process
    return None


def _stop(job: Job) -> None:
    if not job.running or (process := _process_of(job)) is None:
        return
    with contextlib.suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
    while _process_of(job):
        time.sleep(0.01)
    if (last := read_job(job.folder)).state != "done":
        end_job(last, state="cancelled", error=None)


def _forget(job: Job) -> None:
    _stop(job)
    shutil.rmtree(job.folder, ignore_errors=True)


def forget_old_jobs(store: Store) -> None:
    for folder in store.home.glob("jobs/*"):
        with contextlib.suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - KEPT_S and not ((job := _current(folder)) and job.running):
                shutil.rmtree(folder, ignore_errors=True)
