"""One trip's page, without a browser."""

import json
from dataclasses import replace

from drivelens.recording import NO_FIXES
from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.reviews import confirm_event, judge_trip
from drivelens.simulate import TRACKER
from pages.parts.trips.open_trip import motion_of, open_trip
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.scoring.screens import Screen


def page_of(recording):
    return Screen("trips", trip=str(store_trip(recording, "Driver A")))


def charts(screen):
    return [json.loads(chart.proto.spec) for chart in screen.app.get("plotly_chart")]


def test_jumping_to_a_maneuver_moves_the_same_map_and_narrows_the_timeline():
    screen = page_of(with_a_harsh_brake())
    (before,) = (each.proto for each in screen.app.get("deck_gl_json_chart"))
    screen.app.segmented_control[0].set_value("Maneuvers").run()
    screen.app.selectbox[0].set_value(1).run()
    first, last = charts(screen)[0]["layout"]["xaxis"]["range"]
    assert last - first < 90_000
    (after,) = (each.proto for each in screen.app.get("deck_gl_json_chart"))
    assert after.id == before.id
    assert json.loads(after.json)["initialViewState"] != json.loads(before.json)["initialViewState"]


def test_the_forces_are_drawn_only_when_asked_for():
    screen = page_of(with_a_harsh_brake())
    assert len(charts(screen)) == 1
    screen.app.session_state["trip-forces"] = True
    screen.app.run()
    assert charts(screen)[1]["data"][0]["type"] == "heatmap"


def test_no_points_lost_to_speeding_does_not_read_as_lawful_where_no_limit_was_checked():
    (points,) = (markup for markup in page_of(with_a_harsh_brake()).drawn if "end points" in markup)
    assert "Speed limits were not checked" in points


def test_what_a_sparse_log_cannot_show_is_said_and_not_scored_clean():
    screen = page_of(with_a_harsh_brake(device=replace(TRACKER, fix_interval_s=10)))
    assert "Not measurable: harsh braking" in screen.text
    assert "The trip gets no score" in screen.text
    assert "Score" not in [metric.label for metric in screen.app.metric]


def test_a_log_with_no_gps_and_no_date_has_a_timeline_from_zero_and_no_map():
    screen = page_of(replace(with_a_harsh_brake(), fixes=NO_FIXES, date_assumed=True))
    assert "there is no route to draw" in screen.text
    assert charts(screen)[0]["layout"]["xaxis"]["range"][0] % 86_400_000 < 1000


def test_an_address_that_names_no_trip_says_so_and_leads_back():
    for address in {"trip": "999"}, {"event": "99999999999999"}:
        screen = Screen("trips", **address)
        assert "There is no such trip" in screen.text
        assert "Back to the list" in screen.links


def test_a_review_does_not_make_a_trip_be_read_or_its_motion_be_estimated_again():
    trip = store_trip(with_a_harsh_brake(), "Driver A")
    stored = open_trip(trip)
    motion = motion_of(stored)
    confirm_event(open_store(), LOCAL_MANAGER, judge_trip(open_store(), LOCAL_MANAGER, trip).events["id"][0])
    assert open_trip(trip).trip.accel is stored.trip.accel
    assert motion_of(open_trip(trip)) is motion
    assert motion_of(open_trip(store_trip(with_a_harsh_brake(day=2), "Driver B"))) is not motion
