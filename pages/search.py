"""Answering a complaint: who passed a place at a time, and how fast."""

from datetime import datetime, time, tzinfo
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.scoring.periods import Period
from drivelens.services.maps.road_rules import list_zones
from drivelens.services.passings import Named, Passings, Place, Point, find_passings
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.scoring.scores import latest_day
from drivelens.services.trips import has_trips
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.filters import EARLIEST, LATEST
from pages.parts.formats import Formats, clock_name, current_formats, local_time
from pages.parts.layout import heading
from pages.parts.links import link_to, url_of
from pages.parts.roads.clicking import click_on_map
from pages.parts.sample_fleet import offer_sample_fleet
from pages.parts.text import counted, listed, plain

MARGINS_S = {"15 min": 900, "30 min": 1800, "1 hour": 3600, "3 hours": 10_800}
MOST_NAMED = 6
RADII_M = (25, 50, 100, 250)


def show() -> None:
    store, viewer = current_store(), current_viewer()
    viewer.require_manager()
    heading("Who was there?", "Which vehicles passed a place, when, and how fast. Private trips are never searched.")
    if not has_trips(store, viewer):
        offer_sample_fleet()
        return
    zone = fleet_zone(store, current_policy())
    since, until = _ask_time(zone)
    if place := _ask_place():
        _show_answer(find_passings(store, viewer, place, since, until), place, zone)


def _kept(name: str) -> dict[str, Any]:
    """Options that keep a field in the address, so that a search outlasts a reload and can be sent as a link."""
    return {"key": name, "bind": "query-params"}


def _ask_time(zone: tzinfo) -> tuple[float | None, float | None]:
    # Setting it puts it in the address. A default would be left out, and the link would search another day tomorrow.
    st.session_state["day"] = st.session_state.get("day") or latest_day(current_store(), current_viewer(), zone)
    with st.grid(4, min_column_width=150, vertical_alignment="bottom"):
        spans = ("One day", "Any day")
        any_day = st.segmented_control("When", spans, default=spans[0], required=True, **_kept("when")) == spans[1]
        hint = f"{clock_name(zone)}. Leave it empty for the whole day."
        day = st.date_input("Day", None, EARLIEST, LATEST, format="YYYY-MM-DD", disabled=any_day, **_kept("day"))
        about = st.time_input("At about", None, help=hint, step=300, disabled=any_day, **_kept("at"))
        margin = st.selectbox("Give or take", MARGINS_S, 1, disabled=any_day or not about, **_kept("margin"))
    if any_day or not day:
        return None, None
    if not isinstance(about, time):
        return Period(day, day, zone).since, Period(day, day, zone).until
    moment = datetime.combine(day, about, zone).timestamp()
    return moment - MARGINS_S[margin], moment + MARGINS_S[margin]


def _ask_place() -> Place | None:
    kinds = ("Street", "Zone", "Point on the map")
    row = st.container(horizontal=True, vertical_alignment="bottom")
    kind = row.segmented_control("Where", kinds, default=kinds[0], required=True, **_kept("where"))
    if kind == "Street":
        hint = "Type a street's name, or part of it"
        text = row.text_input("Street", placeholder=hint, label_visibility="collapsed", **_kept("street"))
        return Named(text) if text.strip() else None
    if kind == "Zone":
        if names := [held.zone.name for held in list_zones(current_store(), current_viewer())]:
            return Named(row.selectbox("Zone", names, label_visibility="collapsed", **_kept("zone")), zone=True)
        link_to("roads", "You have no zones yet. Draw one on the Roads page.")
        return None
    radius_m = row.selectbox("Within", RADII_M, 1, "{} m".format, width=150)
    clicked = click_on_map("search-point", "Click the place", radius_m)
    return Point(clicked[0][1], clicked[0][0], radius_m) if clicked else None


def _show_answer(found: Passings, place: Place, zone: tzinfo) -> None:
    table = found.table
    if found.still_driving:
        _warn_of_open_trips(found.still_driving)
    if len(table):
        _show_table(table, zone, found.searched_from is None)
    elif found.trips > found.unsearchable:
        _show_nothing(found, place)
    elif not found.trips and not found.still_driving:
        st.info("No trip was under way at that time.")
    if found.searched_from is not None:
        since = Formats.moment(found.searched_from, zone)
        st.warning(f"The search stopped at {since}. To look further back, narrow the day or time.")
    if found.unsearchable and isinstance(place, Point):
        st.warning(f"{counted(found.unsearchable, 'trip')} with no GPS positions could not be searched.")
    elif found.unsearchable:
        trips = counted(found.unsearchable, "trip")
        st.warning(f"{trips} ran where you have no map. To search those too, use **Point on the map**.")
        link_to("roads", "Add a map")


def _warn_of_open_trips(vehicles: list[str]) -> None:
    names = f": {listed([plain(name) for name in vehicles])}" if len(vehicles) <= MOST_NAMED else ""
    st.warning(
        f"**Not searched: {counted(len(vehicles), 'trip')} still under way**{names}. "
        "A trip can be searched once it has ended. Until then, its route is on the Live screen."
    )


def _show_nothing(found: Passings, place: Place) -> None:
    """A name that is spelled unlike the map's finds nothing either, which must not clear a driver."""
    trips = counted(found.trips - found.unsearchable, "trip")
    if not isinstance(place, Named) or found.likely_meant is None:
        st.info(f"We searched {trips}, and no vehicle passed there.")
        return
    advice = "Check the spelling, and leave out the house number and the town."
    if found.likely_meant:
        advice += f" Streets with a similar name: {listed([f'**{plain(name)}**' for name in found.likely_meant])}."
    st.info(f"We searched {trips}, and none took a street with “{plain(place.text)}” in its name. {advice}")


def _show_table(table: pd.DataFrame, zone: tzinfo, complete: bool) -> None:
    formats = current_formats()
    speed, limit = (formats.in_speed(table[name]).round() for name in ("speed", "limit"))
    over, sparse = speed > limit, table["sparse"].astype(bool)  # an average takes in the streets before and after
    verdicts = {"over the limit": over & ~sparse, "possibly over the limit": over & sparse}
    verdicts |= {
        "within the limit": (speed <= limit) & ~sparse,
        "within the limit on average": (speed <= limit) & sparse,
    }
    verdicts["where the limit or speed is unknown"] = speed.isna() | limit.isna()
    parts = [f"{rows.sum():,} {words}" for words, rows in verdicts.items() if rows.any()]
    st.subheader(f"Vehicles passed {'' if complete else 'at least '}{counted(len(table), 'time')}", anchor=False)
    st.markdown(f"{listed(parts)}.")
    ends = [f"{local_time(at, zone):%H:%M}" for at in table["started_at"] + table["end_s"]]
    starts = [formats.moment(at, zone) for at in table["at"]]
    marks = {"passenger": "Marked as not driven", "simulated": "Simulated"}
    columns = {
        "When": [start if start.endswith(end) else f"{start}–{end}" for start, end in zip(starts, ends, strict=True)],
        "Vehicle": table["vehicle"],
        "Driver": table["driver"],
        "Where": table["name"].replace("", None),
        "Speed": speed,
        "Speed is": np.where(sparse, "an average", "the highest"),
        "Limit": [
            "Unknown" if np.isnan(one) else "None" if np.isinf(one) else formats.speed(one) for one in table["limit"]
        ],
        "Limit is": table["source"].where(limit.notna()).replace({"zone": "a zone's", "correction": "corrected"}),
        "Over by": (speed - limit).where(speed > limit),
        "Note": [", ".join(np.compress(flags, list(marks.values()))) for flags in table[list(marks)].to_numpy(bool)],
        "Trip": [
            url_of("trips", trip=trip_id, since_s=since_s, until_s=until_s)
            for trip_id, since_s, until_s in table[["trip_id", "start_s", "end_s"]].clip(0).astype(int).to_numpy()
        ],
    }
    in_units = st.column_config.NumberColumn(format=f"%.0f {formats.speed_unit}", alignment="left")
    config = {"Speed": in_units, "Over by": in_units, "Trip": st.column_config.LinkColumn(display_text="Open")}
    shown = pd.DataFrame(columns).drop(columns=[] if any(columns["Note"]) else "Note")
    st.dataframe(shown, hide_index=True, column_config=config, placeholder="–")
    if table["sparse"].any():
        st.caption(
            "A speed is **an average** when the vehicle seldom reported its position. It may have gone faster or "
            "slower at that place, and its route between two positions is our best guess."
        )
