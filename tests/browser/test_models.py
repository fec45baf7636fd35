import re
import subprocess

from playwright.sync_api import expect

from drivelens.learning.registry import FAMILY_OF, is_shipped, shipped_model, shipped_path
from drivelens.paths import BUNDLE
from pages.parts.models.slots import SLOTS
from tests.browser.driving import pick_option, settle
from tests.browser.servers import DRIVELENS


def click(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("radio", name=name)).click()
    settle(page)


def test_a_manager_trains_on_the_sample_files_uses_the_model_goes_back_and_loads_it_again(server, visit):
    subprocess.run([DRIVELENS, "import", BUNDLE / "sample_data" / "phone_trip.csv"], check=True)
    page = visit(server.url + "/models")
    click(page, "The sample files")
    page.get_by_role("button", name="Train", exact=True).click()
    trained = page.locator(".st-key-events-kept")
    expect(trained.locator("[class*='-confusion'] .ytick")).to_contain_text(["Nothing", "Braking"])
    expect(trained.get_by_role("row").filter(has_text="Braking")).to_contain_text("%")
    pick_option(trained.get_by_role("combobox").last, re.compile("Each sample"))
    expect(trained.get_by_text("Baseline's kappa")).to_be_visible()
    assert is_shipped("events")

    click(page, "Use this model")
    assert not is_shipped("events")
    click(page, "Analyse stored trips again")
    expect(page.get_by_text("Analysing every trip again")).to_have_count(0)
    settle(page)
    expect(page.get_by_text("no longer in use")).to_have_count(0)
    click(page, "Go back to the shipped model")
    expect(page.get_by_text("In use: the shipped model")).to_be_attached()
    assert is_shipped("events")
    expect(page.get_by_text("no longer in use analysed 1 stored trip")).to_be_visible()

    with page.expect_download() as download:
        trained.get_by_role("button", name="Download").click()
    click(page, "Delete")
    click(page, "Delete for good")
    expect(trained).to_have_count(0)
    click(page, "A model file")
    page.locator("input[type=file]").set_input_files(download.value.path())
    expect(trained.get_by_role("button", name="Use this model")).to_be_enabled()


def test_a_cancelled_job_or_a_foreign_file_leaves_the_model_in_use(server, visit):
    page = visit(server.url + "/models")
    click(page, "The sample files")
    page.get_by_role("button", name="Run the paper's comparisons").click()
    click(page, "Cancel")
    expect(page.get_by_text("Running the comparisons: cancelled.")).to_be_visible()

    click(page, "A model file")
    page.locator("input[type=file]").set_input_files(shipped_path("travel_mode"))
    expect(page.get_by_text("travel_mode.model is a model for trajectory, not for events.")).to_be_visible()
    expect(page.get_by_role("button", name="Use this model")).to_have_count(0)

    for name in list(FAMILY_OF)[1:]:
        click(page, SLOTS[name].title)
        expect(page.get_by_text(f"{shipped_model(name).card.title}   based on")).to_be_visible()
    click(page, "Destination")
    expect(page.get_by_text("No destination model yet")).to_be_visible()
