"""Reading drivers, scores, trips and events."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Depends, Query

from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.scoring.driving import NOBODY
from drivelens.scoring.listing import event_table
from drivelens.services import Viewer, open_store
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.scoring.scores import Scored, Selection, check_days, driver_scores, fleet_scores
from drivelens.services.scoring.trip_lists import trip_scores, with_names
from drivelens.services.staff.people import list_drivers
from drivelens.serving.api.callers import Caller
from drivelens.serving.api.records import Driver, Event, Page, PageOfDays, Score, Trip

MAX_PAGE = 1000
MAX_ID = 2**31 - 1  # what a database's integer key holds

Id = Annotated[int | None, Query(ge=1, le=MAX_ID)]
Row = dict[str, Any]

router = APIRouter()


@dataclass(frozen=True)
class Paging:
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100
    offset: Annotated[int, Query(ge=0, le=MAX_ID)] = 0

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def page_of(self, table: pd.DataFrame, before: int = 0, after: int = 0) -> Row:
        """In order of id, so that what is added between two requests shifts no page.

        `before` and `after` count the rows that were left out of the table because they lie on other pages.
        """
        on_page, total = slice(self.offset - before, self.end - before), before + len(table) + after
        rows = table.iloc[table["id"].to_numpy().argsort(kind="stable")[on_page]].astype(object)
        missing = rows.isna() | rows.isin({"driver_id": [NOBODY], "vehicle_id": [NOBODY]})
        items = rows.mask(missing, None).to_dict("records")
        return {"items": items, "total": total, "next_offset": self.end if self.end < total else None}


def _selection(
    first: Annotated[date | None, Query(alias="from", description="The first day, on the fleet's clock.")] = None,
    last: Annotated[date | None, Query(alias="to", description="The last day, which is included.")] = None,
    driver_id: Id = None,
    group_id: Id = None,
) -> Selection:
    selection = Selection(first, last, driver_id, group_id=group_id)
    check_days(selection)
    return selection


Paged = Annotated[Paging, Depends()]
Selected = Annotated[Selection, Depends(_selection)]


@router.get("/drivers", response_model=Page[Driver])
def drivers(caller: Caller, paging: Paged) -> Row:
    return paging.page_of(list_drivers(open_store(), caller.viewer))


@router.get("/scores", response_model=PageOfDays[Score])
def scores(caller: Caller, selection: Selected, paging: Paged) -> Row:
    """Every driver, ranked or not. By default, over the four weeks up to the newest trip."""
    scored = _scored(caller.viewer, selection)
    table = scored.drivers.assign(
        id=scored.drivers.index,
        driver_id=scored.drivers.index,
        ranking=scored.drivers["ranking"].where(scored.drivers["score"].notna()),
        simulated=scored.drivers["simulated"] | (scored.drivers["simulated_trips"] > 0),
    )
    if selection.driver_id or caller.driver_id:
        table["rank"] = None
    page = paging.page_of(table.rename(columns={"name": "driver", "low": "score_low", "high": "score_high"}))
    included = [name for name, behaviour in BEHAVIOURS.items() if scored.driving.policy.includes(behaviour)]
    for row in page["items"]:
        row["behaviours"] = {name: _behaviour_in(row, name) for name in included}
    return page | _days_of(scored)


@router.get("/trips", response_model=Page[Trip])
def trips(caller: Caller, selection: Selected, paging: Paged, vehicle_id: Id = None) -> Row:
    """By default, of every day."""
    store = open_store()
    if selection.driver_id:
        caller.viewer.require_driver(selection.driver_id)
    table = trip_scores(store, caller.viewer, replace(selection, vehicle_id=vehicle_id))
    page = paging.page_of(table.assign(id=table.index).rename(columns={"events": "harsh_events"}))
    zone = fleet_zone(store, current_policy(store))
    for row in page["items"]:
        row["day"] = row["start"].astimezone(zone).date()
        row["start"] = None if row["hidden"] else row["start"]
    return page


@router.get("/events", response_model=PageOfDays[Event])
def events(caller: Caller, selection: Selected, paging: Paged) -> Row:
    """What the policy counts, dismissed events included. By default, in the four weeks up to the newest trip."""
    scored = _scored(caller.viewer, selection)
    driving = scored.in_period
    counted = driving.chosen_events()
    # An event's id begins with its trip's, so only the trips that reach onto this page are listed in full.
    trip_ids = driving.trips["id"].to_numpy()[counted["trip"].to_numpy()]
    on_page = np.sort(trip_ids)[paging.offset : paging.end]
    before, after = trip_ids < on_page.min(initial=MAX_ID + 1), trip_ids > on_page.max(initial=0)
    after &= ~before  # past the last page, every trip lies before it
    table = with_names(open_store(), caller.viewer, event_table(driving, counted[~before & ~after]))
    table = table.assign(duration_s=table["end_s"] - table["start_s"])
    names = {"speed": "speed_mps", "limit": "limit_mps", "verdict": "review"}
    return paging.page_of(table.rename(columns=names), int(before.sum()), int(after.sum())) | _days_of(scored)


def _scored(viewer: Viewer, selection: Selection) -> Scored:
    if driver_id := selection.driver_id or viewer.driver_id:
        return driver_scores(open_store(), viewer, driver_id, selection)
    return fleet_scores(open_store(), viewer, selection)


def _behaviour_in(row: Row, name: str) -> Row:
    """What could not be measured has no count, rather than a count of none."""
    counted = BEHAVIOURS[name].kinds and row[f"{name}_rate"] is not None
    return {"points_lost": row[f"{name}_lost"], "events": row[f"{name}_events"] if counted else None}


def _days_of(scored: Scored) -> Row:
    return {"first_day": scored.period.first, "last_day": scored.period.last, "time_zone": str(scored.period.zone)}
