"""Late reports of a trip that someone has meanwhile reassigned or made private."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from drivelens.recording import NO_FIXES, Fixes, Sensor
from drivelens.services import manage
from drivelens.services.devices import add_device
from drivelens.services.live.disconnecting import reassign_device
from drivelens.services.staff.people import add_driver
from drivelens.store import LOCAL_MANAGER, schema
from tests.live import senders
from tests.live.senders import MONDAY, deliver_and_close, drive, parked
from tests.live.stored import assert_same_trips, trips_in_file, trips_of
from tests.store.stories import add, rows

LATER = MONDAY.timestamp() + 86_400


@pytest.fixture
def token(store):
    return add_device(store, LOCAL_MANAGER, "Van", driver="Ann").token


def send(store, requests):
    deliver_and_close(store, requests, LATER + 1000 * len(rows(store, schema.imports)))


def minutes_later(minutes, token):
    return senders.owntracks(drive(MONDAY + timedelta(minutes=minutes)), token)


def owners(store):
    return [(trip.driver_id, trip.vehicle_id) for trip in trips_of(store)]


@pytest.mark.parametrize("late", [slice(None, 80), slice(60, 140), slice(120, None)], ids=["start", "middle", "end"])
@pytest.mark.parametrize("given", [{"driver": "Bob"}, {"vehicle": "Car"}], ids=["driver", "vehicle"])
def test_they_extend_a_reassigned_trip_and_the_next_trip_is_the_devices_again(store, token, tmp_path, late, given):
    requests = senders.owntracks(drive(), token)
    send(store, [sent for sent in requests if sent not in requests[late]])
    (trip,), (usual,) = trips_of(store), owners(store)
    manage.reassign(store, LOCAL_MANAGER, [trip.id], **given)
    (chosen,) = owners(store)
    send(store, requests[late] + minutes_later(20, token))
    assert (owners(store), trips_of(store)[0].id) == ([chosen, usual], trip.id)
    assert_same_trips(store, trips_of(store)[:1], trips_in_file(drive(), tmp_path))


def northwards(token, from_minute, until_minute, stood_minutes=0):
    """A fix a minute at 72 km/h, from one halt to the next."""
    time = np.arange(from_minute, until_minute) * 60.0
    speed = np.pad(np.full(len(time) - 2, 20.0), 1)
    fixes = Fixes(time, 50 + (time - 60 * stood_minutes) / 5550, 10 + 0 * time, speed)
    return senders.owntracks(replace(drive(), fixes=fixes), token)


def minutes_of(store):
    return [tuple((at - MONDAY.timestamp()) / 60 for at in (one.started_at, one.ended_at)) for one in trips_of(store)]


def test_a_reassigned_trip_does_not_take_the_rest_of_the_trip_after_it(store, token):
    send(store, northwards(token, 0, 10) + northwards(token, 19, 30, stood_minutes=10))
    manage.reassign(store, LOCAL_MANAGER, [trips_of(store)[0].id], vehicle="Car")
    send(store, northwards(token, 30, 40, stood_minutes=10))
    assert minutes_of(store) == [(0, 9), (19, 39)]


def test_a_reassigned_trip_grows_for_hours(store, token):
    send(store, northwards(token, 0, 20))
    manage.reassign(store, LOCAL_MANAGER, [trips_of(store)[0].id], driver="Bob")
    send(store, northwards(token, 20, 120))
    send(store, northwards(token, 120, 180))
    assert minutes_of(store) == [(0, 179)]


def test_a_device_that_changes_hands_on_the_way_gives_the_rest_to_its_new_driver(store, token):
    requests, (device,) = senders.owntracks(drive(), token), rows(store, schema.devices)
    send(store, requests[:120])
    reassign_device(store, LOCAL_MANAGER, device.id, None, bob := add_driver(store, LOCAL_MANAGER, "Bob"))
    send(store, requests[120:])
    assert [trip.driver_id for trip in trips_of(store)] == [device.driver_id, bob]


def test_the_start_of_a_private_trip_is_private_though_a_visible_trip_came_before(store, token):
    requests = minutes_later(20, token)
    send(store, minutes_later(0, token) + requests[100:])
    manage.set_private(store, LOCAL_MANAGER, [trips_of(store)[1].id], True)
    send(store, requests[:100])
    assert [trip.private for trip in trips_of(store)] == [False, True]
    assert trips_of(store)[1].started_at == MONDAY.timestamp() + 1200


def test_the_start_of_a_trip_joins_it_when_it_comes_with_fixes_from_after_the_trip(store, token, tmp_path):
    requests = senders.owntracks(drive(), token)
    send(store, requests[100:])
    send(store, requests[:100] + senders.owntracks(parked(drive(), 900), token)[60:])
    assert_same_trips(store, trips_of(store), trips_in_file(drive(), tmp_path))


@pytest.mark.parametrize("given", [{}, {"driver": "Bob"}], ids=["private", "reassigned and private"])
def test_a_stretch_without_gps_passes_its_privacy_to_the_trip_that_it_led_to(store, token, given):
    recording = drive(phone=True)
    requests = senders.sensor_logger(replace(recording, fixes=recording.fixes.between(100, np.inf)), token)
    send(store, requests[:40])
    (trip,) = trips_of(store)
    manage.reassign(store, LOCAL_MANAGER, [trip.id], **given)
    manage.set_private(store, LOCAL_MANAGER, [trip.id], True)
    send(store, requests[40:])
    assert [(one.id, one.private, one.distance_m > 0) for one in trips_of(store)] == [(trip.id, True, True)]


def test_a_stored_drive_without_gps_stays_when_the_phone_streams_on_until_the_next(store, token):
    blind = replace(drive(phone=True), fixes=NO_FIXES)
    time = np.arange(blind.end_s + 0.1, 900, 0.1)
    still = blind.accel.xyz[-1] + np.random.default_rng(0).normal(0, 0.01, (len(time), 3))
    standing = replace(blind, accel=Sensor(time, still), gyro=None, mag=None)
    send(store, senders.sensor_logger(blind, token))
    (first,) = trips_of(store)
    later = drive(MONDAY + timedelta(seconds=900), phone=True)
    send(store, senders.sensor_logger(standing, token) + senders.sensor_logger(later, token))
    assert (trips_of(store)[0], len(trips_of(store))) == (first, 2)


def day_of(token, *drives):
    """Gives the reports between two minutes of a day: one every ten seconds, driving between these minutes."""
    time = np.arange(0, 7200, 10.0)
    speed = 20.0 * sum((time > 60 * start) & (time <= 60 * end) for start, end in drives)
    fixes = Fixes(time, 50 + np.cumsum(speed) / 11_100, 10 + np.sin(time) / 1e5, speed)
    requests = senders.owntracks(replace(drive(), fixes=fixes), token)
    return lambda from_minute, until_minute: requests[round(6 * from_minute) : round(6 * until_minute)]


def whole_minutes_of(store):
    return [(int(start), int(end)) for start, end in minutes_of(store)]


def hide(store, position, **given):
    trip_ids = [trips_of(store)[position].id]
    manage.reassign(store, LOCAL_MANAGER, trip_ids, **given)
    manage.set_private(store, LOCAL_MANAGER, trip_ids, True)


def test_a_few_fixes_that_came_alone_do_not_cut_a_private_trip_in_two(store, token):
    day = day_of(token, (0, 110))
    send(store, day(100, 110))
    hide(store, 0, driver="Bob")
    for late in day(30, 30.2), day(30.2, 100), day(0, 30):
        send(store, late)
    assert (whole_minutes_of(store), trips_of(store)[0].private) == ([(0, 109)], True)


def test_no_visible_trip_is_drawn_across_a_private_one(store, token):
    day = day_of(token, (0, 0.8), (4, 5))
    send(store, day(3, 5))
    hide(store, 0, vehicle="Car")
    for late in day(5, 15), day(0, 1):
        send(store, late)
    assert whole_minutes_of(store) == [(0, 0), (3, 5)]
    assert [trip.private for trip in trips_of(store)] == [False, True]


def test_a_batch_that_reaches_across_trips_with_other_marks_is_not_left_out(store, token):
    day = day_of(token, (0, 10), (15, 30))
    send(store, day(0, 3) + day(5, 25))
    manage.set_passenger(store, LOCAL_MANAGER, [trips_of(store)[1].id], True)
    send(store, day(3, 5) + day(25, 30))
    assert whole_minutes_of(store) == [(0, 10), (14, 29)]
    assert rows(store, schema.devices)[0].problem is None


def test_parked_fixes_that_were_stored_with_an_earlier_trip_do_not_split_a_later_one(store, token):
    day = day_of(token, (0, 10), (80, 100))
    for batch in day(0, 15) + day(110, 112), day(75, 90), day(90, 110):
        send(store, batch)
    assert whole_minutes_of(store) == [(0, 10), (79, 100)]


def test_reassigning_a_trip_does_not_move_the_end_of_the_one_before(store, token):
    day = day_of(token, (0, 10), (13.5, 30), (40, 50))
    send(store, day(0, 20))
    first = trips_of(store)[0]
    manage.reassign(store, LOCAL_MANAGER, [trips_of(store)[1].id], vehicle="Car")
    send(store, day(20, 55))
    assert (trips_of(store)[0], whole_minutes_of(store)[1:]) == (first, [(13, 30), (39, 50)])


@pytest.mark.parametrize(("private", "expected"), [(0, [(0, 69), (70, 74)]), (1, [(0, 4), (5, 74)])])
def test_what_links_a_visible_trip_to_a_private_one_is_private(store, token, private, expected):
    day = day_of(token, (0, 75))
    send(store, day(0, 5) + day(70, 75))
    hide(store, private)
    send(store, day(5, 70))
    assert whole_minutes_of(store) == expected
    assert [trip.private for trip in trips_of(store)] == [private == 0, private == 1]


def test_reports_that_fill_a_hole_can_move_the_end_of_their_trip_back(store, token):
    day = day_of(token, (0, 10))
    send(store, day(0, 9) + day(11.5, 20))
    send(store, day(9, 11.5))
    assert minutes_of(store) == [(0, 10.5)]


def test_a_trip_that_is_given_to_another_vehicle_is_not_continued_by_that_vehicles_tracker(store, token):
    van, car = day_of(token, (0, 20)), day_of(add_device(store, LOCAL_MANAGER, "Car").token, (12, 30))
    send(store, van(0, 10))
    manage.reassign(store, LOCAL_MANAGER, [trips_of(store)[0].id], vehicle="Car")
    send(store, van(10, 25) + car(10, 35))
    assert whole_minutes_of(store) == [(0, 20), (10, 30)]


def test_a_second_device_in_the_vehicle_continues_a_private_trip(store, token):
    second = add_device(store, LOCAL_MANAGER, "Tracker", vehicle="Van").token
    send(store, day_of(token, (0, 20))(0, 10))
    hide(store, 0)
    send(store, day_of(second, (0, 20))(10, 25))
    assert (whole_minutes_of(store), trips_of(store)[0].private) == ([(0, 20)], True)


def test_a_device_continues_an_imported_trip_in_a_batch_that_holds_fixes_from_before_it(store, token):
    later = drive(MONDAY + timedelta(minutes=20))
    add(store, later.between(0, 100), vehicle="Van")
    before = senders.owntracks(parked(drive(), 300), token)
    send(store, before + senders.owntracks(later.between(101, np.inf), token))
    assert minutes_of(store) == [(20, pytest.approx(20 + later.end_s / 60, abs=0.5))]
