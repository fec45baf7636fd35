"""Collisions, severe speeding and long driving are told during the trip, and not again when it is stored."""

import re
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest

from drivelens.alerts.topics import HOUR_S
from drivelens.live.under_way import Findings, with_earlier_events
from drivelens.recording import Fixes, Recording, Sensor
from drivelens.services import devices, manage
from drivelens.services.alerts import channels
from drivelens.services.alerts.delivery import Postman
from drivelens.services.live.closing import close_trips
from drivelens.services.live.fleet import live_fleet, open_trips
from drivelens.services.live.following import follow_trips
from drivelens.services.working_hours import set_working_hours
from drivelens.simulate import PHONE, around_the_block, cruise, simulate
from drivelens.store import schema
from drivelens.units import G
from tests.alerts.test_alerts import DASHBOARD, NOW, crash, outcomes, speeding, subscribed
from tests.live import senders
from tests.live.senders import as_sent, deliver, ended_at
from tests.live.stored import trips_in_file, trips_of
from tests.live.test_privacy import FROM_NINE
from tests.store.stories import BOSS, MONDAY, add, rows


@pytest.fixture
def van(store):
    return devices.add_device(store, BOSS, "Van", driver="Ann")


def send(store, van, recording):
    deliver(store, senders.sensor_logger(as_sent(recording), van.token), now := ended_at(recording))
    follow_trips(store)
    return now


@pytest.mark.parametrize(("drive", "title"), [(crash, "Possible collision"), (speeding, "Severe speeding")])
def test_it_is_told_before_the_trip_ends_and_not_again_after(store, hook, van, drive, title):
    postman = subscribed(store, hook.address)
    now = send(store, van, drive())
    for wait_s in 30, 40:
        postman.make_round(now + wait_s)
    assert not trips_of(store)
    [message] = hook.received
    assert f"{title}: Ann in Van" in message["message"]
    assert message["message"].endswith(f"{DASHBOARD}live?device={van.id}")

    close_trips(store, now + 400)
    Postman(store, DASHBOARD).make_round(now + HOUR_S)
    assert (len(hook.received), outcomes(store)) == (1, ["sent"])
    assert channels.alert_log(store, BOSS)["link"][0].startswith(f"trips?trip={trips_of(store)[0].id}&event=")


def on_the_road(from_h, until_h):
    time = np.arange(from_h * HOUR_S, until_h * HOUR_S + 1, 30)
    return Recording(MONDAY, Fixes(time, 50 + time * 20 / 111_195, np.full(len(time), 10.0), np.full(len(time), 20.0)))


@pytest.mark.parametrize(("break_h", "told"), [(0.25, 1), (1, 0)])
def test_long_driving_is_told_while_the_driver_is_still_at_the_wheel(store, hook, van, break_h, told):
    postman = subscribed(store, hook.address)
    add(store, on_the_road(-4 - break_h, -break_h), driver="Ann", vehicle="Another van")
    postman.make_round(send(store, van, on_the_road(0, 0.4)))
    assert hook.received == []
    postman.make_round(now := send(store, van, on_the_road(0.4, 0.6)))
    assert sum("Ann in Van: 4 h 36 min of driving without a break" in one["message"] for one in hook.received) == told

    close_trips(store, now + 400)
    postman.make_round(now + HOUR_S)
    assert [link.split("?")[0] for link in channels.alert_log(store, BOSS)["link"]] == ["trips"] * told
    assert len(hook.received) == told


def test_driving_that_a_phone_sends_late_counts_towards_the_trip_under_way(store, hook):
    postman, cab = subscribed(store, hook.address), devices.add_device(store, BOSS, "Cab 3", driver="Cab 3")
    postman.make_round(send(store, cab, on_the_road(0, 5)))
    [message] = hook.received
    assert re.search("Long driving: Cab 3: (4 h 59|5 h 0) min", message["message"])
    assert channels.alert_log(store, BOSS)["name"].tolist() == ["Cab 3"]


def test_a_trip_counts_though_its_vehicle_set_out_again_before_it_was_closed(store, hook, van, tmp_path):
    postman, rolling = subscribed(store, hook.address), on_the_road(0, 4.7)
    standing = (rolling.fixes.time > 4 * HOUR_S) & (rolling.fixes.time <= 4 * HOUR_S + 240)
    north = 50 + np.cumsum(np.where(standing, 1, 600)) / 111_195
    whole = as_sent(replace(rolling, fixes=replace(rolling.fixes, latitude=north, speed=20.0 * ~standing)))
    for from_h, until_h in pairwise([0, 1, 2, 3, 4, 4.1, 4.7]):
        assert hook.received == []
        postman.make_round(now := send(store, van, whole.between(from_h * HOUR_S, until_h * HOUR_S + 1)))
    assert "Long driving: Ann in Van: 4 h 3" in hook.received[0]["message"]

    close_trips(store, now + 400)
    postman.make_round(now + HOUR_S)
    assert len(hook.received) == 1
    spans = [(trip.started_at - MONDAY.timestamp(), trip.ended_at - MONDAY.timestamp()) for trip in trips_of(store)]
    assert spans == [(one.trip.start_s, one.trip.end_s) for one in trips_in_file(whole, tmp_path)]


def test_a_vehicle_with_no_driver_is_judged_on_its_open_trip_alone(store, hook):
    postman, lorry = subscribed(store, hook.address), devices.add_device(store, BOSS, "Lorry")
    for hour in range(5):
        assert hook.received == []
        postman.make_round(send(store, lorry, on_the_road(hour, hour + 1)))
    assert "Long driving: Lorry: 5 h 0 min of driving without a break" in hook.received[0]["message"]


def test_a_knock_is_not_told_when_the_vehicle_drives_on(store, hook, van):
    steps = around_the_block(), cruise(kmh=50, seconds=90)
    calm = simulate(*steps, device=replace(PHONE, sensor_hz=25), start=MONDAY).recording
    at_s, up = calm.end_s - 40, np.median(calm.accel.xyz, axis=0)
    level = np.cross(up, [1, 1, 1]) / np.linalg.norm(np.cross(up, [1, 1, 1]))
    blow = np.outer(np.abs(calm.accel.time - at_s) < 0.08, 3 * G * level)
    knocked = replace(calm, accel=Sensor(calm.accel.time, calm.accel.xyz + blow))
    postman = subscribed(store, hook.address)

    now = send(store, van, knocked.between(0, at_s + 8))
    assert "collision" in [one["kind"] for one in open_trips(store, live_fleet(store, BOSS, now))[van.id].events]
    postman.make_round(now)
    rest = knocked.between(at_s + 8, knocked.end_s)
    deliver(store, senders.sensor_logger(as_sent(rest), van.token), now := ended_at(rest))
    postman.make_round(now)  # which has not been analysed yet
    follow_trips(store)
    postman.make_round(now + 10)
    assert hook.received == []


@pytest.mark.parametrize("hidden_for_a_while", [False, True])
def test_one_that_could_not_go_on_the_way_goes_with_the_stored_trip(store, hook, van, hidden_for_a_while):
    postman, hook.status = subscribed(store, hook.address), 503
    postman.make_round(now := send(store, van, speeding()))
    assert outcomes(store) == ["waiting"]
    hook.status = 200
    if hidden_for_a_while:
        devices.set_paused(store, BOSS, van.id, True)
        postman.make_round(now + 100)
        assert (hook.received, outcomes(store)) == ([], [])
    close_trips(store, now + 400)
    postman.make_round(now + 400)
    [message] = hook.received
    assert message["title"] == "DriveLens: Severe speeding"
    assert "trips?trip=" in message["message"]


def test_nothing_is_told_of_a_trip_outside_working_hours(store, hook, van):
    postman = subscribed(store, hook.address)
    set_working_hours(store, BOSS, [rows(store, schema.vehicles)[0].id], FROM_NINE)
    postman.make_round(now := send(store, van, replace(speeding(), origin=MONDAY + timedelta(minutes=59))))
    close_trips(store, now + 400)
    postman.make_round(now + 400)
    assert (hook.received, outcomes(store)) == ([], [])


def test_an_episode_that_began_long_ago_can_still_turn_severe():
    mild = {"kind": "speeding", "start_s": 0, "end_s": 600, "severity": "mild", "speed": 37, "peak_g": None}
    severe = mild | {"start_s": 310, "end_s": 610, "severity": "severe", "speed": 48}
    for first, then in (mild, severe), (severe | {"start_s": 0}, mild | {"start_s": 310, "end_s": 610}):
        [event] = with_earlier_events(Findings(events=[first]), [then], from_at=310)
        assert event == severe | {"start_s": 0, "seconds": 610}


def test_a_waiting_alert_follows_its_event_when_late_reports_move_the_trips_start(store, hook, van):
    postman, hook.status = subscribed(store, hook.address), 503
    requests = senders.owntracks(as_sent(speeding()), van.token)
    senders.deliver_and_close(store, requests[55:], NOW)
    postman.make_round(NOW)
    senders.deliver_and_close(store, requests[:55], NOW + 500)
    hook.status = 200
    postman.make_round(NOW + 1000)
    assert (len(hook.received), outcomes(store)) == (1, ["sent"])


def test_naming_a_trips_driver_does_not_tell_of_it_again(store, hook):
    postman = subscribed(store, hook.address)
    [trip] = add(store, speeding()).new_trips
    postman.make_round(NOW)
    manage.reassign(store, BOSS, [trip], driver="Ann")
    Postman(store, DASHBOARD).make_round(NOW + HOUR_S)
    assert len(hook.received) == 1
