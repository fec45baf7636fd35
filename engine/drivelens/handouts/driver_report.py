"""All that there is to say about one driver, for their screen and as a page to print."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from drivelens.behaviours.registry import BEHAVIOURS, COLUMN, HARSH
from drivelens.handouts.rendering import render
from drivelens.scoring.coaching import Advice, Effect, advise, effect_of
from drivelens.scoring.confidence import Estimates
from drivelens.scoring.display import rests_on, units_of
from drivelens.scoring.driving import ReviewedDriving
from drivelens.scoring.listing import trip_table
from drivelens.scoring.patterns import over_time
from drivelens.scoring.periods import WEEK_DAYS
from drivelens.scoring.policy import Policy
from drivelens.scoring.queue import worst_of_each
from drivelens.scoring.rankings import FULL
from drivelens.services.maps.road_names import with_streets
from drivelens.services.scoring.coaching import coaching_notes
from drivelens.services.scoring.overview import fleet_rankings, fleet_score
from drivelens.services.scoring.scores import EVERYTHING, Scored, Selection, driver_scores, fleet_scores
from drivelens.store import Store, Viewer
from drivelens.wording import Units

LISTED = 5
HISTORY_DAYS = 26 * WEEK_DAYS


@dataclass(frozen=True, slots=True)
class BehaviourFigures:
    """NaN where the data cannot show it."""

    name: str
    in_score: bool
    events: int
    plain_rate: float
    fleet_plain_rate: float
    rate: float  # weighted, as are the rest
    low: float
    high: float
    points_lost: float
    fleet_rate: float

    @property
    def shown(self) -> bool:
        return self.events > 0 or not np.isnan(self.rate)


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    day: date
    behaviour: str
    text: str
    author: str
    effect: Effect


@dataclass(frozen=True, slots=True)
class DriverReport:
    scored: Scored
    units: Units
    driver: dict[Any, Any]  # their row of the standings
    rank: tuple[int, int] | None  # of how many; like the fleet's rates, for managers only
    rests_on: str
    behaviours: list[BehaviourFigures]
    advice: list[Advice]
    history: pd.DataFrame  # by week
    trips: list[dict[Any, Any]]  # the worst
    events: list[dict[Any, Any]]
    events_without_distance: int
    notes: list[Note]

    @property
    def simulated(self) -> str | None:
        """The mark for a report that rests on simulated trips, whoever they now belong to."""
        simulated = self.scored.driving.trips["simulated"]
        if self.driver["simulated"] or (len(simulated) and simulated.all()):
            return "Simulated"
        return "Includes simulated trips" if simulated.any() else None


def driver_report(store: Store, viewer: Viewer, driver_id: int, days: Selection = EVERYTHING) -> DriverReport:
    scored = driver_scores(store, viewer, driver_id, days)
    driving, period = scored.in_period, scored.period
    overall = driving.overall()
    rank, colleagues = None, None
    if viewer.manager:
        fleet = fleet_scores(store, viewer, Selection(period.first, period.last))
        ranks = fleet.drivers["rank"][fleet.drivers["ranking"] == driving.ranking.name].dropna()
        rank = (int(ranks[driver_id]), len(ranks)) if driver_id in ranks else None
        for share in fleet_rankings(fleet):
            if share.ranking is driving.ranking:
                colleagues = fleet_score(fleet, share).estimates
    trips = _worst_trips(driving)
    events = with_streets(store, viewer, worst_of_each(driving, driving.standing_events(), LISTED))
    history = over_time(scored.driving, period.final(max(period.days, HISTORY_DAYS)), WEEK_DAYS)
    without_distance = driving.chosen & (driving.trips["measurable_m"] == 0).to_numpy()
    return DriverReport(
        scored=scored,
        units=units_of(driving.policy),
        driver=scored.drivers.reset_index().to_dict("records")[0],
        rank=rank,
        rests_on=rests_on(overall, driving.policy),
        behaviours=_behaviours(overall, colleagues, driving.policy),
        advice=advise(driving, period.zone, partial(with_streets, store, viewer)),
        history=history[history["score"].notna().cummax()],
        trips=trips.assign(start=trips["start"].dt.tz_convert(period.zone)).to_dict("records"),
        events=events.assign(driver=None, time=events["time"].dt.tz_convert(period.zone)).to_dict("records"),
        events_without_distance=int(driving.totals.events[without_distance][:, HARSH].sum()),
        notes=notes_with_effects(coaching_notes(store, viewer, driver_id), scored),
    )


def printable(report: DriverReport) -> bytes:
    """One HTML file that needs no network and runs no script."""
    return render("driver_report.html", report=report, units=report.units).encode()


def _worst_trips(driving: ReviewedDriving) -> pd.DataFrame:
    """By score or, where trips have none, by their time speeding."""
    trips = trip_table(driving)
    if driving.ranking is FULL:
        return trips[trips["score"] < 100].sort_values("score", kind="stable").head(LISTED).reset_index()
    seconds = pd.Series(driving.totals.unweighted[:, COLUMN["speeding"]], driving.trips["id"])
    trips = trips.assign(score=np.nan, speeding_s=seconds)
    return trips[trips["speeding_s"] > 0].nlargest(LISTED, "speeding_s").reset_index()


def _behaviours(own: Estimates, fleet: Estimates | None, policy: Policy) -> list[BehaviourFigures]:
    rate, events = own.rate, own.totals.events[0]
    unknown = np.full_like(rate.value, np.nan)
    fleet_plain, fleet_weighted = (fleet.totals.plain_rate, fleet.rate.value) if fleet else (unknown, unknown)
    parts = own.totals.plain_rate, fleet_plain, rate.value, rate.low, rate.high, own.scores.points_lost, fleet_weighted
    return [
        BehaviourFigures(
            name, policy.weight(name) > 0, int(events[column]), *(float(part[0, column]) for part in parts)
        )
        for column, name in enumerate(BEHAVIOURS)
        if policy.includes(BEHAVIOURS[name])
    ]


def notes_with_effects(notes: pd.DataFrame, scored: Scored) -> list[Note]:
    """For one driver's coaching notes."""
    return [
        Note(
            id=note["id"],
            day=datetime.fromtimestamp(note["coached_at"], scored.period.zone).date(),
            behaviour=note["behaviour"],
            text=note["note"],
            author=note["author"],
            effect=effect_of(scored.driving, note["behaviour"], note["coached_at"]),
        )
        for note in notes.to_dict("records")
    ]
