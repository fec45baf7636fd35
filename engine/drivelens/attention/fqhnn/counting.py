"""Crisp categories of equally weighted examples, counted as bits: 64 examples at a time, and exactly."""

import numpy as np
from numpy.typing import NDArray

from drivelens.arrays import Bools, Floats, Ints
from drivelens.attention.fqhnn.categories import Categories

WORD = 64


def count_together(categories: Categories, values: Floats, classes: Ints, class_count: int) -> tuple[Floats, Floats]:
    """UᵀU and UᵀY, for memberships U and one-hot classes Y.

    Each membership is a sum of three kinds of flag: that the value is above a knot, that it is missing, and 1.
    """
    inputs, count = len(categories.knots), categories.count
    above = [_packed(knots[:, None] < values.T) for knots in categories.knots.astype(values.dtype).T]
    missing, in_class = _packed(np.isnan(values.T)), _packed(np.arange(class_count)[:, None] == classes)
    together = _pair_counts(np.vstack([*above, missing, in_class]))

    first = np.eye(count)[0]
    of_flags = np.column_stack([np.eye(count, count - 1, -1) - np.eye(count, count - 1), 1 / count - first])
    own = np.einsum("cf,ij->icfj", of_flags, np.eye(inputs)).reshape(inputs * count, -1)
    memberships = np.hstack([own, np.outer(np.tile(first, inputs), np.ones(class_count))])  # the classes sum to 1
    return memberships @ together @ memberships.T, memberships @ together[:, -class_count:]


def _packed(flags: Bools) -> NDArray[np.uint64]:
    words = np.zeros((len(flags), -(-flags.shape[1] // WORD)), np.uint64)
    words.view(np.uint8)[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
    return words


def _pair_counts(words: NDArray[np.uint64]) -> Floats:
    """For each two rows, how many bits are set in both."""
    used = np.flatnonzero(words.any(axis=1))
    kept, counts = words[used], np.zeros((len(words), len(words)))
    both = np.zeros((len(used), len(used)), np.min_scalar_type(WORD * words.shape[1]))  # narrow sums are quicker
    for at, row in enumerate(kept):
        np.add.reduce(np.bitwise_count(row & kept[at:]), axis=1, dtype=both.dtype, out=both[at, at:])
    counts[np.ix_(used, used)] = np.maximum(both, both.T)
    return counts
