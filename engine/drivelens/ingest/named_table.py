"""A sheet's columns under our names, parsed on request."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from drivelens.arrays import Bools, Floats, Ints
from drivelens.errors import DriveLensError
from drivelens.ingest.context import GIVE_THE_DATE, Reading, quoted
from drivelens.ingest.tables.cells import FEW_CELLS, Names, check_readable, names_of, parse_numbers, slug
from drivelens.ingest.tables.columns import Column, given_unit, which_column
from drivelens.ingest.tables.sheet import Cells, Kind, Sheet
from drivelens.ingest.tables.vocabulary import UNITS, quantity_of
from drivelens.ingest.time.ambiguities import hours_or_minutes, with_half_days, with_zones
from drivelens.ingest.time.parsing import parse_times, spelled_out, with_dates, with_second_clock
from drivelens.ingest.time.spellings import Times
from drivelens.ingest.time.titles import with_title, with_titled_zone
from drivelens.ingest.zones import land_at

LARGE_ROWS = 10**6  # from here, memory matters more than the time that it takes to give it back
ORDER_ROWS = 5000  # enough to see which way a log runs
CASELESS = ("label", "vehicle_id", "driver_id")  # typed by people, so "Van 7" is "van 7"
# For each coordinate, the column that may give its side of the globe, and the words for the negative side.
HEMISPHERES = {"latitude": ("north_south", "s|south"), "longitude": ("east_west", "w|west")}
COUNTS = {"E6": "Millionths of a degree", "E7": "Ten-millionths of a degree", "semicircles": "Garmin's semicircles"}


@dataclass
class Table:
    sheet: Sheet
    columns: Mapping[str, Column]
    cells: dict[str, Cells]  # each is let go once parsed
    length: int
    reading: Reading

    @classmethod
    def load(cls, sheet: Sheet, columns: Mapping[str, Column], kinds: Mapping[str, Kind], reading: Reading) -> Self:
        loaded = sheet.load({column.place: kinds.get(name, "number") for name, column in columns.items()})
        cells = {name: loaded[column.place] for name, column in columns.items()}
        return cls(sheet, columns, cells, max(map(len, cells.values()), default=0), reading)

    def numbers(self, name: str) -> tuple[Floats, str | None]:
        """In SI, with the unit that the user, the cells, the header or the format gave. NaN if absent."""
        if name not in self.cells:
            return np.full(self.length, np.nan), None
        cells, column, quantity = self.cells.pop(name), self.columns[name], quantity_of(name)
        values, unit, unreadable = parse_numbers(cells, quantity, self.sheet.decimal_comma)
        check_readable(cells, values, unreadable, column.header, "number", self.reading)
        del cells
        if self.length > LARGE_ROWS:
            pa.default_memory_pool().release_unused()
        unit = given_unit(quantity, self.reading) or unit or column.unit or self.sheet.format.units.get(quantity)
        if unit and UNITS[quantity][unit] != 1:
            values *= UNITS[quantity][unit]
        return values, unit

    def names(self, name: str) -> Names:
        if name not in self.cells:
            return Names(np.broadcast_to(np.int64(-1), self.length), [])
        return names_of(self.cells.pop(name), merge_spellings=name in CASELESS)

    def says(self, name: str, words: str) -> Bools:
        """The rows whose text is one of `words`, which bars divide."""
        column = self.names(name)
        return np.array([*(slug(each) in words.split("|") for each in column.names), False])[column.codes]

    def times(self, name: str) -> Times:
        times = self._times(name)
        if name == "time" and "half_day" in self.cells:
            times = with_half_days(times, self.names("half_day"))
        if not times.dated and "date" in self.cells:
            times = self._with_dates(times)
        if "clock" in self.cells and times.basis != "utc" and not (times.dated and self.reading.options.zone):
            with suppress(DriveLensError):  # it is only a witness
                times = with_second_clock(times, self._times("clock"))
        if name == "time":
            times = hours_or_minutes(times, self.reading)
        if name == "time" and not times.dated and "fix_time" not in self.cells:
            times = with_title(times, self.sheet.title, self._with_usual_order())
        in_utc = self.sheet.format.utc and "local" not in self.columns[name].header.lower()
        offset_s = 0.0 if times.offset_s is None and in_utc else times.offset_s
        if offset_s is None and not self.reading.options.zone and "time_zone" in self.cells:
            return with_zones(times, names_of(self.cells["time_zone"]), self.reading)
        if offset_s is None and not self.reading.options.zone and times.basis == "wall":
            return with_titled_zone(times, self.sheet.title, self.reading)
        if offset_s is None or self.reading.options.zone:
            return replace(times, offset_s=None)
        if times.basis == "wall":
            return Times(times.seconds - offset_s, "utc", offset_s=offset_s)
        return replace(times, offset_s=offset_s)

    def _with_dates(self, times: Times) -> Times:
        dates = self._times("date")
        if not dates.dated and not np.isnan(dates.seconds).all() and not self.reading.options.date:
            cause = f"has no readable date in its column {quoted(self.columns['date'].header)}"
            raise self.reading.refusal(f"{cause}. {GIVE_THE_DATE}")
        return with_dates(times, dates)

    def _times(self, name: str) -> Times:
        cells, column = self.cells.pop(name), self.columns[name]
        if not column.unit and not given_unit("time", self.reading):
            cells = spelled_out(cells, name, self.sheet.examples(column.place), beside_date="date" in self.columns)
        return parse_times(cells, column, self.sheet.decimal_comma, self._with_usual_order())

    def _with_usual_order(self) -> Reading:
        order = self.reading.options.date_order or self.sheet.format.date_order
        return replace(self.reading, options=replace(self.reading.options, date_order=order))

    def _coordinate(self, name: str) -> Floats:
        degrees, (side, negative) = self.numbers(name)[0], HEMISPHERES[name.rpartition("_")[2]]
        if name in self.columns and re.search(rf"(?i)[\s(\[°_]({negative})\W*$", self.columns[name].header):
            return -np.abs(degrees)
        return np.where(self.says(side, negative), -np.abs(degrees), degrees) if side in self.cells else degrees

    def swapped(self, cause: str, north: str = "latitude", east: str = "longitude") -> DriveLensError:
        return which_column(north, cause, [self.columns[name].header for name in (north, east)], self.reading)

    def positions(self, north: str = "latitude", east: str = "longitude") -> tuple[Floats, Floats, Ints]:
        """Both coordinates or neither, and the rows whose position was impossible or a placeholder."""
        latitude, longitude = self._coordinate(north), self._coordinate(east)
        if _run_together(latitude, longitude):
            self.reading.note("The coordinates were read as degrees and minutes, so that 4836.6 means 48°36.6'.")
            latitude, longitude = (np.trunc(each / 100) + np.fmod(each, 100) / 60 for each in (latitude, longitude))
        past = (longitude > 180) & (longitude <= 360)
        if past.any() and not (longitude < 0).any() and len(np.unique(longitude[past])) > FEW_CELLS:
            longitude[past] -= 360  # as weather and ship records count; a code for "no fix" would be one value
        placed = np.flatnonzero(~np.isnan(latitude + longitude))
        lat, lon = latitude[placed], longitude[placed]
        impossible = (np.abs(lat) > 90) | (np.abs(lon) > 180)
        if 2 * impossible.sum() > len(placed):
            at = np.argmax(impossible)
            cause = f"has impossible coordinates, such as latitude {lat[at]:g}, longitude {lon[at]:g}"
            if abs(lon[at]) <= 90 and abs(lat[at]) <= 180 and north not in self.reading.options.columns:
                raise self.swapped(f"{cause}, as if the two were swapped", north, east)
            if units := _counted_in(lat[at], lon[at]):
                cause, prompt = "has coordinates that are not in degrees", "What unit are the coordinates in?"
                raise self.reading.question(cause, "unit", "coordinate", prompt, units, fitting=tuple(units))
            raise self.reading.refusal(cause)
        null_island = (lat == 0) & (lon == 0)
        self.reading.drop("impossible coordinates", impossible.sum())
        self.reading.drop("no GPS signal", null_island.sum())
        wrong = placed[impossible | null_island]
        latitude[wrong] = longitude[wrong] = np.nan
        halves = np.isnan(latitude) != np.isnan(longitude)
        latitude[halves] = longitude[halves] = np.nan
        return latitude, longitude, wrong


def _run_together(latitude: Floats, longitude: Floats) -> bool:
    """Whether they are as a receiver gives them, ddmm.mmmm."""
    north, east = (np.abs(each[:ORDER_ROWS][np.abs(latitude[:ORDER_ROWS]) > 0]) for each in (latitude, longitude))
    fitting = (north > 180) & (north < 9000) & (east < 18_000) & (north % 100 < 60) & (east % 100 < 60)
    return bool(len(north) and fitting.mean() > 0.95 and (north % 1).any())


def _counted_in(latitude: float, longitude: float) -> dict[str, str]:
    """Trackers keep coordinates as whole numbers. The units in which these would be on land, each with the place."""
    whole = latitude % 1 == longitude % 1 == 0 and max(abs(latitude), abs(longitude)) > 1e6
    places = {unit: (latitude * UNITS["coordinate"][unit], longitude * UNITS["coordinate"][unit]) for unit in COUNTS}
    return {
        unit: f"{COUNTS[unit]}: {north:.4f}, {east:.4f} ({land_at(north, east)})"
        for unit, (north, east) in places.items()
        if whole and land_at(north, east)
    }


def grouped(ids: list[Names], length: int) -> tuple[Ints, Ints]:
    """Each row's number for its combination of ids, and the first row of each combination."""
    group = np.zeros(length, np.int64)
    firsts = np.zeros(min(length, 1), np.int64)
    for column in (column for column in ids if column.names):
        combined = group * (len(column.names) + 1) + column.codes + 1
        starts = np.flatnonzero(np.diff(combined, prepend=-1))  # rows come in runs, which are far fewer to sort
        _, first_run, of_run = np.unique(combined[starts], return_index=True, return_inverse=True)
        rank = np.argsort(np.argsort(first_run))
        group, firsts = np.repeat(rank[of_run], np.diff(starts, append=length)), starts[np.sort(first_run)]
    return group, firsts


def rows_by_group(group: Ints, time: Floats) -> Ints | slice:
    """The rows that have a time, with each group's together and in the file's order, or its reverse if newest first."""
    untimed, steps = np.isnan(time), np.diff(time[:ORDER_ROWS])[np.diff(group[:ORDER_ROWS]) == 0]
    if not untimed.any() and (group[1:] >= group[:-1]).all() and not (steps < 0).any():
        return slice(None)
    timed = np.flatnonzero(~untimed)
    rows = timed[np.argsort(group[timed], kind="stable")]
    steps = np.diff(time[rows[:ORDER_ROWS]])[np.diff(group[rows[:ORDER_ROWS]]) == 0]
    if np.count_nonzero(steps < 0) <= 1 + 4 * np.count_nonzero(steps > 0):
        return rows
    return timed[::-1][np.argsort(group[timed[::-1]], kind="stable")]
