"""A data folder of the second format (revision 0009). Never make it again: a later format gets a fixture of its own."""

import shutil
from pathlib import Path

import pytest

from drivelens.services import LOCAL_MANAGER
from drivelens.services.alerts.channels import list_channels
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.checking import check_store
from drivelens.services.live.closing import close_trips
from drivelens.services.reanalysis import reanalyze
from drivelens.store import schema
from drivelens.store.database import connect
from drivelens.store.trips import load_trip
from drivelens.units import KMH
from tests.store.stories import MONDAY, add, drive, events_of, rows

SECOND_FORMAT = Path(__file__).with_name("second_format.zip")


def assert_whole(store):
    joined = load_trip(store, LOCAL_MANAGER, 1)
    assert (joined.driver, joined.vehicle, len(joined.trip.fixes)) == ("Driver A", "van 1", 363)
    assert events_of(store, 1)["verdict"].tolist() == ["dismissed", "unreviewed"]
    assert [trip.private for trip in rows(store, schema.trips)] == [False, True, False]
    (episode,) = events_of(store, 3).itertuples()
    assert (episode.street, episode.verdict, episode.limit) == ("School", "confirmed", pytest.approx(30 * KMH, 0.01))
    assert list_channels(store, LOCAL_MANAGER)["topics"].tolist() == [["collision"]]
    assert check_store(store, LOCAL_MANAGER).sound


def test_it_opens_whole_and_moves_to_either_database_with_its_roads_shifts_and_waiting_reports(store, tmp_path):
    shutil.unpack_archive(SECOND_FORMAT, tmp_path / "old")
    old = connect(tmp_path / "old")
    assert_whole(old)
    back_up(old, LOCAL_MANAGER, tmp_path / "old.zip")
    restore(store, LOCAL_MANAGER, tmp_path / "old.zip")
    assert reanalyze(store, LOCAL_MANAGER) == 3
    assert_whole(store)

    close_trips(store, MONDAY.timestamp() + 4 * 86_400)
    [at_night] = add(store, drive(7.7, vehicle="Van 1")).new_trips
    assert load_trip(store, LOCAL_MANAGER, 4).vehicle == "Van 2"
    assert load_trip(store, LOCAL_MANAGER, at_night).driver == "Driver B"
