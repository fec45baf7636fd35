"""The fleet's report for a month, or any other days: one document to print for a boss or an insurer."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd

from drivelens.behaviours.registry import BEHAVIOURS, COLUMN, HARSH, URGENT
from drivelens.errors import DriveLensError
from drivelens.handouts.driver_report import Note, notes_with_effects
from drivelens.handouts.rendering import render
from drivelens.scoring.coaching import EFFECT_WINDOW_S
from drivelens.scoring.display import method, rests_on, units_of, what_counts
from drivelens.scoring.driving import CONFIRMED, DISMISSED, NOBODY
from drivelens.scoring.headlines import Headline, PooledScore, rate_headlines
from drivelens.scoring.patterns import over_time
from drivelens.scoring.periods import WEEK_DAYS, Period
from drivelens.scoring.queue import serious, worst_of_each
from drivelens.scoring.standings import NO_TRIPS, needing_coaching
from drivelens.services.reanalysis import outdated_trips
from drivelens.services.scoring.coaching import notes_between
from drivelens.services.scoring.overview import RankingShare, Row, fleet_headlines, fleet_rankings, fleet_score
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.scoring.review_queue import ready_to_list
from drivelens.services.scoring.scores import Fleet, Selection, driven_days, driver_scores, fleet_scores, latest_day
from drivelens.services.staff.people import list_groups, list_vehicles
from drivelens.store import Store, Viewer

LISTED_EVENTS = 15  # and every possible collision
MAX_WEEKS = 14


@dataclass(frozen=True, slots=True)
class RankingPart:
    share: RankingShare
    score: PooledScore
    rests_on: str
    weeks: pd.DataFrame
    drivers: list[Row]  # the riskiest first


@dataclass(frozen=True, slots=True)
class BehaviourPart:
    name: str
    events: int
    rate: Headline  # plain
    seen_share: float  # of the distance, on trips that could show it
    in_score: bool


def months_driven(store: Store, viewer: Viewer, driver_id: int | None = None) -> list[Period]:
    """Those that have trips, newest first. None goes on past the fleet's newest trip."""
    zone, months = fleet_zone(store, current_policy(store)), list[Period]()
    whole = driven_days(store, viewer, zone)
    while whole and (driven := driven_days(store, viewer, zone, months[-1].since if months else None, driver_id)):
        month_end = driven.last.replace(day=monthrange(driven.last.year, driven.last.month)[1])
        months.append(Period(driven.last.replace(day=1), max(min(month_end, whole.last), driven.last), zone))
    return months


def latest_month(store: Store, viewer: Viewer, months: list[Period]) -> Period:
    """The newest that is over, if any is, up to the `latest_day`."""
    this_month, last = datetime.now(months[0].zone).date().replace(day=1), latest_day(store, viewer, months[0].zone)
    months = [month for month in months if month.first <= last] or months
    return next((month for month in months if month.last < this_month), months[0])


def month_of(store: Store, viewer: Viewer, day: date | None, driver_id: int | None = None) -> Selection:
    """The days of that month's report. Without a day, those of `latest_month`."""
    months = months_driven(store, viewer, driver_id)
    if day:
        months = [month for month in months if (month.first.year, month.first.month) == (day.year, day.month)]
    if not months:
        raise DriveLensError(f"No trips count in {day:%B %Y}." if day else "There are no trips to report on yet.")
    month = latest_month(store, viewer, months)
    return Selection(month.first, month.last)


def fleet_report(store: Store, viewer: Viewer, selection: Selection) -> bytes:
    """One HTML file that needs no network and runs no script."""
    fleet = fleet_scores(store, viewer, selection)
    driving, policy, drivers = fleet.in_period, fleet.driving.policy, fleet.drivers
    trips, units = driving.trips[driving.chosen], units_of(policy)
    return render(
        "fleet_report.html",
        fleet=fleet,
        units=units,
        about=_narrowed_to(store, viewer, selection),
        made=datetime.now(fleet.period.zone).date(),
        headlines=fleet_headlines(fleet),
        drove=int((drivers["standing"] != NO_TRIPS).sum()),
        vehicles=trips["vehicle_id"][trips["vehicle_id"] != NOBODY].nunique(),
        outdated=outdated_trips(store),
        rankings=[part for share in fleet_rankings(fleet) if (part := _ranking_part(fleet, share)).rests_on],
        unscored=drivers[drivers["score"].isna() & (drivers["standing"] != NO_TRIPS)]["name"].tolist(),
        to_coach=set(needing_coaching(drivers).index),
        behaviours=_behaviour_parts(fleet),
        coaching=_coaching(store, viewer, fleet),
        rules=what_counts(policy),
        method=method(policy),
        **_serious_events(store, viewer, fleet),
    ).encode()


def _narrowed_to(store: Store, viewer: Viewer, selection: Selection) -> list[str]:
    chosen = (list_groups(store, viewer), selection.group_id), (list_vehicles(store, viewer), selection.vehicle_id)
    return [name for rows, wanted in chosen for name in rows["name"][rows["id"].isin([wanted])]]


def _ranking_part(fleet: Fleet, share: RankingShare) -> RankingPart:
    score, drivers = fleet_score(fleet, share), fleet.drivers
    weeks = over_time(share.of(fleet.driving), fleet.period, WEEK_DAYS).dropna(subset="score").tail(MAX_WEEKS)
    theirs = drivers[(drivers["ranking"] == share.ranking.name) & drivers["score"].notna()]
    rows = theirs.sort_values("rank", ascending=False).reset_index().to_dict("records")
    return RankingPart(share, score, rests_on(score.estimates, fleet.driving.policy), weeks, rows)


def _behaviour_parts(fleet: Fleet) -> list[BehaviourPart]:
    driving, totals = fleet.in_period, fleet_headlines(fleet).overall.totals
    distance_m = np.nan_to_num(driving.trips["distance_m"].to_numpy(float)) * driving.chosen
    seen_m = np.where(HARSH, totals.exposure[0], distance_m @ driving.judged.measures.shows)
    shares = np.minimum(seen_m / max(distance_m.sum(), 1), 1)
    rates = rate_headlines(fleet.driving, fleet.period, fleet.comparison)
    return [
        BehaviourPart(name, int(totals.events[0, at]), rates[name], shares[at], driving.policy.weight(name) > 0)
        for name, at in COLUMN.items()
        if driving.policy.includes(BEHAVIOURS[name])
    ]


def _serious_events(store: Store, viewer: Viewer, fleet: Fleet) -> Row:
    events = fleet.in_period.chosen_events()
    dismissed = events["verdict"] == DISMISSED
    standing = events[serious(fleet.in_period, events) & ~dismissed]
    urgent = int(URGENT[standing["behaviour"].to_numpy()].sum())
    worst = ready_to_list(store, viewer, fleet, worst_of_each(fleet.driving, standing, urgent + LISTED_EVENTS))
    return {
        "events": worst.to_dict("records"),
        "collisions": urgent,
        "serious": len(standing),
        "confirmed": int((standing["verdict"] == CONFIRMED).sum()),
        "dismissed": int(dismissed.sum()),
    }


def _coaching(store: Store, viewer: Viewer, fleet: Fleet) -> list[tuple[str, Note]]:
    """Conversations in the period, and in the weeks before it, since what followed those shows only now."""
    notes = notes_between(store, viewer, fleet.period.since - EFFECT_WINDOW_S, fleet.period.until)
    return [
        (fleet.drivers["name"][driver_id], note)
        for driver_id in notes["driver_id"][notes["driver_id"].isin(fleet.drivers.index)].unique().tolist()
        for note in notes_with_effects(notes[notes["driver_id"] == driver_id], driver_scores(store, viewer, driver_id))
    ]
