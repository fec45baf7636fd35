"""What goes wrong with real devices, from the file to the trips."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from drivelens.ingest import read_file
from drivelens.pipeline import read_trips
from drivelens.services.importing.one_file import import_file
from drivelens.store import LOCAL_MANAGER, open_store
from drivelens.store.trips import list_trips
from tests.ingest import exports
from tests.ingest.drives import (
    START,
    assert_alike,
    in_oslo,
    outcome,
    phone_table,
    save,
    tracker_drive,
    tracker_table,
)

PLACE = ["latitude", "longitude"]
SENSORS = [f"{sensor}_{axis}" for sensor in ("accel", "gyro") for axis in "xyz"]
ROLLOVER_S = 1024 * 7 * 86_400
ROLLED_OVER = START - timedelta(seconds=ROLLOVER_S)
AUTUMN = datetime(2025, 10, 26, 1, tzinfo=UTC)  # when Oslo's clocks went from 03:00 back to 02:00


@pytest.fixture
def clean(tmp_path):
    return outcome(save(tracker_table(), tmp_path, "clean.csv"))


def on_the_wall(table):
    return table.assign(time=in_oslo(table).dt.tz_localize(None))


def test_one_stale_coordinate_that_recurs_adds_nothing(clean, tmp_path):
    table = tracker_table()
    table.loc[10::17, PLACE] = [59.93, 10.75]
    assert_alike(outcome(save(table, tmp_path)), clean, within=0.02)


def test_wrong_first_fixes_after_a_garage_add_nothing(clean, tmp_path):
    table = tracker_table().assign(valid=True)
    table.loc[:3, "latitude"] += 0.02
    assert_alike(outcome(save(table, tmp_path)), clean, within=0.02, apart_from=["start"])


def test_a_tracker_that_loses_its_fix_has_not_made_an_emergency_stop(clean, tmp_path):
    table = tracker_table()
    lost = table["speed"].idxmax() - 12
    table.loc[lost : lost + 8, [*PLACE, "speed"]] = [*table.loc[lost - 1, PLACE], 0]
    assert_alike(outcome(save(table, tmp_path)), clean, within=0.02)


@pytest.mark.parametrize("rows", [slice(None, 60), slice(60, None)])
def test_dates_1024_weeks_early_are_corrected(rows, clean, tmp_path):
    table = tracker_table()
    table.loc[rows, "time"] -= ROLLOVER_S
    assert_alike(outcome(save(table, tmp_path)), clean)
    assert "rollover" in read_file(tmp_path / "trip.csv").receipt.notes[0]


@pytest.mark.parametrize("name", ["plain CSV", "NMEA", "Geotab"])
def test_an_old_date_stands_until_the_user_gives_the_later_one(name, tmp_path):
    path = exports.WRITERS[name](tracker_drive(ROLLED_OVER), tmp_path)
    assert outcome(path)[0]["start"] == ROLLED_OVER
    assert "If this drive was on 2025-07-14" in read_file(path).receipt.notes[0]
    assert outcome(path, date=START.date())[0]["start"] == START


def test_a_date_from_before_the_app_or_long_before_the_server_stored_it_has_rolled_over(tmp_path):
    assert outcome(exports.gpslogger(tracker_drive(ROLLED_OVER), tmp_path))[0]["start"] == START
    positions = exports.traccar_csv(tracker_drive(ROLLED_OVER), tmp_path)
    assert outcome(positions, zone="Europe/Oslo")[0]["start"] == ROLLED_OVER
    positions.write_text(positions.read_text().replace("osmand,2005-11-28", "osmand,2025-07-14"))
    assert outcome(positions, zone="Europe/Oslo")[0]["start"].date() == START.date()


def test_a_study_that_ran_for_twenty_years_keeps_its_first_dates(tmp_path):
    starts = [ROLLED_OVER, ROLLED_OVER.replace(year=2010), START]
    assert [trip["start"] for trip in outcome(save(pd.concat(map(tracker_table, starts)), tmp_path))] == starts


@pytest.mark.parametrize("restart", [START.timestamp(), 0, datetime(2000, 1, 1, tzinfo=UTC).timestamp()])
def test_a_clock_that_restarts_loses_no_driving(restart, clean, tmp_path):
    table = tracker_table()
    table.loc[70:, "time"] += restart - table["time"][70]
    assert_alike(outcome(save(table, tmp_path)), clean)


def test_a_clock_that_is_set_late_loses_no_driving(clean, tmp_path):
    table = tracker_table()
    table.loc[:40, "time"] -= START.timestamp()
    assert_alike(outcome(save(table, tmp_path)), clean)


def test_two_drives_that_both_count_from_zero_are_two_trips(tmp_path):
    first = phone_table().assign(time=lambda table: (table["time"] - START.timestamp()).round(3))
    second = first.assign(latitude=first["latitude"] + 0.05)
    trips = outcome(save(pd.concat([first, second]), tmp_path), date=date(2025, 7, 14))
    assert [trip["events"] for trip in trips] == [["braking"], ["braking"]]


def test_a_stretch_that_a_file_holds_twice_counts_once(clean, tmp_path):
    table = tracker_table()
    assert_alike(outcome(save(pd.concat([table[:120], table[60:]]), tmp_path)), clean)


@pytest.mark.parametrize("newest_first", [False, True])
def test_the_hour_that_repeats_in_autumn_is_driven_twice(newest_first, tmp_path):
    starts = [AUTUMN + timedelta(minutes=minutes) for minutes in (-30, -1, 30)]
    table = pd.concat(tracker_table(start) for start in starts)
    trips = outcome(save(on_the_wall(table)[:: -1 if newest_first else 1], tmp_path, "local.csv"))
    assert [trip["start"] for trip in trips] == starts
    assert_alike(trips, outcome(save(table, tmp_path)))


@pytest.mark.parametrize("start", [AUTUMN + timedelta(minutes=59), datetime(2025, 3, 30, 0, 59, tzinfo=UTC)])
def test_a_drive_out_of_the_repeated_hour_or_over_the_missing_one_is_one_trip(start, tmp_path):
    table = tracker_table(start)
    assert_alike(outcome(save(on_the_wall(table), tmp_path, "local.csv")), outcome(save(table, tmp_path)))


def test_weeks_in_one_city_are_many_trips(tmp_path):
    there = tracker_table()
    back = there[::-1].assign(time=there["time"].to_numpy())
    rng, parts = np.random.default_rng(0), []
    for half_day in range(28):
        drive = (there, back)[half_day % 2]
        parked = pd.DataFrame({"time": np.arange(drive["time"].max() + 30, START.timestamp() + 43_200, 30), "speed": 0})
        parked[PLACE] = drive[PLACE].to_numpy()[-1] + rng.normal(0, 4e-5, (len(parked), 2))
        parts += [part.assign(time=part["time"] + 43_200 * half_day) for part in (drive, parked)]
    assert len(outcome(save(pd.concat(parts), tmp_path))) == 28


def test_a_device_that_always_reports_poor_accuracy_keeps_its_fixes(clean, tmp_path):
    poor = tracker_table().assign(vehicle="poor", accuracy=300)
    good = pd.concat(tracker_table(START + timedelta(hours=hours)) for hours in (1, 2)).reset_index(drop=True)
    good = good.assign(vehicle="good", accuracy=np.where(good.index == 50, 300, 4))
    path = save(pd.concat([poor, good]), tmp_path)
    assert read_trips(path)[1].dropped == {"poor GPS accuracy": 1}
    assert_alike(outcome(path)[:1], clean)


def test_a_decimal_comma_before_three_digits_is_a_decimal_comma(tmp_path):
    for coordinates in "59,9;10,7", "59.9;10.7":
        path = exports.write_text(tmp_path / "trip.csv", f"time;lat;lon;speed (m/s)\n0;{coordinates};4,120\n")
        assert read_file(path).recordings[0].fixes.speed.tolist() == [4.12]


def test_a_drive_that_is_already_known_is_a_success_and_counts_once(tmp_path):
    store, table = open_store(), tracker_table()
    files = save(table[:130], tmp_path, "a.csv"), save(table[60:], tmp_path, "b.csv")
    for path in files:
        import_file(store, LOCAL_MANAGER, path, vehicle="Van 7")
    again = import_file(store, LOCAL_MANAGER, exports.geotab(tracker_drive(), tmp_path))

    assert (again.new_trips, again.extended_trips, again.known_trips) == ([], [], 1)
    (distance_m,) = list_trips(store, LOCAL_MANAGER)["distance_m"]
    assert distance_m == pytest.approx(1000 * outcome(save(table, tmp_path))[0]["distance_km"], rel=0.01)


def test_overlapping_exports_in_one_zip_count_once(clean, tmp_path):
    table = tracker_table()
    members = {"a.csv": table[:130].to_csv(index=False), "b.csv": table[60:].to_csv(index=False)}
    assert_alike(outcome(exports.write_zip(tmp_path / "both.zip", members)), clean)


def test_two_cars_in_one_zip_stay_two_drives(tmp_path):
    here = tracker_drive()
    there = replace(here, fixes=replace(here.fixes, latitude=here.fixes.latitude + 0.1))
    members = {f"{at}.gpx": exports.WRITERS["GPX"](each, tmp_path).read_text() for at, each in enumerate([here, there])}
    assert [trip["start"] for trip in outcome(exports.write_zip(tmp_path / "both.zip", members))] == [START, START]


@pytest.mark.parametrize("written", ["nothing", "its last reading", "zeros"])
def test_gps_takes_over_while_the_screen_is_off(written, tmp_path):
    table = phone_table()
    clean = outcome(save(table, tmp_path, "clean.csv"))
    off = table.index[(table["time"] > START.timestamp() + 100) & table["accel_x"].notna()]
    table.loc[off, SENSORS] = {"nothing": np.nan, "zeros": 0.0}.get(written, table.loc[off[0], SENSORS].to_numpy())
    assert read_file(save(table, tmp_path)).recordings[0].accel.time[-1] < 101
    assert_alike(outcome(tmp_path / "trip.csv"), clean, within=0.05)


def test_a_device_that_never_knows_its_accuracy_keeps_its_fixes(clean, tmp_path):
    assert_alike(outcome(save(tracker_table().assign(accuracy=-1), tmp_path)), clean)


def test_a_feed_that_writes_a_file_for_each_poll_gives_whole_trips(tmp_path):
    feed = exports.geotab(tracker_drive(), tmp_path)
    header, *rows = feed.read_text().splitlines(keepends=True)
    polls = {f"Gps_Data-{at}.csv": "".join([header, *rows[at : at + 40]]) for at in range(0, len(rows), 40)}
    assert_alike(outcome(exports.write_zip(tmp_path / "feed.zip", polls)), outcome(feed))
