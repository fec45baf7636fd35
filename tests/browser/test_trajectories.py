import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import metric, settle
from tests.trajectory.tracks import fleet

MARKUP = "**tug** [a](http://example.com) <b>"


def upload(page, label, table, path):
    table.to_csv(path, index=False)
    page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input[type=file]").set_input_files(path)
    settle(page)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def cells(page):
    return page.locator("[class*='-confusion'] .textpoint").filter(has_text=re.compile(r"\d"))


def test_the_sample_set_opens_on_its_results_and_a_cell_shows_its_tracks(server, visit):
    page = visit(server.url + "/trajectories")
    expect(metric(page, "Baseline")).to_have_text("25.0%")
    mistakes = cells(page).nth(5)  # of the cells that hold a number
    count = mistakes.text_content()
    mistakes.click(force=True)
    expect(page.get_by_text(f"{count} tracks labelled")).to_be_visible()

    open_tab(page, "The paper's table")
    expect(page.get_by_role("row").filter(has_text="All of the paper's features")).to_contain_text("%")
    open_tab(page, "Features")
    expect(page.locator(".boxlayer .box")).to_have_count(6 * 4)
    expect(page.locator(".scatterlayer .point")).to_have_count(800)


def test_labelled_tracks_give_a_confusion_matrix_and_then_classify_new_ones(server, visit, tmp_path):
    kinds = [("ferry", 100, 5), (MARKUP, 40, 60)]
    page = visit(server.url + "/trajectories")
    page.get_by_text("Your tracks").click()
    upload(page, "Labelled tracks", fleet(kinds), tmp_path / "ships.csv")
    page.get_by_role("button", name="Train and compare").click()
    expect(metric(page, "Baseline")).to_have_text("50.0%")
    expect(cells(page)).to_have_text(["10", "10"])
    expect(page.get_by_test_id("stTable")).to_contain_text("**tug** [a]")

    page.reload()  # the result outlives the visit
    open_tab(page, "Classify new tracks")
    upload(page, "New tracks", fleet(kinds, each=2, seed=1).drop(columns="label"), tmp_path / "new.csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV", exact=True).click()
    assert list(pd.read_csv(download.value.path())["label"]) == ["ferry", "ferry", MARKUP, MARKUP]

    page.reload()
    expect(page.get_by_text("4 tracks:")).to_be_visible()
