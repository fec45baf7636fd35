"""A folder gives the same trips in one process, on every core and on a cluster that loses a worker."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

from drivelens.services.drives import analysing
from drivelens.services.importing import bulk
from drivelens.services.importing.one_file import import_file
from drivelens.store import LOCAL_MANAGER, schema
from drivelens.store.database import connect
from tests.store.stories import contents, drive, log_file, part, run, trips_on_disk, wait_for

RESULTS = [schema.vehicles, schema.trips, schema.measures, schema.routes]
DIE_WITH_SAMPLES_WRITTEN = """
import os, signal
from drivelens.services.importing import bulk
from drivelens.services.importing import staging
staging.StagedFile = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def alone(tmp_path):
    """A store that one process filled, and its files."""
    store = connect(tmp_path / "alone")
    recordings = [drive(day, phone=day % 2 == 0, vehicle=f"Van {day % 3}") for day in range(12)]
    overlapping = [part(drive(20, vehicle="Van 0"), *shares) for shares in ((0, 0.6), (0.4, 1))]
    files = [log_file(store, recording) for recording in recordings + overlapping]
    list(bulk.import_files(store, LOCAL_MANAGER, files))
    return store, files


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and the one of its two workers that is killed in the middle of a file."""
    address_file = tmp_path / "scheduler.json"
    common = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        address_file,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with ExitStack() as stack:

        def start(program, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *common, *arguments]
            elsewhere = os.environ | {"DRIVELENS_HOME": str(tmp_path / "unused"), "DRIVELENS_DATABASE_URL": ""}
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=elsewhere))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        worker = ("worker", "--no-nanny", "--nthreads", "1")
        doomed, _ = start(*worker, "--preload", DIE_WITH_SAMPLES_WRITTEN), start(*worker)
        wait_for(lambda: address_file.exists() and address_file.read_text().endswith("}"))
        address = json.loads(address_file.read_text())["address"]
        with Client(address, set_as_default=False, timeout=300) as client:
            client.wait_for_workers(2, timeout=300)
        yield address, doomed


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_every_core_gives_what_one_process_gives(store, alone, monkeypatch):
    monkeypatch.setattr(bulk, "WORTH_WORKERS_FILES", 2)

    list(bulk.import_files(store, LOCAL_MANAGER, alone[1]))

    assert contents(store, RESULTS) == contents(alone[0], RESULTS)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_one_large_file_is_spread_over_the_cores_too(store, tmp_path, monkeypatch):
    path, alone = log_file(store, [drive(day, vehicle="Van 1") for day in range(4)]), connect(tmp_path / "alone")
    import_file(alone, LOCAL_MANAGER, path)
    monkeypatch.setattr(analysing, "WORTH_WORKERS_S", 60)
    monkeypatch.setattr("drivelens.batch.BATCH_ROWS", 1)
    shares = []

    list(bulk.import_files(store, LOCAL_MANAGER, [path], progress=lambda share, _: shares.append(share)))

    assert contents(store, RESULTS) == contents(alone, RESULTS)
    assert shares == sorted(shares)
    assert len(set(shares)) > 4


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_cluster_stores_every_trip_once_though_a_worker_is_killed(store, alone, cluster):
    address, doomed = cluster

    done = run("import", alone[1][0].parent, "--scheduler", address)

    assert (done.returncode, doomed.wait(300)) == (0, -signal.SIGKILL)
    assert done.stdout.count("1 trip added") == 13
    assert contents(store, RESULTS) == contents(alone[0], RESULTS)
    assert trips_on_disk(store) == 14
