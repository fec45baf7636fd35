"""Telling a log's vehicles apart where no column that we know does it. One vehicle cannot be on two routes at once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from drivelens.arrays import Bools, Floats, Ints
from drivelens.geodesy import distance_m, steps_m
from drivelens.ingest.context import Reading, quoted
from drivelens.ingest.named_table import Table
from drivelens.ingest.tables.cells import Names, names_of
from drivelens.ingest.tables.columns import Column, which_vehicle_column
from drivelens.ingest.tables.sheet import Sheet
from drivelens.ingest.tables.vocabulary import FIX_SOURCES, key

MAX_SPARES = 12
SAMPLE_ROWS = 10_000
APART_M = 300.0  # no vehicle is in two places this far apart at one time
TOP_SPEED = 70.0  # m/s
MIN_LEAPS = 8  # fewer are glitches
MIN_LEAP_SHARE = 0.08  # a phone on a train leaps back and forth less often...
STRETCH_ROWS = 1000  # ...in any stretch this long, since a second vehicle may share only a part of the log
MOVED_M = 5.0
MIN_ROWS_EACH = 5  # a column with fewer rows for each value names places or moments, not vehicles
SHORTER = 0.7  # a column that has nothing to do with the route makes it longer, since each value covers all of it
LOOK_BACK = 24  # rows, among which a vehicle's previous fix is sought
SAME_ROUTE_M = 100.0

_NO_NAME = re.compile(r"\s*[-+]?\d*[.,]\d+\s*|.*\d:\d\d:\d\d\b(?!:).*")  # measurements and times
# These also change between a good fix and a distant one, in the log of a single vehicle.
_ABOUT_THE_FIX = re.compile(
    "provider|source|src|^sat|sats|satellite|dop|fix|cell|lac$|^alt|height|elev|address|status|accur|precis|signal|"
    "quality|batt|activity|mode$|type$"
)


def spare_columns(sheet: Sheet, columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns that might name vehicles, under names that start with a question mark."""
    taken = {column.place for column in columns.values()}
    spare = [
        Column(place, header, None)
        for place, header in enumerate(sheet.header)
        if header and place not in taken and not _ABOUT_THE_FIX.search(key(header))
        if (cells := sheet.examples(place)) and not any(map(_NO_NAME.fullmatch, cells))
    ]
    return {f"?{column.header}": column for column in spare[:MAX_SPARES]}


@dataclass(frozen=True)
class _Sample:
    """Fixes in order of time."""

    rows: Ints
    time: Floats
    latitude: Floats
    longitude: Floats

    def steps(self, owner: Ints) -> tuple[Ints, Floats, Bools]:
        """The order of the fixes by owner; then each step's metres, and whether it is too fast to have been driven."""
        order = np.argsort(owner, kind="stable")
        metres = steps_m(self.latitude[order], self.longitude[order]) * (np.diff(owner[order]) == 0)
        return order, metres, _too_fast(metres, self.time[order])

    def travellers(self, owner: Ints) -> int:
        order, metres, leaps = self.steps(owner)
        return int(np.count_nonzero(np.bincount(owner[order][1:], metres * ~leaps) > APART_M))


def separating_column(table: Table, group: Ints, time: Floats, position: Floats) -> Names | None:
    """The vehicles of rows that alternate between distant routes, or None if they do not. Asks where unsure."""
    reading, spares = table.reading, {name: table.cells.pop(name) for name in list(table.cells) if name[0] == "?"}
    if "vehicle_id" in reading.options.columns:
        return None
    sample = _sample(time, position)
    known = group[sample.rows]
    order, metres, leaps = sample.steps(known)
    if np.count_nonzero(metres > APART_M) < MIN_LEAPS:
        return None
    back, moving = _returns(sample, order, metres) if leaps.sum() >= MIN_LEAPS else (leaps, leaps)
    leaping = np.count_nonzero(leaps & back) >= max(MIN_LEAPS, leaps.sum() / 3, np.count_nonzero(metres > APART_M) / 20)
    sure, possible = [], []
    for name, cells in spares.items():
        values = names_of(cells.take(sample.rows))
        if not 1 < len(values.names) <= len(order) / MIN_ROWS_EACH or FIX_SOURCES & set(map(key, values.names)):
            continue
        owner = np.unique(known * (len(values.names) + 1) + values.codes, return_inverse=True)[1]
        _, own_metres, own_leaps = sample.steps(owner)
        worded = not all(each.isdigit() and len(each) < 3 for each in values.names)  # else it may be a flag or count
        if sample.travellers(owner) < (1 if worded else 2):
            continue
        if leaping and own_leaps.sum() < leaps.sum() / 5:
            sure.append((len(values.names), name))
        elif own_metres.sum() < SHORTER * metres.sum() and np.mean(np.diff(owner[order]) != 0) > 0.5:
            possible.append(name[1:])
    if sure:
        name = min(sure, key=lambda each: each[0])[1]
        reading.note(f"The file holds several vehicles. They were told apart by the column {quoted(name[1:])}.")
        return names_of(spares[name], merge_spellings=True)
    # Rows that alternate only once they are sorted by time come from a clock that started again.
    in_turn = np.abs(np.diff(sample.rows[order])) <= LOOK_BACK
    between_routes = _counts(leaps & back & moving & in_turn, STRETCH_ROWS).max()
    if possible or between_routes >= max(MIN_LEAPS, MIN_LEAP_SHARE * min(STRETCH_ROWS, len(order))):
        raise which_vehicle_column("has rows that switch back and forth between distant routes", possible, reading)
    return None


def _sample(time: Floats, position: Floats) -> _Sample:
    """The stretch with the most leaps, where the log is too long to take whole."""
    rows = np.flatnonzero(~np.isnan(time + position[0]))
    rows = rows[np.argsort(time[rows], kind="stable")]
    if len(rows) > SAMPLE_ROWS:
        leaps = _too_fast(steps_m(position[0, rows], position[1, rows]), time[rows])
        rows = rows[np.argmax(_counts(leaps, SAMPLE_ROWS)) :][:SAMPLE_ROWS]
    return _Sample(rows, time[rows], position[0, rows], position[1, rows])


def _too_fast(metres: Floats, time: Floats) -> Bools:
    return metres > APART_M + TOP_SPEED * np.abs(np.diff(time))


def _counts(marked: Bools, width: int) -> Ints:
    """How many are marked in each stretch of that width, or in all where there are fewer."""
    total, width = np.r_[0, np.cumsum(marked)], min(width, len(marked))
    return np.asarray(total[width:] - total[:-width])


def _returns(sample: _Sample, order: Ints, metres: Floats) -> tuple[Bools, Bools]:
    """The steps that go back to near an earlier fix, and those that have a moving vehicle at both ends.

    A phone that catches up after a tunnel does not go back, and a cell mast or a stale fix does not move.
    """
    latitude, longitude = sample.latitude[order], sample.longitude[order]
    nearest = np.full(len(order), np.inf)
    for back in range(1, min(LOOK_BACK, len(order))):
        apart = distance_m(latitude[back:], longitude[back:], latitude[:-back], longitude[:-back])
        nearest[back:] = np.minimum(nearest[back:], apart)
    _, cell, visits = np.unique(np.round(latitude * 1e3) * 1e6 + np.round(longitude * 1e3), False, True, True)
    moving = (nearest > MOVED_M) & (visits[cell] < len(order) / 10)
    return nearest[1:] < metres / 3, moving[1:] & moving[:-1]


def from_tracks(tracks: Names, time: Floats, position: Floats, reading: Reading) -> Names | None:
    """Tracks are vehicles if some run at the same time in different places, and else parts of one vehicle's log.

    Where two coincide, the positions of the shorter are blanked for that time.
    """
    rows = np.flatnonzero(~np.isnan(time + position[0]))
    rows = rows[np.lexsort((time[rows], tracks.codes[rows]))]
    edges = [0, *(np.flatnonzero(np.diff(tracks.codes[rows])) + 1).tolist(), len(rows)]
    parts = sorted((rows[a:b] for a, b in pairwise(edges) if b - a > 1), key=lambda part: time[part[0]])
    running: list[Ints] = []
    repeats = []
    for part in parts:
        running = [other for other in running if time[other[-1]] > time[part[0]]]
        for longer, shorter in (sorted((other, part), key=len, reverse=True) for other in running):
            shared = shorter[(time[shorter] >= time[longer[0]]) & (time[shorter] <= time[longer[-1]])]
            after = np.clip(np.searchsorted(time[longer], time[shared]), 1, len(longer) - 1)
            shared = shared[np.diff(time[longer])[after - 1] < 300]  # a track may pause, and go on days later
            if len(shared) < MIN_ROWS_EACH:
                continue
            north, east = (np.interp(time[shared], time[longer], degrees[longer]) for degrees in position[:2])
            if np.median(distance_m(north, east, position[0, shared], position[1, shared])) > SAME_ROUTE_M:
                reading.note("Some tracks run at the same time in different places, so each was taken for a vehicle.")
                return tracks
            repeats.append(shared)
        running.append(part)
    if repeats:
        repeated = np.unique(np.concatenate(repeats))
        position[:, repeated] = np.nan
        reading.drop("repeated by another track", len(repeated))
    return None
