"""Whatever a user hands over, as sheets."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from drivelens.errors import DriveLensError
from drivelens.ingest.context import Reading
from drivelens.ingest.formats.archives import ZIP, Member, members_of
from drivelens.ingest.formats.delimited import delimited_sheets
from drivelens.ingest.formats.json_logs import json_sheet
from drivelens.ingest.formats.nmea import SENTENCE, nmea_sheet
from drivelens.ingest.formats.porto import expand_polylines
from drivelens.ingest.formats.text import as_utf8
from drivelens.ingest.formats.xml_tracks import xml_sheet
from drivelens.ingest.tables.apps import PORTO
from drivelens.ingest.tables.sheet import Sheet

OLD_EXCEL, PARQUET, FIT = b"\xd0\xcf\x11\xe0", b"PAR1", b".FIT"
START_BYTES = 4096  # enough to tell one kind of file from another
LOG_SUFFIXES = ".csv .tsv .gpx .kml .tcx .fit .geojson .rec .wln .plt .nmea .xlsx .xls .ods .parquet"
WLN_HEADER = b"kind;time;longitude;latitude;speed (km/h);heading\n"  # Wialon's messages come without one
PLT_HEADER = b"latitude,longitude,unused,altitude (ft),days since 1899,date,time\n"  # and so do GeoLife's

_GEOLIFE_TITLE = re.compile(rb"(?i)Geolife trajectory(?:.*\n){6}")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_JSON = re.compile(rb'(\[\s*)?\{\s*["}]|\[\s*[]["\d]|\S+\t[^\t\n]*\t\{"')  # OwnTracks' Recorder puts a time first
_SENSOR_LOGGER = re.compile(rb'(?s)\[\s*\{(?=[^}]*"sensor"\s*:).*"time"\s*:\s*"\d{19}"')


def sheets_of(path: Path, reading: Reading) -> Iterator[Sheet]:
    """Members are unpacked one at a time, so that each is freed before the next."""
    found, problems = False, list[DriveLensError]()
    for member in members_of(path, reading):
        for sheet in _member_sheets(member, reading, problems):
            found = True
            yield expand_polylines(sheet, reading) if sheet.format is PORTO else sheet
    if problems and not found:
        raise problems[0]
    for problem in problems:
        reading.read_in_part(f"Skipped: {problem}")


def _member_sheets(member: Member, reading: Reading, problems: list[DriveLensError]) -> list[Sheet]:
    content = member.read()
    whole_file = reading.where.startswith(member.path.name)
    where = reading.where if whole_file else f"{member.path} in {reading.where}"
    try:
        return _sheets(member.path, content, replace(reading, where=where))
    except DriveLensError as problem:
        # Anything else was only zipped along with the log.
        if whole_file or (member.path.suffix.lower() in LOG_SUFFIXES.split() and content.strip()):
            problems.append(problem)
        return []


def _sheets(path: PurePosixPath, content: bytes, reading: Reading) -> list[Sheet]:
    if content.startswith(PARQUET):
        from drivelens.ingest.formats.parquet import parquet_sheet

        return [parquet_sheet(path, content, reading)]
    if content.startswith((ZIP, OLD_EXCEL)):
        from drivelens.ingest.formats.workbooks import workbook_sheets

        return workbook_sheets(path, content, reading)
    if content[8:12] == FIT:
        from drivelens.ingest.formats.fit import fit_sheet

        return [fit_sheet(path, content, reading)]
    if re.match(rb"\s*\$[A-Z]{4}", content):
        return [nmea_sheet(path, content, reading)]  # receivers mix binary messages in, so this comes before decoding
    if content.startswith(b"INDEX,"):
        content = content.replace(b"\0", b"")  # with which Columbus loggers fill their cells
    elif content.startswith(b"REG;"):
        content = WLN_HEADER + re.sub(rb"(?m)^((?:[^;\n]*;){5}[^;\r\n]*).*", rb"\1", content)
    content = as_utf8(content, reading)
    start = content[:START_BYTES].lstrip()
    if len(_CONTROL.findall(start)) > len(start) // 50:
        raise reading.refusal("is a binary file of a kind that DriveLens cannot read. Export the trip as CSV or GPX")
    if start.startswith(b"<"):
        return [xml_sheet(path, content, reading)]
    if _SENSOR_LOGGER.match(start):
        from drivelens.ingest.formats.sensor_logger import sensor_logger_sheets

        return sensor_logger_sheets(path, content, reading)
    if SENTENCE.search(start) and not re.search(rb"(?i)latitude|\blat\b", start):
        return [nmea_sheet(path, content, reading)]
    if title := _GEOLIFE_TITLE.match(content):
        return delimited_sheets(path, PLT_HEADER + content[title.end() :], reading)
    if _JSON.match(start):
        return [json_sheet(path, content, reading)]
    return delimited_sheets(path, content, reading)
