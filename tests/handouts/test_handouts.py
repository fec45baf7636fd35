import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pytest
from typer.testing import CliRunner

from drivelens.analysis import EVENT_LABELS, HARSH_BEHAVIOURS
from drivelens.cli.app import app
from drivelens.errors import DriveLensError
from drivelens.handouts import exports
from drivelens.handouts.driver_report import driver_report, printable
from drivelens.handouts.labels import training_labels
from drivelens.handouts.routes import trip_as_geojson, trip_as_gpx
from drivelens.handouts.tables import to_csv, to_excel
from drivelens.ingest import NO_OPTIONS, read_file
from drivelens.learning.labelled_trips import read_labelled_file
from drivelens.scoring import Policy
from drivelens.services import manage
from drivelens.services.scoring import coaching, reviews
from drivelens.services.scoring.policies import save_policy
from drivelens.services.scoring.scores import fleet_scores
from drivelens.services.staff import people
from drivelens.store import open_store
from tests.scoring.made_trips import MONDAY, brakes, made_trip, stored
from tests.store.stories import BOSS, add, drive, signed_in

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1"]
OTHER_TEXT = ["{=1+1}", "a;=1+1", "https://example.com", "007", 'Zoë "Z", Jr']
MARKUP = "<b>![x](y)</b> & =1+1"


@pytest.fixture
def store():
    return open_store()


def csv_rows(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_text_stays_text_in_csv_and_numbers_stay_numbers(dtype):
    header, *rows = csv_rows(to_csv(pd.DataFrame({"=name": pd.Series(FORMULAS + OTHER_TEXT, dtype=dtype), "n": -1.5})))
    assert header == ["'=name", "n"]
    assert rows == [[text, "-1.5"] for text in [f"'{formula}" for formula in FORMULAS] + OTHER_TEXT]


def test_text_stays_text_in_excel():
    content = to_excel(pd.DataFrame({"name": FORMULAS[:4] + OTHER_TEXT}))
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet
    assert "hyperlink" not in sheet
    assert (
        pd.read_excel(io.BytesIO(content), engine="calamine", dtype=str)["name"].tolist() == FORMULAS[:4] + OTHER_TEXT
    )


def test_times_keep_their_offset_and_gaps_stay_empty():
    times = pd.to_datetime([0, 1e9 + 0.25, None], unit="s", utc=True).as_unit("ms").tz_convert("America/St_Johns")
    _, *rows = csv_rows(to_csv(pd.DataFrame({"time": times, "n": [1, 2, None]})))
    assert rows == [["1969-12-31 20:30:00-03:30", "1"], ["2001-09-08 23:16:40.250-02:30", "2"], ["", ""]]


def test_exports_follow_the_policys_units_and_leave_private_trips_out(store):
    trip, private = stored(store, made_trip(*brakes(2), km=160.9344, driver="=1+1"), made_trip(*brakes(1), day=1))
    reviews.confirm_event(store, BOSS, reviews.judge_trip(store, BOSS, private).events["id"][0])
    manage.set_private(store, BOSS, [private], True)
    save_policy(store, BOSS, Policy(units="imperial", time_zone="America/New_York"))
    fleet = fleet_scores(store, BOSS)
    trips, events = exports.trips_table(store, BOSS, fleet), exports.events_table(store, BOSS, fleet)
    assert trips[["trip_id", "distance_mi", "harsh_events"]].to_numpy().tolist() == [[trip, 100, 2]]
    assert events[["trip_id", "speed_mph"]].to_numpy().tolist() == [[trip, 37.3]] * 2
    assert exports.reviews_table(store, BOSS).empty
    assert csv_rows(to_csv(trips))[1][1:4] == ["'=1+1", "Car of =1+1", "2025-06-02 04:00:00-04:00"]
    for table in trips, events:
        assert pd.read_excel(io.BytesIO(to_excel(table)), engine="calamine")["trip_id"][0] == trip
    book = to_excel(exports.scores_table(fleet))
    assert pd.read_excel(io.BytesIO(book), engine="calamine").loc[0, ["driver", "braking_per_100_mi"]].tolist() == [
        "=1+1",
        2.8,
    ]


def test_a_trip_as_gpx_reads_back_and_as_geojson_has_its_events(store, tmp_path):
    [trip] = add(store, drive(), driver=MARKUP + "\x07").new_trips
    path = tmp_path / "trip.gpx"
    path.write_bytes(trip_as_gpx(store, BOSS, trip))
    assert ElementTree.parse(path).find("{*}trk/{*}name").text.startswith(MARKUP)
    [recording] = read_file(path, NO_OPTIONS).recordings
    route, *events = json.loads(trip_as_geojson(store, BOSS, trip))["features"]
    assert route["geometry"]["coordinates"][5] == [recording.fixes.longitude[5], recording.fixes.latitude[5]]
    assert recording.origin == pd.Timestamp(route["properties"]["coordTimes"][0])
    assert [event["properties"]["kind"] for event in events] == ["braking"] * 2


def test_a_private_trip_is_not_exported_even_to_its_driver(store):
    [trip] = stored(store, made_trip())
    driver = signed_in(store, "A")
    manage.set_private(store, BOSS, [trip], True)
    with pytest.raises(DriveLensError, match="private"):
        trip_as_gpx(store, driver, trip)


@pytest.mark.parametrize(("reason", "labelled"), [("Pothole or rough road", 1), (reviews.JUSTIFIED, 2)])
def test_reviews_export_as_labels_that_training_reads(store, tmp_path, reason, labelled):
    [trip] = add(store, drive(phone=True), driver="A").new_trips
    first, second = reviews.judge_trip(store, BOSS, trip).events["id"]
    reviews.dismiss_event(store, BOSS, first, reason)
    reviews.confirm_event(store, BOSS, second)
    path = tmp_path / "labels.parquet"
    path.write_bytes(training_labels(store, BOSS))
    [read] = read_labelled_file(path, NO_OPTIONS, EVENT_LABELS)
    assert [label.kind for label in read.labels if label.kind != "normal"] == ["braking"] * labelled


def test_the_report_keeps_names_and_notes_as_text(store):
    stored(store, made_trip(*brakes(20), km=200, driver=MARKUP), made_trip(km=200, driver=MARKUP, day=9))
    driver = people.add_driver(store, BOSS, MARKUP)
    coaching.add_coaching(store, BOSS, driver, "braking", "<script>alert(1)</script>", MONDAY.timestamp() + 400_000)
    page = printable(driver_report(store, BOSS, driver)).decode()
    assert "<h1>&lt;b&gt;![x](y)&lt;/b&gt; &amp; =1+1</h1>" in page
    assert "<script" not in page
    assert "Clearly lower since" in page


def test_a_drivers_own_report_says_nothing_of_the_others(store):
    stored(store, made_trip(*brakes(5), km=200), made_trip(km=200, driver="B", day=1))
    driver = signed_in(store, "A")
    managers, own = (printable(driver_report(store, viewer, driver.driver_id)).decode() for viewer in (BOSS, driver))
    assert all(words in managers and words not in own for words in ("2 of 2", "The fleet<"))


def test_the_command_lists_every_driver_ranked_or_not(store, tmp_path):
    assert "No drivers yet" in CliRunner().invoke(app, ["scores"]).output
    stored(store, made_trip(*brakes(10, 0.38), km=100), made_trip(driver="\x1b[2JCab", day=1, hides=HARSH_BEHAVIOURS))
    ranked, cab = json.loads(CliRunner().invoke(app, ["scores", "--json"]).output)["drivers"]
    assert (ranked["rank"], ranked["score"], ranked["not_measurable"]) == (1, 85, [])
    assert (cab["rank"], cab["ranking"], cab["not_measurable"]) == (None, "speed", list(HARSH_BEHAVIOURS))
    text = CliRunner().invoke(app, ["scores"], color=True).output
    assert "too little driving; speed only" in text
    assert "\x1b" not in text
    CliRunner().invoke(app, ["scores", "--from", "2025-06-03", "--out", str(tmp_path / "scores.csv")])
    assert pd.read_csv(tmp_path / "scores.csv")["standing"].tolist() == ["no trips", "too little driving"]


def test_the_command_says_where_trips_that_are_in_no_score_went(store):
    add(store, drive(day=60))
    assert CliRunner().invoke(app, ["scores"]).output.startswith("1 trip with no driver")
    add(store, drive(), driver="A")
    assert "only on other days. Try --from 2025-04-08 --to 2025-05-05" in CliRunner().invoke(app, ["scores"]).output
    for option, day in (("--from", "0001-01-01"), ("--to", "9999-12-31")):
        assert isinstance(CliRunner().invoke(app, ["scores", option, day]).exception, DriveLensError)
