"""A column of times, whether stamps, numbers or text, as seconds."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from drivelens.arrays import Bools, Floats
from drivelens.ingest.context import Reading
from drivelens.ingest.tables.cells import check_readable, compute, floats, is_numeric, latest, parse_numbers, tidy
from drivelens.ingest.tables.columns import Column, given_unit
from drivelens.ingest.tables.sheet import Cells
from drivelens.ingest.tables.vocabulary import UNITS, key
from drivelens.ingest.time.spellings import HOUR_S, YEAR_S, Basis, Times, parse_written, stated_offset_s
from drivelens.ingest.zones import QUARTER_HOUR_S
from drivelens.units import DAY_S

EPOCH_TIMES_S = (1e8, 4.2e9)  # 1973 to 2103. Smaller numbers count from the start of the log
POSSIBLE_TIMES_S = (-4e9, 4.2e9)  # from 1843, for weather records
EPOCH_UNITS = {"s": "Seconds", "ms": "Milliseconds", "µs": "Microseconds", "ns": "Nanoseconds"}
MINUTE_S = 60  # as much as a spreadsheet cuts from a time when it saves

# Spreadsheets number the days, so 46094.3 is a morning in 2026. As seconds of the day, it is 12:48.
DAY_NUMBERS = (30_000, 70_000)  # 1982 to 2091
DAY_NUMBER_OF_EPOCH = 25_569
MAX_DAYS_STEP = 9e-4  # 78 s as a share of a day; as seconds, it would be faster than any logger
MIN_SECONDS_STEP = 0.09  # as days over two hours, which is sparser than any track
MAX_TRIPS_SPAN = 3600  # as days ten years; as seconds, every trip would lie within one hour
MIN_TIMES = 5  # fewer show no rhythm
MIN_CLOCK_SECONDS = 20  # this many different endings, all under 60, are no accident

_MMSS = r"[0-5]\d[0-5]\d(\.\d+)?"
_TWO = r"(\d\d)"
# For times and for dates: what the first cells look like, how many digits they have, and how to spell them out.
_RUN_TOGETHER = {
    False: [
        (rf"[0-2]?\d{_MMSS}", 6, f"^{_TWO * 3}", r"\1:\2:\3"),
        (rf"[1-3]\d[01]\d[0-3]\d[0-2]\d{_MMSS}", 12, f"^{_TWO * 6}", r"20\1-\2-\3 \4:\5:\6"),
    ],
    True: [
        (r"\d{6}(\.0)?", 6, rf"^{_TWO * 3}\.000", r"\1-\2-\3"),
        (r"[0-3]\d[0-3]\d20\d\d", 8, rf"^{_TWO * 2}(\d{{4}})\.000", r"\1/\2/\3"),
    ],
}
_FRACTION_WITHOUT_POINT = re.compile(r"\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d[:,]\d+")  # else ISO, and as quick to read


def parse_times(cells: Cells, column: Column, decimal_comma: bool, reading: Reading) -> Times:
    times, unreadable = _parse(cells, column, decimal_comma, reading)
    impossible = (times.seconds < POSSIBLE_TIMES_S[0]) | (times.seconds > POSSIBLE_TIMES_S[1])
    times.seconds[impossible] = np.nan
    check_readable(cells, times.seconds, unreadable | impossible, column.header, "time", reading)
    in_header = stated_offset_s(re.sub("_|utc|gmt", r" \g<0> ", column.header.lower()).replace("_", " "))
    return replace(times, offset_s=in_header) if times.offset_s is None else times


def which_time_unit(reading: Reading) -> Exception:
    cause = "gives its times as numbers that may not be seconds"
    return reading.question(cause, "unit", "time", "What unit are the times in?", EPOCH_UNITS)


def with_dates(times: Times, dates: Times) -> Times:
    """Times of day, or seconds from the start, beside a column of dates. A date holds until the next is given."""
    given = np.flatnonzero(~np.isnan(dates.seconds))
    if not dates.dated or not len(given) or np.isnan(times.seconds).all():
        return times
    seconds, offset_s = times.seconds, dates.offset_s if times.offset_s is None else times.offset_s
    moments = dates.seconds[latest(given, len(seconds))]
    midnights = moments // DAY_S * DAY_S
    if (moments > midnights).any() and (times.basis, dates.basis) != ("day", "wall"):
        if times.period_s:
            return dates
        ahead = dates.seconds - seconds
        agree = np.fmax.reduce(ahead) - np.fmin.reduce(ahead) <= MINUTE_S + 1
        return replace(dates, seconds=seconds + np.fmax.reduce(ahead)) if agree else times
    if times.basis == "start" and times.unit is None and np.nanmax(seconds) < 1:
        seconds = np.round(seconds * DAY_S, 3)  # a spreadsheet's time is a share of the day
    elif times.basis == "start":
        if (np.abs(np.diff(seconds)[np.diff(midnights) > 0]) < MINUTE_S).all():
            midnights = midnights[:1]  # the count runs on over midnight
        seconds = seconds + (DAY_S / 2 if np.nanmin(seconds) < MINUTE_S else 0)  # noon, as for any log with no clock
    return Times(midnights + seconds, "wall", offset_s=offset_s)


def with_second_clock(times: Times, clock: Times) -> Times:
    """A second clock gives the date to times that have none, and the zone to those that name none."""
    if not times.dated:
        return with_dates(times, clock)
    if clock.basis != "utc" and clock.offset_s is None:
        return times
    ahead = times.seconds - clock.seconds + (clock.offset_s or 0 if clock.basis == "wall" else 0)
    offset = np.round(ahead / QUARTER_HOUR_S) * QUARTER_HOUR_S
    agreeing = np.flatnonzero((np.abs(ahead - offset) <= MINUTE_S) & (np.abs(offset) < DAY_S))
    if len(agreeing) <= 0.9 * np.count_nonzero(~np.isnan(ahead)) or np.ptp(offset[agreeing]) > HOUR_S:
        return times
    return Times(times.seconds - offset[latest(agreeing, len(offset))], "utc")


def spelled_out(cells: Cells, name: str, examples: list[str], beside_date: bool) -> Cells:
    """Loggers run their digits together, as 250617 and 073000. Read as numbers, those have lost their first zeros."""
    for pattern, width, parts, spelled in _RUN_TOGETHER[name == "date"]:
        fitting = [each for each in examples if re.fullmatch(pattern, each)]
        if 2 * len(fitting) > len(examples) and (beside_date or width > 6):
            values = parse_numbers(cells, "time", False)[0]
            if len(fitting[0].partition(".")[0]) < width and not _is_hhmmss(values[~np.isnan(values)], endings=2):
                break  # five digits are more often seconds of the day
            text = pa.array(np.char.mod(f"%0{width + 4}.3f", values), mask=np.isnan(values))
            return compute("replace_substring_regex", pa.chunked_array([text]), parts, spelled)
    return cells


def _parse(cells: Cells, column: Column, decimal_comma: bool, reading: Reading) -> tuple[Times, Bools]:
    none = np.zeros(len(cells), bool)
    if is_numeric(cells):
        return _from_numbers(floats(cells), column, column.unit, reading), none
    if pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type):
        basis: Basis = "start" if pa.types.is_duration(cells.type) else "utc" if cells.type.tz else "wall"
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit]
        return Times(floats(cells.cast(pa.int64())) / per_second, basis, "s" if basis == "start" else None), none
    if (stamps := _iso(cells)) is not None or (stamps := _iso(text := tidy(cells))) is not None:
        return _parse(stamps, column, decimal_comma, reading)
    if _FRACTION_WITHOUT_POINT.fullmatch(str(text[0]) if len(text) else "") and (
        stamps := _iso(compute("binary_replace_slice", text, start=19, stop=20, replacement="."))
    ):
        return _parse(stamps, column, decimal_comma, reading)
    first = text.drop_null().slice(0, 100)
    if ":" in str(first[:1].to_pylist()) or parse_numbers(first, "time", decimal_comma)[2].sum() > len(first) / 2:
        return parse_written(text, reading)
    values, unit, unreadable = parse_numbers(cells, "time", decimal_comma)
    return _from_numbers(values, column, unit or column.unit, reading), unreadable


def _iso(cells: Cells) -> Cells | None:
    for stamp in (pa.timestamp("ns", "UTC"), pa.timestamp("ns")):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            cells.slice(0, 10).cast(stamp)  # Arrow is slow to fail on a whole column
            return cells.cast(stamp)
    return None


def _from_numbers(values: Floats, column: Column, unit: str | None, reading: Reading) -> Times:
    sample = values[:: max(1, len(values) // 1000)]
    sample = np.sort(sample[~np.isnan(sample)])
    low, typical = (sample[int(share * (len(sample) - 1))] if len(sample) else 0.0 for share in (0.1, 0.9))
    unit = given_unit("time", reading) or unit
    if unit is None and (1.97e13 < typical < 2.1e13 or (1.9e7 < typical < 2.1e7 and column.name == "date")):
        return parse_written(pa.chunked_array([pa.array(np.char.mod("%.0f", values))]), reading)[0]  # 20240304081500
    if unit is None and _is_hhmmss(sample) and _is_hhmmss(values[~np.isnan(values)]):
        return Times(values // 10_000 * 3600 + values // 100 % 100 * 60 + values % 100, "day", period_s=DAY_S)
    among_days = DAY_NUMBERS[0] < low <= typical < DAY_NUMBERS[1]
    if among_days and (unit == "days" if unit else _counts_days(values, column, reading)):
        return Times(np.round((values - DAY_NUMBER_OF_EPOCH) * DAY_S, 3), "wall")
    for each in [unit] if unit else EPOCH_UNITS:
        if EPOCH_TIMES_S[0] <= (usual_s := typical * UNITS["time"][each]) <= EPOCH_TIMES_S[1]:
            return Times(_in_one_unit(values * UNITS["time"][each], usual_s), "utc", each)
    if unit is None and typical > EPOCH_TIMES_S[1]:
        raise which_time_unit(reading)
    return Times(values * UNITS["time"][unit or "s"], "start", unit)


def _is_hhmmss(values: Floats, endings: int = MIN_CLOCK_SECONDS) -> bool:
    """081559 is followed by 081600, where a count of seconds would go on to 081560."""
    if not len(values) or values.min() < 0 or values.max() >= 240_000 or np.ptp(values) < 200:
        return False
    return bool(
        (values % 100 < 60).all()
        and (values % 10_000 < 6000).all()
        and len(set(values % 100 // 1)) >= endings
        and (values % 50).any()
    )


def _in_one_unit(seconds: Floats, usual_s: float) -> Floats:
    """Exports that were pasted together may count seconds on some rows and milliseconds on others."""
    odd = np.flatnonzero((seconds < usual_s / 100) | (seconds > usual_s * 100))
    for factor in (1e-9, 1e-6, 1e-3, 1e3, 1e6, 1e9):
        seconds[odd[np.abs(seconds[odd] * factor - usual_s) < YEAR_S]] *= factor
    return seconds


def _counts_days(values: Floats, column: Column, reading: Reading) -> bool:
    """Whether numbers that all lie among the day numbers are such. Asks where they could as well be seconds."""
    times = np.unique(values[~np.isnan(values)])
    step = np.median(np.diff(times)) if len(times) > 1 else np.nan
    if column.name == "date" or "dat" in key(column.header) or step < MAX_DAYS_STEP:
        return True
    if column.name in ("start_time", "end_time"):
        if (times % 1).any() and np.ptp(times) < MAX_TRIPS_SPAN:
            return True
    elif len(times) >= MIN_TIMES:
        if _whole(times * 1000, within=1e-4):  # as a clock that counts milliseconds writes them
            return False
        if _whole(times * UNITS["time"]["days"], within=0.05):  # as days, each falls on a whole second
            return True
        if step >= MIN_SECONDS_STEP:
            return False
    cause = f"has times such as {times[0]:.10g}, which may be a spreadsheet's day numbers or seconds"
    choices = {"days": "Days, as a spreadsheet numbers them", "s": "Seconds"}
    raise reading.question(cause, "unit", "time", "What unit are the times in?", choices)


def _whole(values: Floats, within: float) -> bool:
    return bool((np.abs(values - np.round(values)) < within).all())
