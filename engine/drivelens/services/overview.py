"""What the fleet's screens show beside the ranking. It is kept until a trip, a review or the policy changes."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from drivelens.arrays import Floats
from drivelens.scoring.driving import NOBODY, ReviewedDriving
from drivelens.scoring.headlines import Headlines, PooledScore, headlines, pooled_score
from drivelens.scoring.hot_spots import hot_spots
from drivelens.scoring.patterns import by_hour_of_week, over_time, step_days, weekly_scores
from drivelens.scoring.rankings import FULL, RANKINGS, Ranking
from drivelens.scoring.standings import best_ranking
from drivelens.services.scores import Fleet
from drivelens.store.driving import fleet_traffic
from drivelens.store.recent import Recent

_headlines, _patterns, _weeks, _hot_spots, _rankings, _scores = (Recent(8) for _ in range(6))


@dataclass(frozen=True, slots=True)
class Patterns:
    over_time: pd.DataFrame
    events_by_hour: Floats
    metres_by_hour: Floats


@dataclass(frozen=True, slots=True)
class RankingShare:
    """The part of a fleet's driving that one ranking covers."""

    ranking: Ranking
    driver_ids: "pd.Index[int]"  # with NOBODY, if the trips that have no driver are of this kind
    distance_m: float

    def of(self, driving: ReviewedDriving) -> ReviewedDriving:
        return driving.of_drivers(self.driver_ids).scored_for(self.ranking)


def fleet_rankings(fleet: Fleet) -> list[RankingShare]:
    """Those that hold a score, with the most driving first. If none does, the full one."""

    def find() -> list[RankingShare]:
        table = fleet.drivers[["ranking", "distance_m"]].assign(scored=fleet.drivers["score"].notna())
        unassigned = fleet.in_period.of_drivers(pd.Index([NOBODY]))
        if unassigned.chosen.any():
            distance_m = unassigned.trips["distance_m"][unassigned.chosen].sum()
            table.loc[NOBODY] = best_ranking(unassigned).name, distance_m, True
        shares = [
            RankingShare(ranking, rows.index, float(rows["distance_m"].sum()))
            for name, ranking in RANKINGS.items()
            if (rows := table[table["ranking"] == name])["scored"].any()
        ]
        return sorted(shares, key=lambda one: -one.distance_m) or [RankingShare(FULL, table.index[:0], 0.0)]

    return _rankings.get(fleet.key, find)


def fleet_score(fleet: Fleet, share: RankingShare) -> PooledScore:
    return _scores.get(
        (fleet.key, share.ranking), lambda: pooled_score(share.of(fleet.driving), fleet.period, fleet.comparison)
    )


def fleet_headlines(fleet: Fleet) -> Headlines:
    return _headlines.get(fleet.key, lambda: headlines(fleet.driving, fleet.period, fleet.comparison))


def fleet_patterns(fleet: Fleet) -> Patterns:
    def find() -> Patterns:
        driving, period = fleet.in_period, fleet.period
        return Patterns(over_time(driving, period, step_days(period)), *by_hour_of_week(driving, period.zone))

    return _patterns.get(fleet.key, find)


def fleet_weeks(fleet: Fleet) -> "pd.Series[Any]":
    """Each scored driver's list of `weekly_scores`, in their own ranking."""

    def of(share: RankingShare) -> "pd.Series[Any]":
        scores = weekly_scores(fleet.driving.scored_for(share.ranking), fleet.period, share.driver_ids)
        return pd.Series(scores.tolist(), share.driver_ids, object)

    weeks: pd.Series[Any] = _weeks.get(fleet.key, lambda: pd.concat([of(one) for one in fleet_rankings(fleet)]))
    return weeks


def fleet_hot_spots(fleet: Fleet) -> pd.DataFrame:
    def find() -> pd.DataFrame:
        return hot_spots(fleet.in_period, fleet_traffic(fleet.key[0], fleet.driving))

    return _hot_spots.get(fleet.key, find)
