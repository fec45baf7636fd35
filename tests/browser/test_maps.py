"""The map, judged by what shows on the screen."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image
from playwright.sync_api import expect

from drivelens.geodesy import wrap
from drivelens.paths import BUNDLE
from drivelens.roads.tiles import PALETTES
from drivelens.services.importing.one_file import import_file
from drivelens.services.maps.road_rules import list_zones
from drivelens.store import LOCAL_MANAGER, open_store
from pages.parts.theme import COLOURS, PRIMARY, SEQUENTIAL, channels
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.browser.driving import select_box, settle
from tests.roads.fleet import add_drive, add_roads

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True, "device_scale_factor": 3}
BACKGROUND = channels("#f0f4f7")
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def canvas(page):
    return page.get_by_test_id("map").get_by_role("img", name="Map")


def tooltip(page):
    return page.get_by_test_id("map").get_by_role("tooltip")


def pixels_in(page, *colours):
    """Where the map has exactly those colours, in the window's coordinates."""
    page.evaluate(TWO_FRAMES)
    expect(canvas(page)).to_have_attribute("aria-busy", "false")
    picture = np.asarray(Image.open(io.BytesIO(canvas(page).screenshot(scale="css"))).convert("RGB"))
    rows, columns = np.nonzero((picture[:, :, None] == np.array(colours)[:, :3]).all(axis=3).any(axis=2))
    box = canvas(page).bounding_box()
    return np.column_stack([columns + box["x"], rows + box["y"]])


def marker(page):
    return pixels_in(page, channels(COLOURS["braking"])).mean(axis=0)


def route(page):
    return pixels_in(page, *map(channels, SEQUENTIAL))


def middle(page, right=0, down=0):
    box = canvas(page).bounding_box()
    return np.array([box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def swipe(page, starts, ends):
    """With a finger for each start."""
    session = page.context.new_cdp_session(page)
    for step, fingers in enumerate(np.linspace(starts, ends, 11)):
        points = [{"x": x, "y": y} for x, y in fingers]
        session.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.fixture
def trip_address(server):
    return f"{server.url}/trips?trip={store_trip(with_a_harsh_brake(), 'Driver A')}"


def test_the_mouse_the_buttons_and_the_keys_move_the_map(trip_address, visit):
    page = visit(trip_address)
    drag(page, marker(page), middle(page, 40, 30))
    assert marker(page) - middle(page) == pytest.approx([40, 30], abs=2)
    expect(page).not_to_have_url(re.compile("event="))  # a drag that begins on a marker is no click

    page.get_by_role("button", name="Zoom in").click()
    assert marker(page) - middle(page) == pytest.approx([80, 60], abs=4)
    page.get_by_role("button", name="Zoom out").click()
    canvas(page).press("ArrowRight")
    assert marker(page) - middle(page) == pytest.approx([-60, 30], abs=2)
    page.mouse.dblclick(*middle(page, -60, 70))
    assert marker(page) - middle(page) == pytest.approx([-60, -10], abs=4)

    before = marker(page)
    page.mouse.move(before[0] + 100, before[1])
    page.mouse.wheel(0, 150)
    assert marker(page) - before == pytest.approx([50, 0], abs=3)  # around the pointer, and the page has not scrolled


def test_a_marker_has_a_tooltip_and_a_click_brings_its_event_to_the_middle_each_time(trip_address, visit):
    page = visit(trip_address)
    page.mouse.move(*marker(page))
    expect(tooltip(page)).to_contain_text("Harsh braking")
    page.mouse.move(*(marker(page) + 25))
    expect(tooltip(page)).to_be_hidden()

    for _ in range(2):
        page.mouse.click(*marker(page))
        expect(page).to_have_url(re.compile("event="))
        settle(page)
        assert marker(page) == pytest.approx(middle(page), abs=2)
        page.get_by_role("button", name="Whole trip").click()
        settle(page)


def test_the_map_stays_where_it_was_put_when_its_contents_change_and_can_fill_the_window(trip_address, visit):
    page = visit(trip_address)
    drag(page, marker(page), middle(page))
    for mode in "Maneuvers", "Speed":
        page.get_by_role("radio", name=mode).click()
        settle(page)
    assert marker(page) == pytest.approx(middle(page), abs=2)

    small = canvas(page).bounding_box()
    page.get_by_role("button", name="Full screen").click()
    assert marker(page) == pytest.approx([720, 500], abs=2)
    page.keyboard.press("Escape")
    assert canvas(page).bounding_box() == small


def test_on_a_phone_the_map_is_sharp_two_fingers_zoom_it_and_one_scrolls_the_page(trip_address, visit):
    page = visit(trip_address, **PHONE)
    canvas(page).evaluate("canvas => canvas.scrollIntoView({block: 'center'})")
    before = marker(page) - middle(page)
    assert canvas(page).evaluate("canvas => canvas.width / canvas.clientWidth") == 3

    swipe(page, [middle(page, -80), middle(page, 80)], [middle(page, -40, 30), middle(page, 40, 30)])
    assert marker(page) - middle(page) == pytest.approx(before / 2 + [0, 30], abs=3)
    swipe(page, [middle(page)], [middle(page, 40, 0)])
    assert marker(page) - middle(page) == pytest.approx(before / 2 + [40, 30], abs=3)

    page.touchscreen.tap(*(marker(page) + 10))  # a finger need not be exact
    expect(page).to_have_url(re.compile("event="))
    settle(page)
    top = middle(page)[1]
    swipe(page, [middle(page)], [middle(page, 0, -120)])
    assert middle(page)[1] < top - 50


def test_a_trip_across_the_date_line_looks_as_it_does_anywhere_else(server, visit):
    here = with_a_harsh_brake()
    longitude = wrap(here.fixes.longitude - here.fixes.longitude.mean() + 180, 180)
    there = replace(here, fixes=replace(here.fixes, longitude=longitude))
    trips = store_trip(here, "Driver A"), store_trip(there, "Driver B")
    usual, across = (route(visit(f"{server.url}/trips?trip={trip}")) for trip in trips)
    assert len(across) == pytest.approx(len(usual), rel=0.1)
    assert np.ptp(across, axis=0) == pytest.approx(np.ptp(usual, axis=0), abs=3)


def test_roads_and_their_names_follow_the_theme_and_a_lost_square_spoils_nothing_else(server, visit):
    (trip,) = import_file(open_store(), LOCAL_MANAGER, BUNDLE / "sample_data" / "tracker_trip.gpx").new_trips
    page = visit(f"{server.url}/trips?trip={trip}")
    for theme, palette in PALETTES.items():
        page.emulate_media(color_scheme=theme)
        settle(page)
        assert len(pixels_in(page, palette.main_street)) > 500
        assert len(pixels_in(page, palette.text)) > 5

    page.route("**/road-tiles/**", lambda request: request.abort())
    page.get_by_role("button", name="Zoom in").click()
    assert len(route(page)) > 500


def test_a_narrow_map_holds_the_whole_route_and_so_does_its_replay(server, visit):
    page = visit(f"{server.url}/trips?trip={add_drive(open_store(), to_m=900)}")
    page.add_style_tag(content="[class*='st-key-trip-map'], .st-key-replay-stage { max-width: 260px }")
    drawn, left = route(page), canvas(page).bounding_box()["x"]
    assert left + 10 < drawn[:, 0].min() < drawn[:, 0].max() < left + 250

    page.get_by_role("radio", name="Replay").click()
    settle(page)
    assert pixels_in(page, channels(PRIMARY))[:, 0].mean() == pytest.approx(drawn[:, 0].min(), abs=8)


def test_no_key_moves_the_map_from_under_a_replay(trip_address, visit):
    page = visit(trip_address)
    page.get_by_role("radio", name="Replay").click()
    settle(page)
    page.get_by_label("Pace of the replay").focus()
    page.keyboard.press("Tab")
    before = pixels_in(page, BACKGROUND)
    page.keyboard.press("ArrowLeft")
    assert len(before) > 1000
    assert np.array_equal(pixels_in(page, BACKGROUND), before)


def test_real_roads_keep_their_credit_when_the_map_fills_the_window(server, visit):
    trip = add_drive(open_store(), to_m=900)
    credit = "© OpenStreetMap contributors"
    page = visit(f"{server.url}/trips?trip={trip}")
    page.get_by_role("button", name="Full screen").click()
    expect(page.get_by_role("link", name=credit)).to_be_hidden()

    add_roads(open_store())
    page = visit(f"{server.url}/trips?trip={trip}")
    expect(page.get_by_role("link", name=credit)).to_be_hidden()
    page.get_by_role("button", name="Full screen").click()
    expect(page.get_by_role("link", name=credit)).to_be_in_viewport()


def test_a_zone_outlasts_a_mistyped_place_or_another_tab_and_stays_in_sight_once_saved(server, visit):
    def go_to(text):
        select_box(page, "Go to").fill(text)
        page.keyboard.press("Enter")
        settle(page)

    add_drive(open_store())
    page = visit(f"{server.url}/roads?section=Zones")
    go_to("48.1, 11.5")
    for corner in (-50, -50), (50, -50), (0, 50):
        page.mouse.click(*middle(page, *corner))
        settle(page)
    go_to("Depot Road")
    expect(page.get_by_test_id("stAlert").filter(has_text="Pick a place")).to_be_visible()
    go_to("48.1, 11.5")
    for tab in "Regions", "Zones":
        page.get_by_role("tab", name=tab).click()
        settle(page)
    page.mouse.click(*middle(page, -50, 50))
    settle(page)
    page.get_by_label("Name of the new zone").fill("Depot")
    page.get_by_role("button", name="Save zone").click()
    settle(page)
    (saved,) = list_zones(open_store(), LOCAL_MANAGER)
    assert shapely.count_coordinates(saved.zone.outline) == 5  # four corners, and the first again
    assert select_box(page, "Go to").input_value() == "48.1, 11.5"
