"""Whatever happens to a file in the data folder, the answer is right, or a message names the damage and the mend."""

import random
import shutil
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from datetime import date
from functools import partial

import psycopg
import pytest
from sqlalchemy import text

from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions
from drivelens.jobs.runner import Job, list_jobs
from drivelens.learning import registry
from drivelens.services import manage
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore, restore_anyhow
from drivelens.services.checking import check_store
from drivelens.services.deleting import delete_driver
from drivelens.services.importing.one_file import import_file
from drivelens.services.reanalysis import reanalyze
from drivelens.services.retention import enforce_retention
from drivelens.services.scoring.reviews import dismiss_event
from drivelens.services.scoring.scores import fleet_scores
from drivelens.simulate import trip_table
from drivelens.store import LOCAL_MANAGER, open_store, schema
from drivelens.store.database import connect
from drivelens.store.samples import DamagedSamples, SampleReader, path_of
from drivelens.store.trips import load_trip, places_of
from tests.store.stories import BOSS, add, contents, drive, events_of, kept_on_disk, log_file, rows, run, signed_in
from tests.store.test_format import FIRST_FORMAT

HARMS = ("flipped", "cut", "emptied", "missing")
RESULTS = [schema.trips, schema.measures, schema.routes, schema.reviews]
SQLITE_PAGE = 4096


def harm(path, how, rng, at=None):
    content = bytearray(path.read_bytes())
    if how == "missing":
        path.unlink()
        return
    if how == "flipped":
        content[rng.randrange(len(content)) if at is None else at] ^= 1 << rng.randrange(8)
    else:
        del content[rng.randrange(1, len(content)) if how == "cut" else 0 :]
    path.write_bytes(content)


def file_of(store, trip_id):
    with store.reading() as connection:
        return path_of(store.samples, places_of(connection, [trip_id])[trip_id].places[0].sample_file)


@pytest.fixture
def logs(store):
    """Two files, imported as trips 1 and 2. The first has a review."""
    paths = [log_file(store, drive(day, driver=f"Driver {day}"), f"day-{day}.csv") for day in (0, 1)]
    for path in paths:
        import_file(store, LOCAL_MANAGER, path)
    dismiss_event(store, BOSS, int(events_of(store, 1)["id"][0]), "Pothole")
    return paths


@pytest.mark.parametrize("how", HARMS)
def test_damaged_samples_are_named_the_rest_carries_on_and_importing_again_mends_them(store, logs, how):
    before = contents(store, RESULTS)
    harm(file_of(store, 1), how, random.Random(1), at=500)

    (damaged,) = check_store(store, BOSS).imports
    assert (damaged.file, [(trip.id, trip.driver) for trip in damaged.trips]) == ("day-0.csv", [(1, "Driver 0")])
    with pytest.raises(DriveLensError, match=r"damaged or missing\. Import day-0\.csv again"):
        load_trip(store, BOSS, 1)
    assert reanalyze(store, LOCAL_MANAGER) == 1

    assert import_file(store, LOCAL_MANAGER, logs[0]).mended_trips == 1
    assert (check_store(store, BOSS).sound, reanalyze(store, LOCAL_MANAGER), len(kept_on_disk(store))) == (True, 2, 2)
    assert events_of(store, 1)["verdict"][0] == "dismissed"
    assert [trip.distance_m for trip in rows(store, schema.trips)] == [trip.distance_m for trip in before["trips"]]


@pytest.mark.parametrize("kind", ["as read", "first format"])
def test_no_flipped_bit_in_a_sample_file_changes_what_is_read(tmp_path, kind):
    if kind == "first format":
        shutil.unpack_archive(FIRST_FORMAT, tmp_path / "store")
    store = connect(tmp_path / "store")
    trip_id = 2 if kind == "first format" else add(store, drive()).new_trips[0]
    with store.reading() as connection:
        place = places_of(connection, [trip_id])[trip_id].places[0]
    path, rng, noticed = file_of(store, trip_id), random.Random(2), 0
    whole, right = path.read_bytes(), SampleReader(store.samples).read(place)

    for at in [*rng.sample(range(len(whole)), 200), *range(len(whole) - 1500, len(whole), 3)]:  # the layout is last
        path.write_bytes(whole)
        harm(path, "flipped", rng, at)
        try:
            read = SampleReader(store.samples).read(place)
        except DamagedSamples:
            noticed += 1
        else:
            assert read.origin == right.origin
            assert trip_table(read).equals(trip_table(right))
    assert noticed > 200


@pytest.mark.parametrize("how", HARMS)
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_damaged_database_is_named_spares_the_backup_and_is_replaced_from_it(store, logs, tmp_path, how):
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")
    before, backup, rng = contents(store, RESULTS), night.read_bytes(), random.Random(3)
    add(store, drive(day=5))
    store.engine.dispose()
    with closing(sqlite3.connect(store.home / "drivelens.sqlite")) as database:
        (page,) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'trips'").fetchone()
    harm(store.home / "drivelens.sqlite", how, rng, at=(page - 1) * SQLITE_PAGE)

    for work in (lambda opened: check_store(opened, BOSS), lambda opened: back_up(opened, LOCAL_MANAGER, night)):
        with pytest.raises(DriveLensError, match=r"database is damaged.*drivelens restore --replace"):
            work(connect(store.home))
    assert night.read_bytes() == backup

    assert restore_anyhow(LOCAL_MANAGER, night) == 2
    restored = open_store()
    assert (contents(restored, RESULTS), check_store(restored, BOSS).sound) == (before, True)
    assert len(list(store.home.rglob("*.parquet"))) == 2


def flip_in(store, column):
    """Past the column's type, as a failing disk would."""
    with store.writing() as connection:
        value = bytearray(connection.scalar(text(f"SELECT {column.name} FROM {column.table} WHERE trip_id = 1")))
        value[len(value) // 2] ^= 1
        change = text(f"UPDATE {column.table} SET {column.name} = :value WHERE trip_id = 1")
        connection.execute(change, {"value": bytes(value)})


def test_a_changed_bit_in_what_was_measured_is_named_spares_the_backup_and_is_mended(store, logs, tmp_path):
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")
    before, backup = contents(store), night.read_bytes()
    measures, routes = schema.measures.c, schema.routes.c
    for column in (measures.candidates, measures.cells, schema.speeds.c.stretches, routes.points):
        flip_in(store, column)
        works = [partial(check_store, store, BOSS), partial(back_up, store, LOCAL_MANAGER, night)]
        if column is measures.candidates:
            works += [partial(events_of, store, 1), partial(fleet_scores, store, BOSS)]
        for work in works:
            with pytest.raises(DriveLensError, match=r"is damaged\. Run `drivelens reanalyze`"):
                work()
        reanalyze(store, LOCAL_MANAGER)
        assert (contents(store), night.read_bytes()) == (before, backup)

    flip_in(store, measures.candidates)
    restore_anyhow(LOCAL_MANAGER, night)
    assert check_store(store, BOSS).sound


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_damaged_store_is_kept_when_the_backup_is_damaged_too(store, logs, tmp_path):
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")
    store.engine.dispose()
    for path in (night, store.home / "drivelens.sqlite"):
        harm(path, "cut", random.Random(4))

    with pytest.raises(DriveLensError, match=r"night\.zip is damaged"):
        restore_anyhow(LOCAL_MANAGER, night)

    assert len(list(store.home.rglob("*.parquet"))) == 2


@pytest.mark.parametrize("how", HARMS)
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_damaged_model_is_named_and_spares_the_backup(store, tmp_path, how):
    registry.activate("events", registry.shipped_model("events"))
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")
    backup = night.read_bytes()
    harm(store.home / "models" / "events.model", how, random.Random(5))

    assert check_store(store, BOSS).models == ["models/events.model"]
    with pytest.raises(DriveLensError, match=r"events\.model is (damaged|missing).*On the Models screen"):
        add(store, drive(phone=True))
    with pytest.raises(DriveLensError, match="drivelens check"):
        back_up(store, LOCAL_MANAGER, night)
    assert night.read_bytes() == backup

    restore(store, LOCAL_MANAGER, night, replace=True)
    assert check_store(store, BOSS).sound


@pytest.mark.parametrize("how", HARMS)
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_damaged_record_of_a_job_stops_nothing(store, how):
    job = Job(id="a", kind="check", title="Check", owner=BOSS, started_at=0, process_id=1, state="done")
    job.folder = store.home / "jobs" / job.id
    job.save()
    harm(job.folder / "job.json", how, random.Random(6), at=0)

    enforce_retention(store)
    assert list_jobs(store, BOSS) == []


def test_a_backup_of_damaged_samples_goes_beside_the_sound_one_and_restores_the_rest(store, logs, tmp_path):
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")
    backup = night.read_bytes()
    harm(file_of(store, 1), "cut", random.Random(7))

    with pytest.raises(DriveLensError, match=r"night\.incomplete\.zip.*drivelens check"):
        back_up(store, LOCAL_MANAGER, night)

    assert night.read_bytes() == backup
    other = connect(tmp_path / "other")
    assert restore(other, LOCAL_MANAGER, tmp_path / "night.incomplete.zip") == 2
    assert [damaged.file for damaged in check_store(other, BOSS).imports] == ["day-0.csv"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_an_empty_store_does_not_replace_a_backup_with_trips(store, logs, tmp_path):
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")

    with pytest.raises(DriveLensError, match="holds no trips"):
        back_up(connect(tmp_path / "wrong"), LOCAL_MANAGER, night)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_the_next_backup_clears_away_what_a_killed_one_left(store, logs, tmp_path):
    dying = (
        "import os, pathlib, sys; from drivelens.store import LOCAL_MANAGER, open_store; "
        "from drivelens.services.backups.making import back_up; "
        "back_up(open_store(), LOCAL_MANAGER, pathlib.Path(sys.argv[1]), lambda share, _: share > 0.5 and os._exit(9))"
    )
    night = tmp_path / "backups" / "night.zip"
    assert subprocess.run([sys.executable, "-c", dying, night], check=False).returncode == 9
    assert any(night.parent.iterdir())

    back_up(store, LOCAL_MANAGER, night)

    assert list(night.parent.iterdir()) == [night]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_the_command_names_the_trips_their_files_and_the_mend(store, logs):
    file_of(store, 2).unlink()

    done = run("check")

    assert done.returncode == 1
    assert "day-1.csv\n  trip 2, 2025-05-06, Driver 1" in done.stdout
    assert "Import each of these files again" in done.stdout


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_the_name_of_a_private_trip_s_file_stays_hidden(store):
    driver = signed_in(store, "Driver A")
    manage.set_private(store, BOSS, add(store, drive(), driver).new_trips, True)
    file_of(store, 1).unlink()

    assert [damaged.file for damaged in check_store(store, BOSS).imports] == ["A file with a private trip"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_deleted_trip_does_not_live_on_in_a_damaged_file(store):
    add(store, [drive(day, driver=f"Driver {day}") for day in (0, 1)])
    harm(path := file_of(store, 1), "cut", random.Random(8))

    delete_driver(store, BOSS, 1)

    assert not path.exists()


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_log_with_no_date_mends_its_trip_on_another_day(store, tmp_path):
    table = trip_table(drive())
    table.assign(time=(table["time"] - table["time"][0]).round(3)).to_csv(path := tmp_path / "a.csv", index=False)
    import_file(store, LOCAL_MANAGER, path, ReadOptions(date=date(2025, 3, 1)))
    before = load_trip(store, BOSS, 1).trip
    file_of(store, 1).unlink()

    again = import_file(store, LOCAL_MANAGER, path, ReadOptions(date=date(2025, 7, 2)))

    assert (again.mended_trips, again.new_trips) == (1, [])
    assert trip_table(load_trip(store, BOSS, 1).trip).equals(trip_table(before))


@pytest.mark.parametrize(("mode", "closed"), [(0o755, "."), (0o1777, "samples")])
def test_a_data_folder_that_was_there_before_is_closed_to_others(home, mode, closed):
    home.mkdir()
    home.chmod(mode)

    connect(home)

    assert (home / closed).stat().st_mode & 0o077 == 0


def test_a_role_that_may_not_make_tables_is_told_what_to_grant(home, postgres_url):
    role = f"role_{uuid.uuid4().hex}"
    with psycopg.connect(postgres_url, autocommit=True) as owner:
        owner.execute(f"CREATE ROLE {role} LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        as_role = f"{postgres_url}?user={role}"
        with pytest.raises(DriveLensError, match="GRANT USAGE, CREATE ON SCHEMA public TO"):
            connect(home, as_role)

        owner.execute(f"GRANT USAGE, CREATE ON SCHEMA public TO {role}")
        store = connect(home, as_role)
        assert add(store, drive()).new_trips == [1]
        store.engine.dispose()
