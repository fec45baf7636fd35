"""Drivers whose logs show speed, but no harsh events."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from drivelens.analysis import HARSH_BEHAVIOURS
from drivelens.cli.app import app
from drivelens.handouts.driver_report import driver_report, printable
from drivelens.pipeline import analyze_trip
from drivelens.recording import Recording
from drivelens.scoring.packing import trip_facts
from drivelens.scoring.standings import needing_coaching, worth_thanking
from drivelens.services.scoring.reviews import load_event
from drivelens.services.scoring.scores import fleet_scores, score_at_stake
from drivelens.store import LOCAL_MANAGER, open_store
from tests.roads.maps import atlas_with, drive, road
from tests.scoring.made_trips import MONDAY, at_speeds, brakes, made_trip, ranking_of, stored
from tests.scoring.screens import Screen


def cab(driver, speeding_s, mapped=True, **when):
    """An hour within the limit, then some time over both the limit and the cap."""
    spells = (3700, 100, 100, "posted"), (speeding_s or 1, 150 if speeding_s else 100, 100, "posted")
    trip = at_speeds(*spells, driver=driver, hides=HARSH_BEHAVIOURS, **when)
    return trip if mapped else replace(trip, limits=None)


def test_each_kind_of_log_is_ranked_among_its_own_and_the_best_data_comes_first():
    unmapped = [cab("U", 0, mapped=False), cab("V", 200, mapped=False)]
    table = ranking_of([*unmapped, cab("A", 300), cab("B", 30), made_trip(*brakes(60), km=100, driver="P")])
    assert list(zip(table.index, table["ranking"], table["rank"], strict=True)) == [
        ("P", "full", 1),
        *[("B", "speed", 1), ("A", "speed", 2)],
        *[("U", "speed_cap", 1), ("V", "speed_cap", 2)],
    ]
    assert table["low"]["A"] < table["score"]["A"] < table["high"]["A"]
    assert (table["not_measurable"]["A"], table["ranked_without"]["A"]) == (HARSH_BEHAVIOURS, ())
    assert set(needing_coaching(table).index) == {"P", "A", "V"}


def test_a_tracker_that_reports_less_often_earns_less_for_the_same_driving(tmp_path):
    atlas = atlas_with(tmp_path, road((0, 0), (12_000, 0), maxspeed="50"))

    def checked(every_s):
        facts = trip_facts(analyze_trip(Recording(MONDAY, drive((0, 0), (12_000, 0), every_s=every_s)), atlas))
        return facts["known_limit_m"] / facts["distance_m"]

    assert [checked(seconds) for seconds in (30, 60, 120)] == pytest.approx([1, 1, 0.25], abs=0.05)


def test_keeping_to_the_cap_on_unknown_roads_is_never_called_low_risk():
    table = ranking_of([cab("U", 0, mapped=False)])
    assert table["band"].isna().all()
    assert worth_thanking(table).empty
    stored(open_store(), cab("U", 0, mapped=False))
    for text in (Screen("fleet").text, Screen("driver").text):
        assert "a high score does not mean safe driving" in text
        assert "Low risk" not in text


def test_a_speed_score_has_a_trend_and_needs_100_km_for_a_rank():
    days = [cab("A", 400 * (day > 13), day=day) for day in range(0, 28, 2)]
    table = ranking_of([*days, made_trip(km=60, driver="S", hides=HARSH_BEHAVIOURS)])
    assert (table["trend"]["A"], table["standing"]["S"]) == (-1, "too little driving")


def test_fleet_opens_on_the_kind_of_driving_that_is_most_of_the_fleets():
    stored(open_store(), cab("Cab one", 300), cab("Cab two", 30), made_trip(km=150, driver="Phone"))
    opened, other = Screen("fleet").text, Screen("fleet", ranking="full").text
    assert "The score is based on speeding only" in opened
    assert ("Cab one" in opened, "Phone</span>" in opened) == (True, False)
    assert ("Cab one" in other, "Phone</span>" in other) == (False, True)
    stored(open_store(), made_trip(km=150, driver="Phone", day=1))
    assert "Cab one" not in Screen("fleet").text


def test_the_hand_out_the_review_and_the_json_agree_on_a_speed_score():
    store = open_store()
    stored(store, cab("A", 300), cab("B", 30))
    fleet, report = fleet_scores(store, LOCAL_MANAGER), driver_report(store, LOCAL_MANAGER, 1)
    page = printable(report).decode()
    assert all(words in page for words in ("2 of 2", "is based on speeding only", "150 in a 100", "cruise control"))
    assert "2^" not in page
    event, _ = load_event(store, LOCAL_MANAGER, report.events[0]["id"])
    counting, without = score_at_stake(store, LOCAL_MANAGER, event, fleet.period)
    listed = json.loads(CliRunner().invoke(app, ["scores", "--json"]).stdout)["drivers"][1]
    assert (listed["rank"], listed["ranking"], listed["score"], round(without)) == (2, "speed", round(counting, 2), 100)
