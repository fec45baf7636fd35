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
from tests.store.stories import rows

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
