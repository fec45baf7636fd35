import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from threading import Timer

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, NullPool, create_engine, make_url, text

from drivelens.errors import DriveLensError
from drivelens.learning.registry import shipped_path
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.checking import check_store
from drivelens.services.importing.one_file import import_file
from drivelens.services.reanalysis import reanalyze
from drivelens.store import LOCAL_MANAGER, migrations, schema
from drivelens.store.database import connect
from drivelens.store.samples import SampleReader, path_of
from drivelens.store.trips import load_trip, places_of, read_trip
from tests.store.stories import add, events_of, rows, run

# A data folder as the first release wrote it. Never make it again: a later format gets a fixture of its own.
FIRST_FORMAT = Path(__file__).with_name("first_format.zip")


def assert_as_the_code_describes(store):
    with store.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_an_upgraded_store_has_the_tables_of_a_new_one(first_format, tmp_path):
    def definitions(home):
        with connect(home).reading() as connection:
            found = connection.execute(text("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"))
            return {name: sorted(re.findall(r"\w+", sql)) for name, sql in found}

    assert_as_the_code_describes(connect(first_format))
    assert definitions(first_format) == definitions(tmp_path / "new")


def test_a_store_of_the_first_format_opens_and_moves_to_either_database(store, tmp_path):
    shutil.unpack_archive(FIRST_FORMAT, tmp_path / "old")
    old = connect(tmp_path / "old")
    back_up(old, LOCAL_MANAGER, tmp_path / "old.zip")
    restore(store, LOCAL_MANAGER, tmp_path / "old.zip")

    for opened in (old, store):
        joined, private = (
            load_trip(opened, LOCAL_MANAGER, 1),
            opened.frame(schema.trips.select()).set_index("id").loc[2],
        )
        assert (joined.driver, joined.vehicle, joined.vehicle_class, private["private"]) == (
            "Driver A",
            "Van 1",
            "van",
            True,
        )
        assert (len(joined.trip.fixes), len(joined.trip.accel.time)) == (363, 2174)
        assert [maneuver.kind for maneuver in joined.maneuvers] == ["start", "left_turn", "stationary"]
        events = events_of(opened, 1)
        assert (events["kind"].tolist(), events["verdict"][0]) == (["braking", "braking"], "dismissed")
        assert events["peak_g"].tolist() == pytest.approx([0.56, 0.56], abs=0.006)
        assert reanalyze(opened, LOCAL_MANAGER) == 2
        assert events_of(opened, 1)["verdict"][0] == "dismissed"


@pytest.fixture
def first_format(tmp_path):
    shutil.unpack_archive(FIRST_FORMAT, tmp_path / "old")
    return tmp_path / "old"


def assert_whole(store):
    trip = load_trip(store, LOCAL_MANAGER, 1).trip
    assert (len(trip.fixes), len(trip.accel.time), events_of(store, 1)["verdict"][0]) == (363, 2174, "dismissed")
    assert (rows(store, schema.trips)[1].private, check_store(store, LOCAL_MANAGER).sound) == (True, True)


def test_a_backup_of_the_first_format_restores_whole(store, first_format, tmp_path):
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as backup:
        backup.write(first_format / "drivelens.sqlite", "drivelens.sqlite")
        for path in first_format.rglob("*.parquet"):
            backup.write(path, f"samples/{path.name}")

    assert restore(store, LOCAL_MANAGER, tmp_path / "old.zip") == 2

    assert_whole(store)


def test_a_postgresql_store_of_the_first_format_is_upgraded_whole(first_format, postgres_url):
    source = create_engine(f"sqlite:///{first_format / 'drivelens.sqlite'}", poolclass=NullPool)
    target, tables = create_engine(make_url(postgres_url).set(drivername="postgresql+psycopg")), MetaData()
    tables.reflect(source, only=lambda name, _: name != "alembic_version")
    with source.connect() as old, target.begin() as new:
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", str(migrations.FOLDER))
        command.upgrade(config, "0001")
        new.execute(text("DELETE FROM state"))
        for table in tables.sorted_tables:
            for row in old.execute(table.select()).mappings():
                new.execute(table.insert().values(row))
    target.dispose()
    (first_format / "drivelens.sqlite").unlink()

    assert_whole(store := connect(first_format, postgres_url))
    assert_as_the_code_describes(store)
    store.engine.dispose()


def test_a_model_that_was_in_use_in_the_first_format_is_missed_when_it_goes(first_format):
    (first_format / "models").mkdir()
    model = shutil.copy(shipped_path("events"), first_format / "models")
    store = connect(first_format)
    Path(model).unlink()

    assert check_store(store, LOCAL_MANAGER).models == ["models/events.model"]


def test_a_trip_of_the_first_format_is_known_again_under_another_name_and_mended(first_format):
    store = connect(first_format)
    with store.reading() as connection:
        trip = read_trip(SampleReader(store.samples), places_of(connection, [2])[2])
    again = add(store, trip, vehicle="Lorry", driver="Someone")
    assert (again.import_id, again.known_trips) == (None, 1)

    (file,) = (row.sample_file for row in rows(store, schema.trip_parts) if row.trip_id == 2)
    path_of(store.samples, file).write_bytes(b"")

    assert add(store, trip).mended_trips == 1
    assert_whole(store)


def test_a_private_trip_deleted_in_the_first_format_comes_back_private(first_format, tmp_path):
    with closing(sqlite3.connect(first_format / "drivelens.sqlite")) as database, database:
        # What the first release kept of the trip of 5 May below, which it had cleaned of a jump and cut at its stop.
        database.execute("INSERT INTO settings VALUES ('deleted_private_trips', '[[6065673341168178982, null]]')")
    store = connect(first_format)

    for day in (5, 20):
        places = [50 + min(s, 120) / 8000 + (s == 60) / 10 for s in range(500)]
        lines = [f"2025-05-{day:02}T08:{s // 60:02}:{s % 60:02}Z,{at:.6f},8,Van 1" for s, at in enumerate(places)]
        (tmp_path / "log.csv").write_text("\n".join(["time,latitude,longitude,vehicle_id", *lines]))
        import_file(store, LOCAL_MANAGER, tmp_path / "log.csv")

    assert [trip.private for trip in rows(store, schema.trips)[2:]] == [True, False]


def test_a_store_from_a_newer_release_is_refused(store):
    with store.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    version = store.version()

    done = run("reanalyze")

    assert (done.returncode, done.stderr) == (
        1,
        "This data comes from a newer DriveLens (format 9999): upgrade to open it.\n",
    )
    assert store.version() == version


def test_a_new_store_waits_for_another_process_that_is_making_it(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "drivelens.sqlite", isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        Timer(0.5, other.rollback).start()

        with connect(home).reading() as connection:
            assert connection.scalar(text("PRAGMA journal_mode")) == "wal"


def test_a_newer_store_s_files_are_untouched(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "drivelens.sqlite")) as newer:
        newer.executescript("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('9999')")
    before = {path: path.read_bytes() for path in home.iterdir()}

    with pytest.raises(DriveLensError, match="newer DriveLens"):
        connect(home)

    assert {path: path.read_bytes() for path in home.iterdir()} == before


@pytest.mark.parametrize("url", ["mysql://user:hunter2@localhost/fleet", "hunter2"])
def test_a_wrong_database_address_is_named_without_its_password(home, url):
    with pytest.raises(DriveLensError, match="must look like postgresql://") as refusal:
        connect(home, url)
    assert "hunter2" not in str(refusal.value)


def test_a_missing_database_gets_a_sentence(home, postgres):
    with pytest.raises(DriveLensError, match='database "absent" does not exist'):
        connect(home, f"{postgres}/absent")
