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
from drivelens.scoring.standings import NO_TRIPS, RANKED, best_ranking, needing_coaching, worth_thanking
from drivelens.services.scoring.scores import Fleet
from drivelens.store.driving import fleet_traffic
from drivelens.store.recent import Recent

_headlines, _patterns, _boards, _hot_spots, _rankings, _scores = (Recent(8) for _ in range(6))

Row = dict[Any, Any]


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


@dataclass(frozen=True, slots=True)
class Board:
    """One ranking's lists of drivers. Each is a row of the standings, with `weeks`, their list of `weekly_scores`."""

    ranked: list[Row]  # the safest first
    unranked: list[Row]  # of any ranking
    to_coach: list[Row]
    to_thank: list[Row]
    bands: list[int]  # how many of the ranked are in each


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


def fleet_board(fleet: Fleet, share: RankingShare) -> Board:
    def find() -> Board:
        table = fleet.drivers
        simulated = table["simulated"] | (table["simulated_trips"] > 0)
        table = table.assign(marked_simulated=simulated & (not simulated.all()))  # or the heading says so
        table = table if fleet.selection.vehicle_id is None else table[table["standing"] != NO_TRIPS]
        theirs, has_rank = table["ranking"] == share.ranking.name, table["standing"] == RANKED
        ranked, rows = table[theirs & has_rank], {row["id"]: row for row in table.reset_index().to_dict("records")}
        weeks = weekly_scores(fleet.driving.scored_for(share.ranking), fleet.period, ranked.index)
        for driver_id, scores in zip(ranked.index, weeks.tolist(), strict=True):
            rows[driver_id]["weeks"] = scores

        def listed(drivers: pd.DataFrame) -> list[Row]:
            return [rows[driver_id] for driver_id in drivers.index]

        return Board(
            ranked=listed(ranked),
            unranked=listed(table[~has_rank]),
            to_coach=listed(needing_coaching(table[theirs | table["score"].isna()])),
            to_thank=listed(worth_thanking(ranked)),
            bands=ranked["band"].value_counts(sort=False).tolist(),
        )

    return _boards.get((fleet.key, share.ranking), find)


def fleet_hot_spots(fleet: Fleet) -> pd.DataFrame:
    def find() -> pd.DataFrame:
        return hot_spots(fleet.in_period, fleet_traffic(fleet.key[0], fleet.driving))

    return _hot_spots.get(fleet.key, find)
