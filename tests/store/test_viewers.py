"""What a manager, a driver and a stranger can each see and do."""

from functools import partial

import pandas as pd
import pytest

from drivelens.services import deleting, demo_fleet, manage, retention
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.importing.one_file import list_imports
from drivelens.services.reanalysis import reanalyze
from drivelens.services.staff import people
from drivelens.services.trips import IN_QUEUE, Queue
from drivelens.store import LOCAL_MANAGER, NotAllowed, Viewer, settings
from drivelens.store.trips import count_trips, has_trips, list_trips, load_trip, trips_of
from tests.store.stories import BOSS, add, contents, drive, signed_in

STRANGER = Viewer("stranger@example.com")


@pytest.fixture
def fleet(store):
    """Trip 1 is Driver A's, trip 2 is Driver B's, and trip 3 is no one's."""
    add(store, drive(day=0), driver="Driver A", vehicle="Van 1")
    add(store, drive(day=1), driver="Driver B", vehicle="Van 2")
    add(store, drive(day=2), vehicle="Van 2")
    return signed_in(store, "Driver A")


def test_a_driver_sees_only_their_own_and_a_stranger_nothing(store, fleet):
    assert list_trips(store, fleet)["id"].tolist() == [1]
    assert people.list_drivers(store, fleet)["name"].tolist() == ["Driver A"]
    assert people.list_vehicles(store, fleet)["name"].tolist() == ["Van 1"]
    assert list_imports(store, fleet).empty
    for viewer, trip_id in [(fleet, 2), (fleet, 3), (fleet, 99), (fleet, 10**30), (STRANGER, 1), (STRANGER, 3)]:
        with pytest.raises(NotAllowed, match="There is no such trip, or you may not see it"):
            load_trip(store, viewer, trip_id)
    assert not has_trips(store, STRANGER)
    for listing in (list_trips, people.list_drivers, people.list_vehicles, people.list_groups, list_imports):
        assert listing(store, STRANGER).empty


def test_an_address_makes_a_manager_a_driver_both_or_no_one(store, fleet):
    assert people.viewer_for(store, " Driver.A@Example.com", []) == Viewer("driver.a@example.com", False, 1)
    assert people.viewer_for(store, "driver.a@example.com", ["DRIVER.A@example.com"]).manager
    assert people.viewer_for(store, BOSS.name, [BOSS.name]) == BOSS
    assert people.viewer_for(store, "who@example.com", [BOSS.name]) is None
    assert people.viewer_for(store, "", [""]) is None


def test_a_driver_can_change_nothing_that_is_a_manager_s(store, fleet, tmp_path):
    before = contents(store)
    attempts = [
        (manage.reassign, [2], 1),
        (manage.assign_by_vehicle,),
        (manage.set_passenger, [1], True),
        (manage.set_private, [1], True),
        (manage.set_private, [2], False),
        (manage.request_privacy, 2),
        (manage.decline_privacy, [1]),
        (people.add_driver, "C"),
        (people.edit_driver, 2, "Driver B", None, fleet.name),
        (people.edit_vehicle, 1, "Van 1", "car"),
        (people.edit_group, 1, "G", [1]),
        (people.delete_vehicle, 1),
        (deleting.delete_driver, 1),
        (deleting.undo_import, 1),
        (retention.set_retention, 1),
        (retention.preview_retention, 1),
        (settings.set_setting, "key", 1),
        (demo_fleet.load_sample_fleet,),
        (demo_fleet.remove_sample_fleet,),
        (back_up, tmp_path / "backup.zip"),
        (restore, tmp_path / "backup.zip"),
        (reanalyze,),
    ]
    for action, *arguments in attempts:
        with pytest.raises(NotAllowed):
            action(store, fleet, *arguments)
    assert contents(store) == before


def test_what_a_driver_uploads_is_their_own_whatever_it_says(store, fleet):
    named = [drive(day=5, driver="Driver B"), drive(day=6, driver="Driver C")]

    ids = add(store, named, fleet, driver="Driver B").new_trips

    assert [load_trip(store, fleet, trip_id).driver for trip_id in ids] == ["Driver A"] * 2
    assert len(people.list_drivers(store, BOSS)) == 2
    with pytest.raises(NotAllowed):
        add(store, drive(day=7), STRANGER)


def test_a_private_trip_shows_a_manager_only_its_date_and_distance(store, fleet):
    manage.request_privacy(store, fleet, 1)
    assert count_trips(store, BOSS, IN_QUEUE[Queue.ASKED_TO_BE_PRIVATE]) == 1

    manage.set_private(store, BOSS, [1], True)

    row = list_trips(store, BOSS).set_index("id").loc[1]
    assert (str(row["date"]), row["distance_m"] > 1000) == ("2025-05-05", True)
    assert all(pd.isna(row[name]) for name in ("started_at", "ended_at", "time_zone", "vehicle"))
    assert count_trips(store, BOSS, trips_of(vehicle_id=1)) == 0
    assert load_trip(store, fleet, 1).private
    ways_in = [partial(load_trip, trip_id=1), partial(manage.set_private, trip_ids=[1], private=False)]
    for way_in in [*ways_in, partial(manage.reassign, trip_ids=[1], driver=2)]:
        with pytest.raises(NotAllowed):
            way_in(store, BOSS)


def test_its_driver_or_a_manager_without_sign_in_can_make_a_trip_visible_again(store, fleet):
    for viewer in (fleet, LOCAL_MANAGER):
        manage.set_private(store, BOSS, [1], True)
        assert manage.may_unhide(store, viewer, 1)
        manage.set_private(store, viewer, [1], False)
        assert not load_trip(store, BOSS, 1).private


def test_preferences_are_each_viewer_s_own(store, fleet):
    settings.set_preference(store, fleet, "streets", True)

    assert settings.get_preference(store, fleet, "streets", False)
    assert not settings.get_preference(store, BOSS, "streets", False)
