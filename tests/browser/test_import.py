"""The Import screen, in Chromium."""

import re
from datetime import UTC, date, datetime

from playwright.sync_api import expect

from drivelens.services.staff.people import add_driver, edit_driver
from drivelens.store import LOCAL_MANAGER, open_store
from drivelens.store.trips import list_trips
from tests.browser import company
from tests.browser.driving import pick_option, select_box, settle
from tests.browser.servers import free_port
from tests.ingest import exports
from tests.ingest.drives import in_oslo, phone_drive, save, tracker_table


def upload(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)
    page.get_by_role("button", name=f"Import {len(paths)} file").click()
    page.get_by_role("button", name="Import", disabled=True).wait_for()


def heading(page, text):
    return page.get_by_role("heading", name=text, exact=True)


def type_name(page, label, name):
    pick_option(select_box(page, label), re.compile(name), typed=name)


def stored():
    return list_trips(open_store(), LOCAL_MANAGER)


def day_first(month, folder):
    rows = tracker_table(datetime(2025, month, 3, 8, tzinfo=UTC))
    return save(
        rows.assign(time=in_oslo(rows).dt.strftime("%d/%m/%Y %H:%M:%S"), battery=90), folder, f"month {month}.csv"
    )


def test_a_batch_gets_receipts_and_a_bad_file_stops_nothing(server, visit, tmp_path):
    good = exports.sensor_logger_zip(phone_drive(), tmp_path, "ios")
    empty = exports.write_text(tmp_path / "[click](here) *now*.csv", "")
    page = visit(f"{server.url}/import")
    expect(page.get_by_text("No logs yet?")).to_be_visible()
    type_name(page, "Driver", "Driver A")
    type_name(page, "Vehicle", "Van 7")
    upload(page, empty, good)

    expect(heading(page, "1 new trip · 1 file not read")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_contain_text("[click](here) *now*.csv is empty.")
    for fact in "Sensor Logger", "Speed in m/s", "UTC", "Accelerometer: 10 a second", "Repeated position: 183":
        expect(page.get_by_test_id("stExpander")).to_contain_text(fact)
    assert stored()[["driver", "vehicle"]].to_numpy().tolist() == [["Driver A", "Van 7"]]

    upload(page, good)
    expect(heading(page, "1 trip already stored")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
    assert len(stored()) == 1


def test_a_question_is_asked_once_with_a_preview_and_its_answer_remembered(server, visit, tmp_path):
    page = visit(f"{server.url}/import")
    upload(page, day_first(4, tmp_path), day_first(5, tmp_path))
    expect(heading(page, "2 files waiting for an answer")).to_be_visible()
    assert stored().empty

    page.reload()
    expect(page.get_by_test_id("stDataFrame")).to_contain_text("03/04/2025 10:00:00")
    page.get_by_text("Day first: 03 April 2025").click()
    page.get_by_role("button", name="Use this answer").click()
    expect(heading(page, "2 new trips")).to_be_visible()

    upload(page, day_first(6, tmp_path))
    expect(heading(page, "1 new trip")).to_be_visible()
    expect(page.get_by_text("Your answer for an earlier file was used.").first).to_be_visible()
    assert sorted(stored()["date"]) == [date(2025, month, 3) for month in (4, 5, 6)]

    page.get_by_role("button", name="Read it another way").click()
    pick_option(select_box(page, "Date order"), "Month first")
    page.get_by_role("button", name="Read again").click()
    expect(page.get_by_text("Thu 6 Mar 2025").first).to_be_visible()
    assert sorted(stored()["date"]) == [date(2025, 3, 6), date(2025, 4, 3), date(2025, 5, 3)]

    page.get_by_role("button", name="Forget 1 remembered answer").click()
    settle(page)
    upload(page, day_first(7, tmp_path))
    expect(heading(page, "1 file waiting for an answer")).to_be_visible()


def test_a_driver_imports_only_as_themselves(serve, visit, home, outside_requests, tmp_path):
    provider, port, store = company.start_provider(tmp_path), free_port(), open_store()
    try:
        company.set_up_sign_in(home, f"http://127.0.0.1:{port}", provider)
        add_driver(store, LOCAL_MANAGER, "Colleague")
        edit_driver(
            store, LOCAL_MANAGER, add_driver(store, LOCAL_MANAGER, "Driver A"), "Driver A", None, company.DRIVER
        )
        server = serve(port=port)
        page = company.sign_in(visit(server.url), company.DRIVER)
    finally:
        provider.stop()
    outside_requests[:] = [url for url in outside_requests if "picocss" not in url]  # the mock provider's stylesheet
    page.goto(f"{server.url}/import")
    expect(page.get_by_role("combobox", name="Driver")).to_be_disabled()
    upload(page, save(tracker_table().assign(driver="Colleague"), tmp_path))
    expect(heading(page, "1 new trip")).to_be_visible()
    assert stored()["driver"].tolist() == ["Driver A"]
