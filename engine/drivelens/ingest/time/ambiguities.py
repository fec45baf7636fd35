"""What a clock's own cells leave open: the half of the day, the zone, and whether 1:30 is hours or minutes."""

import re
from dataclasses import replace
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from drivelens.ingest.context import GIVE_THE_ZONE, Reading, quoted
from drivelens.ingest.tables.cells import Names, latest
from drivelens.ingest.tables.columns import given_unit
from drivelens.ingest.time.parsing import MINUTE_S
from drivelens.ingest.time.spellings import HOUR_S, Times, half_day_hours, stated_offset_s
from drivelens.ingest.zones import wall_to_utc
from drivelens.units import DAY_S

MAX_OFFSET_HOURS = 14


def with_half_days(times: Times, halves: Names) -> Times:
    if times.basis not in ("wall", "day"):
        return times
    hours = np.array([*(half_day_hours(name.lower()) for name in halves.names), None], float)[halves.codes]
    moved = times.seconds // DAY_S * DAY_S + times.seconds % (DAY_S / 2) + hours * HOUR_S
    return replace(times, seconds=np.where(np.isnan(hours), times.seconds, moved))


def with_zones(times: Times, zones: Names, reading: Reading) -> Times:
    """A zone holds until the next is given."""
    if times.basis != "wall" or not zones.names:
        return times
    seconds, codes = times.seconds, zones.codes[latest(np.flatnonzero(zones.codes >= 0), len(zones.codes))]
    places = {name.lower(): name for name in available_timezones() if "/" in name}
    for code, name in enumerate(zones.names):
        rows = np.flatnonzero((codes == code) & ~np.isnan(seconds))
        if place := places.get(name.lower().replace(" ", "_")):
            seconds[rows] = wall_to_utc(seconds[rows], np.zeros_like(rows), ZoneInfo(place))
        elif len(rows):
            seconds[rows] -= _offset_s(name, reading)
    return Times(seconds, "utc")


def _offset_s(zone: str, reading: Reading) -> float:
    """Bare numbers are taken for hours only: programs disagree on the sign of an offset in minutes."""
    in_hours = re.fullmatch(r"[-+]?\d\d?(\.\d+)?", zone)
    offset_s = float(zone) * HOUR_S if in_hours else stated_offset_s(zone.lower())
    if offset_s is None or abs(offset_s) > MAX_OFFSET_HOURS * HOUR_S or re.fullmatch(r"[-+]?\d{3}", zone):
        raise reading.refusal(f"names the time zone {quoted(zone)}, which is unclear. {GIVE_THE_ZONE}")
    return offset_s


def hours_or_minutes(times: Times, reading: Reading) -> Times:
    """Times with no date and one colon that start at 0:00 may be a stopwatch's."""
    known = times.seconds[~np.isnan(times.seconds)]
    if times.basis != "day" or not len(known) or (known % MINUTE_S).any():
        return times
    unit = given_unit("time", reading)
    if unit == "s" or (unit is None and known.max() > DAY_S):
        return Times(times.seconds / MINUTE_S, "start", "s")
    if unit is None and known[0] <= MINUTE_S < known.max():
        cause = "has times from 0:00, which may be minutes and seconds or hours and minutes"
        choices = {"s": "Minutes and seconds", "min": "Hours and minutes"}
        raise reading.question(cause, "unit", "time", "What do the times show?", choices)
    return times
