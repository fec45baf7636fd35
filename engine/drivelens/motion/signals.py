"""Resampling and smoothing on the motion's even clock."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import scipy  # which loads its parts when they are first used, and sparse trips use none
from numpy.typing import NDArray

from drivelens.analysis import MOTION_RATE_HZ
from drivelens.arrays import Bools, Floats

Sample = TypeVar("Sample", bound=np.generic)

STEP_S = 1 / MOTION_RATE_HZ


def samples_in(seconds: float) -> int:
    return round(seconds * MOTION_RATE_HZ)


def means_over(time: Floats, columns: Floats, centres: Floats, width_s: float) -> Floats:
    """Each column's mean around each centre. Averaging, unlike picking samples, keeps vibration from aliasing."""
    return averager(time, centres, width_s)(columns)


def averager(time: Floats, centres: Floats, width_s: float) -> Callable[[Floats], Floats]:
    """`means_over` for any columns on this clock."""
    middles = (time[1:] + time[:-1]) / 2
    edges = np.r_[2 * time[0] - middles[0], middles, 2 * time[-1] - middles[-1]]  # each sample holds around its time
    ends = np.clip(centres + width_s / 2, edges[0] + width_s / 100, edges[-1])
    starts = np.clip(centres - width_s / 2, edges[0], edges[-1] - width_s / 100)
    samples = np.arange(len(edges), dtype=float).clip(max=len(time) - 1)
    # Unlike a search, interpolation goes on from where the last moment was found.
    first, last = (np.interp(moments, edges, samples).astype(int) for moments in (starts, ends))
    widths, into_first, into_last = np.diff(edges), starts - edges[first], ends - edges[last]

    def means(columns: Floats) -> Floats:
        totals, area = np.empty((len(centres), columns.shape[1])), np.zeros(len(edges))
        for index, column in enumerate(columns.T):
            np.cumsum(column * widths, out=area[1:])
            total = area[last] - area[first] + column[last] * into_last - column[first] * into_first
            totals[:, index] = total / (ends - starts)
        return totals

    return means


def spacing_at(time: Floats, moments: Floats) -> Floats:
    """The seconds between the samples either side of each moment; infinite outside them."""
    spacings = np.r_[np.inf, np.diff(time), np.inf] if len(time) else np.array([np.inf])
    after = np.searchsorted(time, moments)
    if len(time) > 1:
        after[np.abs(moments - time[0]) < STEP_S] = 1
        after[np.abs(moments - time[-1]) < STEP_S] = len(time) - 1
    return np.asarray(spacings[after])


def moving_mean(values: Floats, seconds: float) -> Floats:
    """The centred mean, down the first axis, of finite values."""
    size = samples_in(seconds)
    if size % 2:
        return np.asarray(scipy.ndimage.uniform_filter1d(values, size, axis=0, mode="nearest"))
    mean = scipy.ndimage.uniform_filter1d(np.concatenate([values, values[-1:]]), size, axis=0, mode="nearest")
    return np.asarray((mean[:-1] + mean[1:]) / 2)  # an even window is half a sample off centre


def known_mean(values: Floats, seconds: float) -> Floats:
    """The centred mean of what is not NaN. It is NaN where the value itself is."""
    known = np.isfinite(values)
    if known.all():
        return moving_mean(values, seconds)
    share = np.where(known, moving_mean(known.astype(float), seconds), np.nan)
    return moving_mean(np.where(known, values, 0), seconds) / share


def moving_median(values: Floats, seconds: float) -> Floats:
    """The centred median of each column. It keeps a step sharp, and ignores anything brief."""
    if values.ndim > 1:
        return np.column_stack([moving_median(column, seconds) for column in values.T])
    size = min(samples_in(seconds), len(values) - 1) | 1
    return np.asarray(scipy.ndimage.median_filter(values, size, mode="reflect"))


def slow_part(values: Floats, seconds: float) -> Floats:
    """The running median of the known values, smoothed, and carried across the unknown ones."""
    known = np.flatnonzero(np.isfinite(values))
    if not len(known):
        return np.zeros(len(values))
    slow = moving_mean(moving_median(values[known], seconds), seconds / 2)
    return np.asarray(np.interp(np.arange(len(values)), known, slow))


def widened(on: Bools, seconds: float) -> Bools:
    """True within that time of anything true."""
    return np.asarray(scipy.ndimage.maximum_filter1d(on, 2 * samples_in(seconds) + 1))


def lasting(on: Bools, seconds: float) -> Bools:
    """Without the stretches that are shorter than that."""
    return widened(~widened(~on, seconds / 2), seconds / 2)


def shifted(values: NDArray[Sample], seconds: float) -> NDArray[Sample]:
    """What each signal is that much later (or earlier, if negative), holding its ends."""
    steps = min(samples_in(abs(seconds)), len(values))
    if seconds < 0:
        return np.concatenate([values[:1].repeat(steps, axis=0), values[: len(values) - steps]])
    return np.concatenate([values[steps:], values[-1:].repeat(steps, axis=0)])


def size_of(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))
