"""A session beside its trip."""

import json
from dataclasses import replace

import numpy as np
import pytest

from drivelens.attention.training.simulated import simulate_session
from drivelens.attention.watching.on_trip import in_words_before, standstills
from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.attention.sessions import save_session
from drivelens.services.scoring.reviews import judge_trip
from drivelens.services.trips import TripSearch, load_trip, trip_ids
from drivelens.simulate.faces import Act
from drivelens.spans import Span
from tests.scoring.screens import Screen
from tests.store.stories import add, drive


@pytest.mark.parametrize("screen", ["trips", "review"])
def test_an_event_says_what_the_driver_did_before_it_and_its_chart_has_their_lane(screen):
    store = open_store()
    add(store, [drive()], driver="A")
    trip = load_trip(store, LOCAL_MANAGER, *trip_ids(store, LOCAL_MANAGER, TripSearch()))
    event = next(judge_trip(store, LOCAL_MANAGER, trip.id, trip.trip.start_s).events.itertuples())
    address = {"trip": str(trip.id), "event": str(event.id)}
    assert "s before" not in Screen(screen, **address).text
    glance = replace(simulate_session([Act(10), Act(2.4, yaw=50), Act(10)]), source="camera")
    save_session(store, LOCAL_MANAGER, glance, trip.driver_id, trip.started_at + event.start_s - 13, trip.id)
    shown = Screen(screen, **address)
    assert "In the 6 s before this event: eyes off the road for 2.4 s." in shown.text
    assert "Driver, on camera" in shown.text
    traces = json.loads(shown.app.get("plotly_chart")[0].proto.spec)["data"]
    assert ["Eyes off the road · 2.4 s"] in [trace.get("hovertext") for trace in traces]


def test_time_that_the_camera_missed_is_said_and_overlapping_sessions_count_once():
    done = [Span("on_road", 0, 7), Span("eyes_closed", 7, 8)] * 2
    assert in_words_before(done, 10) == "In the 6 s before this event: camera paused for 2.0 s; eyes closed for 1.0 s."


def test_a_gap_or_an_unknown_speed_is_no_standstill():
    time, speed = np.array([[0, 1, 2, 3, 60, 61, 62, 63], [9, 0, 0, 0, 0, np.nan, np.nan, 9]])
    assert standstills(time, speed, 100) == [Span("standstill", 1, 3)]
