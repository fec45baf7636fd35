"""Drives to store, and ways to look at what was stored."""

import subprocess
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from sqlalchemy import select

from drivelens.motion import find_trips
from drivelens.services.importing.one_file import import_file
from drivelens.services.scoring.reviews import judge_trip
from drivelens.services.staff import people
from drivelens.simulate import PHONE, TRACKER, around_the_block, brake, cruise, simulate, stop, write_trip
from drivelens.store import LOCAL_MANAGER, Viewer, schema
from drivelens.store.samples import read_table, recording_in

MONDAY = datetime(2025, 5, 5, 8, tzinfo=UTC)
BOSS = Viewer("boss@example.com", manager=True)
DRIVELENS = Path(sys.executable).with_name("drivelens")


@cache
def _drive(phone):
    harsh = (cruise(kmh=70, seconds=60), brake(g=0.55, seconds=3))
    steps = (around_the_block(), *harsh, *harsh, cruise(kmh=50, seconds=60), stop())
    return simulate(*steps, device=replace(PHONE, sensor_hz=10) if phone else TRACKER, start=MONDAY).recording


def drive(day=0, phone=False, north=0.0, **names):
    """About six minutes with two harsh brakes, that many days after MONDAY and degrees further north."""
    recording = _drive(phone)
    fixes = replace(recording.fixes, latitude=recording.fixes.latitude + north)
    return replace(recording, origin=recording.origin + timedelta(days=day), fixes=fixes, **names)


def part(recording, first, last):
    """From one share of its time to another."""
    return recording.between(first * recording.end_s, last * recording.end_s)


def log_file(store, recordings, name=None):
    folder = store.home.parent / "logs"
    folder.mkdir(exist_ok=True)
    return write_trip(recordings, folder / (name or f"log-{len(list(folder.iterdir())):02}.csv"))


def add(store, recordings, viewer=LOCAL_MANAGER, **names):
    return import_file(store, viewer, log_file(store, recordings), **names)


def signed_in(store, name):
    """That driver as a viewer."""
    email = f"{name.lower().replace(' ', '.')}@example.com"
    people.edit_driver(store, BOSS, people.add_driver(store, BOSS, name), name, None, email)
    return people.viewer_for(store, email, [BOSS.name])


def save_session(store, driver_id, trip_id=None, started_at=None):
    figures = {"duration_s": 9, "observed_s": 9, "inattentive_s": 1, "alerts": 0, "source": "camera", "content": b"x"}
    row = {"driver_id": driver_id, "trip_id": trip_id, "started_at": started_at or MONDAY.timestamp(), **figures}
    with store.writing() as connection:
        connection.execute(schema.sessions.insert().values(row))


def rows(store, table):
    with store.reading() as connection:
        columns = [column for column in table.c if column.name != "revision"]  # which is random
        return connection.execute(select(*columns).order_by(*table.primary_key or table.c)).all()


def contents(store, tables=None):
    """Every row of every table."""
    tables = tables or [table for table in schema.metadata.sorted_tables if table is not schema.state]
    return {table.name: rows(store, table) for table in tables}


def events_of(store, trip_id):
    return judge_trip(store, LOCAL_MANAGER, trip_id).events


def kept_on_disk(store):
    """Every recording that the files hold. Any other file in the folder is a fault."""
    files = [path for path in store.samples.rglob("*") if path.is_file()]
    assert all(path.suffix == ".parquet" for path in files), files
    assert not list(store.samples.glob("pending/*"))
    return [
        kept for table in map(read_table, files) for row in range(table.num_rows) if (kept := recording_in(table, row))
    ]


def trips_on_disk(store):
    return sum(len(find_trips(recording)[0]) for recording in kept_on_disk(store))


def run(*arguments, **options):
    return subprocess.run([DRIVELENS, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def wait_for(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
