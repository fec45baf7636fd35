"""A private trip opens for the address that its driver had at the time, whatever a manager does afterwards."""

import pytest

from drivelens.scoring import Policy
from drivelens.services import manage, retention
from drivelens.services.attention.sessions import list_sessions
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.deleting import delete_driver, undo_import
from drivelens.services.importing.one_file import import_file, list_imports
from drivelens.services.scoring.policies import save_policy
from drivelens.services.scoring.reviews import dispute_event, judge_trip, review_log
from drivelens.services.scoring.scores import Selection
from drivelens.services.scoring.trip_lists import trip_scores
from drivelens.services.staff import people
from drivelens.store import LOCAL_MANAGER, NotAllowed, schema
from drivelens.store.links import link_log
from drivelens.store.trips import list_trips, load_trip
from tests.store.stories import BOSS, MONDAY, add, drive, events_of, log_file, part, rows, run, save_session, signed_in

SECOND = "second@example.com"


@pytest.fixture
def driver(store):
    """With trip 1, which is private and has a dispute and a session."""
    viewer = signed_in(store, "Driver A")
    import_file(store, viewer, log_file(store, drive(vehicle="Van 1"), "to the clinic.csv"))
    dispute_event(store, viewer, int(events_of(store, 1)["id"][0]), "I was late")
    save_session(store, viewer.driver_id, 1)
    manage.set_private(store, BOSS, [1], True)
    return viewer


def relink(store, address, driver_id=1):
    people.edit_driver(store, BOSS, driver_id, f"Driver {driver_id}", None, address)
    return people.viewer_for(store, address, [BOSS.name])


def assert_hidden(store, viewer, trip_id=1):
    for way_in in (load_trip, judge_trip, lambda *_: manage.set_private(store, viewer, [trip_id], False)):
        with pytest.raises(NotAllowed):
            way_in(store, viewer, trip_id)
    assert list_trips(store, viewer)[["started_at", "vehicle"]].isna().all(axis=None)
    assert trip_scores(store, viewer)[["duration_s", "vehicle"]].isna().all(axis=None)
    assert review_log(store, viewer).empty
    assert list_sessions(store, viewer).empty


@pytest.mark.parametrize("address", [SECOND, BOSS.name])
def test_a_private_trip_does_not_pass_to_a_newly_linked_address(store, driver, address):
    assert trip_scores(store, driver)["vehicle"].tolist() == ["Van 1"]

    newcomer = relink(store, address)
    assert_hidden(store, newcomer)
    manage.set_private(store, BOSS, [1], True)
    assert_hidden(store, newcomer)

    assert load_trip(store, relink(store, driver.name), 1).private
    assert len(list_sessions(store, driver)) == 1


def test_the_first_address_too_opens_earlier_private_trips_only_when_linked_on_the_server(store):
    manage.set_private(store, BOSS, add(store, drive(), driver="Driver 1").new_trips, True)
    newcomer = relink(store, SECOND)
    assert_hidden(store, newcomer)
    assert_hidden(store, BOSS)

    assert run("link", "nobody", SECOND).stderr == "There is no driver called nobody.\n"
    assert run("link", "driver 1", SECOND.upper()).returncode == 0

    assert load_trip(store, newcomer, 1).private
    assert link_log(store, BOSS, 1)["author"].tolist() == [LOCAL_MANAGER.name, BOSS.name]


def test_each_change_of_address_is_logged(store, driver):
    for address in (SECOND, SECOND, ""):
        relink(store, address)

    log = link_log(store, BOSS, 1).fillna({"identity": "none"})
    assert (log["identity"].tolist(), set(log["author"])) == (["none", SECOND, driver.name], {BOSS.name})
    with pytest.raises(NotAllowed):
        link_log(store, signed_in(store, "Driver B"), 1)


@pytest.mark.parametrize("given_to", [None, "Driver B"])
@pytest.mark.parametrize("deleted_by", ["undo", "deleting its driver", "retention"])
def test_a_deleted_private_trip_comes_back_closed_to_everyone_else(store, driver, deleted_by, given_to):
    other = signed_in(store, "Driver B")
    if deleted_by == "undo":
        undo_import(store, BOSS, 1)
    elif deleted_by == "retention":
        retention.set_retention(store, BOSS, 1)
        retention.set_retention(store, BOSS, None)
    else:
        delete_driver(store, BOSS, driver.driver_id)

    (trip_id,) = add(store, drive(vehicle="Van 1"), BOSS, driver=given_to).new_trips

    for viewer in (BOSS, other):
        assert_hidden(store, viewer, trip_id)


def test_a_private_trip_comes_back_to_its_own_driver_and_only_while_it_was_private(store, driver):
    undo_import(store, BOSS, 1)
    again = add(store, drive(vehicle="Van 1"), driver)
    assert load_trip(store, driver, again.new_trips[0]).private

    manage.set_private(store, driver, again.new_trips, False)
    undo_import(store, BOSS, again.import_id)
    assert not load_trip(store, BOSS, add(store, drive(vehicle="Van 1"), driver).new_trips[0]).private


def test_a_private_trip_is_not_joined_to_one_that_a_manager_may_make_visible(store):
    whole, own = drive(vehicle="Van 1"), signed_in(store, "Driver A")
    unassigned, theirs = add(store, part(whole, 0, 0.4)).new_trips, add(store, part(whole, 0.6, 1), own).new_trips
    manage.set_private(store, BOSS, unassigned + theirs, True)

    assert "marked differently" in add(store, whole, BOSS).receipt.notes[-1]

    manage.set_private(store, BOSS, unassigned, False)
    assert [trip.private for trip in rows(store, schema.trips)] == [False, True]


def test_its_place_in_a_list_does_not_give_its_hour_away(store, driver):
    before, after = (add(store, drive(day), driver="Driver B").new_trips[0] for day in (-0.1, 0.1))
    both = people.viewer_for(store, driver.name, [driver.name])
    manage.set_passenger(store, both, [1], True)

    assert list_trips(store, both)["id"].tolist() == [after, 1, before]
    assert list_trips(store, BOSS)["id"].tolist() == [after, before, 1]
    assert not list_trips(store, BOSS)["passenger"].any()


def test_neither_another_clock_nor_a_retention_preview_gives_its_hour_away(store, driver, monkeypatch):
    """Trip 1 began at 08:00, and trip 2 at 20:00 on the same day."""
    add(store, drive(0.5), driver="Driver A")
    manage.set_private(store, BOSS, [2], True)
    monday = Selection(MONDAY.date(), MONDAY.date())

    for zone in "Pacific/Honolulu", "UTC", "Asia/Tokyo":
        save_policy(store, BOSS, Policy(time_zone=zone))
        listed = trip_scores(store, BOSS, monday)
        assert (sorted(listed.index), listed["start"].nunique()) == ([1, 2], 1)
    previews = set()
    for hours in range(24, 84, 6):
        monkeypatch.setattr(retention.time, "time", lambda hours=hours: MONDAY.timestamp() + 3600 * hours)
        previews.add(retention.preview_retention(store, BOSS, 1).trips)
    assert previews == {0, 2}


def test_a_manager_gets_neither_the_name_of_its_file_nor_a_backup(store, driver, tmp_path):
    assert list_imports(store, driver)["file_name"].tolist() == ["to the clinic.csv"]
    assert "clinic" not in list_imports(store, BOSS).to_csv()
    assert list_imports(store, BOSS, name_part="clinic").empty
    for action in (back_up, restore):
        with pytest.raises(NotAllowed):
            action(store, BOSS, tmp_path / "fleet.zip")
