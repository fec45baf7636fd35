"""The list of trips, filtered, sorted and a page at a time."""

from functools import partial

import pandas as pd
import streamlit as st

from drivelens.scoring.periods import Period
from drivelens.services.maps.road_names import trip_ends
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.scoring.scores import Selection
from drivelens.services.scoring.trip_lists import trip_clocks, trip_scores
from drivelens.services.staff.people import list_drivers, list_groups, list_vehicles
from drivelens.services.trips import has_trips, top_speeds
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.filters import (
    filters_in_address,
    header,
    names_by_id,
    pick,
    pick_days,
    wanted_choice,
    wanted_selection,
)
from pages.parts.formats import Formats, current_formats
from pages.parts.layout import empty_state, heading
from pages.parts.links import link_to, url_of
from pages.parts.panels import paged, rows_of, show_panel
from pages.parts.roads.notices import show_matching
from pages.parts.sample_fleet import offer_sample_fleet
from pages.parts.scripts import load_maps_and_charts_ahead
from pages.parts.text import counted

PAGE_ROWS = 20
ORDERS = {  # its name, the column to sort by, and whether it rises
    "newest": ("Newest first", "start", False),
    "oldest": ("Oldest first", "start", True),
    "score": ("Lowest score first", "score", True),
    "events": ("Most events first", "events", False),
    "longest": ("Longest first", "distance_m", False),
}


def show_trip_list() -> None:
    store, viewer = current_store(), current_viewer()
    title = "Trips" if viewer.manager else "My trips"
    if not has_trips(store, viewer):
        heading(title, "Each trip's map, events and score.")
        offer_sample_fleet()
        return
    selection, order = wanted_selection(), wanted_choice("order", ORDERS) or "newest"
    trips, formats = trip_scores(store, viewer, selection), current_formats()
    with header(title, f"{counted(len(trips), 'trip')} · {formats.distance(trips['distance_m'].sum())}"):
        pick_days(_days(selection, trips))
        if viewer.manager:
            pick("driver", names_by_id(list_drivers(store, viewer)), selection.driver_id, "All drivers")
            pick("group", names_by_id(list_groups(store, viewer)), selection.group_id, "All groups")
        pick("vehicle", names_by_id(list_vehicles(store, viewer)), selection.vehicle_id, "All vehicles")
        possible = {key: name for key, (name, by, _) in ORDERS.items() if key == order or trips[by].notna().any()}
        pick("order", possible, order)
    show_matching()
    if trips.empty:
        with empty_state("No trips match", "Choose other dates, or another driver or vehicle.", "filter_alt_off"):
            link_to("trips", "Show all trips")
        return
    scored = bool(trips["score"].notna().any())
    if (trips["score"].isna() & ~trips[["private", "passenger", "doubted"]].any(axis=1)).any():
        st.caption("Some trips have no score, because harsh events are not measurable in their logs.")
    _, column, rising = ORDERS[order]
    ids = trips[column].sort_values(ascending=rising, kind="stable").index
    with st.container(border=True), paged(len(trips), PAGE_ROWS, f"trips-{selection}-{order}") as rows:
        shown, link = trips.loc[ids[rows]], partial(url_of, "trips", **filters_in_address())
        shown = _with_starts(shown).join(trip_ends(store, viewer, shown.index.tolist()))
        shown["top_speed"] = top_speeds(store, viewer, shown.index.tolist())
        show_panel("trips.listing", rows_of(shown), formats, viewer.manager, link, scored)
    load_maps_and_charts_ahead()


def _days(selection: Selection, trips: pd.DataFrame) -> Period:
    """The chosen days. Where none are chosen, those that the trips span."""
    zone = fleet_zone(current_store(), current_policy())
    starts = trips["start"].dt.tz_convert(zone)
    first, last = (starts.min(), starts.max()) if len(trips) else [pd.Timestamp.now(zone)] * 2
    days = selection.first or first.date(), selection.last or last.date()
    return Period(min(days), max(days), zone)


def _with_starts(trips: pd.DataFrame) -> pd.DataFrame:
    """On the fleet's clock, as the filter is. Only the day where the time is hidden or was never logged."""
    store, words = current_store(), []
    clocks, zone = trip_clocks(store, current_viewer(), trips.index.tolist()), fleet_zone(store, current_policy())
    for trip_id, start in trips["start"].items():
        place, assumed = clocks.get(trip_id, (None, True))
        words.append(Formats.day(start, zone) if assumed else Formats.moment(start, zone, place))
    undated = [trip_id for trip_id, (_, assumed) in clocks.items() if assumed]
    return trips.assign(when=words, undated=trips.index.isin(undated))
