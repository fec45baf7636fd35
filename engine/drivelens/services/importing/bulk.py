"""Importing many files on every core, or on a Dask cluster.

Workers read files, write their samples and analyse their trips. Only this process commits, in the order of the files,
so the results are the same however the work was spread, and work done twice after a worker's death is stored once.
"""

import gc
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from drivelens.errors import DriveLensError
from drivelens.files import name_of
from drivelens.ingest import NO_OPTIONS, ReadOptions
from drivelens.jobs.workers import in_parallel
from drivelens.progress import Progress, part_of, quietly
from drivelens.services.import_outcome import Imported
from drivelens.services.importing.committing import Importer, commit_together
from drivelens.services.importing.one_file import already_imported
from drivelens.services.importing.staging import Intake, StagedFile, analyze_ahead, digest_of, stage_file
from drivelens.store.database import Store
from drivelens.store.sample_folder import settle
from drivelens.store.viewer import Viewer

WORTH_WORKERS_BYTES = 20 * 2**20  # less is analysed here before a worker has loaded its libraries
WORTH_WORKERS_FILES = 1000  # the same, if they are tiny
TASKS_IN_FLIGHT = 1000  # keeps hundreds of workers busy, and bounds the results that wait for their turn
FILES_TOGETHER = 500  # at most this many files, or pieces, wait for the rest of their drives before they are stored
PIECES_TOGETHER = 20_000

Outcome = Imported | DriveLensError


@dataclass(frozen=True, slots=True)
class Task:
    home: Path
    intake: Intake
    path: Path
    reading: ReadOptions
    digest: str

    def run(self, in_worker: bool = True) -> StagedFile | DriveLensError:
        try:
            staged = stage_file(self.intake, self.path, self.reading, self.digest)
            return analyze_ahead(staged, self.intake.atlas) if in_worker else staged
        except DriveLensError as error:
            return error

    def run_remotely(self) -> StagedFile | DriveLensError:
        for needed in (self.intake.folder.path, self.path):
            if not needed.exists():
                return DriveLensError(f"{name_of(self.path)} was not stored: a Dask worker cannot see {needed}.")
        os.environ["DRIVELENS_HOME"] = str(self.home)  # where the models in use are found
        return self.run()


def files_in(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the files in and under it, apart from hidden ones."""
    files = []
    for path in paths:
        inside = [
            file
            for file in (sorted(path.rglob("*")) if path.is_dir() else [])
            if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if path.is_dir() and not inside:
            raise DriveLensError(f"The folder {path} holds no files.")
        files += inside or [path]
    return list(dict.fromkeys(file.absolute() for file in files))


def import_files(
    store: Store,
    viewer: Viewer,
    files: Sequence[Path],
    reading: ReadOptions = NO_OPTIONS,
    driver: str | None = None,
    vehicle: str | None = None,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Iterator[tuple[Path, Outcome]]:
    """What became of each file, those that need no analysis first. One that fails does not stop the others."""
    intake, tasks = Intake.of(store), list[Task]()
    for number, path in enumerate(files, start=1):
        progress(0, f"Looking at file {number:,} of {len(files):,}")
        try:
            digest = digest_of(path)
        except DriveLensError as error:
            yield path, error
            continue
        if known := already_imported(store, viewer, path, digest, reading):
            yield path, known
        else:
            tasks.append(Task(store.home, intake, path, reading, digest))
    store.samples.mkdir(parents=True, exist_ok=True)
    importer, spread = Importer(store, viewer, driver, vehicle), False
    if scheduler:
        results = _on_cluster(tasks, scheduler)
    elif _worth_workers(tasks):
        results = _on_this_machine(tasks)
    else:
        results, spread = (task.run(in_worker=False) for task in tasks), True
    waiting: dict[Path, StagedFile] = {}
    try:
        for done, task in enumerate(tasks, start=1):
            step = part_of(progress, (done - 1) / len(tasks), done / len(tasks))
            step(0, f"Importing {name_of(task.path)} ({done:,} of {len(tasks):,})")
            if isinstance(staged := next(results), DriveLensError):
                yield task.path, staged
            else:
                waiting[task.path] = staged
            if waiting and (done == len(tasks) or not _may_go_on(list(waiting.values()))):
                outcomes = _commit(importer, list(waiting.values()), part_of(step, 0.2, 0.9), spread)
                yield from zip(waiting, outcomes, strict=True)
                waiting = {}
                if done < len(tasks):
                    gc.collect(0)  # a few forgotten objects can hold a file's samples
        next(results, None)  # lets the workers go
    finally:
        settle(store, intake.folder.own_pending())  # what was refused, or what a worker wrote before it died


def _may_go_on(files: list[StagedFile]) -> bool:
    """Whether the next file may continue a drive in the last of these, which is then better analysed as a whole."""
    room = len(files) < FILES_TOGETHER and sum(len(file.pieces) for file in files) < PIECES_TOGETHER
    return room and any(piece.cut_ends or not piece.period for piece in files[-1].pieces)


def _commit(importer: Importer, files: list[StagedFile], progress: Progress, spread: bool) -> list[Outcome]:
    try:
        return list(commit_together(importer, files, progress, spread))
    except DriveLensError as error:
        return [error] if len(files) == 1 else [_commit(importer, [file], quietly, spread)[0] for file in files]


def _worth_workers(tasks: list[Task]) -> bool:
    """Many files are spread over the cores. A few are taken in turn, and a large one's trips are spread."""
    sizes = sorted(task.path.stat().st_size for task in tasks)
    return sum(sizes[:-1]) / WORTH_WORKERS_BYTES + len(tasks) / WORTH_WORKERS_FILES >= 1


def _on_this_machine(tasks: list[Task]) -> Iterator[StagedFile | DriveLensError]:
    from joblib import delayed

    try:
        yield from in_parallel(len(tasks))(delayed(task.run)() for task in tasks)
    except BrokenExecutor as error:
        raise DriveLensError("A worker was killed, perhaps for lack of memory. Import again to go on.") from error


def _on_cluster(tasks: list[Task], scheduler: str) -> Iterator[StagedFile | DriveLensError]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise DriveLensError("A cluster needs Dask: pip install 'drivelens[dask]'.") from error
    try:
        client = Client(scheduler, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise DriveLensError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        futures = (client.submit(Task.run_remotely, task, pure=False, priority=-n) for n, task in enumerate(tasks))
        waiting = deque(islice(futures, TASKS_IN_FLIGHT))
        for task in tasks:
            try:
                yield waiting.popleft().result()
            except KilledWorker:
                yield DriveLensError(f"{name_of(task.path)} was not stored: every worker that took it died.")
            except CancelledError as error:
                raise DriveLensError("The Dask scheduler was lost. Import again to go on.") from error
            waiting.extend(islice(futures, 1))
