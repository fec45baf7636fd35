from datetime import UTC, datetime

import pytest

from drivelens.errors import DriveLensError
from drivelens.services import manage, retention
from drivelens.services.attention.sessions import list_sessions
from drivelens.services.deleting import delete_driver, undo_import
from drivelens.services.importing.one_file import import_file, list_imports
from drivelens.services.scoring.reviews import dispute_event, load_event, review_log
from drivelens.services.staff import people
from drivelens.store import LOCAL_MANAGER, schema
from drivelens.store.rows import insert_rows
from drivelens.store.settings import set_preference
from drivelens.store.trips import count_trips, list_trips, load_trip
from tests.store.stories import (
    BOSS,
    MONDAY,
    add,
    contents,
    drive,
    events_of,
    log_file,
    rows,
    save_session,
    signed_in,
    trips_on_disk,
)


def save_model(store, trip_id):
    with store.writing() as connection:
        connection.execute(schema.destination_models.insert().values(created_at=0, source="x", content=b"m"))
        connection.execute(schema.destination_model_trips.insert().values(model_id=1, trip_id=trip_id))


def test_unassigned_trips_wait_in_a_queue_until_they_have_a_driver(store):
    first, *_ = add(store, [drive(day, vehicle=f"Van {day % 2}") for day in range(3)]).new_trips
    version = store.version()

    manage.reassign(store, BOSS, [first], people.add_driver(store, BOSS, "Driver A"))
    assert count_trips(store, BOSS, manage.UNASSIGNED) == 2
    assert manage.assign_by_vehicle(store, BOSS) == 2

    listed = list_trips(store, BOSS)
    assert listed["driver"].tolist() == ["Van 0", "Van 1", "Driver A"]
    assert listed["vehicle"].tolist() == ["Van 0", "Van 1", "Van 0"]
    assert store.version() != version


def test_a_private_trip_among_many_is_left_as_it_is_and_a_refusal_adds_no_driver(store):
    private, *others = add(store, [drive(day) for day in range(3)], driver="Driver A").new_trips
    manage.set_private(store, BOSS, [private], True)
    with pytest.raises(DriveLensError, match="private trip cannot be reassigned"):
        manage.reassign(store, BOSS, [private], "Driver B", "Van 9")
    assert people.list_drivers(store, BOSS)["name"].tolist() == ["Driver A"]
    assert people.list_vehicles(store, BOSS).empty

    assert manage.reassign(store, BOSS, [private, *others], "Driver B") == 2
    assert list_trips(store, BOSS)["driver"].tolist() == ["Driver B", "Driver B", "Driver A"]
    assert manage.set_passenger(store, BOSS, [private, *others], True) == 2
    assert manage.set_private(store, BOSS, [private, *others], False) == 2
    assert list_trips(store, BOSS)["private"].tolist() == [False, False, True]


def test_a_reassigned_trip_does_not_show_its_new_driver_the_former_ones_dispute(store):
    former, new = signed_in(store, "Driver A"), signed_in(store, "Driver B")
    trip_ids = add(store, drive(), former).new_trips
    event_id = int(events_of(store, trip_ids[0])["id"][0])
    dispute_event(store, former, event_id, "That was my colleague")

    manage.reassign(store, BOSS, trip_ids, new.driver_id)

    for viewer, entries in ((new, 0), (BOSS, 1)):
        assert len(review_log(store, viewer)) == len(load_event(store, viewer, event_id)[1]) == entries


def test_names_and_addresses_are_checked(store):
    first, second = signed_in(store, "Driver A"), signed_in(store, "Driver B")
    refusals = {
        "already a driver called": (" driver a ", None),
        "already signs in as Driver A": ("Driver B", first.name.upper()),
        "not an e-mail address": ("Driver B", "driver b"),
        "between 1 and 200": ("  ", None),
    }
    for message, (name, identity) in refusals.items():
        with pytest.raises(DriveLensError, match=message):
            people.edit_driver(store, BOSS, second.driver_id, name, None, identity)


def test_a_name_is_the_same_however_its_accents_are_encoded(store):
    assert len({people.add_driver(store, BOSS, name) for name in ("Caf\u00e9 van", "CAFE\u0301 VAN")}) == 1


def test_a_reassigned_trip_leaves_its_session_with_the_former_driver(store):
    former, new = signed_in(store, "Driver A"), signed_in(store, "Driver B")
    trip_ids = add(store, drive(), former).new_trips
    save_session(store, former.driver_id, trip_ids[0])

    manage.reassign(store, BOSS, trip_ids, new.driver_id)
    manage.set_private(store, BOSS, trip_ids, True)
    delete_driver(store, BOSS, new.driver_id)

    assert len(list_sessions(store, former)) == 1


def test_deleting_a_group_or_a_vehicle_keeps_drivers_and_trips(store):
    (trip_id,) = add(store, drive(), driver="Driver A", vehicle="Van 1").new_trips
    group_id = people.add_group(store, BOSS, "North")
    people.edit_group(store, BOSS, group_id, "North'; --", [1])
    assert people.list_drivers(store, BOSS)["group"].tolist() == ["North'; --"]

    people.delete_group(store, BOSS, group_id)
    people.delete_vehicle(store, BOSS, 1)

    stored = load_trip(store, BOSS, trip_id)
    assert (stored.driver, stored.vehicle, stored.vehicle_class) == ("Driver A", None, "car")


def test_an_undone_import_leaves_nothing_and_can_be_made_again(store):
    path = log_file(store, drive(driver="Driver A", vehicle="Van 1"))
    first = import_file(store, BOSS, path)

    undo_import(store, BOSS, first.import_id)

    assert (any(contents(store).values()), trips_on_disk(store)) == (False, 0)
    assert import_file(store, BOSS, path).new_trips > first.new_trips  # an old link never opens the new trip


def test_an_undo_spares_names_that_were_there_before_or_have_been_set_up_since(store):
    people.add_driver(store, BOSS, "Driver A")
    imported = add(store, drive(), driver="Driver A", vehicle="Van 1")
    people.edit_vehicle(store, BOSS, 1, "Van 1", "van")

    undo_import(store, BOSS, imported.import_id)

    assert (len(people.list_drivers(store, BOSS)), len(people.list_vehicles(store, BOSS))) == (1, 1)


def test_rows_of_one_column_are_inserted_whole(store):
    with store.writing() as connection:
        insert_rows(connection, schema.groups, [{"name": "North"}, {"name": "South"}])
    assert people.list_groups(store, BOSS)["name"].tolist() == ["North", "South"]


def test_after_an_undo_a_later_file_brings_back_what_it_had_skipped(store):
    first = add(store, drive(vehicle="Van 1"))
    both = log_file(store, [drive(vehicle="Van 1"), drive(day=1, vehicle="Van 1")])
    import_file(store, BOSS, both)
    undo_import(store, BOSS, first.import_id)

    assert len(import_file(store, BOSS, both).new_trips) == 1
    assert list_imports(store, BOSS)["trips"].tolist() == [1, 1]


def test_a_deleted_driver_is_gone_from_every_table_and_file(store):
    leaver = signed_in(store, "Leaver")
    gone, kept = add(store, [drive(driver="Leaver"), drive(day=1, north=1, driver="Stayer")]).new_trips
    (private,) = add(store, drive(day=2), leaver).new_trips
    dispute_event(store, leaver, int(events_of(store, gone)["id"][0]), "Leaver disagrees")
    set_preference(store, leaver, "streets", True)
    save_session(store, leaver.driver_id)
    save_model(store, gone)
    manage.set_private(store, BOSS, [private], True)
    people.edit_driver(store, BOSS, leaver.driver_id, "Leaver", None, "leaver.anew@example.com")
    fixes = len(load_trip(store, BOSS, kept).trip.fixes)

    delete_driver(store, BOSS, leaver.driver_id)

    assert "leaver" not in str(contents(store)).lower()
    assert not any(b"eaver" in path.read_bytes() for path in store.home.glob("*.sqlite*"))
    assert (trips_on_disk(store), rows(store, schema.sessions)) == (1, [])
    assert [model.content for model in rows(store, schema.destination_models)] == [None]
    assert len(load_trip(store, BOSS, kept).trip.fixes) == fixes
    assert people.viewer_for(store, leaver.name, []) is None


def test_a_trip_that_turns_private_retires_its_model_and_takes_its_session_when_deleted(store):
    imported = add(store, drive(), driver="Driver A")
    save_model(store, imported.new_trips[0])
    save_session(store, 1, imported.new_trips[0])

    manage.set_private(store, BOSS, imported.new_trips, True)
    assert [model.content for model in rows(store, schema.destination_models)] == [None]

    undo_import(store, BOSS, imported.import_id)
    assert rows(store, schema.sessions) == []


def test_retention_is_off_until_set_and_deletes_what_its_preview_said(store):
    today = (datetime.now(UTC) - MONDAY).days
    _, recent = add(store, [drive(day=today - 40), drive(day=today - 20)], driver="Driver A").new_trips
    save_session(store, 1)
    assert retention.enforce_retention(store) == retention.Expired()

    preview = retention.preview_retention(store, LOCAL_MANAGER, 30)
    assert (preview.trips, preview.drivers, preview.sessions, count_trips(store, BOSS)) == (1, 1, 1, 2)

    assert retention.set_retention(store, LOCAL_MANAGER, 30) == preview
    assert (list_trips(store, BOSS)["id"].tolist(), trips_on_disk(store)) == ([recent], 1)
    assert rows(store, schema.sessions) == []
    assert "kept for 30 days" in add(store, drive()).receipt.notes[-1]
