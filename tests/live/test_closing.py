"""When a trip closes, and what late reports do to it."""

import random
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from drivelens.live.assembling import UNIT_UNKNOWN
from drivelens.recording import Fixes
from drivelens.services.devices import add_device, list_devices
from drivelens.services.drives import storing
from drivelens.services.importing.one_file import list_imports
from drivelens.services.live.closing import LONGEST_WAIT_S, close_trips
from drivelens.services.live.disconnecting import reassign_device, remove_device
from drivelens.services.live.following import follow_trips
from drivelens.services.staff.people import add_driver
from drivelens.store import LOCAL_MANAGER, schema
from drivelens.store.samples import FIX_FIELDS
from tests.live import senders
from tests.live.senders import MONDAY, deliver, deliver_and_close, drive, ended_at, parked
from tests.live.stored import assert_same_trips, trips_in_file, trips_of
from tests.store.stories import events_of, rows

LATER = MONDAY.timestamp() + 86_400


@pytest.fixture
def token(store):
    return add_device(store, LOCAL_MANAGER, "Van", driver="Ann").token


def test_a_trip_closes_soon_after_the_stop_that_ends_it_and_not_at_a_red_light(store, token):
    recording = drive()
    deliver(store, senders.owntracks(recording, token), stopped_at := ended_at(recording))
    for count, sent in enumerate(senders.owntracks(parked(recording, 250), token), start=1):
        deliver(store, [sent], stopped_at + 10 * count)
        close_trips(store, stopped_at + 10 * count)
        assert 10 * count > 150 or not trips_of(store)
    (trip,) = trips_of(store)
    assert events_of(store, trip.id)["kind"].tolist() == ["braking"]
    assert list_imports(store, LOCAL_MANAGER).empty


def test_a_trip_that_closed_in_silence_ends_where_the_next_fix_shows_it_to(store, token, tmp_path):
    recording, standing = drive(), parked(drive(), 700).fixes[np.r_[:14, -1]]
    deliver(store, senders.owntracks(recording, token), now := ended_at(recording))
    for fixes, wait_s in (standing[:-1], 140), (standing[-1:], 700):
        deliver_and_close(store, senders.owntracks(replace(recording, fixes=fixes), token), now + wait_s)
    columns = (np.r_[getattr(recording.fixes, name), getattr(standing, name)] for name in FIX_FIELDS)
    assert_same_trips(store, trips_of(store), trips_in_file(replace(recording, fixes=Fixes(*columns)), tmp_path))


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("sender", [senders.traccar_client_json, senders.sensor_logger])
def test_late_reports_in_any_order_extend_the_closed_trip_into_the_files(store, token, tmp_path, sender, order):
    recording = drive(phone=sender is senders.sensor_logger)
    requests = sender(recording, token)
    shuffled, third = random.Random(0).sample(requests, len(requests)), len(requests) // 3
    lots = [
        [requests[::2], requests[1::2]],
        [requests[third : 2 * third], requests[2 * third :], requests[:third], requests],
        [shuffled[:third], shuffled[third // 2 : -2], shuffled[-2:-1], shuffled[-1:]],
        [requests[:100] + requests[101:], requests],
    ][order]
    first_ids = []
    for number, lot in enumerate(lots):
        deliver_and_close(store, lot, LATER + 1000 * number)
        first_ids.append(trips_of(store)[0].id)

    assert_same_trips(store, trips_of(store), trips_in_file(recording, tmp_path))
    assert len(set(first_ids)) == 1
    assert not rows(store, schema.reports)


def phone_without_gps(from_s, until_s):
    recording = drive(phone=True)
    time = recording.fixes.time
    return replace(recording, fixes=recording.fixes[(time < from_s) | (time >= until_s)])


def test_driving_before_a_phones_first_fix_is_not_stored_as_an_earlier_trip(store, token, tmp_path):
    recording = phone_without_gps(0, 60)
    deliver(store, senders.sensor_logger(recording, token), now := ended_at(recording))
    follow_trips(store)
    assert trips_of(store) == []
    close_trips(store, now + 400)
    assert_same_trips(store, trips_of(store), trips_in_file(recording, tmp_path))


@pytest.mark.parametrize("without_gps", [(0, 60), (100, 160)], ids=["before the first fix", "in a tunnel"])
def test_late_reports_join_a_stretch_that_was_stored_without_gps(store, token, tmp_path, without_gps):
    recording, (first, stop) = phone_without_gps(*without_gps), without_gps
    requests = senders.sensor_logger(recording, token)
    for number, lot in enumerate([requests[first:stop], requests[stop:], requests[:first]]):
        deliver_and_close(store, lot, LATER + 1000 * number)
        assert len(trips_of(store)) == 1
    assert_same_trips(store, trips_of(store), trips_in_file(recording, tmp_path))


def test_a_drive_without_gps_stays_a_trip_when_the_next_one_has_gps(store, token):
    blind = phone_without_gps(0, np.inf)
    for recording in blind, drive(MONDAY + timedelta(seconds=blind.end_s + 240), phone=True):
        deliver_and_close(store, senders.sensor_logger(recording, token), ended_at(recording))
    assert [events_of(store, trip.id)["kind"].tolist() for trip in trips_of(store)] == [["braking"], ["braking"]]


@pytest.mark.parametrize("app", ["other", "traccar-client", "osmand"])
@pytest.mark.parametrize("sender", [senders.osmand, senders.traccar_client_form])
def test_a_querys_speeds_are_right_in_knots_and_in_metres_a_second_whichever_app_was_named(store, app, sender):
    token, recording = add_device(store, LOCAL_MANAGER, "Van", app).token, drive()
    deliver_and_close(store, sender(recording, token), LATER)
    assert trips_of(store)[0].max_speed == pytest.approx(recording.fixes.speed.max(), rel=0.02)


def test_a_unit_that_the_fixes_cannot_settle_is_not_guessed(store, token):
    recording = drive()
    deliver_and_close(store, senders.traccar_client_form(replace(recording, fixes=recording.fixes[::40]), token), LATER)
    assert trips_of(store)[0].max_speed < recording.fixes.speed.max()
    assert list_devices(store, LOCAL_MANAGER)["problem"].tolist() == [UNIT_UNKNOWN]


def test_an_iphones_opposite_sign_is_found_and_remembered_for_its_late_reports(store, token, tmp_path):
    recording = drive(phone=True)
    requests = senders.sensor_logger(recording, token, iphone=True)
    deliver_and_close(store, requests[:60] + requests[70:], LATER)
    deliver_and_close(store, requests[60:70], LATER + 1000)
    assert_same_trips(store, trips_of(store), trips_in_file(recording, tmp_path))


def test_a_parked_receiver_makes_no_imports_until_its_samples_have_waited_long(store, token):
    recording = drive()
    deliver_and_close(store, senders.owntracks(recording, token), now := ended_at(recording))
    deliver_and_close(store, senders.owntracks(parked(recording, 2000, hop=0.0006), token), now + 2000)
    assert len(rows(store, schema.imports)) == 1
    close_trips(store, now + 2001 + LONGEST_WAIT_S)
    assert (len(trips_of(store)), len(rows(store, schema.imports)), rows(store, schema.reports)) == (1, 2, [])


def test_reports_stay_until_their_trip_is_stored(store, token, monkeypatch):
    with monkeypatch.context() as failing:
        failing.setattr(storing, "hide_outside_hours", lambda *_: 1 / 0)
        deliver_and_close(store, requests := senders.owntracks(drive(), token), LATER)
    assert (len(rows(store, schema.reports)), trips_of(store)) == (len(requests), [])
    assert "are kept" in list_devices(store, LOCAL_MANAGER)["problem"][0]
    close_trips(store, LATER + 1000)
    assert len(trips_of(store)) == 1


def test_an_open_trip_stays_with_its_driver_when_the_device_changes_hands_or_is_removed(store, token):
    (device,), bob = rows(store, schema.devices), add_driver(store, LOCAL_MANAGER, "Bob")
    deliver(store, senders.owntracks(drive(), token), LATER)
    reassign_device(store, LOCAL_MANAGER, device.id, None, bob)
    deliver(store, senders.owntracks(drive(MONDAY + timedelta(hours=3)), token), LATER)
    remove_device(store, LOCAL_MANAGER, device.id)
    assert [trip.driver_id for trip in trips_of(store)] == [device.driver_id, bob]
