"""How sure a pooled score is, and when two of them really differ."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads its parts when they are first used, and an import uses none

from drivelens.arrays import Bools, Floats, Ints
from drivelens.behaviours.base import MIN_RANKED_M, MIN_SCORED_M
from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.scoring.formula import Scores, rate_of, scores_of, sub_score_of, weights_of
from drivelens.scoring.policy import Policy
from drivelens.scoring.rankings import FULL, Ranking
from drivelens.scoring.totals import Totals

CONFIDENCE = 0.95
ENOUGH_EXPOSURE = np.array([one.unit.enough for one in BEHAVIOURS.values()])
TYPICAL_WEIGHT = np.array([one.unit.typical for one in BEHAVIOURS.values()])
MIN_CHANGE_POINTS = 3.0  # less is not worth a conversation, however sure
MAX_DEVICE_SHIFT = 0.2  # in the share of GPS-only driving: swapping a phone for a tracker is no improvement


@dataclass(frozen=True, slots=True)
class Range:
    """Values with the ends of their intervals."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, slots=True)
class Estimates:
    totals: Totals
    scores: Scores
    score: Range
    rate: Range
    enough: Bools  # by behaviour: it counts in the score, and enough driving showed it
    checked: Floats  # by behaviour: the share of the driving on which it can earn points
    ranking: Ranking

    @property
    def rankable(self) -> Bools:
        return np.asarray(self.enough[:, self.ranking.basis].any(axis=1) & ~np.isnan(self.scores.score))

    @property
    def gps_only_share(self) -> Floats:
        return self.totals.gps_only / np.maximum(self.totals.exposure, 1)


def estimate(totals: Totals, policy: Policy, ranking: Ranking = FULL) -> Estimates:
    # Events on trips with no GPS are in the amount and add no distance, so losing GPS can only lower a score.
    measurable = (totals.exposure > 0) & ranking.counts
    checked = totals.checked_share if ranking.needs_limits else np.ones_like(totals.checked)
    scores = scores_of(totals.amount, totals.exposure, measurable, policy, ranking.basis, checked)
    rate = Range(scores.rate, *(rate_of(end, totals.exposure, measurable) for end in _amount_interval(totals)))
    # The behaviours' errors are independent, so they add as squares.
    down, up = (
        np.sqrt(np.nansum((scores.leverage * (sub_score_of(end) - scores.sub_score)) ** 2, axis=1))
        for end in (rate.high, rate.low)
    )
    score = Range(scores.score, np.maximum(scores.score - down, 0), np.minimum(scores.score + up, 100))
    enough = (totals.exposure >= ENOUGH_EXPOSURE) & (weights_of(policy) > 0) & ranking.counts
    return Estimates(totals, scores, score, rate, enough, checked, ranking)


def direction(earlier: Range, later: Range) -> Ints:
    """1 for a rise and -1 for a fall that chance does not explain, else 0."""
    change = later.value - earlier.value
    rose = change > np.hypot(later.value - later.low, earlier.high - earlier.value)
    fell = -change > np.hypot(later.high - later.value, earlier.value - earlier.low)
    return rose.astype(np.int64) - fell


def comparable(earlier: Estimates, later: Estimates) -> Bools:
    """By behaviour: both have enough driving for a rate, from like devices. The intervals decide the rest."""
    least = np.minimum(earlier.totals.exposure, later.totals.exposure)
    alike = np.abs(earlier.gps_only_share - later.gps_only_share) <= MAX_DEVICE_SHIFT
    return np.asarray(alike & (least >= ENOUGH_EXPOSURE * MIN_SCORED_M / MIN_RANKED_M))


def score_change(earlier: Estimates, later: Estimates) -> tuple[Floats, Ints]:
    """The change in points, NaN unless every behaviour in either score is `comparable`, and its `direction`."""
    counts = (earlier.scores.share > 0) | (later.scores.share > 0)
    fair = (comparable(earlier, later) | ~counts).all(axis=1)
    change = np.where(fair, later.score.value - earlier.score.value, np.nan)
    return change, direction(earlier.score, later.score) * (np.abs(change) >= MIN_CHANGE_POINTS)


def _amount_interval(totals: Totals) -> tuple[Floats, Floats]:
    """Quantiles of the gamma distribution with the amount's mean and variance, after adding half an event.

    For events of equal weight that is Jeffreys' interval for a Poisson count. Events that bunch on a few trips
    say less than the same number spread out, so the variance is at least the scatter between trips.
    """
    seen = totals.amount > 0
    per_exposure = totals.amount / np.where(totals.exposure > 0, totals.exposure, np.inf)
    scatter = totals.amount_squared - per_exposure * (
        2 * totals.amount_by_exposure - per_exposure * totals.exposure_squared
    )
    variance = np.maximum(totals.squared_weights, scatter)
    weight = np.maximum(variance / np.where(seen, totals.amount, 1), TYPICAL_WEIGHT)
    mean, variance = totals.amount + weight / 2, variance + weight**2 / 2
    tail = (1 - CONFIDENCE) / 2
    shapes, shape = np.unique((mean**2 / variance).round(12), return_inverse=True)  # all that had no event share one
    low, high = (scipy.special.gammaincinv(shapes, share)[shape] * variance / mean for share in (tail, 1 - tail))
    return np.minimum(low, totals.amount), high
