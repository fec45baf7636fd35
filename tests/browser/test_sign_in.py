"""Sign-in, against a real identity provider and behind a real proxy."""

import re

import pytest
from playwright.sync_api import expect

from drivelens.paths import BUNDLE
from drivelens.services.staff.people import add_driver, edit_driver
from drivelens.store import LOCAL_MANAGER, open_store
from tests.browser import company
from tests.browser.company import DRIVER, MANAGER, STRANGER, UNVERIFIED, set_up_sign_in, sign_in
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.browser.driving import metric, open_screen, settle
from tests.browser.servers import SharedDashboard, free_port

OPENS_CAMERA = """() => new Promise(resolve => {
    const socket = new WebSocket(new URL('camera', location.href));
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
})"""


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    running = company.start_provider(tmp_path_factory.mktemp("provider"))
    yield running
    running.stop()


@pytest.fixture
def outside_requests(outside_requests):
    """The mock provider's own pages name a stylesheet on the internet."""
    yield outside_requests
    outside_requests[:] = [url for url in outside_requests if "picocss" not in url]


@pytest.fixture
def trips():
    """One trip of the driver who can sign in, and one of a colleague."""
    stored = store_trip(with_a_harsh_brake(), "Driver A"), store_trip(with_a_harsh_brake(day=2, seed=1), "Colleague")
    link_driver(DRIVER)
    return stored


@pytest.fixture(scope="module")
def shared_dashboard(provider, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("company"), free_port()
    set_up_sign_in(folder / "home", f"http://127.0.0.1:{port}", provider)
    running = SharedDashboard(folder, port)
    yield running
    running.stop()


def link_driver(email):
    store = open_store()
    edit_driver(store, LOCAL_MANAGER, add_driver(store, LOCAL_MANAGER, "Driver A"), "Driver A", None, email)


def go(page, url):
    page.goto(url)
    settle(page)
    return page.locator("body")


def test_no_one_sees_anything_until_they_are_known(trips, server, visit):
    page = visit(f"{server.url}/trips?trip={trips[0]}")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("Driver A")
    assert not page.evaluate(OPENS_CAMERA)

    for who, reason in [(STRANGER, "belongs to no manager or driver"), (UNVERIFIED, "has not verified")]:
        page.context.clear_cookies()
        go(page, server.url)
        sign_in(page, who)
        body = go(page, f"{server.url}/trips?trip={trips[0]}")
        expect(body).to_contain_text(reason)
        expect(body).not_to_contain_text("Driver A")
        assert page.request.get(f"{server.url}/media/any.csv").status == 403


def test_a_driver_sees_their_own_and_nothing_else(trips, server, visit):
    own, colleagues = trips
    manager = sign_in(visit(f"{server.url}/trips?trip={colleagues}"), MANAGER)  # so that it is in every cache
    expect(manager.locator("body")).to_contain_text("Colleague")

    page = sign_in(visit(server.url), DRIVER)
    manager.get_by_role("button", name="More").click()
    with manager.expect_download() as download:
        manager.get_by_role("button", name="GPX").click()
    assert [asker.request.get(download.value.url).status for asker in (manager, page)] == [200, 403]
    expect(page).to_have_url(re.compile("/driver"))
    expect(page.get_by_test_id("stSidebarNavLink")).to_have_text(
        [re.compile(f"{title}$") for title in ("My score", "My trips", "My tracking", "Attention", "Import")]
    )
    open_screen(page, "My trips")
    expect(page.locator(".trips")).to_contain_text("Van of Driver A")
    expect(page.locator(".trips")).not_to_contain_text("Colleague")
    expect(go(page, f"{server.url}/trips?trip={colleagues}")).to_contain_text("There is no such trip")
    for path in ("driver?driver=2", "trips?driver=2", "import", "attention", "manage", "review", "destinations"):
        expect(go(page, f"{server.url}/{path}")).not_to_contain_text("Colleague")
    expect(page).to_have_url(re.compile("/driver"))

    go(page, f"{server.url}/trips?trip={own}")
    link_driver(None)
    page.get_by_text("Maneuvers", exact=True).first.click()
    expect(page.get_by_text("You no longer have access")).to_be_visible()
    expect(go(page, server.url)).to_contain_text("You have no access yet")


def test_signing_out_ends_access_in_another_open_tab(trips, server, visit):
    page = sign_in(visit(server.url), DRIVER)
    other_tab = page.context.new_page()
    expect(go(other_tab, f"{server.url}/trips")).to_contain_text("Van of Driver A")

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="End session").wait_for()
    other_tab.get_by_test_id("stSidebarNav").get_by_text("My score").click()
    expect(other_tab.get_by_text("You no longer have access")).to_be_visible()
    expect(other_tab.locator("body")).not_to_contain_text("Driver A")
    other_tab.get_by_role("link", name="Continue").click()
    expect(other_tab.get_by_role("button", name="Sign in")).to_be_visible()


def test_a_driver_disputes_an_event_and_asks_for_privacy_and_a_manager_answers(trips, server, visit):
    address = f"{server.url}/trips?trip={trips[0]}"
    driver, manager = sign_in(visit(address), DRIVER), sign_in(visit(address), MANAGER)
    driver.get_by_role("link", name="Harsh braking").click()
    settle(driver)
    driver.get_by_role("textbox").fill("A child ran out")
    driver.get_by_role("button", name="Dispute").click()
    expect(driver.get_by_role("link", name="Harsh braking")).to_contain_text("disputed")
    expect(go(manager, driver.url)).to_contain_text("A child ran out")

    driver.get_by_role("button", name="More").click()
    driver.get_by_role("button", name="Ask to make private").click()
    expect(driver.get_by_text("It stays visible until a manager agrees")).to_be_visible()
    go(manager, address)
    manager.get_by_role("button", name="Agree").click()
    expect(manager.get_by_text("This trip is private")).to_be_visible()
    settle(manager)
    expect(manager.get_by_test_id("map")).to_have_count(0)
    expect(manager.get_by_role("button", name="Make visible again")).to_have_count(0)
    go(driver, address)
    expect(metric(driver, "Top speed")).to_contain_text("km/h")


def test_it_works_behind_a_tls_proxy_under_a_sub_path(trips, serve, visit, provider, home, tmp_path, require, request):
    require(company.NGINX, "nginx")
    port = free_port()
    url = f"https://localhost:{port}/drivelens"
    set_up_sign_in(home, url, provider)
    request.addfinalizer(company.start_proxy(tmp_path, port, serve().port).stop)

    page = sign_in(visit(f"{url}/trips?trip={trips[0]}", ignore_https_errors=True), MANAGER)
    expect(page).to_have_url(f"{url}/trips?trip={trips[0]}")
    assert all(cookie["secure"] for cookie in page.context.cookies(url + "/"))
    assert page.evaluate(OPENS_CAMERA)
    page.get_by_role("button", name="More").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="GPX").click()
    assert "<trkpt" in download.value.path().read_text()

    open_screen(page, "Import")
    page.locator("input[type=file]").set_input_files(BUNDLE / "sample_data" / "tracker_trip.gpx")
    settle(page)
    page.get_by_role("button", name="Import 1 file").click()
    expect(page.get_by_text("1 new trip").first).to_be_visible()

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="End session").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    assert not page.evaluate(OPENS_CAMERA)
