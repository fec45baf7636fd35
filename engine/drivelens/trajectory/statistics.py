"""The paper's 13 statistics of a movement parameter, on the line and on the circle."""

from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.geodesy import wrap
from drivelens.trajectory.ragged import Layout, Values, ratio

STATISTICS = (
    "mean",
    "median",
    "standard deviation",
    "coefficient of variation",
    "largest",
    "second largest",
    "third largest",
    "smallest",
    "second smallest",
    "third smallest",
    "autocorrelation",
    "skewness",
    "kurtosis",
)
RESOLUTION = 1e-5  # of a parameter's size: less variation than this is rounding, and has no shape
TURN = 2 * np.pi
_TWO, _THREE = np.arange(2)[:, None], np.arange(3)[:, None]


@dataclass(frozen=True)
class Summary:
    rows: Floats  # one for each of STATISTICS, with a column for each track
    median: Floats
    deviation: Floats  # 0 for a parameter that does not vary
    extent: Floats  # the range of the values
    ordered: Values


def linear(values: Values, layout: Layout, size: Floats) -> Summary:
    """Moments are those of the population, and kurtosis is the excess over a normal distribution's."""
    mean = layout.mean(values)
    centred = values - layout.spread(mean)
    deviation = np.sqrt(layout.mean(centred * centred))
    deviation[deviation <= RESOLUTION * size] = 0
    scores = centred * layout.spread(ratio(1, deviation))
    squares = scores * scores
    ordered = layout.sorted(values)
    median = layout.at(ordered, (layout.counts - _TWO) // 2).sum(axis=0) / 2
    ends = np.concatenate([layout.at(ordered, layout.counts - 1 - _THREE), layout.at(ordered, _THREE)])
    variation = ratio(deviation, np.where(abs(mean) > RESOLUTION * size, mean, 0))
    autocorrelation = ratio(layout.lagged_sum(scores), layout.counts)
    skewness, kurtosis = layout.mean(squares * scores), layout.mean(squares * squares) - 3 * (deviation > 0)
    rows = np.vstack([mean, median, deviation, variation, ends, autocorrelation, skewness, kurtosis])
    return Summary(rows, median, deviation, ends[0] - ends[3], ordered)


def circular(angles: Values, layout: Layout, ranked_from_mean: bool) -> Summary:
    """Angles have no order, so the largest and smallest are distances, 1 − cos, from their mean or from zero.

    The circular variance stands for the coefficient of variation, since a mean direction cannot divide anything.
    Skewness and kurtosis are Pewsey's, as in the CircStat toolbox that the paper used.
    """
    mean = np.arctan2(layout.sum(np.sin(angles)), layout.sum(np.cos(angles)))
    centred = wrap(angles - layout.spread(mean))
    sine, distance = np.sin(centred), _distance(centred)
    variance = np.minimum(layout.mean(distance), 1 - RESOLUTION)
    deviation = np.sqrt(-2 * np.log1p(-variance))
    deviation[deviation <= RESOLUTION] = 0
    circle, origin = _Circle(centred, layout), np.zeros_like(mean) if ranked_from_mean else -mean
    median, ordered = wrap(mean + circle.median()), circle.ordered
    ends = _distance(circle.nearest(np.array([origin + np.pi, origin])) - origin).reshape(6, -1)
    power = layout.mean(sine * sine)
    autocorrelation = ratio(layout.lagged_sum(sine), power * layout.counts * (power > RESOLUTION**2))
    skewness, kurtosis = 2 * layout.mean(sine * (1 - distance)), 1 - 2 * power
    rows = np.vstack([mean, median, deviation, variance, ends, autocorrelation, skewness, kurtosis])
    extent = layout.at(ordered, layout.counts) - layout.at(ordered, 0)
    return Summary(rows, median, deviation, extent, ordered)


def _distance(angles: Values) -> Values:
    """1 − cos, in the form that stays exact for small angles."""
    half = np.sin(angles * 0.5)
    return np.asarray(2 * half * half)


class _Circle:
    """Each track's sorted angles, which go round and round: the rank after the last is the first, a turn later."""

    def __init__(self, angles: Values, layout: Layout) -> None:
        self.layout, self.ordered = layout, layout.sorted(angles)
        self._counts = layout.at_least_one
        self._offsets = 2 * TURN * np.arange(len(layout.counts))
        self._keys = self.ordered + layout.spread(self._offsets, float)  # rising throughout, so one search serves all

    def at(self, ranks: Ints) -> Floats:
        laps, ranks = np.divmod(ranks, self._counts)
        return np.asarray(self.layout.at(self.ordered, ranks) + TURN * laps)

    def rank_of(self, angle: Floats) -> Ints:
        laps, beyond = np.divmod(angle + np.pi, TURN)
        within = self._keys.searchsorted(self._offsets + beyond - np.pi) - self.layout.starts
        return np.asarray(within + laps.astype(int) * self.layout.counts)

    def median(self) -> Floats:
        """The angle whose diameter halves the data, found from the mean, which is at zero.

        Cut the circle opposite the guess and take the plain median. The cut only ever moves one way, so this ends.
        """
        counts = self._counts
        middle, cut = (counts - _TWO) // 2, np.zeros(len(counts), int)
        while True:
            median = self.at(middle + cut).sum(axis=0) / 2
            moved = np.minimum(np.maximum(self.rank_of(median - np.pi), -counts), counts)
            moved = np.where(cut * (moved - cut) < 0, cut, moved)  # rounding cannot turn it back
            if (moved == cut).all():
                return np.asarray(median)
            cut = moved

    def nearest(self, angles: Floats) -> Floats:
        """For each row of angles, the three nearest, nearest first. They are among the three on either side."""
        angles, places, width = angles[:, None], np.arange(6)[:, None], np.minimum(self._counts, 6)
        around = self.at(self.rank_of(angles) - width // 2 + places)
        order = np.where(places < width, abs(wrap(around - angles)), np.inf).argsort(axis=1)
        rows, tracks = np.arange(len(angles))[:, None, None], np.arange(len(width))
        return np.asarray(around[rows, order[rows, np.minimum(_THREE, width - 1), tracks], tracks])
