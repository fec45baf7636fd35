"""Uploaded files: questions, skipping, cancelling and reading again. Jobs run in the test's own process."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from streamlit.testing.v1 import AppTest

from drivelens.ingest import ReadOptions
from drivelens.ingest.answers import topic_of
from drivelens.jobs.runner import Workspace
from drivelens.progress import quietly
from drivelens.services.deleting import delete_driver, undo_import
from drivelens.services.importing import uploads
from drivelens.services.manage import reassign, set_private
from drivelens.services.upload_tray import Order
from drivelens.simulate import write_gpx
from drivelens.store import LOCAL_MANAGER as ME
from drivelens.store import open_store, schema
from tests.ingest import exports
from tests.ingest.drives import START, in_oslo, tracker_drive, tracker_table
from tests.store.stories import contents, rows, signed_in, trips_on_disk

NO_LOG = ("prices.csv", b"item,price\nfuel,61.5\ntyres,400\n")


@pytest.fixture(autouse=True)
def jobs(monkeypatch):
    """Set `progress` to something that raises, and the job ends there as a cancelled one does."""

    def run(store, viewer, kind, title, work):
        work(Workspace(store, viewer, run.progress, [], store.home))

    run.progress = quietly
    monkeypatch.setattr(uploads, "start_job", run)
    return run


def local_log(day=14, spelling="%Y-%m-%d %H:%M:%S", **columns):
    table = tracker_table(START.replace(day=day))
    return f"day {day}.csv", table.assign(time=in_oslo(table).dt.strftime(spelling), **columns).to_csv(
        index=False
    ).encode()


def traccar(folder, day=14):
    return f"traccar {day}.csv", exports.traccar_csv(tracker_drive(START.replace(day=day)), folder).read_bytes()


def upload(store, *files, viewer=ME, **names):
    uploads.start_import(store, viewer, Order(ReadOptions(), **names), list(files))
    return uploads.list_uploads(store, viewer)


def read_again(store, **options):
    uploads.read_again(store, ME, uploads.list_uploads(store, ME)[0].id, ReadOptions(**options))
    return uploads.list_uploads(store, ME)[0]


def hours(store):
    return sorted(datetime.fromtimestamp(trip.started_at, UTC).hour for trip in rows(store, schema.trips))


def page():
    def show():
        from pages import imports

        imports.show()

    app = AppTest.from_function(show, default_timeout=120).run()
    assert not app.exception
    return app


def press(app, label, at=0):
    [button for button in app.button if button.label == label][at].click().run()
    assert not app.exception


@pytest.fixture
def lone_page(monkeypatch):
    """The Import page, without the others that it links to."""
    for module in "pages.imports", "pages.parts.receipts":
        monkeypatch.setattr(f"{module}.link_to", lambda *_, **__: None)
    return open_store()


def test_reading_again_replaces_the_first_reading(store):
    upload(store, local_log(), driver="Driver A")
    again = read_again(store, zone="UTC", units={"speed": "knots"})
    assert (hours(store), trips_on_disk(store), len(rows(store, schema.imports))) == ([10], 1, 1)
    assert [driver.name for driver in rows(store, schema.drivers)] == ["Driver A"]
    assert again.imported.receipt.units == {"speed": "knots"}


def test_another_encoding_replaces_the_garbled_name(store):
    name, text = local_log(driver="Łukasz Żółć")
    upload(store, (name, text.decode().encode("cp1250")))
    for encoding in "cp1251", "cp1250":
        read_again(store, encoding=encoding)
    assert [driver.name for driver in rows(store, schema.drivers)] == ["Łukasz Żółć"]


@pytest.mark.parametrize("failure", ["unreadable", "overlap", "private"])
def test_a_retry_that_fails_loses_nothing(store, failure):
    name, text = local_log(vehicle="Van 7")
    later = b"\n".join(text.replace(b" 10:", b" 12:").splitlines()[:100])
    upload(store, (name, later), driver="Driver B")
    upload(store, (name, text), driver="Driver A")
    if failure == "private":
        with store.writing() as connection:
            connection.execute(schema.trips.update().values(private=True))
    before = contents(store)
    again = read_again(store, zone={"unreadable": "Mars", "overlap": "UTC", "private": "Asia/Tokyo"}[failure])
    assert {"unreadable": "Mars", "overlap": "overlaps", "private": "marked"}[failure] in again.refusal
    assert (contents(store), trips_on_disk(store), len(again.imported.new_trips)) == (before, 2, 1)


def test_an_earlier_answer_is_named_on_the_receipt_and_can_be_corrected(store, tmp_path):
    (waiting,) = upload(store, traccar(tmp_path))
    uploads.answer_import(store, ME, {topic_of(waiting.question): "UTC"})
    assert not any("earlier file" in note for note in uploads.list_uploads(store, ME)[0].imported.receipt.notes)
    (second,) = upload(store, traccar(tmp_path, 15))
    assert "earlier file" in second.imported.receipt.notes[-1]
    read_again(store, zone="Europe/Oslo")
    upload(store, traccar(tmp_path, 16))
    assert hours(store) == [8, 8, 10]


def test_uploads_are_their_owners_alone_and_go_with_a_deleted_driver(store):
    driver = signed_in(store, "Driver A")
    upload(store, local_log(), viewer=driver)
    assert not uploads.list_uploads(store, ME)
    assert not uploads.list_uploads(store, replace(driver, name="other@example.com"))
    delete_driver(store, ME, driver.driver_id)
    assert not list(store.home.rglob("*.csv"))


def days_of(*drivers):
    texts = [local_log(14 + day, driver=driver)[1] for day, driver in enumerate(drivers)]
    return "week.csv", texts[0] + b"".join(text.partition(b"\n")[2] for text in texts[1:])


def drivers_by_day(store):
    names = {driver.id: driver.name for driver in rows(store, schema.drivers)}
    return [names[trip.driver_id] for trip in sorted(rows(store, schema.trips), key=lambda trip: trip.started_at)]


@pytest.mark.parametrize("wanted", ["ACB", "CCB", "AAA"])
def test_reading_again_keeps_what_was_reassigned(store, wanted):
    (first,) = upload(store, days_of(*"AAB"))
    for trip_id, driver in zip(first.imported.new_trips, wanted, strict=True):
        reassign(store, ME, [trip_id], driver)
    assert not read_again(store, zone="UTC").refusal
    assert (hours(store), drivers_by_day(store)) == ([10] * 3, list(wanted))


def test_another_encoding_corrects_several_names_unless_that_loses_a_reassignment(store):
    name, text = days_of("Łukasz", "Żaneta")
    upload(store, (name, text.decode().encode("cp1250")), vehicle="Van 7")
    for encoding in "cp1251", "cp1250":
        again = read_again(store, encoding=encoding)
    assert drivers_by_day(store) == ["Łukasz", "Żaneta"]
    reassign(store, ME, again.imported.new_trips[:1], "C")
    assert "reassigned" in read_again(store, encoding="cp1251").refusal
    assert drivers_by_day(store) == ["C", "Żaneta"]


@pytest.mark.parametrize("private", [True, False])
def test_an_uploads_copy_goes_when_its_trip_is_deleted_or_made_private(store, private):
    first, _, _ = upload(store, local_log(14), local_log(15), NO_LOG)
    if private:
        set_private(store, ME, first.imported.new_trips, True)
    else:
        undo_import(store, ME, first.imported.import_id)
    assert sorted(path.name for path in store.home.rglob("*.csv")) == ["day 15.csv", "prices.csv"]


def test_a_file_that_is_no_log_blocks_nothing_and_can_be_skipped(lone_page):
    upload(lone_page, NO_LOG, local_log(3, "%d/%m/%Y %H:%M:%S"))
    app = page()
    app.radio[1].set_value("dmy").run()
    press(app, "Use this answer", 1)
    assert app.subheader[0].value == "1 new trip · 1 file waiting for an answer"
    press(app, "Skip this file")
    assert app.subheader[0].value == "1 new trip"
    (first_trip,) = (each.value.replace("\\", "") for each in app.markdown if "First trip" in each.value)
    assert re.search(r"Thu 3 Jul 2025\s+10:00 CEST\s+Top speed 7\d km/h", first_trip)


def test_the_receipt_of_a_file_with_no_date_invents_no_time_of_day(lone_page):
    rows = [f"{second},{50 + second / 5000},4" for second in range(200)]
    upload(lone_page, ("undated.csv", "\n".join(["time,latitude,longitude", *rows]).encode()))
    (first_trip,) = (each.value.replace("\\", "") for each in page().markdown if "First trip" in each.value)
    assert "Top speed" in first_trip
    assert not re.search(r"\d:\d\d", first_trip)


def test_a_file_with_no_trip_is_told_which_of_the_two_causes_it_has(lone_page):
    parked = ["time,latitude,longitude", *(f"{1_750_000_000 + second},50,4" for second in range(200))]
    turning = ["time,gyro_x,gyro_y,gyro_z", *(f"{tenth / 10},0,0,{tenth % 7 / 100}" for tenth in range(200))]
    upload(lone_page, ("parked.csv", "\n".join(parked).encode()), ("turning.csv", "\n".join(turning).encode()))
    still, unusable = (each.value for each in page().markdown if "The file was read" in each.value)
    assert "hardly moved" in still
    assert "needs GPS positions or accelerometer readings" in unusable


def test_waiting_files_outlast_a_new_batch_and_clear_brings_nothing_back(lone_page):
    upload(lone_page, NO_LOG, local_log(14))
    upload(lone_page, local_log(15), local_log(16))
    app = page()
    assert app.subheader[0].value == "2 new trips · 1 file waiting for an answer"
    press(app, "Clear")
    assert [each.value for each in app.subheader] == ["1 file waiting for an answer", "Earlier imports"]


def test_after_cancel_the_page_says_which_files_went_in(lone_page, jobs):
    def cancel(_, message):
        if "Importing day 15" in message:
            raise KeyboardInterrupt

    jobs.progress = cancel
    with pytest.raises(KeyboardInterrupt):
        upload(lone_page, local_log(14), local_log(15))
    app, jobs.progress = page(), quietly
    assert app.subheader[0].value == "1 new trip · 1 file not imported yet"
    assert "day 15" in app.warning[0].value
    press(app, "Continue importing")
    assert app.subheader[0].value == "2 new trips"


def test_a_file_that_was_read_in_part_gets_no_tick(lone_page, tmp_path):
    gpx = write_gpx(tracker_drive(), tmp_path / "whole.gpx").read_bytes()
    upload(lone_page, ("cut.gpx", gpx[: len(gpx) // 2]))
    app = page()
    assert app.subheader[0].value == "1 new trip · 1 file read only in part"
    assert [each.icon for each in (*app.expander, *app.status)] == [":material/warning:"]


def test_a_trip_that_overlaps_another_drivers_is_not_called_stored(lone_page):
    name, text = local_log(vehicle="Van 7")
    upload(lone_page, (name, b"\n".join(text.splitlines()[:100])), driver="Driver B")
    upload(lone_page, (name, text), driver="Driver A")
    assert page().subheader[0].value == "1 trip left out"
