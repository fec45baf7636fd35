"""Array types, and the few operations on sampled signals that several analyses need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def changes(values: Floats) -> Floats:
    """From each value to the next. On a short trip, `np.diff` spends most of its time on its options."""
    return values[1:] - values[:-1]


def running_total(steps: Floats) -> Floats:
    """The sum of the steps up to each point, starting from zero. NaN counts as nothing.

    Steps are rounded to a 65,536th, which makes the sums exact: a difference does not depend on what came before it.
    """
    return np.concatenate([[0], np.rint(np.where(np.isnan(steps), 0, steps) * 2**16).cumsum() / 2**16])


def compact(values: Floats) -> Floats:
    """The same values, in no memory if they are all NaN."""
    return np.broadcast_to(np.nan, len(values)) if np.isnan(values).all() else values


def runs(on: Bools) -> tuple[Ints, Ints]:
    """The first index of each stretch where `on` holds, and the index just past it."""
    padded = np.zeros(len(on) + 2, bool)
    padded[1:-1] = on
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def mask_of(starts: Ints, stops: Ints, length: int) -> Bools:
    """The inverse of `runs`. Stretches may overlap and reach past either end."""
    if not len(starts):
        return np.zeros(length, bool)
    opened = np.bincount(np.minimum(np.maximum(starts, 0), length), minlength=length + 1)
    closed = np.bincount(np.minimum(np.maximum(stops, 0), length), minlength=length + 1)
    return np.cumsum(opened - closed)[:length] > 0
