"""The date and the zone that a file gives above its header, for rows that give none."""

import re
from collections.abc import Sequence
from zoneinfo import available_timezones

import numpy as np
import pyarrow as pa

from drivelens.ingest.context import Reading, quoted
from drivelens.ingest.tables.cells import Names
from drivelens.ingest.time.ambiguities import with_zones
from drivelens.ingest.time.parsing import with_dates
from drivelens.ingest.time.spellings import HOUR_S, Times, parse_written
from drivelens.units import DAY_S

_DATE = r"\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\.\d\d?\.\d{4}"
_WORDED = r"\d\d?\.?[- ][^\W\d]{3,}\.?[- ]\d{4}|[^\W\d]{3,}\.? \d\d?, \d{4}"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT)\b)?(?: ?[-+]\d\d:?\d\d(?![:\d]))?"
_MOMENT = re.compile(rf'(?i)(?<![\d.])(?P<date>{_DATE}|{_WORDED})(?!\d)(?:(?:[T ,;\t"]|at)+(?P<clock>{_CLOCK}))?')
_ABOUT_THE_FILE = re.compile(r"(?i)generat|export|print|download|saved|version|build|firmware|\bend|stop")
_ABOUT_THE_ZONE = re.compile(r"(?i)time[ _]?zone|zeitzone|fuseau horaire|zona horaria|\btimes (?:are )?(?:shown )?in\b")
_ZONE = re.compile(r"[A-Z][a-z]+/[\w/-]+|^\W*(?P<offset>(?:UTC|GMT)(?: ?[-+][\d:]+)?|[-+][\d:]+)\W*$")


def with_titled_zone(times: Times, title: Sequence[str], reading: Reading) -> Times:
    """Asks about a name such as "(GMT+01:00) Amsterdam", whose offset holds only in winter."""
    for line in title:
        if not (found := _ABOUT_THE_ZONE.search(line)) or not (said := line[found.end() :].strip(' \t:=,;|"')):
            continue
        if zone := _ZONE.search(said):
            name = zone["offset"] or zone[0]
            reading.note(f"The time zone {quoted(name)} was taken from above the header.")
            return with_zones(times, Names(np.zeros(len(times.seconds), np.int64), [name]), reading)
        cause = f"gives its time zone as {quoted(said)}, which is unclear"
        named = [zone for zone in sorted(available_timezones()) if zone.rpartition("/")[2].replace("_", " ") in said]
        choices = {zone: zone for zone in named if "/" in zone and "Etc" not in zone} or {"UTC": "UTC"}
        raise reading.question(cause, "zone", "time", "Which time zone are the times in?", choices, source=said)
    return times


def with_title(times: Times, title: Sequence[str], reading: Reading) -> Times:
    """Times of day take the title's date, and seconds from the start also take its time."""
    moments = [found for line in title if not _ABOUT_THE_FILE.search(line) for found in _MOMENT.finditer(line)]
    if times.unread_date or len({found["date"] for found in moments}) != 1:
        return times
    moment = next((found for found in moments if found["clock"]), moments[0])
    clock = moment["clock"] if times.basis == "start" and np.nanmin(times.seconds, initial=np.inf) < HOUR_S else None
    if reading.options.date and not clock:
        return times
    written = f"{moment['date']} {clock or ''}".strip()
    start, unreadable = parse_written(pa.chunked_array([[written]]), reading)
    if unreadable.any() or not start.dated:
        return times
    reading.note(f"The rows have no date, so {quoted(written)} was taken from above the header.")
    if clock:
        return Times(start.seconds[0] + times.seconds, start.basis)
    if times.basis == "day":
        return Times(times.seconds, "day", None, times.offset_s, day_s=start.seconds[0] // DAY_S * DAY_S)
    return with_dates(times, Times(start.seconds.repeat(len(times.seconds)), "wall"))
