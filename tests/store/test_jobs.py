import os
import signal
from pathlib import Path

import psutil
import pytest

from drivelens.jobs import runner
from drivelens.services.staff import people
from drivelens.store import NotAllowed, Viewer
from tests.store import job_work
from tests.store.stories import BOSS, wait_for

on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def ended(store, job):
    wait_for(lambda: not runner.get_job(store, BOSS, job.id).running)
    return runner.get_job(store, BOSS, job.id)


@on_sqlite
def test_a_job_hands_back_its_result_to_its_owner_only_and_keeps_no_upload(store):
    uploads = [("../../a.csv", b"one"), ("b" * 400 + ".csv", b"two")]

    job = ended(store, runner.start_job(store, BOSS, "import", "Reading", job_work.read_uploads, uploads))

    assert (job.state, job.result) == ("done", {"a.csv": "one", "b" * 196 + ".csv": "two"})
    assert sorted(path.name for path in job.folder.iterdir()) == ["job.json", "result.txt"]
    assert runner.latest_job(store, BOSS, "import") == job
    other = Viewer("other@example.com", manager=True)
    assert runner.latest_job(store, other, "import") is None
    for action in (runner.get_job, runner.cancel_job, runner.forget_job):
        with pytest.raises(NotAllowed):
            action(store, other, job.id)


def test_progress_flows_during_a_write_and_cancelling_frees_the_database(store):
    job = runner.start_job(store, BOSS, "import", "Holding", job_work.hold_the_database, [("a.csv", b"x")])
    wait_for(lambda: runner.get_job(store, BOSS, job.id).message == "Half way")

    runner.cancel_job(store, BOSS, job.id)

    assert runner.get_job(store, BOSS, job.id).state == "cancelled"
    assert not (job.folder / "uploads").exists()
    assert people.add_driver(store, BOSS, "Driver A") == 1


@on_sqlite
def test_a_job_that_fails_or_dies_says_so_in_a_sentence(store):
    works = (job_work.refuse, job_work.break_down, job_work.hold_the_database)
    refused, broken, killed = (runner.start_job(store, BOSS, "import", "Failing", work) for work in works)
    os.kill(killed.process_id, signal.SIGKILL)

    assert ended(store, refused).error == "That file is empty."
    assert "fault in DriveLens" in ended(store, broken).error
    assert "interrupted" in ended(store, killed).error


@on_sqlite
def test_a_finished_job_is_forgotten_after_a_day(store):
    job = ended(store, runner.start_job(store, BOSS, "import", "Reading", job_work.read_uploads))
    runner.forget_old_jobs(store)
    assert job.folder.exists()

    os.utime(job.folder, (0, 0))
    runner.forget_old_jobs(store)

    assert not job.folder.exists()


@on_sqlite
def test_a_job_keeps_no_blas_threads_spinning_on_the_dashboards_cores(store, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)

    assert ended(store, runner.start_job(store, BOSS, "train", "Counting", job_work.count_blas_threads)).result == [1]


@on_sqlite
def test_workers_end_when_the_process_that_they_work_for_is_killed(store):
    job = runner.start_job(store, BOSS, "import", "Working", job_work.keep_workers_busy)
    wait_for(lambda: len(list(job.folder.glob("worker-*"))) == 2)
    workers = [psutil.Process(int(path.name.removeprefix("worker-"))) for path in job.folder.glob("worker-*")]

    os.kill(job.process_id, signal.SIGKILL)

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(has_ended, workers)))


@on_sqlite
def test_a_damaged_job_file_is_no_job(store):
    (store.home / "jobs" / "abc").mkdir(parents=True)
    (store.home / "jobs" / "abc" / "job.json").write_bytes(b'{"id": "a\xff')

    assert runner.list_jobs(store, BOSS) == []


@pytest.mark.parametrize("use", ["replace", "read_bytes"])
def test_a_jobs_file_that_is_busy_for_a_moment_as_on_windows_is_tried_again(use, tmp_path, monkeypatch):
    refusals, real = [PermissionError()] * 2, getattr(Path, use)

    def busy_at_first(*arguments):
        if refusals:
            raise refusals.pop()
        return real(*arguments)

    monkeypatch.setattr(Path, use, busy_at_first)
    job = runner.Job(id="a", kind="import", title="", owner=BOSS, started_at=0, process_id=0, folder=tmp_path)
    job.save()

    assert (runner.read_job(tmp_path), refusals) == (job, [])
