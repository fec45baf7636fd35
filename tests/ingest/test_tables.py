"""Tracks, destinations, blinks and EEG logs go through the same reader as trips."""

import numpy as np
import pandas as pd
import pytest

from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS, ReadOptions, read_file
from drivelens.ingest.research_data import has_column, read_table
from tests.ingest.drives import START, save, tracker_drive, tracker_table
from tests.ingest.exports import WRITERS, write_text

TRACKS = {"text": ["trajectory_id", "label"], "numbers": ["latitude", "longitude"], "times": ["time"]}
CLEAN = """trajectory_id,time,latitude,longitude,label,blink_rate,note
007,2025-07-14T08:00:00Z,59.9,10.7,Bus,1234.5,NA
7,2025-07-14T08:00:15Z,59.901,10.701,Bus,0.5,late
NA,2025-07-14T08:00:30Z,,,Bus,,late
"""
UNTIDY = """Tracks for July

Track ID ; Timestamp ; Lat ; Lon ; LABEL ; Blink rate ; Note;
007;14.07.2025 10:00:00;59,9;10,7;Bus;1.234,5;NA;
;;;;;;;
 7 ;14.07.2025 10:00:15;59,901;10,701; bus;0,5;late;
NA;14.07.2025 10:00:30;0;0;Bus;-;late;
Total;;;;;1.235;;
"""


def test_columns_come_back_typed_and_ids_stay_as_written(tmp_path):
    table = read_table(write_text(tmp_path / "tracks.csv", CLEAN), **TRACKS)
    assert table["trajectory_id"].tolist() == ["007", "7", "NA"]
    assert table["time"][0] == START
    assert table["blink_rate"][:2].tolist() == [1234.5, 0.5]
    assert table["note"].tolist() == ["NA", "late", "late"]


def test_an_untidy_table_and_other_containers_read_like_a_clean_one(tmp_path):
    clean = read_table(write_text(tmp_path / "clean.csv", CLEAN), **TRACKS)
    clean.to_parquet(tmp_path / "tracks.parquet")
    clean.assign(time=clean["time"].map(pd.Timestamp.isoformat)).to_excel(tmp_path / "tracks.xlsx", index=False)
    for path in write_text(tmp_path / "untidy.csv", UNTIDY), tmp_path / "tracks.parquet", tmp_path / "tracks.xlsx":
        pd.testing.assert_frame_equal(read_table(path, **TRACKS), clean)


def test_numeric_ids_gain_no_decimal_point(tmp_path):
    pd.DataFrame({"trip_id": [2.0, 13.0], "driver_id": [1372636858620000589, 1]}).to_parquet(tmp_path / "ids.parquet")
    table = read_table(tmp_path / "ids.parquet", text=["trip_id", "driver_id"])
    assert table.to_numpy().tolist() == [["2", "1372636858620000589"], ["13", "1"]]


def test_a_missing_or_empty_column_is_named_unless_it_is_optional(tmp_path):
    path = write_text(tmp_path / "eeg.csv", "Attention,label,raw\n56,,1\n")
    assert list(read_table(path, **TRACKS, optional=[*TRACKS["text"], *TRACKS["numbers"], "time"])) == [
        "attention",
        "raw",
    ]
    with pytest.raises(DriveLensError, match=r"eeg\.csv has no time column"):
        read_table(path, times=["time"])
    with pytest.raises(DriveLensError, match="nothing usable in its label column"):
        read_table(path, text=["label"])


def test_origins_give_the_zone_of_a_table_of_trips(tmp_path):
    path = write_text(tmp_path / "rides.csv", "started_at,start_lat,start_lng\n2025-07-14 10:00,59.9,10.7\n")
    assert has_column(path, NO_OPTIONS, "origin_latitude")
    assert not has_column(path, NO_OPTIONS, "destination_latitude")
    table = read_table(path, numbers=["origin_latitude", "origin_longitude"], times=["start_time"])
    assert table["start_time"][0] == START


@pytest.mark.parametrize("name", ["GPX", "NMEA", "Porto taxi", "Traccar", "Geotab"])
def test_a_trackers_export_is_a_table_too(name, tmp_path):
    table = read_table(WRITERS[name](tracker_drive(), tmp_path), numbers=["latitude", "longitude"], times=["time"])
    assert (table["time"][0], table["latitude"][0]) == (START, pytest.approx(59.9))


def test_negatives_as_accountants_write_them_are_numbers(tmp_path):
    table = read_table(write_text(tmp_path / "blinks.csv", "amplitude,duration\n(2.5),0.5-\n1,2\n"))
    assert table.to_numpy().tolist() == [[-2.5, -0.5], [1, 2]]


def times_of(values, folder, name="time", header=None, **options):
    path = save(pd.DataFrame({header or name: values, "x": 1}), folder)
    return read_table(path, ReadOptions(**options), times=[name])[name]


@pytest.mark.parametrize("step_s", [1, 300, 3600])
def test_a_spreadsheets_day_numbers_are_dates_in_tables_and_in_trip_logs(step_s, tmp_path):
    table = tracker_table()[["latitude", "longitude"]][:20].assign(
        time=45852 + (36_000 + step_s * np.arange(20)) / 86_400
    )
    path = save(table.round({"time": 6}), tmp_path)
    expected = START.timestamp() + step_s * np.arange(20)
    assert read_table(path, **TRACKS, optional=TRACKS["text"])["time"].map(pd.Timestamp.timestamp).tolist() == (
        pytest.approx(expected, abs=0.05, rel=0)
    )
    (log,) = read_file(path).recordings
    assert log.origin.timestamp() + log.fixes.time == pytest.approx(expected, abs=0.05, rel=0)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("datetime", np.arange(0, 50_000, 10)),
        ("time", 46_094 + np.arange(50)),
        ("time", 46_094 + np.arange(50) / 100),
        ("time", 46_094.123456 + np.arange(50) * 1.000007),
    ],
)
def test_seconds_from_zero_and_seconds_of_the_day_stay_seconds(header, seconds, tmp_path):
    times = times_of(seconds, tmp_path, header=header)
    assert (times - times[0]).dt.total_seconds().tolist() == pytest.approx(seconds - seconds[0], abs=1e-5)


@pytest.mark.parametrize(("name", "values"), [("start_time", [46094, 46095]), ("time", [46094.0, 46094.5])])
def test_numbers_that_may_be_days_or_seconds_are_asked_about(name, values, tmp_path):
    with pytest.raises(DriveLensError, match=r"46094, which may be .* --unit time=UNIT, where UNIT is one of days, s"):
        times_of(values, tmp_path, name)
    assert times_of(values, tmp_path, name, units={"time": "days"})[0] == pd.Timestamp("2026-03-13", tz="UTC")
    assert f"{times_of(values, tmp_path, name, units={'time': 's'})[0]:%H:%M:%S}" == "12:48:14"


def test_a_day_number_beside_a_share_of_the_day_is_one_time(tmp_path):
    table = read_table(write_text(tmp_path / "log.csv", "Date,Time\n46094,0.3\n46095,0.5\n"), times=["time"])
    assert table["time"].dt.strftime("%F %R").tolist() == ["2026-03-13 07:12", "2026-03-14 12:00"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,9,5g.9,10.7,1,", "'5g.9' in its column 'lat' on line 107, which is not a number"),
        ("a,soon,59.9,10.7,1,", "'soon' in its column 'time' on line 107, which is not a time"),
        ("a,9,59.9,10.7,1O,", "'1O' in its column 'rate' on line 107"),
        ("a,9,59,9,10.7,1,x", "more cells than the 6 of its header, first on line 107"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_one_unreadable_cell_is_refused_with_its_line(row, cause, end, tmp_path):
    header, good = "track,time,lat,lon,rate,place", [f"a,{second},59.9,10.7,1," for second in range(50)]
    lines = ["July", header, f'a,0,59.9,10.7,1,"two{end}lines"', *good, "", header, *good, row, *good]
    with pytest.raises(DriveLensError, match=cause):
        read_table(write_text(tmp_path / "t.csv", end.join(lines)), **TRACKS, optional=["label"], all_numbers=True)


def test_an_unreadable_cell_of_a_workbook_is_refused_with_its_row(tmp_path):
    pd.DataFrame({"attention": [50, 60, "7O", 80], "raw": 1}).to_excel(tmp_path / "eeg.xlsx", index=False, startrow=2)
    with pytest.raises(DriveLensError, match="'7O' in its column 'attention' on line 6"):
        read_table(tmp_path / "eeg.xlsx", numbers=["attention"])


def test_missing_cells_and_footers_are_not_unreadable(tmp_path):
    text = "time,attention,raw\n0,50,1\n1,,1\n2,n/a,1\n3,Null,1\n4,missing,1\nTotal,,5\n,,\nExported on Monday"
    table = read_table(write_text(tmp_path / "eeg.csv", text), numbers=["attention"], times=["time"])
    assert table["attention"].fillna(-1).tolist() == [50, -1, -1, -1, -1]


def test_a_time_that_a_stray_comma_shifted_is_not_lost(tmp_path):
    with pytest.raises(DriveLensError, match="line 3"):
        read_table(write_text(tmp_path / "t.csv", "x,note,time\n1,fine,0\n2,late, again,1\n3,,2\n"), times=["time"])


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ("52°31'12\"N;13°24'0\"W", (52.52, -13.4)),
        ("52º 31′ 12,0″ S;13° 24’ e", (-52.52, 13.4)),
        ("N 52 31.2;W013 24.000", (52.52, -13.4)),
        ("52:31:12;-0:24:00", (52.52, -0.4)),
        ("52.52° N;13.4 W", (52.52, -13.4)),
        ("52.52°;-13.4 W", (52.52, -13.4)),
    ],
)
def test_minutes_seconds_and_hemispheres_are_read(position, expected, tmp_path):
    path = write_text(tmp_path / "places.csv", f"lat;lon\n{position}\n-1.5;-2.5\n")
    table = read_table(path, numbers=["latitude", "longitude"])
    np.testing.assert_allclose(table, [expected, (-1.5, -2.5)])
