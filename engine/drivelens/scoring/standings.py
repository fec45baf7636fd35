"""Drivers in order of safety, and who among them needs coaching or has improved."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.arrays import Bools, Floats, Ints
from drivelens.behaviours.base import MIN_RANKED_M
from drivelens.behaviours.registry import BEHAVIOURS, COLUMN, HARSH, URGENT
from drivelens.scoring.confidence import MAX_DEVICE_SHIFT, Estimates, estimate, score_change
from drivelens.scoring.driving import ReviewedDriving
from drivelens.scoring.formula import (
    BAND_FROM,
    BANDS,
    MIN_CHECKED_SHARE,
    RATE_PER,
    band_of,
    sub_score_of,
    weights_at_stake,
    weights_of,
)
from drivelens.scoring.listing import worst_behaviour
from drivelens.scoring.periods import Comparison, Period
from drivelens.scoring.policy import Policy
from drivelens.scoring.rankings import CAP_ONLY, FULL, RANKINGS, SPEED, Ranking
from drivelens.scoring.totals import Totals

GPS_ONLY_FINDS = np.array([one.gps_only_finds for one in BEHAVIOURS.values()])
MOST = 0.5  # of the distance, which a headline must rest on
COACH_BELOW = BAND_FROM[1]
RISKIEST_SHARE = 0.25
RANKED, TOO_LITTLE, NOT_MEASURABLE, NO_TRIPS = "ranked", "too little driving", "not measurable", "no trips"


def standings(
    driving: ReviewedDriving, driver_ids: pd.Index, period: Period, comparison: Comparison | None
) -> pd.DataFrame:
    """A row for each driver, by id: each ranking's drivers, best first, then those who are not ranked."""

    def driver_of(table: pd.DataFrame) -> Ints:
        return driver_ids.get_indexer(pd.Index(table["driver_id"])).astype(np.int64)

    periods = (period, comparison.earlier, comparison.later) if comparison else (period,)
    totals = {days: driving.during(days).pooled_totals(driver_of, len(driver_ids)) for days in set(periods)}
    driver = np.where(driving.during(period).chosen, driver_of(driving.trips), -1)

    def by_driver(column: Any) -> NDArray[Any]:
        return np.bincount(driver + 1, column, len(driver_ids) + 1)[1:]

    distance_m = by_driver(np.nan_to_num(driving.trips["distance_m"].to_numpy(float))).astype(float)
    simulated = by_driver(driving.trips["simulated"].to_numpy()).astype(np.int64)
    driven = pd.DataFrame(
        {"trips": by_driver(None), "distance_m": distance_m, "simulated_trips": simulated}, driver_ids
    )
    placed, tables = _best_rankings(totals[period], distance_m, driving.policy), []
    for name, ranking in RANKINGS.items():
        if (theirs := placed == name).any() or ranking is FULL:
            estimates = [estimate(totals[days][theirs], driving.policy, ranking) for days in periods]
            tables.append(_ranked(driven[theirs], driving.policy, *estimates))
    table = pd.concat(tables)
    return table.iloc[table["rank"].isna().to_numpy().argsort(kind="stable")]


def best_ranking(driving: ReviewedDriving) -> Ranking:
    """For the chosen trips, as if one driver had driven them."""
    distance_m = np.array([driving.trips["distance_m"][driving.chosen].sum()])
    return RANKINGS[_best_rankings(driving.overall().totals, distance_m, driving.policy)[0]]


def needing_coaching(table: pd.DataFrame) -> pd.DataFrame:
    """Drivers with a possible collision, then the lowest scores first.

    A ranked driver is listed if they are in the two riskier bands, are clearly getting worse, or are clearly among
    the riskiest of their ranking and below the best band. Others are listed if they are surely in those two bands.
    """
    ranked = table["standing"] == RANKED
    riskiest_from = table["score"].where(ranked).groupby(table["ranking"]).transform("quantile", RISKIEST_SHARE)
    lagging = (table["high"] < riskiest_from) & (table["score"].round() < BAND_FROM[-1])
    concern = (table["score"].round() < COACH_BELOW) | (table["trend"] < 0) | lagging
    listed = concern.where(ranked, table["high"] < COACH_BELOW) | (table["urgent_events"] > 0)
    return table[listed].sort_values(["urgent_events", "score"], ascending=[False, True])


def worth_thanking(table: pd.DataFrame) -> pd.DataFrame:
    """Ranked drivers with no collision: the most improved, then those of low risk whose data shows all that counts."""
    table = table[(table["standing"] == RANKED) & (table["urgent_events"] == 0)]
    improved = table[table["trend"] > 0].sort_values("change", ascending=False)
    safest = (table["band"] == BANDS[-1]) & (table["trend"] == 0) & (table["ranked_without"].map(len) == 0)
    return pd.concat([improved, table[safest]])


def moves(now: pd.DataFrame, then: pd.DataFrame) -> pd.DataFrame:
    """The scored drivers as they would stand, with `score_now` and the places that each `moves` up."""
    table = then.assign(score_now=now["score"], moves=(now["rank"] - then["rank"]).astype(float))
    return table[table["score"].notna() | table["score_now"].notna()]


def _best_rankings(totals: Totals, distance_m: Floats, policy: Policy) -> NDArray[np.object_]:
    """For each row, the name of the best ranking that its data allows."""
    names = np.full(len(distance_m), FULL.name, object)
    sparse = np.flatnonzero(_glimpsed(estimate(totals, policy), distance_m))
    for ranking in (CAP_ONLY, SPEED):
        names[sparse[~np.isnan(estimate(totals[sparse], policy, ranking).score.value)]] = ranking.name
    return names


def _glimpsed(full: Estimates, distance_m: Floats) -> Bools:
    """Harsh events could show in only a few kilometres, which must not speak for many in which they could not."""
    return np.asarray(~full.rankable & (full.totals.exposure[:, HARSH].max(axis=1) < MOST * distance_m))


def _ranked(driven: pd.DataFrame, policy: Policy, now: Estimates, *compared: Estimates) -> pd.DataFrame:
    """The standings of one ranking's drivers. `compared` holds an earlier and a later period, or nothing."""
    distance_m = driven["distance_m"].to_numpy(float)
    if now.ranking is not FULL:
        now = replace(now, enough=now.enough & (distance_m >= MIN_RANKED_M)[:, None])
    hidden = _glimpsed(now, distance_m) & (now.ranking is FULL)
    earlier = change = np.full(len(driven), np.nan)
    trend = np.zeros(len(driven), np.int64)
    if compared:
        earlier, (change, trend) = compared[0].score.value, score_change(*compared)
    columns = {name: driven[name].to_numpy() for name in driven} | _score_columns(now, policy, hidden)
    columns["earlier_score"], columns["change"] = (np.where(hidden, np.nan, part) for part in (earlier, change))
    columns["trend"] = np.where(hidden, 0, trend)
    cases = [now.rankable, ~np.isnan(columns["score"]), columns["trips"] > 0]
    columns["standing"] = np.select(cases, [RANKED, TOO_LITTLE, NOT_MEASURABLE], NO_TRIPS)
    return _in_order(columns, driven.index, _earned(now, policy))


def _earned(now: Estimates, policy: Policy) -> Floats:
    """What ranks go by: the score, less any advantage from weaker data. NaN for those who cannot be ranked.

    A behaviour that the data does not show earns nothing. Where devices differ, GPS-only distance counts for only
    the part of the events that it finds.
    """
    totals, shares = now.totals, now.gps_only_share[now.rankable].max(axis=1)
    mixed = len(shares) > 0 and np.ptp(shares) > MAX_DEVICE_SHIFT
    seen = totals.exposure - mixed * (1 - GPS_ONLY_FINDS) * totals.gps_only
    sub_scores = sub_score_of(totals.amount * RATE_PER / np.where(now.enough, seen, np.nan))
    weights = weights_of(policy) * now.enough[now.rankable].any(axis=0)  # what nobody's data shows sets nobody back
    sub_scores, checked = np.nan_to_num(sub_scores) * ~_left_unchecked(now), now.checked
    at_stake = weights_at_stake(weights, sub_scores, checked).sum(axis=1)
    return np.where(now.rankable, (sub_scores * checked) @ weights / np.maximum(at_stake, 1e-9), np.nan)


def _left_unchecked(now: Estimates) -> Bools:
    """By driver and behaviour: it was hardly checked for them, though it was for someone who is ranked."""
    checked = now.checked >= MIN_CHECKED_SHARE
    return np.asarray(~checked & (checked & now.enough)[now.rankable].any(axis=0))


def _in_order(columns: dict[Any, Any], driver_ids: pd.Index, earned: Floats) -> pd.DataFrame:
    """More driving wins a tie. `ranked_as` is given only where it cost a driver a place."""
    order = np.lexsort((-columns["distance_m"], -columns["measurable_m"], -earned.round(6)))
    earned, shown = earned.round(6)[order], columns["score"].round()[order]
    table = {name: values[order] for name, values in columns.items()}
    table["rank"] = pd.arrays.IntegerArray(np.arange(1, len(order) + 1), np.isnan(earned))
    table["ranked_as"] = np.where(shown > np.fmin.accumulate(shown), earned, np.nan)
    return pd.DataFrame(table, driver_ids[order])


def _score_columns(now: Estimates, policy: Policy, hidden: Bools) -> dict[str, Any]:
    """The scores of `hidden` drivers rest on too little to be shown."""
    score, low, high = (np.where(hidden, np.nan, part) for part in (now.score.value, now.score.low, now.score.high))
    full = now.ranking is FULL
    lacking = (~now.enough | _left_unchecked(now)) & (weights_of(policy) > 0)
    parts = {"events": now.totals.events, "rate": now.scores.rate, "plain_rate": now.totals.plain_rate}
    parts["lost"] = now.scores.points_lost
    band = np.where(np.isnan(score), -1, band_of(score))
    if not now.ranking.needs_limits:  # keeping to the cap is no sign of low risk
        band[band == len(BANDS) - 1] = -1
    return {
        "ranking": np.full(len(score), now.ranking.name),
        "score": score,
        "low": low,
        "high": high,
        "band": pd.Categorical.from_codes(band, pd.Index(BANDS)),
        "measurable_m": now.totals.exposure[:, HARSH].max(axis=1),
        "events": np.where(~np.isnan(now.score.value) & full, now.totals.events[:, HARSH].sum(axis=1), np.nan),
        "urgent_events": now.totals.events[:, URGENT].sum(axis=1),
        "gps_only": (now.gps_only_share[:, HARSH].max(axis=1) > MOST) & full,
        "limit_checked": now.totals.checked_share[:, COLUMN["speeding"]]
        * (now.totals.exposure[:, COLUMN["speeding"]] > 0),
        "worst": worst_behaviour(now.scores.points_lost * ~hidden[:, None]),
        "not_measurable": _names((now.totals.exposure == 0) & lacking),
        "ranked_without": _names(lacking & now.rankable[:, None] & now.ranking.counts),
        **{f"{name}_{part}": values[:, COLUMN[name]] for part, values in parts.items() for name in BEHAVIOURS},
    }


def _names(marked: Bools) -> NDArray[np.object_]:
    return np.fromiter((tuple(compress(BEHAVIOURS, row)) for row in marked.tolist()), object)
