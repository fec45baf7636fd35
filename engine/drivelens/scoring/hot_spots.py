"""Places with more harsh events than their traffic explains, and whether the place or a driver is the cause."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import gammainc

from drivelens.arrays import Floats, Ints
from drivelens.behaviours.base import PER_100_KM
from drivelens.behaviours.measures import Records
from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.geodesy import distance_m
from drivelens.scoring.driving import NOBODY, ReviewedDriving
from drivelens.scoring.listing import event_table
from drivelens.scoring.packing import cell_at

CAUSES = PLACE, DRIVER, UNCLEAR = "place", "driver", "unclear"

MIN_EVENTS = 4
MIN_TIMES_USUAL = 2.0  # in a large fleet, even a slight excess is beyond chance
FALSE_ALARM_CHANCE = 0.05  # of any spot at all on a map where events fall evenly along the roads
OTHERS_BY_CHANCE = 0.01  # the other drivers' events there must be this unlikely, given their own habits
MIN_OTHER_DRIVERS = 2
TELLING_ABSENCE = 3.0  # events that the others would have had, were they like the top driver
SAME_SPOT_M = 150.0  # one junction can straddle several cells
MAX_CELLS = 24  # more than a manager will act on

COLUMNS = [
    *("latitude", "longitude", "events", "rate", "times_usual", "behaviour", "drivers"),
    *("cause", "driver_id", "driver_events", "event_id"),
]


@dataclass(frozen=True, slots=True)
class Traffic:
    trip_ids: pd.Index
    cells: pd.Index
    metres: csr_array  # by trip and cell

    @classmethod
    def of(cls, visits: Records, counts: Ints, trip_ids: Ints) -> "Traffic":
        column, cells = pd.factorize(visits["cell"])
        parts = (
            visits["metres"].astype(np.float32),
            column.astype(np.int32),
            np.r_[0, np.cumsum(counts)].astype(np.int32),
        )
        return cls(pd.Index(trip_ids), pd.Index(cells), csr_array(parts, shape=(len(counts), len(cells))))

    def patched(self, kept: Ints, new: "Traffic") -> "Traffic":
        """The trips whose ids are `kept`, unless `new` has them, and then those of `new`."""
        rows = np.flatnonzero(self.trip_ids.isin(kept) & ~self.trip_ids.isin(new.trip_ids))
        cells, old = self.cells.append(new.cells.difference(self.cells)), self.metres[rows]
        old.resize(len(rows), len(cells))
        column = cells.get_indexer(new.cells).astype(np.int32)[new.metres.indices]
        added = csr_array((new.metres.data, column, new.metres.indptr), shape=(len(new.trip_ids), len(cells)))
        return Traffic(self.trip_ids[rows].append(new.trip_ids), cells, vstack([old, added], format="csr"))


class _Located(NamedTuple):
    """Harsh events that count, and lie where the traffic is known."""

    row: Ints  # of `ReviewedDriving.events`
    driver: Ints  # a row of `_Drivers`
    cell: Ints
    latitude: Floats
    longitude: Floats


class _Drivers(NamedTuple):
    ids: Ints
    metres: csr_array  # by driver and cell
    own_rate: Floats  # their events per metre everywhere


def hot_spots(driving: ReviewedDriving, traffic: Traffic) -> pd.DataFrame:
    """By cause, the busiest first. `rate` is events per 100 km driven there; `driver_id` had the most of them."""
    driver_of_trip, driver_ids = pd.factorize(driving.trips["driver_id"].to_numpy(), sort=True)
    events = _located(driving, traffic, driver_of_trip)
    drivers = _by_driver(driving, traffic, driver_of_trip, driver_ids, events)
    metres = drivers.metres.sum(axis=0, dtype=float)
    usual = len(events.row) / max(metres.sum(), 1)
    count = np.bincount(events.cell, minlength=len(metres))
    if not len(hot := _hot_cells(count, metres * usual)):
        return pd.DataFrame(columns=COLUMNS)
    centres = (np.bincount(events.cell, part)[hot] / count[hot] for part in (events.latitude, events.longitude))
    spot_of_cell = np.full(len(metres), -1, np.int8)
    spot_of_cell[hot] = _junctions(*centres)
    spot_of_event, spots = spot_of_cell[events.cell], []
    for spot in np.unique(spot_of_cell[hot]):
        there = np.flatnonzero(spot_of_event == spot)
        driven = drivers.metres @ (spot_of_cell == spot).astype(float)
        spots.append(_spot(driving, _Located._make(part[there] for part in events), drivers, driven, usual))
    table = pd.DataFrame(spots, columns=COLUMNS)
    table["event_id"] = event_table(driving, driving.events.iloc[table["event_id"].to_numpy()])["id"]
    table["cause"] = pd.Categorical(table["cause"], CAUSES)
    return table.sort_values(["cause", "events"], ascending=[True, False], ignore_index=True)


def _chance_of_at_least(count: Floats | float, expected: Floats | float) -> Floats:
    """The upper tail of the Poisson distribution."""
    return np.where(np.greater(count, 0), gammainc(np.maximum(count, 1), expected), 1.0)


def _located(driving: ReviewedDriving, traffic: Traffic, driver_of_trip: Ints) -> _Located:
    rows = driving.standing_harsh_rows()
    trip = driving.events["trip"].to_numpy()[rows]
    latitude, longitude = (driving.judged.numbers(name)[rows].astype(float) for name in ("latitude", "longitude"))
    with np.errstate(invalid="ignore"):  # events with no position are dropped below
        cell = traffic.cells.get_indexer(pd.Index(cell_at(latitude, longitude)))
    located = (cell >= 0) & ~np.isnan(latitude)
    return _Located(*(part[located] for part in (rows, driver_of_trip[trip], cell, latitude, longitude)))


def _by_driver(
    driving: ReviewedDriving, traffic: Traffic, driver_of_trip: Ints, ids: Ints, events: _Located
) -> _Drivers:
    chosen, row = driving.chosen, traffic.trip_ids.get_indexer(pd.Index(driving.trips["id"]))
    known = chosen & (row >= 0)
    entries = np.ones(known.sum(), np.float32), (driver_of_trip[known].astype(np.int32), row[known].astype(np.int32))
    drove = csr_array(entries, shape=(len(ids), len(traffic.trip_ids)))
    everywhere_m = np.bincount(driver_of_trip, driving.trips["measurable_m"].to_numpy() * chosen, len(ids))
    own_rate = np.bincount(events.driver, minlength=len(ids)) / np.maximum(everywhere_m, 1)
    return _Drivers(ids, drove @ traffic.metres, own_rate)


def _hot_cells(count: Ints, expected: Floats) -> Ints:
    busy = np.flatnonzero((count >= np.maximum(MIN_EVENTS, MIN_TIMES_USUAL * expected)) & (expected > 0))
    chance = _chance_of_at_least(count[busy].astype(float), expected[busy])
    hot = busy[chance < FALSE_ALARM_CHANCE / (np.count_nonzero(expected) or 1)]
    return hot[np.argsort(expected[hot] - count[hot])][:MAX_CELLS]


def _junctions(latitude: Floats, longitude: Floats) -> Ints:
    """For each cell, the first one near it."""
    near = distance_m(latitude[:, None], longitude[:, None], latitude, longitude) < SAME_SPOT_M
    return np.asarray(near.argmax(axis=1))


def _spot(
    driving: ReviewedDriving, events: _Located, drivers: _Drivers, driven: Floats, usual: float
) -> tuple[object, ...]:
    """`driven` is each driver's metres there."""
    counts = np.bincount(events.driver, minlength=len(driven))
    behaviour, times_limit = (driving.events[name].to_numpy()[events.row] for name in ("behaviour", "times_limit"))
    rate, top = len(events.row) / driven.sum(), counts.argmax()
    return (
        *(
            np.median(events.latitude),
            np.median(events.longitude),
            len(events.row),
            rate * PER_100_KM.per,
            rate / usual,
        ),
        *(list(BEHAVIOURS)[np.bincount(behaviour).argmax()], np.count_nonzero(counts), _cause(counts, drivers, driven)),
        *(drivers.ids[top], counts[top], events.row[times_limit.argmax()]),
    )


def _cause(counts: Ints, drivers: _Drivers, driven: Floats) -> str:
    top = counts.argmax()
    others_m, others_events = np.where(np.arange(len(driven)) == top, 0, driven), counts.sum() - counts[top]
    beyond_habits = _chance_of_at_least(others_events, others_m @ drivers.own_rate) < OTHERS_BY_CHANCE
    if np.count_nonzero(counts) > MIN_OTHER_DRIVERS and beyond_habits:
        return PLACE
    if_like_top = counts[top] * others_m.sum() / max(driven[top], 1)
    stands_out = if_like_top >= TELLING_ABSENCE * (others_events + 1) and counts[top] > others_events
    return DRIVER if stands_out and drivers.ids[top] != NOBODY else UNCLEAR
