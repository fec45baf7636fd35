"""From a trip with no roads to a corrected limit, and a zone drawn by hand."""

from playwright.sync_api import expect

from drivelens.services import LOCAL_MANAGER, open_store
from drivelens.services.maps import road_rules
from tests.browser.driving import open_screen, settle
from tests.browser.servers import free_port
from tests.roads.fleet import add_drive, geofabrik, mill_road
from tests.store.stories import wait_for


def test_a_manager_gets_the_roads_reads_an_episode_and_corrects_its_limit(serve, visit, tmp_path):
    trip = add_drive(open_store(), to_m=900)
    with geofabrik(mill_road(tmp_path)) as (site, asked):
        server = serve({"DRIVELENS_GEOFABRIK_URL": site}, free_port())
        page = visit(f"{server.url}/trips?trip={trip}")
        expect(page.get_by_text("Speed limits not checked.")).to_be_visible()
        page.get_by_role("link", name="Get the roads").click()
        expect(page.get_by_text("No trip is sent.")).to_be_visible()
        assert asked == []
        page.get_by_role("button", name="Find my region").click()
        expect(page.get_by_text("1 MB · covers 1 of 1 trip")).to_be_visible()
        page.get_by_role("button", name="Download").click()
        expect(page.get_by_text("67% with a posted limit")).to_be_visible()

    with page.expect_response(lambda response: "/road-tiles/" in response.url and "Mill Road" in response.text()):
        open_screen(page, "Review")
        page.get_by_role("button", name="Also show 1 less serious event").click()
        expect(page.get_by_text("68 in a 50 on Mill Road for 48 s (posted limit)")).to_be_visible()
    expect(page.get_by_role("link", name="OpenStreetMap")).to_be_visible()
    expect(page.locator(".legendtext", has_text="Speed limit")).to_be_visible()

    page.get_by_role("button", name="Correct the limit").click()
    page.get_by_label("The real limit, km/h").fill("70")
    page.get_by_role("button", name="Save and score again").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    open_screen(page, "Roads")
    page.get_by_role("tab", name="Corrections").click()
    expect(page.get_by_text("Mill Road: 70 km/h")).to_be_visible()


def test_a_zone_is_drawn_with_no_roads_held(server, visit):
    add_drive(open_store())
    page = visit(f"{server.url}/roads?section=Zones")
    canvas = page.get_by_label("Map. Click each corner of the zone.")
    middle = {"x": canvas.bounding_box()["width"] / 2, "y": canvas.bounding_box()["height"] / 2}
    for right, down in (-50, -50), (200, -50), (200, 50), (-50, 50), (-300, 0):
        canvas.click(position={"x": middle["x"] + right, "y": middle["y"] + down})
        settle(page)
    page.get_by_role("button", name="Undo corner").click()
    settle(page)
    page.get_by_label("Name of the new zone").fill("Depot")
    page.get_by_role("spinbutton", name="Limit, km/h").first.fill("20")
    page.get_by_role("button", name="Save zone").click()
    (held,) = wait_for(lambda: road_rules.list_zones(open_store(), LOCAL_MANAGER))
    west, south, east, north = held.zone.box
    assert (held.zone.name, round(held.zone.limit * 3.6)) == ("Depot", 20)
    assert 9.998 < west < 10 < east < 10.005  # the trip begins at 51° N, 10° E
    assert south < 51 < north
