"""Alerts reach a webhook and a mail server on loopback: once, in time, and never about a private trip."""

import re
from dataclasses import replace
from datetime import timedelta
from functools import cache

import pytest
from sqlalchemy import update

from drivelens.alerts.messages import Item, message_of
from drivelens.alerts.pacing import may_send
from drivelens.alerts.topics import DAY_S, HOUR_S, TOPICS
from drivelens.errors import DriveLensError
from drivelens.services import devices, manage, open_store
from drivelens.services.alerts import channels
from drivelens.services.alerts.delivery import Postman
from drivelens.services.reanalysis import reanalyze
from drivelens.services.scoring import reviews
from drivelens.simulate import PHONE, TRACKER, around_the_block, collide, cruise, simulate, stop
from drivelens.store import NotAllowed, schema
from tests.alerts.receivers import running_mail_server
from tests.store.stories import BOSS, MONDAY, add, drive, events_of, signed_in

DASHBOARD = "https://fleet.example.com/lens/"
NOW = MONDAY.timestamp() + 2 * HOUR_S
ALL_BUT_THE_DIGEST = list(TOPICS)[:-1]


@cache
def crash():
    steps = around_the_block(), cruise(kmh=50, seconds=40), collide(g=4)
    return simulate(*steps, device=replace(PHONE, sensor_hz=25), start=MONDAY).recording


@cache
def _speeding():
    steps = cruise(kmh=100, seconds=60), cruise(kmh=175, seconds=40), cruise(kmh=80, seconds=30), stop()
    return simulate(*steps, device=TRACKER, start=MONDAY).recording


def speeding(hours=0.0, **names):
    return replace(_speeding(), origin=MONDAY + timedelta(hours=hours), **names)


def subscribed(store, address, topics=ALL_BUT_THE_DIGEST):
    channels.add_channel(store, BOSS, "Dispatch", address, topics)
    return Postman(store, DASHBOARD)


def outcomes(store):
    return channels.alert_log(store, BOSS)["state"].tolist()


def test_a_collision_goes_once_with_a_link_to_its_evidence(store, hook):
    postman = subscribed(store, hook.address)
    [trip] = add(store, crash(), driver="Driver 1", vehicle="Van 7").new_trips
    postman.make_round(NOW)
    reanalyze(store, BOSS)
    for restarted in postman, Postman(store, DASHBOARD):
        restarted.make_round(NOW + HOUR_S)

    [message] = hook.received
    assert message["title"] == "DriveLens: Possible collision"
    assert "Driver 1 in Van 7" in message["message"]
    event_id = re.search(rf"{DASHBOARD}trips\?trip={trip}&event=(\d+)", message["message"])[1]
    assert reviews.load_event(store, BOSS, int(event_id))[0]["kind"] == "collision"
    assert outcomes(store) == ["sent"]


def test_an_alert_waits_for_a_channel_that_is_down(store, hook):
    postman, hook.status = subscribed(store, hook.address), 503
    add(store, speeding())
    postman.make_round(NOW)
    problem = channels.list_channels(store, BOSS)["problem"][0]
    assert "503" in problem
    assert "secret-path" not in problem
    hook.status = 200
    postman.make_round(NOW + 30)
    assert (hook.received, outcomes(store)) == ([], ["waiting"])
    postman.make_round(NOW + 61)
    assert [message["title"] for message in hook.received] == ["DriveLens: Severe speeding"]
    assert channels.list_channels(store, BOSS)["problem"].isna().all()


@pytest.mark.parametrize("change", ["private", "asked to be private", "dismissed"])
def test_what_changes_while_an_alert_waits_is_respected(change, hook):
    store = open_store()
    postman, hook.status, driver = subscribed(store, hook.address), 503, signed_in(store, "A")
    [trip] = add(store, speeding(), driver="A").new_trips
    postman.make_round(NOW)
    if change == "private":
        manage.set_private(store, BOSS, [trip], True)
    elif change == "dismissed":
        reviews.dismiss_event(store, BOSS, int(events_of(store, trip)["id"].iloc[0]), "GPS glitch")
    else:
        manage.request_privacy(store, driver, trip)
    hook.status = 200
    postman.make_round(NOW + HOUR_S)
    assert hook.received == []
    assert outcomes(store) == ([] if change == "private" else ["withdrawn"])


def test_old_trips_and_what_came_before_the_channel_send_nothing(hook, monkeypatch):
    store = open_store()
    add(store, speeding(vehicle="Van 1"))
    with monkeypatch.context() as then:
        then.setattr("drivelens.services.alerts.channels.time.time", lambda: NOW)
        postman = subscribed(store, hook.address, list(TOPICS))
    add(store, speeding(hours=-72, vehicle="Van 2"))
    postman.make_round(NOW)
    assert (hook.received, outcomes(store)) == ([], [])


def test_a_bad_day_is_a_few_messages_but_a_collision_does_not_wait(hook):
    store = open_store()
    postman = subscribed(store, hook.address)
    add(store, [speeding(hours, vehicle=f"Van {van}") for van in range(12) for hours in (0, 0.5)])
    postman.make_round(NOW)
    add(store, speeding(vehicle="Van 20"))
    postman.make_round(NOW + 100)
    assert [message["title"] for message in hook.received] == ["DriveLens: Severe speeding (12)"]
    assert "2 more in the log" in hook.received[0]["message"]
    add(store, crash(), vehicle="Van 21")
    postman.make_round(NOW + 110)
    assert hook.received[1]["title"] == "DriveLens: Possible collision, Severe speeding"


def test_at_most_ten_messages_go_in_any_day():
    sent = []
    for now in range(0, int(3 * DAY_S), 60):
        sent += [now] * may_send(now, sent, urgent=False)
    assert max(sum(first <= moment < first + DAY_S for moment in sent) for first in sent) == 10


def test_a_dispute_is_told_without_the_drivers_words(store, hook):
    postman, driver = subscribed(store, hook.address), signed_in(store, "A")
    [trip] = add(store, drive(), driver="A").new_trips
    reviews.dispute_event(store, driver, int(events_of(store, trip)["id"].iloc[0]), "I was taken ill")
    postman.make_round(NOW)
    [message] = hook.received
    assert "Dispute: A: harsh braking" in message["message"]
    assert "taken ill" not in message["message"]


@pytest.mark.parametrize(("speed", "days"), [(15.0, 1), (0.0, 3)])
def test_a_tracker_is_reported_once_each_time_that_it_falls_silent_but_not_for_a_weekend(store, hook, speed, days):
    postman = subscribed(store, hook.address)
    devices.add_device(store, BOSS, "Tracker 1")
    for heard_at, expected in (NOW, 1), (NOW + 5 * DAY_S, 2):
        with store.writing() as connection:
            connection.execute(update(schema.devices).values(heard_at=heard_at, speed=speed))
        postman.make_round(heard_at + days * DAY_S - HOUR_S)
        assert len(hook.received) == expected - 1
        for hours in 1, 16:
            postman.make_round(heard_at + days * DAY_S + hours * HOUR_S)
        assert len(hook.received) == expected
    assert f"Tracker 1 has sent nothing for {days} day" in hook.received[0]["message"]


def test_the_digest_comes_by_mail_each_monday_and_an_empty_week_is_not_called_safe():
    store = open_store()
    add(store, drive(), driver="A")
    with running_mail_server() as mail:
        postman = subscribed(store, mail.address, ["digest"])
        for days in 7.5, 8, 14.5:
            postman.make_round(MONDAY.timestamp() + days * DAY_S)
    first, second = (message.get_body(["plain"]).get_content() for message in mail.received)
    assert (mail.received[0]["To"], mail.received[0]["Subject"]) == ("boss@example.com", "DriveLens: Weekly digest")
    assert all(
        part in first for part in ("1 trip", "The fleet scored", "2 not reviewed", "?from=2025-05-05&to=2025-05-11")
    )
    assert "No trips arrived" in second


def test_a_former_managers_channel_gets_nothing(hook):
    store = open_store()
    subscribed(store, hook.address)
    add(store, speeding())
    Postman(store, DASHBOARD, ["new@example.com"]).make_round(NOW)
    assert hook.received == []
    Postman(store, DASHBOARD, [BOSS.name]).make_round(NOW)
    assert len(hook.received) == 1


def test_names_cannot_call_a_whole_chat_or_become_a_link():
    body = message_of([Item("dispute", "<!channel> @everyone [pay](x)", "review")], DASHBOARD).body
    assert not set("<@[") & set(body)


def test_only_a_manager_adds_a_channel_and_only_a_sound_one(hook):
    store = open_store()
    with pytest.raises(NotAllowed):
        channels.add_channel(store, signed_in(store, "A"), "Mine", hook.address, ["dispute"])
    for address, topics in ("boss at example", ["dispute"]), (hook.address, []):
        with pytest.raises(DriveLensError):
            channels.add_channel(store, BOSS, "Dispatch", address, topics)
    assert channels.list_channels(store, BOSS).empty
