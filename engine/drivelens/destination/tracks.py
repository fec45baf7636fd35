"""Many trips in a few flat arrays. Choosing trips, or cutting them short, copies no fixes."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from drivelens.arrays import Bools, Floats, Ints
from drivelens.destination.space import length, to_degrees, to_points
from drivelens.ingest.zones import zone_at

Names = NDArray[np.object_]

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S
THURSDAY = 3  # the weekday on which 1970 began
ZONE_CELL_DEGREES = 0.1  # trips that start this close share one look-up of the time zone
Moments = Mapping[float, float]  # by each share of a trip's time, the share of the moments that lie before it
EVEN_MOMENTS: Moments = {0: 0, 1: 1}
# At the very start there is little to read, and a model that is shown many such moments overshoots the end.
MOMENTS_TO_LEARN_FROM: Moments = {0: 0, 0.15: 0.02, 0.5: 0.385, 1: 1}
_PER_TRIP = ("trip_id", "driver", "vehicle", "start", "local_start", "first", "last")


@dataclass(frozen=True, slots=True)
class Tracks:
    trip_id: Names
    driver: Names  # the vehicle where no driver is known, and "" where neither is
    vehicle: Names
    start: Floats  # seconds since 1970
    local_start: Floats  # the same, as the clocks at the origin show it
    first: Ints  # each trip's first and last fix; nothing may read past `last`
    last: Ints
    clock: Floats  # per fix: seconds that rise through all trips, so that one search serves them all
    points: Floats
    odometer: Floats  # km, likewise

    @classmethod
    def of(
        cls,
        trip_id: ArrayLike,
        driver: Sequence[str | None],
        vehicle: Sequence[str | None],
        start: ArrayLike,
        sizes: ArrayLike,
        fixes: ArrayLike,
    ) -> Self:
        """`fixes` has rows of seconds, latitude and longitude, trip after trip: `sizes` of them, and at least one."""
        time, latitude, longitude = np.asarray(fixes, float).T
        bounds = np.cumsum(np.r_[0, sizes], dtype=np.int64)
        first, last = bounds[:-1], bounds[1:] - 1
        points, start = to_points(latitude, longitude), np.asarray(start, float)
        steps_s, steps_km = np.diff(time, prepend=0), length(np.diff(points, axis=0, prepend=points[:1]))
        steps_s[first] = steps_km[first] = 1
        return cls(
            np.asarray(trip_id, object),
            np.array([who or what or "" for who, what in zip(driver, vehicle, strict=True)], object),
            np.array([what or "" for what in vehicle], object),
            start,
            start + utc_offsets_s(start, latitude[first], longitude[first]),
            first,
            last,
            np.cumsum(steps_s),
            points,
            np.cumsum(steps_km),
        )

    @classmethod
    def setting_out(cls, origin: Floats, local_start: float, driver: str = "", vehicle: str = "") -> Self:
        """One trip that has not left its origin, at a time on the clocks there."""
        trip = cls.of([""], [driver], [vehicle], [local_start], [1], np.array([[0, *to_degrees(origin)]]))
        return replace(trip, start=2 * trip.start - trip.local_start, local_start=trip.start)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice | Ints | Bools) -> Self:
        chosen: dict[str, Any] = {name: getattr(self, name)[rows] for name in _PER_TRIP}
        return replace(self, **chosen)

    def followed_by(self, more: Self) -> Self:
        """Both must have been chosen from the same tracks."""
        both: dict[str, Any] = {name: np.concatenate([getattr(self, name), getattr(more, name)]) for name in _PER_TRIP}
        return replace(self, **both)

    def cut(self, share: ArrayLike) -> Self:
        """Each trip as it was known when that share of its time had passed."""
        now = self.clock[self.first] + self.elapsed_s * np.asarray(share) + 1e-6  # a fix at that very moment counts
        return replace(self, last=self.clock.searchsorted(now, "right") - 1)

    def cut_at_random(self, cuts: int, rng: np.random.Generator, moments: Moments = EVEN_MOMENTS) -> tuple[Self, Ints]:
        """Each trip at its origin and at `cuts` moments spread over its time, and the row that each came from.

        A later cut that shows only the origin again is left out, or short trips would count there many times over.
        """
        rows, part = np.divmod(np.arange(len(self) * (cuts + 1)), cuts + 1)
        seen = self[rows].cut(np.interp((part - rng.random(len(rows))) / cuts, [*moments.values()], [*moments]))
        kept = (part == 0) | (seen.last > seen.first)
        return seen[kept], rows[kept]

    @property
    def origin(self) -> Floats:
        return self.points[self.first]

    @property
    def position(self) -> Floats:
        """The latest fix: of a whole trip, its destination."""
        return self.points[self.last]

    @property
    def elapsed_s(self) -> Floats:
        return self.clock[self.last] - self.clock[self.first]

    @property
    def driven_km(self) -> Floats:
        return self.odometer[self.last] - self.odometer[self.first]

    @property
    def have_routes(self) -> bool:
        """Whether these whole trips tell more than where they began and ended."""
        return bool((self.last - self.first > 1).any())

    @property
    def hour(self) -> Floats:
        return self.local_start % DAY_S / HOUR_S

    @property
    def weekday(self) -> Ints:
        """Monday is 0."""
        return ((self.local_start // DAY_S + THURSDAY) % 7).astype(np.int64)

    def earlier(self, seconds: float) -> Floats:
        """Where each trip was that long before its latest fix, or else its origin."""
        return self._interpolate(self.clock, np.maximum(self.clock[self.last] - seconds, self.clock[self.first]))

    def along(self, share: float | Floats) -> Floats:
        """Where each trip was at that share of the distance that it has driven."""
        return self._interpolate(self.odometer, self.odometer[self.first] + share * self.driven_km)

    def fixes(self, row: int, most: int) -> Floats:
        """One trip's rows of seconds, latitude and longitude, thinned evenly if there are more than `most`."""
        first, last = self.first[row], self.last[row]
        kept = np.linspace(first, last, min(last - first + 1, most)).round().astype(int)
        return np.column_stack([self.clock[kept] - self.clock[first], *to_degrees(self.points[kept])])

    def _interpolate(self, scale: Floats, at: Floats) -> Floats:
        before = (scale.searchsorted(at, "right") - 1).clip(self.first, self.last)
        after = np.minimum(before + 1, self.last)
        share = ((at - scale[before]) / np.maximum(scale[after] - scale[before], 1e-9)).clip(0, 1)[:, None]
        return np.asarray(self.points[before] + share * (self.points[after] - self.points[before]))


def next_weekday(weekday: int, clock: datetime.time, after: float) -> float:
    """That time on that weekday in the week after next, in seconds since 1970 like `after`."""
    monday = (after // DAY_S + THURSDAY) // 7 * 7 - THURSDAY + 14
    return (monday + weekday) * DAY_S + clock.hour * HOUR_S + clock.minute * 60


def utc_offsets_s(moments: Floats, latitude: Floats, longitude: Floats) -> Floats:
    """How far local time is ahead of UTC at each moment and place."""
    cell, cells = pd.factorize(np.round((latitude + 1j * longitude) / ZONE_CELL_DEGREES))
    zone, zones = pd.factorize(np.array([zone_at(at.real, at.imag) for at in cells * ZONE_CELL_DEGREES], object))
    offsets = np.zeros(len(moments))
    for index, name in enumerate(zones):
        rows = zone[cell] == index
        utc = pd.DatetimeIndex(moments[rows].astype("datetime64[s]"))
        offsets[rows] = (utc.tz_localize("UTC").tz_convert(name).tz_localize(None) - utc).total_seconds()
    return offsets
