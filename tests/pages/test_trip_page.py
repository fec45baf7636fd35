"""One trip's page, without a browser."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime

import shapely

from drivelens.paths import BUNDLE
from drivelens.recording import NO_FIXES
from drivelens.roads.zones import Zone
from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.importing.one_file import import_file
from drivelens.services.maps.road_rules import add_zones
from drivelens.services.scoring.reviews import confirm_event, judge_trip
from drivelens.simulate import TRACKER
from drivelens.store.trips import load_trip
from pages.parts.trips.open_trip import motion_of, open_trip
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.ingest.drives import save, tracker_table
from tests.roads.fleet import add_drive
from tests.roads.maps import degrees
from tests.scoring.screens import Screen


def page_of(recording):
    return Screen("trips", trip=str(store_trip(recording, "Driver A")))


def charts(screen):
    return [json.loads(chart.proto.spec) for chart in screen.app.get("plotly_chart")]


def the_map(screen):
    (found,) = (each.proto for each in screen.app.get("bidi_component") if each.proto.component_name == "map")
    return found


def test_jumping_to_a_maneuver_moves_the_same_map_and_narrows_the_timeline():
    screen = page_of(with_a_harsh_brake())
    before = the_map(screen)
    screen.app.segmented_control[0].set_value("Maneuvers").run()
    screen.app.selectbox[0].set_value(1).run()
    first, last = charts(screen)[0]["layout"]["xaxis"]["range"]
    assert last - first < 90_000
    after = the_map(screen)
    assert after.id == before.id
    assert json.loads(after.json)["view"] != json.loads(before.json)["view"]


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
        assert "may have been deleted" in screen.text
        assert "Back to the list" in screen.links


def test_a_review_does_not_make_a_trip_be_read_or_its_motion_be_estimated_again():
    trip = store_trip(with_a_harsh_brake(), "Driver A")
    stored = open_trip(trip)
    motion = motion_of(stored)
    confirm_event(open_store(), LOCAL_MANAGER, judge_trip(open_store(), LOCAL_MANAGER, trip).events["id"][0])
    assert open_trip(trip).trip.accel is stored.trip.accel
    assert motion_of(open_trip(trip)) is motion
    assert motion_of(open_trip(store_trip(with_a_harsh_brake(day=2), "Driver B"))) is not motion


def imported(path):
    outcome = import_file(open_store(), LOCAL_MANAGER, path)
    return (*outcome.new_trips, *outcome.extended_trips)[0]


def drive_in_oslo(folder, rows=slice(None)):
    return save(tracker_table(datetime(2025, 7, 3, 8, tzinfo=UTC))[rows], folder, f"to row {rows.stop}.csv")


def test_a_trip_that_a_later_file_extends_is_drawn_to_its_new_end(tmp_path):
    trip = imported(drive_in_oslo(tmp_path, slice(100)))
    before = motion_of(open_trip(trip))
    assert imported(drive_in_oslo(tmp_path, slice(100, None))) == trip
    assert len(motion_of(open_trip(trip)).time) > len(before.time)


def test_trying_the_sample_files_first_does_not_set_the_clock_of_ones_own_trips(tmp_path):
    for path in (BUNDLE / "sample_data").glob("*.*"):
        sample = imported(path)
    own = Screen("trips", trip=str(imported(drive_in_oslo(tmp_path))))
    assert own.app.title[0].value == "Thu 3 Jul 2025, 10:00"
    assert "Change the fleet's time zone" not in own.links
    assert "Change the fleet's time zone" in Screen("trips", trip=str(sample)).links


def test_a_sample_file_is_called_simulated_and_sends_nobody_to_fetch_its_roads(tmp_path):
    sample = Screen("trips", trip=str(imported(BUNDLE / "sample_data" / "tracker_trip.gpx")))
    assert "badge[Simulated]" in sample.text
    assert "speed limits are not checked" in sample.text
    assert "Get the roads" not in sample.links
    fleet = Screen("fleet")
    assert "badge[Simulated]" in fleet.text
    assert "Get the roads" not in fleet.links
    assert "The sample fleet" not in Screen("destinations").app.pills[0].options
    assert "Get the roads" in Screen("trips", trip=str(imported(drive_in_oslo(tmp_path)))).links


def test_a_driver_is_assigned_on_the_trips_own_page(tmp_path):
    store_trip(with_a_harsh_brake(), "Driver A")
    trip = imported(drive_in_oslo(tmp_path))
    screen = Screen("trips", trip=str(trip))
    screen.press("Assign a driver")
    screen.app.selectbox[0].set_value("Driver A")
    screen.button("Assign a driver").click()  # AppTest runs the whole page, which would close the dialog
    screen.app.run()
    screen.button("Assign a driver").click()
    screen.press("Save")
    assert load_trip(open_store(), LOCAL_MANAGER, trip).driver == "Driver A"


def test_lists_do_not_pass_off_an_assumed_date_or_time_as_logged():
    store_trip(replace(with_a_harsh_brake(), date_assumed=True), None)
    store_trip(with_a_harsh_brake(day=2, seed=1), None)
    assert Screen("trips").text.count("Date unknown") == 1
    starts = Screen("manage").app.dataframe[0].value["Start"]
    assert [bool(re.search(r"\d:\d\d", start)) for start in starts] == [True, False]


def test_legends_name_only_what_is_drawn():
    def mentions_dotted_lines(screen):
        return any("Dotted lines" in str(part.proto) for part in screen.app.main)

    sparse = page_of(with_a_harsh_brake(device=replace(TRACKER, fix_interval_s=10)))
    assert "60+" in sparse.text
    assert "75+" not in sparse.text
    assert not mentions_dotted_lines(sparse)
    assert mentions_dotted_lines(page_of(with_a_harsh_brake(day=2)))


def test_the_link_to_undo_an_import_opens_the_list_of_imports(tmp_path):
    imported(drive_in_oslo(tmp_path))
    manage = Screen("manage", **Screen("imports").links["Undo an import"])
    assert manage.app.session_state["section"] == "Imports"


def test_a_trip_inside_a_zone_with_a_limit_is_fully_checked_without_a_map():
    store = open_store()
    add_zones(store, LOCAL_MANAGER, [Zone("Yard", shapely.box(*degrees([(-99, -99), (3099, 99)]).ravel()), 20.0)])
    assert "Speed limits were checked on 100%" in Screen("trips", trip=str(add_drive(store))).text
