"""Pauses, working hours, private trips, retention, deleting and backups hold for what devices send."""

import time
from datetime import UTC, datetime, timedelta
from datetime import time as clock
from zoneinfo import ZoneInfo

import pytest

from drivelens.live.hours import WorkingHours
from drivelens.services import devices, manage, retention
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.deleting import delete_driver
from drivelens.services.live.closing import close_trips
from drivelens.services.live.fleet import POSITION, just_ended, live_fleet, open_trips
from drivelens.services.live.following import follow_trips
from drivelens.services.staff import people
from drivelens.services.working_hours import set_working_hours
from drivelens.store import LOCAL_MANAGER, NotAllowed, schema
from drivelens.store.database import connect
from tests.live import senders
from tests.live.senders import MONDAY, deliver, deliver_and_close, drive, ended_at
from tests.live.stored import trips_of
from tests.store.stories import BOSS, add, rows, signed_in

FROM_NINE = WorkingHours(weekdays=frozenset(range(5)), start=clock(9), end=clock(17), zone=ZoneInfo("UTC"))


@pytest.fixture
def van(store):
    return devices.add_device(store, LOCAL_MANAGER, "Van", driver="Ann")


def under_way(store, van, recording):
    deliver(store, senders.owntracks(recording, van.token), now := ended_at(recording))
    follow_trips(store)
    return now


def assert_hidden(store, now, state):
    fleet = live_fleet(store, BOSS, now)
    assert fleet["state"].tolist() == [state]
    assert fleet[[*POSITION, "event_at"]].isna().all(axis=None)
    assert open_trips(store, fleet) == {}


def test_a_vehicle_is_moving_then_silent_or_parked_and_its_brake_shows_on_the_way(store, van):
    now = under_way(store, van, drive().between(0, drive().end_s - 20))
    fleet = live_fleet(store, BOSS, now)
    assert [event["kind"] for event in open_trips(store, fleet)[van.id].events] == ["braking"]
    assert [live_fleet(store, BOSS, now + wait)["state"].item() for wait in (0, 200)] == ["moving", "silent"]
    now = under_way(store, van, drive())
    assert [live_fleet(store, BOSS, now + wait)["state"].item() for wait in (200, 270_000)] == ["parked", "silent"]
    assert live_fleet(store, signed_in(store, "Bob"), now).empty


def test_an_event_stays_once_on_a_trip_that_outlasts_the_minutes_that_are_analysed(store, van, monkeypatch):
    monkeypatch.setattr("drivelens.services.live.following.WINDOW_S", 15.0)
    for until_s in range(30, round(drive().end_s) + 15, 15):
        now = under_way(store, van, drive().between(until_s - 30, until_s))
    (trip,) = open_trips(store, live_fleet(store, BOSS, now)).values()
    assert ([event["kind"] for event in trip.events], trip.started_at) == (["braking"], MONDAY.timestamp())


def test_what_a_phone_records_during_a_pause_is_never_stored_however_late_it_arrives(store, van, monkeypatch):
    ann, now = signed_in(store, "Ann"), under_way(store, van, drive())
    with pytest.raises(NotAllowed):
        devices.set_paused(store, signed_in(store, "Bob"), van.id, True)
    for paused, moment in (True, now + 60), (False, now + 7200):
        with monkeypatch.context() as then:
            then.setattr(time, "time", lambda moment=moment: moment)
            devices.set_paused(store, ann, van.id, paused)
        if paused:
            assert_hidden(store, now + 61, "paused")
    later = [drive(MONDAY + timedelta(hours=hours)) for hours in (1, 3)]
    deliver_and_close(store, [sent for one in later for sent in senders.owntracks(one, van.token)], now + 86_400)
    assert [round((trip.started_at - MONDAY.timestamp()) / 3600) for trip in trips_of(store)] == [0, 3]


def test_outside_working_hours_a_vehicle_is_not_shown_and_its_trips_are_private(store, van):
    ann, early = signed_in(store, "Ann"), drive(MONDAY + timedelta(minutes=58))
    set_working_hours(store, BOSS, [rows(store, schema.vehicles)[0].id], FROM_NINE)
    assert_hidden(store, now := under_way(store, van, early), "private")  # though it is past nine by then
    close_trips(store, now + 400)
    assert_hidden(store, now + 400, "private")
    assert (len(just_ended(store, BOSS, 0, 9)), len(just_ended(store, ann, 0, 9))) == (0, 1)

    now = under_way(store, van, drive(MONDAY + timedelta(hours=3)))
    assert live_fleet(store, BOSS, now)["latitude"].notna().all()
    close_trips(store, now + 400)
    add(store, drive(MONDAY + timedelta(days=5, hours=3)), vehicle="Van", driver="Ann")  # a file, on Saturday
    assert [trip.private_to for trip in trips_of(store)] == [ann.name, None, ann.name]


def test_where_a_trip_that_turned_private_ended_is_not_shown(store, van):
    close_trips(store, now := under_way(store, van, drive()) + 400)
    manage.set_private(store, BOSS, [trips_of(store)[0].id], True)
    assert_hidden(store, now, "private")
    deliver(store, senders.owntracks(senders.parked(drive(), 2000, hop=0.0006), van.token), now + 2000)
    follow_trips(store)
    assert_hidden(store, now + 2000, "private")  # though its receiver has hopped since


def test_retention_erases_waiting_reports_and_the_last_position(store, van):
    under_way(store, van, drive(datetime.now(UTC).replace(microsecond=0) - timedelta(days=3)))
    retention.set_retention(store, BOSS, 2)
    (device,) = rows(store, schema.devices)
    assert (device.latitude, device.rest_latitude) == (None, None)
    assert not rows(store, schema.reports) + rows(store, schema.trips_under_way)


def test_deleting_a_driver_disconnects_their_phone_and_erases_its_open_trip(store, van):
    now = under_way(store, van, drive())
    delete_driver(store, BOSS, people.add_driver(store, BOSS, "Ann"))
    deliver_and_close(store, senders.owntracks(drive(), van.token), now)
    assert not any(rows(store, table) for table in (schema.devices, schema.reports, schema.trips, schema.drivers))


def test_a_backup_holds_the_trip_that_is_under_way(store, van, tmp_path):
    now = under_way(store, van, drive())
    back_up(store, LOCAL_MANAGER, tmp_path / "fleet.zip")
    restored = connect(tmp_path / "elsewhere")
    restore(restored, LOCAL_MANAGER, tmp_path / "fleet.zip")
    close_trips(restored, now + 400)
    assert len(trips_of(restored)) == 1
    restored.engine.dispose()


def test_reports_of_a_private_trip_that_come_again_do_not_show_it(store, van):
    close_trips(store, now := under_way(store, van, drive()) + 400)
    manage.set_private(store, BOSS, [trips_of(store)[0].id], True)
    deliver(store, senders.owntracks(drive(), van.token), now + 60)
    follow_trips(store)
    assert_hidden(store, now + 60, "private")


def test_a_trip_turns_private_when_late_reports_show_that_it_began_before_working_hours(store, van):
    set_working_hours(store, BOSS, [rows(store, schema.vehicles)[0].id], FROM_NINE)
    early = drive(MONDAY + timedelta(minutes=59))
    requests = senders.owntracks(early, van.token)
    for late_s, part, private in (0, requests[70:], False), (500, requests[:70], True):
        deliver_and_close(store, part, ended_at(early) + late_s)
        assert [trip.private for trip in trips_of(store)] == [private]
