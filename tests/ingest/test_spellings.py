"""However a table is saved or typed, it gives the same trips and score."""

import csv
import gzip
import tempfile
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions, read_file
from drivelens.units import KMH, KNOT, MPH, G
from tests.ingest.drives import START, assert_alike, in_oslo, outcome, phone_table, save, tracker_table
from tests.ingest.exports import write_text

TIMES = {
    "epoch": lambda table: table["time"],
    "epoch in ms": lambda table: (table["time"] * 1000).round().astype("int64"),
    "epoch in ns": lambda table: (table["time"] * 1000).round().astype("int64") * 10**6,
    "spreadsheet serial": lambda table: (table["time"] + 7200) / 86_400 + 25_569,
    **{
        pattern: lambda table, pattern=pattern: in_oslo(table).dt.strftime(pattern)
        for pattern in (
            "%Y-%m-%dT%H:%M:%S.%f%z",
            "%Y-%m-%d %H:%M:%S.%f",
            "%Y/%m/%d %H:%M:%S,%f",
            "%d/%m/%Y %H:%M:%S.%f",
            "%d.%m.%y %H:%M:%S.%f",
            "%m/%d/%Y %I:%M:%S.%f %p",
            "%d %B %Y, %H:%M:%S.%f %Z",
            "%a %b %d %H:%M:%S.%f GMT+02:00 %Y",
            "%Y%m%dT%H%M%S.%f",
            "%Y-%m-%d_%H-%M-%S.%f",
        )
    },
}
HEADERS = [
    str,
    str.upper,
    lambda name: f" {name.replace('_', ' ').title()} ",
    lambda name: name.replace("latitude", "lat").replace("longitude", "lng").replace("accel_", "Accelerometer "),
]
SPEEDS = [("speed", 1), ("Speed (km/h)", KMH), ("speed_mph", MPH), ("Speed [kn]", KNOT), ("speed", KMH)]
ACCELERATIONS = [("", 1), (" (g)", G), (" (m/s²)", 1), ("", G)]


@dataclass
class Spelling:
    time: str
    header: object
    speed: tuple
    acceleration: tuple
    separator: str
    decimal: str
    encoding: str
    line_end: str
    quoting: int
    title: str
    order: str
    empty_rows: bool
    gzipped: bool

    def write(self, table, folder):
        table = table.assign(time=TIMES[self.time](table), speed=table["speed"] / self.speed[1], Fører="Søren")
        axes = [f"accel_{axis}" for axis in "xyz"]
        table[axes] /= self.acceleration[1]
        table = table.rename(columns={"speed": self.speed[0]} | {axis: axis + self.acceleration[0] for axis in axes})
        orders = {"kept": table, "reversed": table.iloc[::-1, ::-1], "shuffled": table.sample(frac=1, random_state=0)}
        how = {"sep": self.separator, "decimal": self.decimal, "quoting": self.quoting, "lineterminator": "\n"}
        lines = orders[self.order].rename(columns=self.header).to_csv(index=False, **how).splitlines()
        if self.empty_rows:
            lines[300:300] = ["", "  ", self.separator * (table.shape[1] - 1)]
        content = (self.title + "\n".join(lines)).replace("\n", self.line_end).encode(self.encoding)
        (folder / "trip.csv").write_bytes(gzip.compress(content) if self.gzipped else content)
        return folder / "trip.csv"


spellings = st.builds(
    Spelling,
    *map(st.sampled_from, (list(TIMES), HEADERS, SPEEDS, ACCELERATIONS, ",;\t|", ".,")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "Fleet export, July\n\n", "sep=;\n", "Vehicle:,Van 7\nDate:,14 July\n\n"]),
    st.sampled_from(["kept", "reversed", "shuffled"]),
    st.booleans(),
    st.booleans(),
)


@cache
def clean_outcome():
    with tempfile.TemporaryDirectory() as folder:
        return outcome(save(phone_table(), Path(folder)))


@settings(max_examples=50)
@given(spellings)
def test_a_drive_in_any_spelling_gives_the_same_trips_and_score(spelling):
    with tempfile.TemporaryDirectory() as folder:
        assert_alike(outcome(spelling.write(phone_table(), Path(folder))), clean_outcome())


def test_the_drive_that_is_respelled_has_something_to_lose():
    (trip,) = clean_outcome()
    assert (trip["start"], trip["events"]) == (START, ["braking"])
    assert trip["score"] < 95


def test_excel_and_parquet_give_the_same_trips_and_score(tmp_path):
    table = phone_table()
    table.assign(time=in_oslo(table)).to_parquet(tmp_path / "trip.parquet")
    with pd.ExcelWriter(tmp_path / "trip.xlsx") as workbook:
        pd.DataFrame({"About": ["Exported in July"]}).to_excel(workbook, sheet_name="Read me", index=False)
        local = table.assign(time=in_oslo(table).dt.tz_localize(None))
        local.to_excel(workbook, sheet_name="Data", index=False, startrow=2, startcol=1)
    for name in "trip.parquet", "trip.xlsx":
        assert_alike(outcome(tmp_path / name), clean_outcome())


def test_date_and_time_may_be_columns_of_their_own(tmp_path):
    table = tracker_table(datetime(2025, 7, 14, 21, 59, tzinfo=UTC))
    split = table.assign(time=in_oslo(table).dt.strftime("%H:%M:%S"), date=in_oslo(table).dt.strftime("%d.%m.%Y"))
    assert_alike(outcome(save(split, tmp_path, "split.csv")), outcome(save(table, tmp_path)))


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("2025-01-14 10:00:00", "2025-01-14 09:00"),
        ("2025-07-14 10:00:00", "2025-07-14 08:00"),
        ("Tue Jan 14 10:00:00 GMT+01:00 2025", "2025-01-14 09:00"),
        ("Tue Jan 14 10:00:00 MEZ 2025", "2025-01-14 09:00"),
        ("Tue Jan 14 10:00:00 PST 2025", "2025-01-14 18:00"),
        ("14-févr.-2025 10:00:00.000", "2025-02-14 09:00"),
        ("mar. 14 ene. 2025 10:00", "2025-01-14 09:00"),
        ("Jan 14, 2025 12:05 a.m.", "2025-01-13 23:05"),
        ("2025-01-14 10:00:00 -0530", "2025-01-14 15:30"),
        ("2025-01-14 10:00:00 UTC", "2025-01-14 10:00"),
        ("20250114100000", "2025-01-14 09:00"),
        ("04/04/2025 10:00", "2025-04-04 08:00"),
        ("14/01/2025 4:00:00 p.\xa0m.", "2025-01-14 15:00"),
        ("2025-01-14 PM 4:00:00", "2025-01-14 15:00"),
        ("2025-01-14 오후 4:00:00", "2025-01-14 15:00"),
        ("2025/1/14 上午12:30:00", "2025-01-13 23:30"),
        ("am 14.01.2025 um 12:30", "2025-01-14 11:30"),
        ("14.1.2025 klo 16.00.00", "2025-01-14 15:00"),
        ("14-мая-2025 10:00:00", "2025-05-14 08:00"),
    ],
)
def test_a_time_in_oslo(written, utc, tmp_path):
    path = write_text(tmp_path / "fix.csv", f'time,lat,lon\n"{written}",59.9,10.7\n')
    assert read_file(path).recordings[0].origin == pd.Timestamp(utc, tz="UTC")


def test_a_zone_in_the_header_or_from_the_user_overrules_the_coordinates(tmp_path):
    path = write_text(tmp_path / "fix.csv", "Time (UTC-5),lat,lon\n2025-01-14 10:00,59.9,10.7\n")
    assert read_file(path).recordings[0].origin.hour == 15
    assert read_file(path, ReadOptions(zone="Asia/Tokyo")).recordings[0].origin.hour == 1


def test_each_vehicle_keeps_the_time_of_its_own_place(tmp_path):
    rows = "time,lat,lon,vehicle\n2025-01-14 10:00,40.7,-74.0,A\n2025-01-14 10:00,59.9,10.7,B\n"
    recordings = read_file(write_text(tmp_path / "two.csv", rows)).recordings
    assert [(each.vehicle, each.moment(each.start_s).hour) for each in recordings] == [("B", 9), ("A", 15)]


def test_a_log_with_no_date_falls_on_the_date_given(tmp_path):
    table = tracker_table()
    read = read_file(save(table.assign(time=table["time"] % 1000), tmp_path), ReadOptions(date=date(2025, 2, 3)))
    assert read.receipt.date_assumed
    assert (read.recordings[0].origin, read.recordings[0].start_s) == (datetime(2025, 2, 3, 11, tzinfo=UTC), 0)


def test_units_and_hemispheres_may_stand_in_the_cells_or_under_the_header(tmp_path):
    in_cells = "time,lat,lon,speed\n0,33.9° S,70.6 W,36 km/h\n1,−33.9001,−70.6,22.37mph\n"
    in_a_row = "time,lat,lon,speed\ns,deg,deg,km/h\n0,-33.9,-70.6,36\n1,-33.9001,-70.6,36\n"
    for text in in_cells, in_a_row:
        fixes = read_file(write_text(tmp_path / "units.csv", text)).recordings[0].fixes
        np.testing.assert_allclose([fixes.latitude, fixes.longitude], [[-33.9, -33.9001], [-70.6, -70.6]])
        np.testing.assert_allclose(fixes.speed, 10, rtol=1e-3)


def test_times_cut_to_whole_seconds_keep_every_sample(tmp_path):
    table = phone_table().dropna(subset="accel_x")
    accel = read_file(save(table.assign(time=table["time"] // 1), tmp_path)).recordings[0].accel
    assert len(accel.time) == len(table)
    assert np.median(np.diff(accel.time)) == pytest.approx(0.1)


def test_ids_and_labels_merge_where_only_case_and_spaces_differ(tmp_path):
    rows = ["Van 7,007,Lane Left", "Van 7,007, lane_left", "van 7 ,007,NORMAL", "Van 7,7,normal"]
    text = "vehicle_id,trip_id,label,time,lat,lon\n" + "".join(f"{row},{at},1,2\n" for at, row in enumerate(rows))
    first, second = read_file(write_text(tmp_path / "named.csv", text)).recordings
    assert [(each.vehicle, each.trip_id) for each in (first, second)] == [("Van 7", "007"), ("Van 7", "7")]
    assert [(span.kind, span.start_s, span.end_s) for span in first.labels] == [("lane_left", 0, 1), ("normal", 2, 2)]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Bjørn Müller", "cp1252"),
        ("José", "cp1252"),
        ("Иван Петров", "cp1251"),
        ("Łukasz Wróbel", "cp1250"),
        ("Şükrü Yılmaz", "cp1254"),
        ("Γιώργος", "cp1253"),
        ("李", "utf-8"),
    ],
)
def test_names_survive_their_encoding(name, encoding, tmp_path):
    path = save(tracker_table().assign(driver=name), tmp_path, encoding=encoding)
    read = read_file(path)
    assert read.recordings[0].driver == name
    assert (read.receipt.guessed_encoding is None) == (encoding == "utf-8")


@pytest.mark.parametrize(("name", "encoding"), [("山田たろう", "cp932"), ("Šárka", "iso8859-2")])
def test_a_guessed_encoding_is_on_the_receipt_and_the_users_choice_wins(name, encoding, tmp_path):
    path = save(tracker_table().assign(driver=name), tmp_path, encoding=encoding)
    assert any("encoding was guessed" in note for note in read_file(path).receipt.notes)
    read = read_file(path, ReadOptions(encoding=encoding))
    assert (read.recordings[0].driver, read.receipt.guessed_encoding) == (name, None)
    with pytest.raises(DriveLensError, match="'base64' is not a known encoding"):
        read_file(path, ReadOptions(encoding="base64"))
