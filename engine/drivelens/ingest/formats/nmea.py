"""NMEA 0183: positions from GGA and RMC, speed from RMC, and the date from RMC or ZDA."""

import re
from array import array
from dataclasses import replace
from datetime import date
from functools import lru_cache
from math import nan
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from drivelens.ingest.context import Reading
from drivelens.ingest.tables.apps import NMEA
from drivelens.ingest.tables.cells import latest
from drivelens.ingest.tables.sheet import Sheet, sheet_of
from drivelens.ingest.time.spellings import day_number
from drivelens.units import DAY_S

SENTENCE = re.compile(rb"\$([A-Z]{2}(?:GGA|RMC|ZDA),[^*$\r\n]*)(?:\*([0-9A-Fa-f]{2}))?")


def nmea_sheet(path: PurePosixPath, content: bytes, reading: Reading) -> Sheet:
    running_xor = np.bitwise_xor.accumulate(np.frombuffer(content, np.uint8)).data
    rows = array("d")
    for sentence in SENTENCE.finditer(content):
        start, stop = sentence.span(1)
        if sentence[2] and running_xor[start - 1] ^ running_xor[stop - 1] != int(sentence[2], 16):
            reading.drop("wrong checksum", 1)
            continue
        try:
            rows.extend(_read(sentence[1].split(b",")))
        except (ValueError, IndexError, OverflowError):
            reading.drop("no GPS signal", 1)
    clock, day, latitude, longitude, speed = np.frombuffer(rows).reshape(-1, 5).T
    if np.isnan(latitude).all():
        raise reading.refusal("is an NMEA log with no position in it (no valid GGA or RMC sentence)")
    time = np.unwrap(clock, period=DAY_S)  # over midnight, in whichever order the sentences come
    dated = np.flatnonzero(~np.isnan(day))
    if len(dated):
        last_dated = latest(dated, len(time))
        times = pa.array(np.round((time + (day * DAY_S + clock - time)[last_dated]) * 1e6).astype("datetime64[us]"))
    else:
        times = pa.array(np.round(clock * 1e6).astype(np.int64), pa.time64("us"))
    table = pa.table({"time": times, "latitude": latitude, "longitude": longitude, "speed": speed})
    in_rmc = np.isnan(speed) & np.isin(time, time[~np.isnan(speed)])  # GGA says the same again, without the speed
    table = table.filter(~in_rmc & ~np.isnan(latitude))
    # A receiver that combines satellite systems was built after 2007.
    return sheet_of(path, table, replace(NMEA, predates_phones=b"$GN" not in content))


def _read(fields: list[bytes]) -> tuple[float, float, float, float, float]:
    """Seconds into the day, the day, latitude, longitude and knots."""
    kind, stamp = fields[0][2:], fields[1]
    clock = int(stamp[:2]) * 3600 + int(stamp[2:4]) * 60 + float(stamp[4:])
    if not 0 <= clock <= DAY_S:
        raise ValueError
    if kind == b"ZDA":
        return clock, day_number(date(int(fields[4]), int(fields[3]), int(fields[2]))), nan, nan, nan
    if kind == b"GGA" and int(fields[6]):
        return clock, nan, _degrees(*fields[2:4]), _degrees(*fields[4:6]), nan
    if kind == b"RMC" and fields[2] == b"A":
        return clock, _day(fields[9]), _degrees(*fields[3:5]), _degrees(*fields[5:7]), float(fields[7] or nan)
    raise ValueError


def _degrees(degrees_and_minutes: bytes, hemisphere: bytes) -> float:
    degrees, minutes = divmod(float(degrees_and_minutes), 100)
    return (degrees + minutes / 60) * (-1 if hemisphere in (b"S", b"W") else 1)


@lru_cache(maxsize=16)
def _day(ddmmyy: bytes) -> float:
    if not ddmmyy.strip(b"0"):
        return nan
    year = int(ddmmyy[4:])
    return day_number(date(year + (1900 if year >= 80 else 2000), int(ddmmyy[2:4]), int(ddmmyy[:2])))
