"""Fuses a fast, drifting rate with slow, noisy readings of its integral: acceleration with speed, yaw with heading.

What the rate misses is modelled as a random walk. The best estimate is then that of a Kalman smoother,
and is found here as one banded least-squares solve, which needs no loop over samples.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from drivelens.arrays import Floats
from drivelens.motion.signals import STEP_S

OUTLIER_SIGMAS = 2.5
ROBUST_PASSES = 3


@dataclass(frozen=True)
class Readings:
    time: Floats
    value: Floats
    sigma: Floats

    def __add__(self, other: "Readings") -> "Readings":
        return Readings(np.r_[self.time, other.time], np.r_[self.value, other.value], np.r_[self.sigma, other.sigma])

    def earlier(self, seconds: float) -> "Readings":
        return Readings(self.time - seconds, self.value, self.sigma)


@dataclass(frozen=True)
class Smoothed:
    value: Floats
    rate: Floats


class Smoother:
    """For one set of readings, against which several rates can be tried at little more than the cost of one.

    `wander` is the variance per second of the rate's error at each time, which is forgotten over `fade_s`.
    """

    def __init__(self, time: Floats, readings: Readings, wander: Floats, fade_s: float) -> None:
        self._time, self._readings, self._wander = time, readings, wander
        place = np.clip((readings.time - time[0]) / STEP_S, 0, len(time) - 1.000001)
        self._left = place.astype(int)
        self._right_share = place - self._left
        self._left_share = 1 - self._right_share
        self._prior = _prior_bands(wander, fade_s)
        self._trusting = self._factored(1 / readings.sigma**2)

    def misfit(self, rate: Floats) -> float:
        """Lower when the readings and the rate agree better."""
        correction, trust = self._fit(self._integrated(rate)[1], *self._trusting)
        bending = np.sum(np.diff(correction, 2) ** 2 / (self._wander[1:-1] * STEP_S**3))
        return float(bending - OUTLIER_SIGMAS**2 * np.log(trust).sum())

    def smooth(self, rate: Floats) -> Smoothed:
        integral, missing = self._integrated(rate)
        correction, trust = self._fit(missing, *self._trusting)
        for _ in range(ROBUST_PASSES - 1):
            correction, trust = self._fit(missing, *self._factored(trust / self._readings.sigma**2))
        return Smoothed(integral + correction, rate + np.gradient(correction, STEP_S))

    def _integrated(self, rate: Floats) -> tuple[Floats, Floats]:
        """The rate's integral, and what that lacks of each reading."""
        integral = (np.cumsum(rate) - rate / 2) * STEP_S
        return integral, self._readings.value - np.interp(self._readings.time, self._time, integral)

    def _factored(self, weight: Floats) -> tuple[Floats, Floats]:
        """The readings' weights, and the Cholesky factor of the least-squares problem that they give."""
        bands = self._prior.copy("F")
        bands[0] += self._spread(weight * self._left_share**2, weight * self._right_share**2)
        bands[1] += np.bincount(self._left, weight * self._left_share * self._right_share, len(self._time))
        return weight, scipy.linalg.cholesky_banded(bands, lower=True, overwrite_ab=True, check_finite=False)

    def _fit(self, missing: Floats, weight: Floats, factor: Floats) -> tuple[Floats, Floats]:
        """The correction to the integral, and how far each reading is then trusted."""
        pull = self._spread(weight * self._left_share * missing, weight * self._right_share * missing)
        correction = scipy.linalg.cho_solve_banded((factor, True), pull, overwrite_b=True, check_finite=False)
        left_over = missing - self._left_share * correction[self._left] - self._right_share * correction[self._left + 1]
        return correction, 1 / (1 + (left_over / self._readings.sigma / OUTLIER_SIGMAS) ** 2)  # Cauchy weights

    def _spread(self, to_left: Floats, to_right: Floats) -> Floats:
        size = len(self._time)
        return np.asarray(np.bincount(self._left, to_left, size) + np.bincount(self._left + 1, to_right, size), float)


def _prior_bands(wander: Floats, fade_s: float) -> Floats:
    """The lower bands of the penalty on the correction's second and first differences."""
    bend = 1 / (wander[1:-1] * STEP_S**3)
    slope = 1 / (np.maximum(wander[1:], wander[:-1]) * fade_s**2 * STEP_S)
    bands = np.zeros((3, len(wander)))
    bands[0, :-2] += bend
    bands[0, 1:-1] += 4 * bend
    bands[0, 2:] += bend
    bands[1, :-2] -= 2 * bend
    bands[1, 1:-1] -= 2 * bend
    bands[2, :-2] += bend
    bands[0, :-1] += slope
    bands[0, 1:] += slope
    bands[1, :-1] -= slope
    return bands
