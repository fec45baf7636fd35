import re

from playwright.sync_api import expect

from drivelens.services.demo_fleet import load_sample_fleet
from drivelens.services.learning.destinations import kept_models
from drivelens.services.learning.tracks import load_tracks
from drivelens.services.manage import set_private
from drivelens.simulate.journeys import commutes
from drivelens.store import LOCAL_MANAGER, open_store
from tests.browser.driving import choose, metric, open_screen, settle


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def train(page):
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("Learning destinations")).to_be_visible()
    expect(page.get_by_text("Learning destinations")).to_have_count(0)
    settle(page)


def slide(page, key):
    page.get_by_role("slider").press(key)
    settle(page)


def chance_of_the_true_end(page):
    listed = page.get_by_test_id("stProgress").filter(has_text="True end")
    return int(re.search(r"(\d+)%", listed.inner_text())[1]) if listed.count() else 0


def test_a_manager_trains_on_the_sample_fleet_and_follows_a_trip(server, visit):
    store = open_store()
    load_sample_fleet(store, LOCAL_MANAGER)
    page = visit(server.url + "/destinations")

    open_tab(page, "Training")
    choose(page, "Method", "Route network")
    train(page)
    assert [model.in_use for model in kept_models(store, LOCAL_MANAGER)] == [True, False]
    page.get_by_text("Training curves of the model in use").click()
    expect(page.get_by_text("Route network (cross-entropy and km)").first).to_be_visible()
    expect(page.locator(".st-key-destination-losses .scatterlayer .trace")).to_have_count(2)

    open_tab(page, "Follow a trip")
    expect(page.get_by_test_id("map")).to_be_visible()
    slide(page, "Home")
    at_the_origin = page.get_by_test_id("stProgress").first.inner_text()
    slide(page, "End")
    expect(page.get_by_test_id("stProgress").first).not_to_have_text(at_the_origin)
    expect(page.get_by_test_id("stProgress").first).to_contain_text(re.compile(r"0\.0\d km away.*True end"))

    open_tab(page, "Plan a trip")
    expect(metric(page, "Likely within")).to_contain_text("km")
    choose(page, "Driver", "Driver 02")
    open_tab(page, "Where to wait")
    expect(page.get_by_text("Wait at ")).to_be_visible()
    open_tab(page, "Places")
    expect(page.get_by_text("commonest journeys, from")).to_be_visible()
    open_tab(page, "Accuracy")
    top_three = metric(page, "In the top three").inner_text()

    open_screen(page, "Models")
    page.get_by_test_id("stMain").get_by_text("Destination", exact=True).click()
    expect(metric(page, "In the top three")).to_have_text(top_three)

    set_private(store, LOCAL_MANAGER, load_tracks(store, LOCAL_MANAGER, simulated=True).trip_id[:1].tolist(), True)
    open_screen(page, "Destinations")
    expect(page.get_by_text("The destination model was erased")).to_be_visible()


def test_with_no_stored_trips_an_uploaded_table_trains_a_model_that_admits_doubt(server, visit, tmp_path):
    commutes(2, 14, name="**Bold**").to_csv(tmp_path / "trips.csv", index=False)
    page = visit(server.url + "/destinations")
    expect(page.get_by_text("No trips yet")).to_be_visible()
    page.locator("input[type=file]").set_input_files(tmp_path / "trips.csv")
    train(page)
    slide(page, "End")
    assert chance_of_the_true_end(page) > 80

    open_tab(page, "Plan a trip")
    choose(page, "Origin", "Somewhere else")
    page.get_by_label("Latitude").fill("10")
    page.get_by_label("Latitude").press("Enter")
    expect(page.get_by_text("starts far from every place")).to_be_visible()
