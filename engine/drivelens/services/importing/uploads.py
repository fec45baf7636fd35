"""Importing uploaded files as a job: answering their questions, skipping them, and reading them again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlalchemy import Select, bindparam, select

from drivelens.environment import collect_garbage_seldom
from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions
from drivelens.ingest.answers import Answered, Answers, is_lasting, topic_of, with_answers
from drivelens.ingest.questions import AmbiguousFileError
from drivelens.jobs.runner import Job, Workspace, forget_job, latest_job, list_jobs, start_job
from drivelens.services.import_outcome import Imported
from drivelens.services.importing.bulk import import_files
from drivelens.services.importing.committing import commit
from drivelens.services.importing.staging import Intake, digest_of, stage_file
from drivelens.services.upload_tray import Order, Tray, Upload
from drivelens.store.database import Store
from drivelens.store.schema import trip_parts, trips
from drivelens.store.settings import get_preference, set_preference
from drivelens.store.viewer import Viewer, visible

JOB_KIND = "import"
ANSWERS = "answers"


@dataclass(frozen=True)
class FirstTrip:
    """What shows at a glance whether a file was read in the right zone, date order and unit."""

    started_at: float
    time_zone: str | None
    max_speed: float | None


def first_trip(store: Store, viewer: Viewer, import_id: int) -> FirstTrip | None:
    with store.reading() as connection:
        row = connection.execute(_first_trip_query(viewer), {"import_id": import_id}).first()
    return FirstTrip(*row) if row else None


@lru_cache  # it is asked for every file of a folder
def _first_trip_query(viewer: Viewer) -> Select[*tuple[Any, ...]]:
    its_trips = trips.c.id.in_(select(trip_parts.c.trip_id).where(trip_parts.c.import_id == bindparam("import_id")))
    query = select(*trips.c["started_at", "time_zone", "max_speed"]).where(its_trips, visible(viewer))
    return query.order_by(trips.c.started_at).limit(1)


def remembered_answers(store: Store, viewer: Viewer) -> dict[str, str]:
    """Each person has their own, so that a driver's mistake cannot change how a manager's files are read."""
    return dict(get_preference(store, viewer, ANSWERS, {}))


def remember_answers(store: Store, viewer: Viewer, answers: Answers) -> None:
    known = remembered_answers(store, viewer)
    if not answers.items() <= known.items():
        set_preference(store, viewer, ANSWERS, known | dict(answers))


def forget_answers(store: Store, viewer: Viewer) -> None:
    set_preference(store, viewer, ANSWERS, None)


def list_uploads(store: Store, viewer: Viewer) -> list[Upload]:
    return Tray(store, viewer).uploads()


def import_job(store: Store, viewer: Viewer) -> Job | None:
    return latest_job(store, viewer, JOB_KIND)


def start_import(store: Store, viewer: Viewer, order: Order, files: list[tuple[str, bytes | memoryview]]) -> Job:
    """The files of earlier batches that are not yet imported stay in the list."""
    clear_uploads(store, viewer)
    return _start(store, viewer, Tray(store, viewer).add(files, order))


def answer_import(store: Store, viewer: Viewer, answers: Answers) -> Job:
    """Imports the files that were waiting for these answers."""
    answered = []
    for upload in list_uploads(store, viewer):
        if upload.question and (answer := answers.get(topic_of(upload.question))):
            given = Answered(upload.question, answer, earlier=False)
            upload.order = replace(upload.order, answers=(*upload.order.answers, given))
            answered.append(upload)
    return _start(store, viewer, answered)


def resume_import(store: Store, viewer: Viewer) -> Job:
    """Imports the files that a cancelled or failed job did not get to."""
    return _start(store, viewer, [each for each in list_uploads(store, viewer) if each.to_do and not each.question])


def can_read_again(upload: Upload) -> bool:
    """Not a file whose trips all came with other imports, since a new reading could not replace those."""
    return not upload.imported or bool(upload.imported.import_id) or not upload.imported.known_trips


def read_again(store: Store, viewer: Viewer, upload_id: str, reading: ReadOptions) -> Job:
    """What the file stored is replaced, if the new reading works. A changed answer is remembered instead."""
    upload = next((each for each in list_uploads(store, viewer) if each.id == upload_id), None)
    if upload is None or not can_read_again(upload):
        raise DriveLensError("That file is no longer here. Undo its import under Manage, and import it again.")
    answers = []
    for old in upload.read_as.answers if upload.read_as else ():
        chosen = {"unit": reading.units, "column": reading.columns}.get(old.question.option, {}).get(old.question.about)
        if chosen := {"zone": reading.zone, "date-order": reading.date_order}.get(old.question.option, chosen):
            answers.append(old if chosen == old.answer else Answered(old.question, chosen, earlier=False))
    upload.order = replace(upload.order, reading=reading, answers=tuple(answers))
    return _start(store, viewer, [upload])


def skip_uploads(store: Store, viewer: Viewer, upload_ids: Collection[str]) -> None:
    """Gives up on files that are not imported. One that was being read again keeps its first reading."""
    _require_idle(store, viewer)
    tray = Tray(store, viewer)
    for upload in (each for each in tray.uploads() if each.id in upload_ids):
        if upload.read_as:
            tray.save(upload.model_copy(update={"order": upload.read_as, "to_do": False, "question": None}))
        else:
            tray.remove(upload)


def clear_uploads(store: Store, viewer: Viewer) -> None:
    """Deletes the copies of the files that are finished with. Their trips stay, and so do files that still wait."""
    _require_idle(store, viewer)
    tray = Tray(store, viewer)
    for upload in tray.uploads():
        if not upload.to_do:
            tray.remove(upload)


def _require_idle(store: Store, viewer: Viewer) -> None:
    """Also forgets how the last job ended, which whatever comes next makes old news."""
    for job in (job for job in list_jobs(store, viewer) if job.kind == JOB_KIND):
        if job.running:
            raise DriveLensError("An import is running. Wait for it, or cancel it.")
        forget_job(store, viewer, job.id)


def _start(store: Store, viewer: Viewer, uploads: Sequence[Upload]) -> Job:
    _require_idle(store, viewer)
    tray = Tray(store, viewer)
    for upload in uploads:
        tray.save(upload.model_copy(update={"to_do": True, "question": None, "refusal": None}))
    return start_job(store, viewer, JOB_KIND, "Import", partial(import_uploads, {upload.id for upload in uploads}))


def import_uploads(upload_ids: Collection[str], workspace: Workspace) -> None:
    """The job. Each file's outcome is saved at once, so that it is known however the job ends."""
    collect_garbage_seldom()
    store, viewer, tray = workspace.store, workspace.viewer, Tray(workspace.store, workspace.viewer)
    uploads = [upload for upload in tray.uploads() if upload.id in upload_ids]
    for upload in (upload for upload in uploads if upload.imported):
        workspace.progress(0, f"Reading {upload.name} again")
        _finish(upload, None, tray, workspace)
    new = (upload for upload in uploads if not upload.imported)
    for how, alike in groupby(new, lambda each: (each.order.options(), each.order.driver, each.order.vehicle)):
        by_path = {tray.path_of(upload): upload for upload in alike}
        for path, outcome in import_files(store, viewer, list(by_path), *how, progress=workspace.progress):
            _finish(by_path[path], outcome, tray, workspace)


def _finish(upload: Upload, outcome: Imported | DriveLensError | None, tray: Tray, workspace: Workspace) -> None:
    """`outcome` is that of a first try without remembered answers, if there was one."""
    store, viewer, done = workspace.store, workspace.viewer, upload.model_copy()
    remembered = remembered_answers(store, viewer)
    if outcome is None or (isinstance(outcome, AmbiguousFileError) and topic_of(outcome.question) in remembered):
        try:
            read = partial(_import_one, upload, tray.path_of(upload), workspace)
            (outcome, done.order), _, _ = with_answers(read, upload.order.options(), {}, remembered)
        except DriveLensError as error:
            outcome = error
    if isinstance(outcome, AmbiguousFileError):
        done.question = outcome.question
    elif isinstance(outcome, DriveLensError):
        done.to_do, done.refusal = False, str(outcome)
    else:
        done.to_do, done.imported, done.read_as = False, outcome, done.order
    tray.save(done)
    if isinstance(outcome, Imported):  # only now, so that a wrong answer is asked for again
        lasting = {topic_of(each.question): each.answer for each in done.order.answers if is_lasting(each.question)}
        remember_answers(store, viewer, lasting)


def _import_one(
    upload: Upload, path: Path, workspace: Workspace, reading: ReadOptions, remembered: list[Answered]
) -> tuple[Imported, Order]:
    store, order = workspace.store, replace(upload.order, answers=(*upload.order.answers, *remembered))
    staged = stage_file(Intake.of(store), path, reading, digest_of(path))
    for each in (each for each in order.answers if each.earlier):
        answer = each.question.choices.get(each.answer, each.answer)
        staged.receipt.notes.append(f"Your answer for an earlier file was used. {each.question.prompt} {answer}.")
    replacing = upload.imported.import_id if upload.imported else None
    return commit(store, workspace.viewer, staged, order.driver, order.vehicle, replacing), order
