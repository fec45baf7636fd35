"""Many tracks laid end to end. On a short track numpy spends its time on being called, so one call serves them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from drivelens.analysis import Motion
from drivelens.arrays import Bools, Floats, Ints, changes
from drivelens.geodesy import distance_m, steps_m
from drivelens.recording import Fixes

Item = TypeVar("Item")

BATCH_ROWS = 20_000  # arrays of this length stay in the processor's cache


def in_batches(items: Iterable[Item], rows_in: Callable[[Item], int]) -> Iterator[list[Item]]:
    """The items in their order, in lists that end as soon as they hold BATCH_ROWS."""
    batch, rows = list[Item](), 0
    for item in items:
        batch.append(item)
        rows += rows_in(item)
        if rows >= BATCH_ROWS:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def end_to_end(tracks: Iterable[Fixes | Motion], field: str) -> Floats:
    return np.concatenate([np.empty(0), *map(attrgetter(field), tracks)])


def slices_of(owner: Ints, count: int) -> list[slice]:
    """The rows of each of `count` tracks, given every row's track in rising order."""
    edges = owner.searchsorted(np.arange(count + 1)).tolist()
    return list(map(slice, edges, edges[1:]))


@dataclass(frozen=True)
class Batch:
    """Each track keeps its own clock. The step from one track to the next is a seam, whose length and time are NaN.

    Comparisons with NaN are false, so a rule about steps seldom has to mention seams.
    """

    count: int  # of tracks, some of which may be empty
    owner: Ints  # each row's track, in rising order
    time: Floats
    latitude: Floats
    longitude: Floats
    speed: Floats

    @staticmethod
    def of(tracks: Sequence[Fixes | Motion]) -> "Batch":
        owner = np.arange(len(tracks)).repeat([len(track.time) for track in tracks])
        columns = (end_to_end(tracks, field) for field in ("time", "latitude", "longitude", "speed"))
        return Batch(len(tracks), owner, *columns)

    def __len__(self) -> int:
        return len(self.time)

    def where(self, kept: Bools) -> "Batch":
        if kept.all():
            return self
        place = self.latitude[kept], self.longitude[kept]
        fewer = Batch(self.count, self.owner[kept], self.time[kept], *place, self.speed[kept])
        if "steps" in vars(self):  # only those that now pass over a row need measuring again
            rows = np.flatnonzero(kept)
            steps, new = self.steps[rows[:-1]], np.flatnonzero((rows[1:] - rows[:-1] > 1) & ~fewer.seam)
            steps[new] = fewer.apart_m(new, new + 1)
            vars(fewer)["steps"] = np.where(fewer.seam, np.nan, steps)
        return fewer

    def with_speed(self, speed: Floats) -> "Batch":
        other = copy(self)  # which keeps the steps that are already measured
        vars(other)["speed"] = speed
        return other

    def placed(self) -> "Batch":
        """The rows that hold a position."""
        return self.where(np.isfinite(self.latitude))

    @cached_property
    def seam(self) -> Bools:
        return np.asarray(self.owner[1:] != self.owner[:-1])

    @cached_property
    def seconds(self) -> Floats:
        return np.where(self.seam, np.nan, changes(self.time))

    @cached_property
    def steps(self) -> Floats:
        """In metres."""
        return np.where(self.seam, np.nan, steps_m(self.latitude, self.longitude))

    @cached_property
    def edges(self) -> Ints:
        """The first row of each track, and then the number of rows."""
        return self.owner.searchsorted(np.arange(self.count + 1))

    @property
    def sizes(self) -> Ints:
        return self.edges[1:] - self.edges[:-1]

    def apart_m(self, one: Ints | slice, other: Ints | slice) -> Floats:
        return distance_m(self.latitude[one], self.longitude[one], self.latitude[other], self.longitude[other])

    def counts(self, chosen: Bools) -> Ints:
        """How many of each track's rows, or of its steps, are chosen."""
        return np.bincount(self.owner[: len(chosen)][chosen], minlength=self.count)

    def sums(self, values: Floats, chosen: Bools) -> Floats:
        """Of each track's chosen rows or steps."""
        counts = self.counts(chosen)
        firsts = counts.cumsum() - counts
        return np.add.reduceat(np.insert(values[chosen], firsts, 0), firsts + np.arange(self.count))

    def extremes(self, extreme: np.ufunc, values: Floats) -> Floats:
        """`np.fmin` or `np.fmax` of each track's rows. NaN where it has none."""
        return np.where(self.sizes > 0, extreme.reduceat(np.append(values, np.nan), self.edges[:-1]), np.nan)

    def medians(self, values: Floats, chosen: Bools) -> Floats:
        """Of each track's chosen rows or steps. NaN where there are none."""
        ordered, firsts, counts = self.in_order(values, chosen)
        return np.where(counts > 0, (ordered[firsts + counts // 2] + ordered[firsts + (counts - 1) // 2]) / 2, np.nan)

    def quantiles(self, values: Floats, chosen: Bools, shares: Sequence[float]) -> Floats:
        """A row for each share, as `np.quantile` gives it for each track. NaN where nothing is chosen."""
        ordered, firsts, counts = self.in_order(values, chosen)
        rank = np.outer(shares, np.maximum(counts - 1, 0))
        below, above = (ordered[firsts + whole(rank).astype(int)] for whole in (np.floor, np.ceil))
        return np.where(counts > 0, below + rank % 1 * (above - below), np.nan)

    def in_order(self, values: Floats, chosen: Bools) -> tuple[Floats, Ints, Ints]:
        """The chosen values sorted within each track, where each track's begin, and how many it has."""
        values, owner = values[chosen], self.owner[: len(chosen)][chosen]
        order, counts = values.argsort(), np.bincount(owner, minlength=self.count)
        order = order[owner.astype(np.min_scalar_type(self.count))[order].argsort(kind="stable")]  # a radix sort
        return np.append(values[order], np.nan), counts.cumsum() - counts, counts  # the last track may have none

    def either_side(self, steps: Floats) -> Floats:
        """For each row, the sum of the step before it and the step after."""
        own = np.concatenate([[0], np.where(self.seam, 0, steps), [0]])
        return np.asarray(own[:-1] + own[1:])[: len(self)]

    def search(self, owner: Ints, moments: Floats, side: Literal["left", "right"] = "left") -> Ints:
        """As `time.searchsorted`, with each moment looked for in its own track."""
        return self._order.searchsorted(owner + 1j * moments, side)

    @cached_property
    def _order(self) -> NDArray[np.complex128]:
        return np.asarray(self.owner + 1j * self.time)  # numpy orders these by track and then by time

    def interpolate(self, owner: Ints, moments: Floats, values: Floats) -> Floats:
        """As `np.interp`, with each moment in its own track, which must not be empty."""
        before = np.maximum(self.search(owner, moments, "right") - 1, self.edges[owner])
        slope = np.append(np.where(self.seam, 0, changes(values) / self.seconds), 0)[before]
        since = moments - self.time[before]
        return np.where(since > 0, slope * since + values[before], values[before])
