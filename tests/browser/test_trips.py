"""The Trips screen, in Chromium."""

import re
from dataclasses import replace

from playwright.sync_api import expect
from sqlalchemy import update

from drivelens.paths import BUNDLE
from drivelens.recording import NO_FIXES
from drivelens.scoring import Policy
from drivelens.services.importing.one_file import import_file
from drivelens.services.scoring.policies import save_policy
from drivelens.simulate import cruise, pick_up_phone, write_trip
from drivelens.store import LOCAL_MANAGER, open_store
from drivelens.store.schema import trips
from drivelens.store.trips import load_trip
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.browser.driving import choose, metric, open_screen, settle

SECONDS_ON_THE_TIMELINE = """plot => {
    const [start, end] = plot._fullLayout.xaxis.range.map(plot._fullLayout.xaxis.r2l);
    return (end - start) / 1000;
}"""


def timeline(page):
    return page.locator("[class*='st-key-trip-timeline'] .js-plotly-plot")


def listed(page):
    return page.locator(".trips a")


def event(page):
    return page.get_by_role("link", name="Harsh braking")


def hover_over_the_middle_of_the_map(page):
    area = page.get_by_test_id("map").bounding_box()
    page.mouse.move(area["x"] + area["width"] / 2, area["y"] + area["height"] / 2, steps=3)


def test_an_uploaded_trip_shows_its_score_map_and_events_also_after_a_restart(server, visit, tmp_path):
    write_trip(with_a_harsh_brake(), tmp_path / "monday.csv")
    page = visit(f"{server.url}/import")
    page.locator("input[type=file]").set_input_files(tmp_path / "monday.csv")
    settle(page)
    page.get_by_role("button", name="Import 1 file").click()
    expect(page.get_by_text("1 new trip").first).to_be_visible()

    def score_of_the_trip(page):
        open_screen(page, "Trips")
        listed(page).click()
        expect(metric(page, "Harsh events")).to_have_text("1")
        expect(event(page)).to_contain_text(re.compile(r"0\.5\d g"))
        expect(page.get_by_test_id("map").locator("canvas").first).to_be_visible()
        expect(timeline(page)).to_contain_text("Speed")
        return int(metric(page, "Score").inner_text())

    score = score_of_the_trip(page)
    assert 70 < score < 95
    page.close()
    server.restart()
    assert score_of_the_trip(visit(server.url)) == score


def test_choosing_an_event_focuses_the_map_and_the_charts_and_the_replay_finds_it(server, visit):
    trip = store_trip(with_a_harsh_brake(pick_up_phone(5), cruise(50, 30)), "Driver A")
    page = visit(f"{server.url}/trips?trip={trip}")
    expect(timeline(page)).to_contain_text("Phone handled")
    assert timeline(page).evaluate(SECONDS_ON_THE_TIMELINE) > 150
    assert " turn · " in timeline(page).evaluate("plot => plot.data.at(-1).text.join()")

    event(page).click()
    expect(page).to_have_url(re.compile("event="))
    page.reload()
    settle(page)
    assert timeline(page).evaluate(SECONDS_ON_THE_TIMELINE) < 40
    hover_over_the_middle_of_the_map(page)
    expect(page.get_by_test_id("map").get_by_role("tooltip")).to_contain_text("Harsh braking")

    page.get_by_role("button", name="Whole trip").click()
    settle(page)
    page.get_by_text("Replay", exact=True).click()
    so_far = page.get_by_role("list", name="Events so far")
    page.get_by_label("Pace of the replay").select_option("300")
    expect(so_far).to_be_empty()
    page.get_by_role("button", name="Play", exact=True).click()
    expect(so_far).to_contain_text("Harsh braking")
    page.get_by_label("Time in the trip").fill("0")
    expect(so_far).to_be_empty()


def test_the_clock_of_a_log_with_no_date_runs_from_the_start_of_the_trip(server, visit):
    trip = store_trip(replace(with_a_harsh_brake(), fixes=NO_FIXES, date_assumed=True), "Driver A")
    page = visit(f"{server.url}/trips?trip={trip}")
    expect(timeline(page)).to_contain_text("00:01:00")
    assert timeline(page).evaluate("plot => plot.calcdata[0].every((at, i, all) => !i || at.x > all[i - 1].x)")


def test_the_list_filters_follows_the_policy_and_keeps_names_as_text(server, visit):
    name = "![x](http://other.example/x.png) **b** :smile: <b>$1$ www.other.example"
    store_trip(with_a_harsh_brake(), name)
    store_trip(with_a_harsh_brake(day=2, seed=1), "Driver B")
    save_policy(open_store(), LOCAL_MANAGER, Policy(units="imperial"))
    page = visit(f"{server.url}/trips")
    expect(page.get_by_text(re.compile(r"2 trips · [\d.]+ mi"))).to_be_visible()

    choose(page, "Driver", name)
    expect(listed(page)).to_contain_text([name])
    expect(listed(visit(page.url))).to_have_count(1)
    listed(page).click()
    expect(metric(page, "Top speed")).to_contain_text("mph")
    assert name in page.get_by_test_id("stMain").inner_text().replace("\N{WORD JOINER}", "")
    expect(page.locator("a[href*='other.example']")).to_have_count(0)

    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_text("1 trip ·")).to_be_visible()


def test_a_manager_confirms_that_a_trip_was_not_driven_and_makes_it_private(server, visit):
    trip = store_trip(with_a_harsh_brake(), "Driver A")
    with open_store().writing() as connection:
        connection.execute(update(trips).values(suggested_mode="bus", mode_confidence=0.9))
    page = visit(f"{server.url}/trips?trip={trip}")
    expect(page.get_by_text("it moves like a bus")).to_be_visible()
    page.get_by_role("button", name="Not driven").click()
    expect(page.get_by_text("Not driven: left out of scores")).to_be_visible()
    settle(page)

    page.get_by_role("button", name="More").click()
    page.get_by_role("button", name="Make private").click()
    expect(page.get_by_text("This trip is private")).to_be_visible()
    expect(listed(visit(f"{server.url}/trips"))).to_have_text(
        re.compile(r"Jun 2026\s*[\d.]+ km\s+Private\s+Driver A\s+[\d.]+ km[\s–]+$")
    )
    page.get_by_role("button", name="Make visible again").click()
    expect(metric(page, "Harsh events")).to_have_text("1")


def test_an_empty_store_loads_the_sample_fleet_which_is_marked_as_simulated(server, visit):
    page = visit(f"{server.url}/trips")
    page.get_by_role("button", name="Load the sample fleet").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("cancelled")).to_be_visible()
    page.get_by_role("button", name="Load the sample fleet").click()
    listed(page).first.click()
    expect(metric(page, "Score")).to_be_visible()
    expect(page.get_by_test_id("stMarkdown").get_by_text("Simulated", exact=True)).to_be_visible()


def test_the_sample_files_are_drawn_on_the_streets_of_their_town(server, visit):
    for name in ("phone_trip.csv", "tracker_trip.gpx"):
        (trip,) = import_file(open_store(), LOCAL_MANAGER, BUNDLE / "sample_data" / name).new_trips
        assert load_trip(open_store(), LOCAL_MANAGER, trip).simulated
    page = visit(f"{server.url}/trips?trip={trip}")
    expect(page.get_by_test_id("map")).to_be_visible()
    expect(page.get_by_text("Show streets")).to_have_count(0)
