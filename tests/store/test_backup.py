import subprocess
import sys
import zipfile

import numpy as np
import pytest

from drivelens.errors import DriveLensError
from drivelens.jobs import runner
from drivelens.learning.registry import shipped_path
from drivelens.services import api_tokens, devices, manage, retention
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore, restore_anyhow
from drivelens.services.live.disconnecting import remove_device
from drivelens.services.scoring.reviews import dismiss_event
from drivelens.services.staff import people
from drivelens.store import LOCAL_MANAGER, NotAllowed, open_store, schema, settings
from drivelens.store.database import connect
from drivelens.store.trips import load_trip
from tests.store.stories import BOSS, add, contents, drive, events_of, rows, run, signed_in, trips_on_disk

OWN_MODEL = shipped_path("fatigue").read_bytes()
APART_FROM_FILE_NAMES = [t for t in schema.metadata.sorted_tables if t not in (schema.state, schema.trip_parts)]


@pytest.fixture
def laptop(tmp_path):
    """A SQLite store with something of every kind, and its backup in fleet.zip."""
    store = connect(tmp_path / "laptop")
    first, second = add(store, [drive(phone=True, driver="Driver Å"), drive(day=1, driver="Driver B")]).new_trips
    dismiss_event(store, BOSS, int(events_of(store, first)["id"][0]), "Pothole")
    manage.set_private(store, BOSS, [second], True)
    settings.set_setting(store, BOSS, "retention_days", 9000)
    (store.home / "models").mkdir()
    (store.home / "models" / "fatigue.model").write_bytes(OWN_MODEL)
    (store.home / "sign-in.toml").write_text("secret")
    back_up(store, LOCAL_MANAGER, tmp_path / "fleet.zip")
    return store


def test_a_backup_goes_from_sqlite_into_either_database_and_back(laptop, store, tmp_path):
    assert run("restore", tmp_path / "fleet.zip").stdout.startswith("Restored 2 trips")
    assert run("backup", tmp_path / "again.zip").returncode == 0
    third = connect(tmp_path / "third")
    restore(third, LOCAL_MANAGER, tmp_path / "again.zip")

    for copy in (store, third):
        assert contents(copy, APART_FROM_FILE_NAMES) == contents(laptop, APART_FROM_FILE_NAMES)
        np.testing.assert_array_equal(load_trip(copy, BOSS, 1).trip.gyro.xyz, load_trip(laptop, BOSS, 1).trip.gyro.xyz)
        assert (copy.home / "models" / "fatigue.model").read_bytes() == OWN_MODEL
        assert not (copy.home / "sign-in.toml").exists()
    assert add(store, drive(day=1, driver="Driver B")).known_trips == 1
    assert add(store, drive(day=2, driver="Driver C")).new_trips == [3]
    assert (tmp_path / "again.zip").stat().st_mode & 0o077 == 0


def test_restoring_over_data_needs_asking_for_and_then_leaves_none_of_it(laptop, store, tmp_path):
    add(store, drive(day=9), driver="Someone")
    with pytest.raises(DriveLensError, match="--replace"):
        restore(store, LOCAL_MANAGER, tmp_path / "fleet.zip")

    restore(store, LOCAL_MANAGER, tmp_path / "fleet.zip", replace=True)

    assert people.list_drivers(store, LOCAL_MANAGER)["name"].tolist() == ["Driver B", "Driver Å"]
    assert trips_on_disk(store) == len(rows(store, schema.trips)) == 2


def test_a_damaged_backup_is_refused_and_harms_nothing(laptop, store, tmp_path):
    add(store, drive(day=9))
    before, whole = contents(store), (tmp_path / "fleet.zip").read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "flipped.zip").write_bytes(whole[: len(whole) // 2] + b"flipped" + whole[len(whole) // 2 + 7 :])
    for name, member, content in [
        ("other", "a.csv", "time"),
        ("hollow", "drivelens.sqlite", ""),
        ("text", "drivelens.sqlite", "x" * 999),
    ]:
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr(member, content)

    for name in ("cut", "flipped", "other", "hollow", "text"):
        with pytest.raises(DriveLensError, match=f"{name}.zip is damaged"):
            restore(store, LOCAL_MANAGER, tmp_path / f"{name}.zip", replace=True)

    assert (contents(store), trips_on_disk(store)) == (before, 1)


def test_a_killed_restore_changes_nothing_and_its_copy_is_cleared_away(laptop, store, tmp_path, monkeypatch):
    dying = (
        "import os, pathlib, sys; from drivelens.store import LOCAL_MANAGER, open_store; "
        "from drivelens.services.backups.restoring import restore; "
        "restore(open_store(), LOCAL_MANAGER, pathlib.Path(sys.argv[1]), "
        "progress=lambda share, _: share > 0.9 and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", dying, tmp_path / "fleet.zip"], check=False).returncode == 9
    monkeypatch.setattr(runner, "KEPT_S", -60)

    retention.enforce_retention(store)

    assert (any(contents(store).values()), trips_on_disk(store)) == (False, 0)
    assert not list(store.home.glob("*/**/*.sqlite"))


def test_a_backup_takes_the_place_of_an_earlier_one_and_of_no_other_kind_of_file(laptop, tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as logs:
        logs.writestr("Location.csv", "time,latitude,longitude")
    for path in (laptop.home / "drivelens.sqlite", tmp_path / "logs.zip"):
        with pytest.raises(DriveLensError, match="is not a backup"):
            back_up(laptop, LOCAL_MANAGER, path)
    assert back_up(laptop, LOCAL_MANAGER, tmp_path / "fleet.zip") == 2


@pytest.mark.parametrize("lost", [False, True])
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_restore_revives_no_revoked_token_even_if_the_database_is_lost(store, tmp_path, lost):
    add(store, drive())
    tokens = [api_tokens.add_token(store, BOSS, name) for name in ("Kept", "Leaked")]
    phones = [devices.add_device(store, BOSS, name) for name in ("Kept", "Revoked", "Renewed", "Removed")]
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")
    api_tokens.revoke_token(store, BOSS, "Leaked")
    for end, phone in zip((devices.revoke_device, devices.renew_token, remove_device), phones[1:], strict=True):
        end(store, BOSS, phone.id)
    store.engine.dispose()
    if lost:
        (store.home / "drivelens.sqlite").unlink()

    restore_anyhow(LOCAL_MANAGER, night)

    assert [bool(api_tokens.find_token(open_store(), token, None)) for token in tokens] == [True, False]
    assert [bool(phone.token_hash) for phone in rows(open_store(), schema.devices)] == [True, False, False, False]


def test_trips_that_turned_private_since_a_backup_stay_private_when_it_is_restored(store, tmp_path):
    driver = signed_in(store, "Driver A")
    add(store, [drive(day) for day in (0, 1)], driver)
    back_up(store, LOCAL_MANAGER, night := tmp_path / "night.zip")
    manage.set_private(store, BOSS, [1, *add(store, drive(2), driver).new_trips], True)

    restore_anyhow(LOCAL_MANAGER, night)
    add(store, drive(2), driver)

    assert [trip.private_to for trip in rows(store, schema.trips)] == [driver.name, None, driver.name]
    with pytest.raises(NotAllowed):
        load_trip(store, BOSS, 1)
