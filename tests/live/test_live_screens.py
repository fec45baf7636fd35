"""The Live screen for a driver, and the Devices tab, without a browser."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from drivelens.roster import Roster
from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.devices import add_device, list_devices, status_of
from drivelens.services.live.fleet import hidden_vehicles, live_fleet
from drivelens.services.live.following import follow_trips
from drivelens.services.staff import people
from drivelens.services.vehicles import vehicle_states
from drivelens.services.working_hours import set_working_hours
from drivelens.store.rosters import write_roster
from tests.alerts.test_on_the_way import on_the_road
from tests.live import senders
from tests.live.test_privacy import FROM_NINE
from tests.scoring.screens import Screen
from tests.store.stories import signed_in


def report_a_drive(store, name, **owners):
    recording = senders.drive(datetime.now(UTC) - timedelta(seconds=senders.drive().end_s))
    token = add_device(store, LOCAL_MANAGER, name, **owners).token
    senders.deliver(store, senders.owntracks(recording, token), time.time())
    follow_trips(store)


def test_a_driver_sees_only_their_own_vehicle_and_can_pause_it():
    store = open_store()
    report_a_drive(store, "Tracker 1", vehicle="Van <b>1")
    report_a_drive(store, "Tracker 2", vehicle="Van 2", driver="Bob")
    ann, van_id = signed_in(store, "Ann"), people.add_vehicle(store, LOCAL_MANAGER, "Van <b>1")
    with store.writing() as connection:
        write_roster(connection, van_id, Roster(ann.driver_id))

    screen = Screen("live", ann)
    assert "Van &lt;b&gt;1" in screen.text
    assert "Harsh braking" in screen.text
    assert "Van 2" not in screen.text
    screen.press("Pause tracking")
    assert list_devices(store, LOCAL_MANAGER)["paused"].tolist() == [True, False]
    assert Screen("live").text.count("Harsh braking") == 1


def test_long_driving_is_among_the_events_without_a_click_on_the_vehicle():
    store = open_store()
    van, set_out = add_device(store, LOCAL_MANAGER, "Van", driver="Ann"), datetime.now(UTC) - timedelta(hours=5)
    recording = senders.as_sent(replace(on_the_road(0, 5), origin=set_out))
    senders.deliver(store, senders.sensor_logger(recording, van.token), time.time())
    follow_trips(store)
    assert re.search("Van · .* of driving without a break", Screen("live").text)
    assert "Time for a break" in Screen("live", device=str(van.id)).text


def test_no_screen_tells_when_a_vehicle_reported_outside_its_working_hours():
    store = open_store()
    report_a_drive(store, "Van")
    assert vehicle_states(store, LOCAL_MANAGER)["reported_at"].notna().all()
    another_day = FROM_NINE.model_copy(update={"weekdays": frozenset({(datetime.now(UTC).weekday() + 3) % 7})})
    set_working_hours(store, LOCAL_MANAGER, [people.add_vehicle(store, LOCAL_MANAGER, "Van")], another_day)

    assert vehicle_states(store, LOCAL_MANAGER)["reported_at"].isna().all()
    assert " ago" not in Screen("live").text
    [device] = list_devices(store, LOCAL_MANAGER).to_dict("records")
    now = time.time()
    assert " ago" not in status_of(device, now, hidden_vehicles(store, LOCAL_MANAGER, now))


def test_a_speed_is_marked_as_an_estimate_until_the_route_has_proved_its_unit():
    store, whole = open_store(), senders.drive()
    token = add_device(store, LOCAL_MANAGER, "Van", "osmand").token  # which sends m/s, while this phone sends knots
    cruising_s = float(whole.fixes.time[whole.fixes.speed > 0.97 * whole.fixes.speed.max()][-1]) - 10
    drive = senders.drive(datetime.fromtimestamp(round(time.time() - cruising_s), UTC))
    senders.deliver(store, senders.traccar_client_form(drive.between(0, cruising_s - 2), token), time.time())
    follow_trips(store)
    assert int(re.search(r">about (\d+) km/h", Screen("live").text)[1]) == pytest.approx(70, abs=15)
    senders.deliver(
        store, senders.traccar_client_form(last := drive.between(cruising_s - 2, cruising_s), token), time.time()
    )
    follow_trips(store)
    assert f">{last.fixes.speed[-1] * 3.6:.0f} km/h" in Screen("live").text


def test_a_phone_that_lies_still_over_a_weekend_is_parked_and_only_later_silent():
    report_a_drive(store := open_store(), "Van")
    states = [live_fleet(store, LOCAL_MANAGER, time.time() + hours * 3600)["state"].item() for hours in (65, 73)]
    assert states == ["parked", "silent"]


@pytest.mark.parametrize(
    ("fixes", "state"),
    [
        ([(0, 0), (60, 500)], "silent"),
        ([(0, 0), (60, 500), (120, 510)], "parked"),
        ([(0, 0), (900, 5000)], "silent"),
        ([(0, 0), (900, 10)], "parked"),
    ],
)
def test_a_tracker_that_sends_no_speed_is_parked_only_once_it_was_seen_standing(fixes, state):
    token, start = add_device(store := open_store(), LOCAL_MANAGER, "Taxi").token, round(time.time()) - 1500
    queries = [f"id={token}&timestamp={start + s}&lat={50 + metres / 111_000}&lon=8" for s, metres in fixes]
    senders.deliver(store, [senders.Sent("osmand", query, "") for query in queries], time.time())
    assert live_fleet(store, LOCAL_MANAGER, time.time())["state"].item() == state


def test_without_a_destination_model_a_chosen_vehicle_says_how_to_get_one():
    report_a_drive(open_store(), "Van")
    screen = Screen("live", device="1")
    assert "limit unknown" in screen.text
    assert "Train a destination model to see them" in screen.links
