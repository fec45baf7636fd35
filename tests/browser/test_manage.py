import re

from playwright.sync_api import expect

from drivelens.services.retention import retention_days
from drivelens.services.staff import people
from drivelens.store import LOCAL_MANAGER, open_store
from drivelens.store.trips import list_trips
from pages.parts.text import WORD_JOINER
from tests.browser.driving import choose, click_row, pick_option, settle, table
from tests.store.stories import MONDAY, add, drive, trips_on_disk, wait_for

AWKWARD = "<b>=1+1 ![x](y)"


def press(page, name, role="button"):
    page.get_by_role(role, name=name).last.click()
    settle(page)


def pick(page, key, button):
    """Clicks the first row until that button can be pressed: a table that is being redrawn misses a click."""
    ready = page.get_by_role("button", name=button, exact=True, disabled=False)
    wait_for(lambda: ready.count() or click_row(page, key))


def test_a_link_to_a_later_tab_shows_its_name_on_a_phone(server, visit):
    page = visit(server.url + "/manage?section=Data", viewport={"width": 390, "height": 844})
    expect(page.get_by_role("tab", name="Data")).to_be_in_viewport()


def test_a_searchs_address_names_its_day_so_that_the_link_holds_tomorrow(server, visit):
    add(open_store(), drive(), vehicle="Van 1")
    page = visit(server.url + "/search")
    page.get_by_role("textbox", name="Street").fill("mill")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"day={MONDAY.date()}"))
    settle(page)
    assert "street=mill" in page.url


def test_a_manager_assigns_a_trip_makes_it_private_and_deletes_its_driver(server, visit):
    store = open_store()
    add(store, drive(), vehicle="Van 1")
    page = visit(server.url + "/manage")
    expect(page.get_by_text("1 trip with no driver")).to_be_visible()

    pick(page, "trips-unassigned", "Assign")
    press(page, "Assign")
    pick_option(page.get_by_role("dialog").get_by_role("combobox").first, re.compile(re.escape(AWKWARD)), typed=AWKWARD)
    press(page, "Save")
    expect(page.get_by_text("Nothing to decide")).to_be_visible()

    press(page, "Trips", "tab")
    choose(page, "Driver", AWKWARD)
    pick(page, "trips-all", "Mark private")
    press(page, "Mark private")
    press(page, "Yes, make private")
    expect(table(page, "trips-all")).to_contain_text("Private")
    expect(table(page, "trips-all")).not_to_contain_text("Van 1")

    press(page, "Drivers", "tab")
    pick(page, "drivers", "Save")
    page.get_by_role("textbox", name="Signs in as").fill("Driver@Example.com")
    press(page, "Save")
    expect(table(page, "drivers")).to_contain_text("driver@example.com")

    pick(page, "drivers", "Save")
    expect(page.get_by_text(re.compile("Linked to driver@.*by local manager"))).to_be_visible()
    press(page, "Delete")
    warning = page.get_by_role("dialog").get_by_text("is deleted with their 1 trip")
    assert warning.inner_text().replace(WORD_JOINER, "").startswith(AWKWARD)
    press(page, "Delete for good")
    expect(page.get_by_text("No drivers yet")).to_be_visible()
    assert (people.list_drivers(store, LOCAL_MANAGER).empty, trips_on_disk(store)) == (True, 0)


def test_an_import_is_undone_and_retention_shows_what_it_would_delete_first(server, visit):
    store = open_store()
    for day in range(3):
        add(store, drive(day), driver="Driver A")
    page = visit(server.url + "/manage?section=Imports")

    pick(page, "imports", "Undo import")
    press(page, "Undo import")
    press(page, "Delete its trips")
    expect(page.get_by_text("Import undone.")).to_be_visible()

    press(page, "Data", "tab")
    page.get_by_text("Delete old trips and sessions").click()
    expect(page.get_by_text("This deletes 2 trips")).to_be_visible()
    assert (len(list_trips(store, LOCAL_MANAGER)), retention_days(store)) == (2, None)
    press(page, "Apply")
    press(page, "Delete and apply")
    expect(page.get_by_text("deleted after 365 days")).to_be_visible()
    assert list_trips(store, LOCAL_MANAGER).empty


def test_the_sample_fleet_goes_on_loading_after_the_page_is_closed_and_can_be_removed(server, visit):
    page = visit(server.url + "/manage")
    page.get_by_role("button", name="Load the sample fleet").click()
    expect(page.get_by_text("This continues if you leave the page")).to_be_visible()
    page.close()

    page = visit(server.url + "/manage?section=Data")
    press(page, "Remove the sample fleet")
    assert list_trips(open_store(), LOCAL_MANAGER)["driver"].nunique() == 12
    press(page, "Remove it")

    expect(page.get_by_role("button", name="Load the sample fleet")).to_be_visible()
    assert list_trips(open_store(), LOCAL_MANAGER).empty
