"""`drivelens export` and `drivelens report`, and the report that Fleet offers."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pandas as pd
import pytest
from typer.testing import CliRunner

from drivelens.analysis import HARSH_BEHAVIOURS, ModeSuggestion
from drivelens.cli.app import app
from drivelens.errors import DriveLensError
from drivelens.handouts.fleet_report import fleet_report
from drivelens.services import manage
from drivelens.services.scoring import coaching
from drivelens.services.scoring.scores import Selection
from drivelens.store import LOCAL_MANAGER, NotAllowed, Viewer, open_store
from tests.scoring.made_trips import MONDAY, brakes, made_trip, stored, without_gps
from tests.scoring.screens import Screen

READERS = {"csv": pd.read_csv, "csv.gz": pd.read_csv, "parquet": pd.read_parquet}


@pytest.fixture
def trips():
    """On 2 and 22 June, and on 1 August."""
    june = made_trip(*brakes(40), ("collision", 2.5), km=300, driver="<b>A</b>")
    later = made_trip(km=300, day=20, driver="<b>A</b>"), made_trip(("braking", 0.7), km=120, day=60, driver="B")
    return stored(open_store(), june, *later)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize("ending", READERS)
def test_an_export_covers_every_day_unless_days_are_given(trips, tmp_path, ending):
    def rows(*arguments):
        run("export", *arguments, "--out", tmp_path / f"out.{ending}")
        return len(READERS[ending](tmp_path / f"out.{ending}"))

    assert (rows("trips"), rows("events"), rows("scores"), rows("reviews")) == (3, 44, 2, 0)
    assert (rows("trips", "--from", "2025-06-03"), rows("trips", "--to", "2025-06-22")) == (2, 2)
    assert rows("events", "--from", "2030-01-01") == 0


@pytest.mark.parametrize("table", ["trips", "events"])
def test_the_command_writes_what_fleet_exports(trips, tmp_path, table):
    run("export", table, "--out", tmp_path / "out.csv", "--from", "2025-06-01", "--to", "2025-06-30")
    download = Screen("fleet", **{"from": "2025-06-01", "to": "2025-06-30"}).downloads[f"{table}-csv"]
    assert (tmp_path / "out.csv").read_bytes() == download()


def test_the_months_report_has_its_events_drivers_and_coaching_but_no_private_words(trips, tmp_path):
    coaching.add_coaching(open_store(), LOCAL_MANAGER, 1, "braking", "Trouble at home", MONDAY.timestamp() + 86_400)
    run("report", "--month", "2025-06", "--out", tmp_path / "june.html")
    page = (tmp_path / "june.html").read_text()
    text = re.sub(r"\s+", " ", re.sub(r"<[^>]*>", " ", page))
    for words in (
        "1 Jun – 30 Jun 2025",
        "600 km",
        "1 possible collision",
        "2.5 g",
        "Clearly lower",
        "score is based on",
    ):
        assert words in text
    assert not any(words in page for words in ("<b>A</b>", "Trouble at home", "0.70 g", "<script"))
    with pytest.raises(NotAllowed):
        fleet_report(open_store(), Viewer("a@example.com", False, 1), Selection())


def test_the_default_month_has_trips_of_whoever_the_report_is_about(trips, tmp_path):
    this_month = (datetime.now(UTC) - MONDAY).days
    stored(open_store(), made_trip(day=this_month, hour=0, driver="B"))
    assert "2025-08-01 to 2025-08-31" in run("report", "--out", tmp_path / "fleet.html")
    assert "2025-06-01 to 2025-06-30" in run("report", "--driver", "<b>A</b>", "--out", tmp_path / "a.html")
    with pytest.raises(DriveLensError, match="No trips count in July 2025"):
        run("report", "--month", "2025-07", "--out", tmp_path / "july.html")


@pytest.mark.parametrize("command", ["scores", "export trips"])
def test_a_table_says_what_was_written_and_that_doubted_trips_are_left_out(trips, tmp_path, command):
    stored(open_store(), replace(made_trip(day=61), not_driven=ModeSuggestion("bicycle", 1)))
    said = run(*command.split(), "--out", tmp_path / "out.csv")
    assert f"Wrote {len(pd.read_csv(tmp_path / 'out.csv'))} " in said
    assert "Left out: 1 trip that may not have been driven." in said


def test_a_few_metres_of_phone_log_do_not_clear_a_fleet_of_harsh_braking():
    stored(open_store(), made_trip(km=900, hides=HARSH_BEHAVIOURS), made_trip(km=1, day=1, driver="B"))
    page = fleet_report(open_store(), LOCAL_MANAGER, Selection()).decode()
    assert "Too little of this driving could show it" in page
    assert "0.0 per 100 km" not in page


def test_a_collision_in_a_log_with_no_distance_is_in_its_drivers_row(tmp_path):
    stored(open_store(), without_gps(made_trip(("collision", 2.5))))
    run("export", "scores", "--out", tmp_path / "scores.csv")
    assert pd.read_csv(tmp_path / "scores.csv")["collision_events"].tolist() == [1]


def test_a_collision_with_no_driver_names_its_vehicle():
    made = made_trip(("collision", 2.5))
    stored(open_store(), replace(made, trip=replace(made.trip, driver=None)))
    for text in (Screen("fleet").text, fleet_report(open_store(), LOCAL_MANAGER, Selection()).decode()):
        assert "No driver, in Car of A" in text


def test_fleet_offers_the_latest_month_without_trips_that_have_since_turned_private(trips):
    download = Screen("fleet").downloads["fleet-report"]
    assert b"0.70 g" in download()
    manage.set_private(open_store(), LOCAL_MANAGER, trips[-1:], True)
    assert b"0.70 g" not in download()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("export trips --out out.txt", "must end in .csv"),
        ("export trips --out out.csv --from 2025-07-01 --to 2025-06-01", "comes after"),
        ("report --out out.pdf", "must end in .html"),
        ("report --out out.html --month 2024-01", "No trips count in January 2024"),
        ("report --out out.html --driver Nobody", "no driver called Nobody"),
    ],
)
def test_a_wrong_request_is_explained_and_writes_nothing(trips, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DriveLensError, match=message):
        run(*command.split())
    assert not list(tmp_path.glob("out.*"))
