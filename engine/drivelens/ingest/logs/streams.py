"""One sensor's samples from a whole file, and what makes them fit to analyse."""

from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Bools, Floats, Ints, mask_of, runs
from drivelens.ingest.context import Reading

STRAY_STEPS = 1000  # a first or last sample this many steps from the rest is a cached or damaged one
MIN_FROZEN_S = 2.0
NOISY_SAMPLES = 10  # a working sensor changes direction several times among this many


@dataclass(frozen=True)
class Stream:
    group: Ints  # which vehicle, driver and trip
    time: Floats
    values: Floats  # one row for each axis

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Ints | slice) -> "Stream":
        if isinstance(rows, slice):
            return Stream(self.group[rows], self.time[rows], self.values[:, rows])
        return Stream(self.group.take(rows), self.time.take(rows), self.values.take(rows, axis=1))

    def without(self, unwanted: Bools, reason: str | None, reading: Reading) -> "Stream":
        if not unwanted.any():
            return self
        if reason:
            reading.drop(reason, np.count_nonzero(unwanted))
        return self[np.flatnonzero(~unwanted)]

    def follows(self) -> Bools:
        """Whether each step stays within one group."""
        return np.asarray(self.group[1:] == self.group[:-1])

    def step_s(self) -> float:
        """The usual time between samples, or NaN."""
        rows = np.arange(0, len(self) - 1, max(1, len(self) // 500) | 1)
        steps = (self.time[rows + 1] - self.time[rows])[self.group[rows + 1] == self.group[rows]]
        return float(np.median(steps)) if len(steps) else np.nan

    def of_group(self, group: int) -> "Stream":
        return self[slice(*np.searchsorted(self.group, [group, group + 1]))]


def in_order(stream: Stream) -> tuple[Stream, Ints | None]:
    """By group and time, with the first row of each different time if some are shared."""
    same_group, time = stream.follows(), stream.time
    if (stream.group[1:] < stream.group[:-1]).any() or (same_group & (time[1:] < time[:-1])).any():
        stream = stream[np.lexsort((time, stream.group))]
    shared = stream.follows() & (stream.time[1:] == stream.time[:-1])
    return stream, np.flatnonzero(np.r_[True, ~shared]) if shared.any() else None


def with_ties_sorted(stream: Stream, firsts: Ints) -> Stream:
    """Rows that share a time are ordered by their values, with NaN last, so that the file's order cannot matter."""
    counts = np.diff(firsts, append=len(stream))
    tied, order = np.flatnonzero(np.repeat(counts > 1, counts)), np.arange(len(stream))
    order[tied] = tied[np.lexsort((*stream.values[::-1, tied], np.repeat(firsts, counts)[tied]))]
    return stream[order]


def rising(stream: Stream, reason: str | None, reading: Reading) -> Stream:
    """Samples that share a time become their mean."""
    stream, firsts = in_order(stream)
    if firsts is None:
        return stream
    if reason:
        reading.drop(reason, len(stream) - len(firsts))
    means = np.add.reduceat(stream.values, firsts, axis=1) / np.diff(firsts, append=len(stream))
    return Stream(stream.group[firsts], stream.time[firsts], means)


def without_strays(stream: Stream, reading: Reading) -> Stream:
    if len(stream) < 4:
        return stream
    follows, far = stream.follows(), np.diff(stream.time) > max(STRAY_STEPS * stream.step_s(), 60)
    gap, near = follows & far, follows & ~far
    if not gap.any():
        return stream
    leading = np.r_[True, ~follows] & np.r_[gap, False] & np.r_[near[1:], False, False]
    trailing = np.r_[~follows, True] & np.r_[False, gap] & np.r_[False, False, near[:-1]]
    return stream.without(leading | trailing, "time far from all the others", reading)


def without_frozen(stream: Stream, reading: Reading) -> Stream:
    """With the screen off, some phones stop their sensors and the app goes on writing the last reading."""
    x, y, z = stream.values
    starts, stops = runs((x[1:] == x[:-1]) & (y[1:] == y[:-1]) & (z[1:] == z[:-1]))
    long = (stream.time[stops] - stream.time[starts] >= MIN_FROZEN_S) & (stops - starts >= NOISY_SAMPLES)
    long &= (starts >= NOISY_SAMPLES) & stream.values[:, starts].any(axis=0)  # a coarse gyroscope rests at zero
    starts, stops = starts[long], stops[long]
    changes = np.diff(x[starts[:, None] + np.arange(-NOISY_SAMPLES, 1)])
    was_noisy = (changes[:, 1:] * changes[:, :-1] < 0).sum(axis=1) >= 2
    if not was_noisy.any():
        return stream
    return stream.without(mask_of(starts[was_noisy] + 1, stops[was_noisy] + 1, len(stream)), "frozen sensor", reading)
