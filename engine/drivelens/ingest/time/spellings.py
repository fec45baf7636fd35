"""Dates and clocks as people and programs spell them."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from drivelens.arrays import Bools, Floats, Ints
from drivelens.ingest.context import GIVE_THE_ZONE, Reading, quoted
from drivelens.ingest.tables.cells import FEW_CELLS, compute, floats, names_of
from drivelens.ingest.tables.sheet import Cells
from drivelens.ingest.tables.vocabulary import key
from drivelens.ingest.zones import wall_to_utc, zone_named
from drivelens.units import DAY_S

HOUR_S = 3600
YEAR_S = 365 * DAY_S
EPOCH = date(1970, 1, 1)

# Hours from UTC. CST and IST are left out, since each names several zones.
ZONE_NAMES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2}
ZONE_NAMES |= {"eet": 2, "eest": 3, "edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
MONTHS = (
    "jan|ene|gen|янв", "feb|fev|фев", "mar(?!r)|mrz|mrt|мар", "apr|avr|abr|апр", "may|mai|mei|mag|maj|ма[ия]",
    "jun|juin|giu|июн", "jul|juil|lug|июл", "aug|aou|ago|авг", "sep|set|сен", "oct|okt|out|ott|окт", "nov|ноя",
    "dec|dez|dic|des|дек",
)  # fmt: skip
ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}

_CLOCK = (
    r"^(?P<before>|.*?[^\d:])(?P<hours>\d{1,2}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-6]\d(?:[.,:]\d+)?))?"
    r"(?P<after>|[^\d:].*)$"
)
_MINUTES_ALONE = r"^(\d\d?:\d\d[.,]\d+)$"  # as Excel saves any time that has a fraction of a second
_RESPELLINGS = {
    r"^(\d{4})(\d\d)(\d\d)[T _]?(\d\d)(\d\d)(\d\d)": r"\1-\2-\3 \4:\5:\6",
    r"^(\d+[-./]\d+[-./]\d+(?:[T _]|,? \pL+\.? |, ))(\d\d?)[-.](\d\d)[-.](\d\d)": r"\1\2:\3:\4",
    _MINUTES_ALONE: r"0:\1",
    r"^(\d{8}|[^:]*[-./ 年][^:]*[-./ 月][^:]*)$": r"\1 0:00",  # a date alone
}
# A bar stands for the clock. Before it, "am" may be German for "on", so there it must touch the clock.
_HALF_DAY = r"(?<![a-z]){0}\.?\s?m(?:\.?\s?\||\b[^|]*$)|{1}"
_HALVES = {0: _HALF_DAY.format("a", r"오전|上午|午前|π\.?μ"), 12: _HALF_DAY.format("p", r"오후|下午|午後|μ\.?μ")}
_OFFSET = re.compile(r"(?:^|[\s(]|gmt|utc)([-+])(\d\d?)(?::?(\d\d))?\b")

# What the seconds count from: 1970 in UTC, 1970 on a wall clock, midnight of an unknown day, or the start of the log.
Basis = Literal["utc", "wall", "day", "start"]


@dataclass(frozen=True)
class Times:
    seconds: Floats
    basis: Basis
    unit: str | None = None  # of a column of numbers, where it is certain
    offset_s: float | None = None  # of a wall clock from UTC, where the file says
    period_s: int | None = None  # of a clock that shows no date, or not even the hour
    unread_date: str = ""  # what stood beside such a clock
    day_s: float | None = None  # the midnight before such a clock's first time, where a title gives it

    @property
    def dated(self) -> bool:
        return self.basis in ("utc", "wall") or self.day_s is not None


def day_number(day: date) -> int:
    return (day - EPOCH).days


def parse_written(text: Cells, reading: Reading) -> tuple[Times, Bools]:
    """Clocks are parsed a column at a time. What surrounds them, a date and a zone, has few different values."""
    sample = text.drop_null()[:10].to_pylist()
    parts = compute("extract_regex", text, _CLOCK)
    minutes_alone = bool(sample) and all(re.match(_MINUTES_ALONE, cell) for cell in sample)
    if minutes_alone or parts.null_count > text.null_count:
        for pattern, respelled in _RESPELLINGS.items():
            text = compute("replace_substring_regex", text, pattern, respelled)
        parts = compute("extract_regex", text, _CLOCK)
    before, hours, minutes, seconds, after = (compute("struct_field", parts, at) for at in range(5))
    seconds = compute("replace_substring", compute("replace_substring", seconds, ":", "."), ",", ".")
    around = names_of(compute("binary_join_element_wise", before, after, "|"))
    names = [name.lower() for name in around.names]
    hour, shift = floats(hours), np.array([*map(half_day_hours, names), None], float)[around.codes]
    hour = np.where(np.isnan(shift), hour, hour % 12 + shift)
    clock = hour * HOUR_S + floats(minutes) * 60 + floats(compute("utf8_lpad", seconds, 1, "0"))
    if minutes_alone:
        clock += HOUR_S * np.cumsum(np.diff(clock, prepend=0) < -HOUR_S / 2)
        times = Times(clock, "start", "s", period_s=HOUR_S)
    else:
        times = _with_surroundings(clock, names, around.codes, reading)
    return times, np.isnan(times.seconds) & np.asarray(text.is_valid())


def _with_surroundings(clock: Floats, names: list[str], codes: Ints, reading: Reading) -> Times:
    sides = [name.rpartition("|") for name in names]
    fields = [_date_fields(f"{before} {_OFFSET.sub(' ', after)}") for before, _, after in sides]
    offsets = [stated_offset_s(after) for _, _, after in sides]
    rows = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
    if 2 * rows[[bool(each) for each in fields]].sum() <= rows.sum():
        worded = np.array([*(bool(re.search(r"\d|\w \w", before)) for before, _, _ in sides), False])
        unread = sides[np.argmax(worded)][0].strip() if 2 * rows[worded[:-1]].sum() > rows.sum() else ""
        clock[worded[codes] & (not unread)] = np.nan  # a remark under the last row
        return Times(clock, "day", None, offsets[0] if len(set(offsets)) == 1 else None, DAY_S, unread)
    wall = clock + DAY_S * _days(fields, [before for before, _, _ in sides], reading)[codes]
    utc = wall - np.array([*offsets, None], float)[codes]
    if np.isnan(utc).all():
        return Times(wall, "wall")
    bare = np.flatnonzero(np.isnan(utc) & ~np.isnan(wall))
    if reading.options.zone and len(bare):
        utc[bare] = wall_to_utc(wall[bare], np.zeros_like(bare), zone_named(reading.options.zone))
    elif len(bare) > FEW_CELLS:
        cause = f"gives a time zone for some of its times, but none on {reading.locate(int(bare[0]))}"
        raise reading.refusal(f"{cause}. {GIVE_THE_ZONE}")
    return Times(utc, "utc")


def half_day_hours(text: str) -> int | None:
    return next((hours for hours, half in _HALVES.items() if re.search(half, text)), None)


def stated_offset_s(text: str) -> float | None:
    if offset := _OFFSET.search(text):
        return (-1 if offset[1] == "-" else 1) * (int(offset[2]) * HOUR_S + int(offset[3] or 0) * 60)
    return next((HOUR_S * ZONE_NAMES[word] for word in re.findall("[a-z]+", text) if word in ZONE_NAMES), None)


def _date_fields(text: str) -> dict[str, tuple[int, int, int]]:
    """Year, month and day, in each order that this spelling allows."""
    digits = re.findall(r"\d{1,8}", text)
    if len(digits) == 1 and len(digits[0]) == 8:
        digits = [digits[0][:4], digits[0][4:6], digits[0][6:]]
    numbers = [int(each) for each in digits]
    words = [key(word) for word in re.findall(r"[^\W\d_]{3,}", text)]
    months = [month for word in words for month, start in enumerate(MONTHS, 1) if re.match(start, word)]
    if months and len(numbers) == 2:
        year, day = numbers if len(digits[0]) == 4 else numbers[::-1]
        return dict.fromkeys(ORDERS, (year, months[-1], day))  # the last, since a weekday may look like a month
    if len(numbers) != 3:
        return {}
    first, second, third = numbers
    if len(digits[0]) == 4:
        return dict.fromkeys(ORDERS, (first, second, third))
    fields = {"dmy": (third, second, first)}
    if not re.search(r"\d\. ?\d", text):  # nobody writes the month first with dots
        fields["mdy"] = (third, first, second)
    if len(digits[2]) <= 2 and ("-" in text or first > 31):
        fields["ymd"] = (first, second, third)
    return fields


def _days(fields: list[dict[str, tuple[int, int, int]]], spelled: list[str], reading: Reading) -> Floats:
    """Each date's number, then a NaN. Dates that are impossible in one order settle it; else the user must."""
    days = {order: np.array([*(_day(each.get(order)) for each in fields), np.nan]) for order in ORDERS}
    fewest_lost = min(np.isnan(each).sum() for each in days.values())
    possible = {order: each for order, each in days.items() if np.isnan(each).sum() == fewest_lost}
    first = next(iter(possible.values()))
    differing = np.flatnonzero(np.any([np.abs(each - first) > 0 for each in possible.values()], axis=0))
    if not len(differing):
        return first
    if reading.options.date_order in possible:
        reading.note(f"Dates were read {ORDERS[reading.options.date_order].lower()}.")
        return possible[reading.options.date_order]
    example = quoted(spelled[differing[0]].strip(" t,_"))
    choices = {
        order: f"{ORDERS[order]}: {date.fromordinal(EPOCH.toordinal() + int(each[differing[0]])):%d %B %Y}"
        for order, each in possible.items()
        if not np.isnan(each[differing[0]])
    }
    cause = f"has dates such as {example}, where day and month cannot be told apart"
    raise reading.question(cause, "date-order", "date", f"Which date is {example}?", choices)


def _day(fields: tuple[int, int, int] | None) -> float:
    year, month, day = fields or (0, 0, 0)
    try:
        return day_number(date(year if year >= 100 else year + (1900 if year >= 70 else 2000), month, day))
    except ValueError:
        return np.nan
