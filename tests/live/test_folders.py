"""A folder into which trackers drop files."""

from datetime import timedelta

import pytest

from drivelens.errors import DriveLensError
from drivelens.services.deleting import undo_import
from drivelens.services.devices import add_device, list_devices
from drivelens.services.live.folders import FolderWatch
from drivelens.simulate import write_trip
from drivelens.store import LOCAL_MANAGER, NotAllowed, schema
from tests.live.senders import MONDAY, drive
from tests.live.stored import assert_same_trips, trips_in_file, trips_of
from tests.store.stories import BOSS, rows


@pytest.fixture
def folder(store, tmp_path):
    (tmp_path / "drop").mkdir()
    add_device(store, LOCAL_MANAGER, "Drop", "folder", vehicle="Van", folder=tmp_path / "drop")
    return tmp_path / "drop"


def look(store, times=2):
    watch = FolderWatch(store)
    for _ in range(times):
        watch.look(1.0)


def test_a_file_is_imported_once_it_has_settled_and_again_when_it_has_grown(store, folder, tmp_path):
    write_trip(drive().between(0, 150), folder / "today.csv")
    look(store, times=1)
    assert not trips_of(store)
    look(store)
    write_trip(drive(), folder / "today.csv")
    look(store)
    assert_same_trips(store, trips_of(store, "Van"), trips_in_file(drive(), tmp_path))


def test_a_file_that_stays_in_the_folder_does_not_bring_back_what_was_undone(store, folder):
    write_trip(drive(), folder / "today.csv")
    look(store)
    undo_import(store, LOCAL_MANAGER, rows(store, schema.imports)[0].id)
    look(store)
    assert not trips_of(store)
    assert (folder / "today.csv").exists()


@pytest.mark.parametrize("path", [".", "van 2"])
def test_no_file_is_watched_for_two_vehicles(store, folder, path):
    (folder / path).mkdir(exist_ok=True)
    with pytest.raises(DriveLensError, match="“Drop” already watches"):
        add_device(store, LOCAL_MANAGER, "Again", "folder", vehicle="Van 2", folder=folder / path)


def test_a_bad_file_is_named_and_holds_up_no_other(store, folder, tmp_path):
    (folder / "a.csv").write_text("name,age\nAnn,30\n")
    (folder / "link.csv").symlink_to(write_trip(drive(MONDAY + timedelta(days=1)), tmp_path / "outside.csv"))
    write_trip(drive(), folder / "z.csv")
    look(store)
    assert len(trips_of(store)) == 1
    assert list_devices(store, LOCAL_MANAGER)["problem"][0].startswith("a.csv")


def test_a_manager_who_signs_in_cannot_point_it_at_the_servers_files(store, tmp_path):
    with pytest.raises(NotAllowed):
        add_device(store, BOSS, "Drop", "folder", folder=tmp_path)
