"""A manager's week: from the ranking to a driver to an event, then coaching, the policy and the hand-outs."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from drivelens.analysis import HARSH_BEHAVIOURS
from drivelens.services.scoring.policies import current_policy
from drivelens.store import open_store
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.browser.driving import choose, metric, open_screen, settle
from tests.scoring.made_trips import brakes, made_trip, stored

NAME = "=1+1 <b>bold</b> ![x](http://example.com/x.png)"


@pytest.fixture
def fleet():
    """One driver with a real harsh brake among many made ones, and a careful colleague. All in June 2026."""
    store_trip(with_a_harsh_brake(), NAME)
    stored(
        open_store(),
        made_trip(*brakes(10, 0.39), km=100, driver=NAME, day=366),
        made_trip(*[("cornering", 0.3)] * 30, km=120, driver="Careful", day=367),
    )


def click(page, target):
    target.click()
    settle(page)


def button(page, name):
    return page.get_by_role("button", name=name).last


def ranking(page):
    return page.locator(".ranking a")


def download(page, target):
    with page.expect_download() as waiting:
        target.click()
    return Path(waiting.value.path()).read_text("utf-8-sig")


def test_from_the_fleet_to_a_driver_to_an_event_whose_dismissal_changes_the_score(fleet, server, visit):
    page = visit(server.url)
    expect(ranking(page)).to_contain_text(["Careful", NAME])
    click(page, ranking(page).last)
    expect(page).to_have_url(re.compile(r"/driver\?driver=\d+$"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("<b>bold</b> ![x]")
    before = int(page.get_by_test_id("score").inner_text())
    click(page, page.get_by_role("link", name=re.compile(r"Harsh braking.*0\.5\d g Mod|Harsh braking.*0\.5\d g Sev")))
    expect(metric(page, "Counts from")).to_have_text("0.38 g")
    expect(page.get_by_test_id("map")).to_be_visible()

    click(page, button(page, "Dismiss"))
    expect(page.get_by_test_id("stAlert")).to_contain_text("Give a reason")
    choose(page, "Reason", "Pothole or rough road")
    button(page, "Dismiss").dblclick()
    settle(page)
    expect(page.get_by_text(re.compile("up from"))).to_be_visible()
    event_address = page.url
    click(page, page.get_by_test_id("stPageLink").filter(has_text="bold"))
    expect(page.get_by_test_id("score")).not_to_have_text(str(before))
    assert int(page.get_by_test_id("score").inner_text()) > before

    page = visit(event_address)
    click(page, button(page, "Undo"))
    expect(page.get_by_text(re.compile("undone by local manager"))).to_be_visible()
    open_screen(page, "Fleet")
    expect(ranking(page).last.locator(".pill")).to_have_text(str(before))


def test_back_from_a_driver_finds_the_ranking_as_it_was_left_and_a_phone_cuts_no_label(fleet, server, visit):
    page = visit(server.url)
    click(page, page.get_by_text("Show statistics"))
    click(page, page.locator(".statistics a").first)
    expect(page).to_have_url(re.compile("/driver"))
    page.go_back()
    expect(page.get_by_text("Likely range", exact=True)).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    settle(page)
    parts = page.get_by_test_id("stMetricLabel").locator("div, p")
    assert parts.evaluate_all("all => all.length && all.every(one => one.scrollWidth <= one.clientWidth)")


def test_the_next_event_after_a_decision_is_not_one_that_was_passed_over(fleet, server, visit):
    page = visit(f"{server.url}/review?status=open")
    queue = [
        link.get_attribute("href").partition("?")[2].partition("&")[0] for link in page.locator(".st-key-queue a").all()
    ]
    following = page.get_by_role("button", name=re.compile("Next$"))
    click(page, following)
    expect(page).to_have_url(re.compile(f"{queue[1]}(&|$)"))
    click(page, button(page, "Confirm"))
    expect(button(page, "Undo")).to_be_visible()
    click(page, following)
    expect(page).to_have_url(re.compile(f"{queue[2]}(&|$)"))


def test_a_filter_is_bookmarked_and_exports_and_notes_keep_text_as_text(fleet, server, visit):
    page = visit(server.url)
    choose(page, "Vehicle", "Car of Careful")
    expect(ranking(page)).to_have_count(1)
    expect(ranking(visit(page.url))).to_contain_text(["Careful"])
    choose(page, "Vehicle", "All vehicles")
    button(page, "Export").click()
    assert f'"\'{NAME}"' in download(page, page.locator(".st-key-scores-csv button"))

    page.keyboard.press("Escape")
    click(page, ranking(page).last)
    click(page, button(page, "Add a note"))
    page.get_by_role("textbox", name="Note").fill("<i>Talked</i> about gaps")
    button(page, "Save note").dblclick()
    settle(page)
    expect(page.locator(".typed")).to_have_text("<i>Talked</i> about gaps")
    expect(page.locator("[class*='st-key-coaching-']")).to_have_count(1)
    assert "&lt;i&gt;Talked&lt;/i&gt;" in download(page, button(page, "Printable report"))


def test_a_policy_is_previewed_before_it_is_saved(fleet, server, visit):
    page = visit(f"{server.url}/policy")
    threshold = page.get_by_role("spinbutton", name="Car cornering")
    threshold.fill("0.25")
    threshold.press("Enter")
    expect(page.get_by_text("2 drivers would change place")).to_be_visible()
    assert current_policy(open_store()).threshold_g("cornering") == 0.38
    choose(page, "Units", "Imperial")
    open_screen(page, "Trips")
    open_screen(page, "Policy")
    expect(threshold).to_have_value("0.25")
    click(page, button(page, "Save policy"))
    expect(button(page, "Save policy")).to_be_disabled()
    assert current_policy(open_store()).speed_cap_kmh == 130
    open_screen(page, "Fleet")
    expect(ranking(page)).to_contain_text([NAME, "75 mi"])


def test_every_screen_is_truthful_with_no_trips_and_with_sparse_ones(server, visit):
    page = visit(server.url)
    expect(button(page, "Load the sample fleet")).to_be_visible()
    for screen in ("Driver", "Review", "Policy"):
        open_screen(page, screen)
    stored(open_store(), made_trip(km=200, driver="Cab", hides=HARSH_BEHAVIOURS))
    open_screen(page, "Fleet")
    expect(page.get_by_text("The score is based on speeding only.")).to_be_visible()
    click(page, ranking(page))
    expect(page.get_by_text("Low risk on speed")).to_be_visible()
    open_screen(page, "Review")
    expect(page.get_by_text("Harsh events could not be measured on these trips.")).to_be_visible()
    expect(visit(f"{server.url}/?from=2001-01-01&to=junk&group=99").get_by_text("No trips count here")).to_be_visible()
