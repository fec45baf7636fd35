"""Series of different lengths laid end to end, so that one NumPy call works on every track at once."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drivelens.arrays import Bools, Floats, Ints

Values = NDArray[Any]  # single precision wherever it is enough: it is three times as fast


class Layout:
    """Where each track's values lie in a flat array. A track may have none; its statistics are then 0."""

    def __init__(self, counts: Ints) -> None:
        self.counts = counts
        self.stops = counts.cumsum()
        self.starts = self.stops - counts
        self.filled = counts > 0
        self.firsts = self.starts[self.filled]
        self.lasts = self.stops[self.filled] - 1
        self.at_least_one = np.maximum(counts, 1)

    def spread(self, per_track: Values, dtype: type = np.float32) -> Values:
        return np.asarray(per_track, dtype).repeat(self.counts)

    def reduce(self, operation: np.ufunc, values: Values) -> Floats:
        reduced = operation.reduceat(values, self.firsts, axis=-1, dtype=values.dtype)
        if len(self.firsts) == len(self.counts):
            return reduced.astype(float)
        result = np.zeros((*values.shape[:-1], len(self.counts)))
        result[..., self.filled] = reduced
        return result

    def sum(self, values: Values) -> Floats:
        return self.reduce(np.add, values.astype(np.float32) if values.dtype == bool else values)

    def mean(self, values: Values) -> Floats:
        return self.sum(values) / self.at_least_one

    def with_next(self, operation: np.ufunc, values: Values) -> Values:
        """The operation on each value's successor and the value itself, or 0 at the end of a track."""
        results = np.empty_like(values)
        operation(values[1:], values[:-1], out=results[:-1])
        results[self.lasts] = 0
        return results

    def changes(self, values: Values) -> Values:
        return self.with_next(np.subtract, values)

    def lagged_sum(self, values: Values) -> Floats:
        """The sum of each value times the next one of the same track."""
        return self.sum(self.with_next(np.multiply, values))

    def sorted(self, values: Values) -> Values:
        ordered = values.copy()
        for start, stop in zip(self.starts.tolist(), self.stops.tolist(), strict=True):
            ordered[start:stop].sort()
        return ordered

    def at(self, values: Values, ranks: ArrayLike) -> Floats:
        """Each track's value at a rank, or at rows of ranks. A rank past either end gives that end."""
        index = self.starts + np.minimum(np.maximum(ranks, 0), self.counts - 1)
        return np.multiply(values[index], self.filled, dtype=float) if len(values) else np.zeros(index.shape)

    def quantiles(self, ordered: Values, shares: ArrayLike) -> Floats:
        """A row for each share."""
        rank = np.outer(np.asarray(shares), self.counts - 1)
        below = rank.astype(int)
        low, high = self.at(ordered, np.array([below, below + 1]))
        return np.asarray(low + (rank - below) * (high - low))

    def where(self, keep: Bools, *series: Values) -> tuple["Layout", list[Values]]:
        """The layout and the series with only the values to keep."""
        dropped = np.flatnonzero(~keep)
        if not len(dropped):
            return self, list(series)
        counts = self.counts - (dropped.searchsorted(self.stops) - dropped.searchsorted(self.starts))
        return Layout(counts), [values[keep] for values in series]

    def followed(self, lag: int = 1) -> Bools:
        """Whether the same track has a value `lag` places further on."""
        if lag > 1:
            return np.asarray(np.arange(self.counts.sum()) + lag < self.spread(self.stops, int))
        followed = np.ones(self.counts.sum(), bool)
        followed[self.lasts] = False
        return followed


def ahead(values: Values, lag: int = 1) -> Values:
    """Each value's successor in the flat array, which past a track's end is another track's."""
    return np.concatenate([values[lag:], values[:lag]])


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """0 where the quotient is undefined."""
    return np.asarray(np.divide(above, np.where(below, below, np.inf)))
