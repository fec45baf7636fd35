"""Damaged, oversized and unsuitable files give a result or one sentence, never a traceback."""

import gzip
import io
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from drivelens.errors import DriveLensError
from drivelens.ingest import read_file
from drivelens.ingest.formats import archives
from drivelens.pipeline import analyze_file
from tests.ingest.drives import assert_alike, outcome, phone_drive, refusal, save, tracker_table
from tests.ingest.exports import WRITERS, write_text, write_zip

HEADER = "time,latitude,longitude\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (np.random.default_rng(0).bytes(5000), "binary file"),
        (b"\0" * 5000, "binary file"),
        (HEADER.encode(), "a header but no rows"),
        (b"latitude,longitude\n59.9,10.7\n", "no time column"),
        (b"time,colour\n0,red\n", "no latitude and longitude"),
        (b"time,latitude\n0,59.9\n", "no longitude column"),
        (b"0,59.9,10.7\n1,59.9,10.7\n", "no header row"),
        (HEADER.encode() + b"0,159.9,10.7\n1,159.9,10.7\n", "impossible coordinates"),
        (HEADER.encode() + b"0,0,0\n1,0,0\n", "no GPS signal: 2"),
        (HEADER.encode() + b"noon,59.9,10.7\n", "'noon' in its column 'time'"),
        (HEADER.encode() + b"0,59 74 12,10 42 00\n", "not a number"),
        (HEADER.encode() + b"0,59,9,10,7\n1,59,9,10,7\n", "more cells"),
        (HEADER.encode() + b"2025-07-14,59.9,10.7\n" * 5, "same time on every row"),
        (b"<html><body>Not found</body></html>", "not GPX"),
        (b'{"error": "not found"}', "no list of records"),
        (gzip.compress(HEADER.encode() * 100)[:-20], "cut short"),
        (b"PK\3\4 and no more", "cut short"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "not a workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_name_and_the_cause(content, cause, tmp_path):
    (tmp_path / "bad.csv").write_bytes(content)
    assert cause in refusal(tmp_path / "bad.csv")


def test_a_few_damaged_rows_are_dropped_and_counted(tmp_path):
    lines = save(tracker_table(), tmp_path).read_text().splitlines()
    clean = outcome(tmp_path / "trip.csv")
    lines[20] = lines[20].replace(",59.", ",#REF!")
    lines[40] = lines[40].replace(",59.", ",159.")
    lines[60] += lines[60]
    lines[80] = lines[80].replace(",59.", ',"59.')
    lines[100] = "," + lines[100].partition(",")[2]
    path = write_text(tmp_path / "damaged.csv", "\n".join([*lines, lines[1][:17]]))
    assert_alike(outcome(path), clean, within=0.01)
    reasons = ["wrong number of cells", "unreadable number", "impossible coordinates", "no time"]
    assert read_file(path).receipt.dropped == dict.fromkeys(reasons, 1)


@pytest.mark.parametrize("name", ["GPX", "NMEA", "plain CSV", "Sensor Logger, JSON"])
def test_a_log_that_was_cut_off_keeps_what_came_before(name, tmp_path):
    path = WRITERS[name](phone_drive(), tmp_path)
    path.write_bytes(path.read_bytes()[:-1500])
    assert len(read_file(path).recordings[0].fixes) > 150


@cache
def export(name):
    with tempfile.TemporaryDirectory() as folder:
        path = WRITERS[name](phone_drive().between(0, 45), Path(folder))
        return path.name, path.read_bytes()


junk = st.sampled_from([b"", b'"', b",", b"\n", b"\0", b"-", b"9" * 30, b"e308", b"\xff", b"<", b"{"]) | st.binary(
    max_size=9
)
damage = st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 8, 300, 10**9]), junk)


@settings(max_examples=250)
@given(st.sampled_from(list(WRITERS)), st.lists(damage, min_size=1, max_size=4))
def test_a_damaged_export_gives_a_result_or_a_refusal(name, damages):
    file_name, content = export(name)
    for share, lost, written in damages:
        at = int(share**2 * len(content))  # headers matter most
        content = content[:at] + written + content[at + lost :]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file_name).write_bytes(content)
        try:
            trips, message = analyze_file(Path(folder, file_name)).trips, file_name
        except DriveLensError as error:
            trips, message = [], str(error)
    assert file_name in message
    for trip in (analysis.trip for analysis in trips):
        assert (np.diff(trip.fixes.time) > 0).all()
        assert not trip.accel or ((np.diff(trip.accel.time) > 0).all() and np.isfinite(trip.accel.xyz).all())


def test_a_zip_of_too_many_files_is_refused(tmp_path):
    assert "1,000 files" in refusal(write_zip(tmp_path / "many.zip", {f"{n}.csv": "" for n in range(1001)}))


def test_a_zip_that_declares_more_than_the_limit_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.zip", "w") as archive:
        archive.writestr("trip.csv", HEADER)
        archive.infolist()[0].file_size = 2 * 10**9 + 1
    assert "2 GB" in refusal(tmp_path / "large.zip")


def test_a_long_gzip_stream_is_measured_and_refused_only_past_the_limit(tmp_path, monkeypatch):
    content = save(tracker_table(), tmp_path).read_bytes()
    (tmp_path / "trip.gz").write_bytes(gzip.compress(content))
    monkeypatch.setattr(archives, "UNMEASURED_BYTES", 100)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", len(content))
    assert read_file(tmp_path / "trip.gz").receipt.rows == len(tracker_table())
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", len(content) - 1)
    assert "GB unpacked" in refusal(tmp_path / "trip.gz")


def test_a_parquet_file_is_limited_by_what_it_unpacks_to(tmp_path, monkeypatch):
    pd.DataFrame({"time": np.zeros(10**5), "speed": 0.0}).to_parquet(tmp_path / "flat.parquet")
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 10**6)
    assert "GB unpacked" in refusal(tmp_path / "flat.parquet")


def test_a_workbook_with_a_stray_cell_in_its_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "wide.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "time")
        sheet.write("XFD1048576", "x")
    assert "2 GB" in refusal(tmp_path / "wide.xlsx")


def test_nested_archives_are_refused(tmp_path):
    inner = io.BytesIO()
    write_zip(inner, {"trip.csv": HEADER})
    for content in inner.getvalue(), gzip.compress(HEADER.encode()):
        assert "nested archives" in refusal(write_zip(tmp_path / "outer.zip", {"inner": content}))
        (tmp_path / "outer.gz").write_bytes(gzip.compress(content))
        assert "nested archives" in refusal(tmp_path / "outer.gz")


def test_xml_entities_are_not_expanded(tmp_path):
    text = '<!DOCTYPE gpx [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><gpx><name>&b;</name></gpx>'
    assert "XML entities" in refusal(write_text(tmp_path / "entities.gpx", text))
