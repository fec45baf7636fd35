"""Every tracked vehicle on one map, as it reports."""

import time

import pandas as pd
import streamlit as st

from drivelens.services.live.destinations import likely_destinations
from drivelens.services.live.fleet import MOVING, PARKED, PAUSED, PRIVATE, SILENT, live_fleet, open_trips
from drivelens.services.live.long_driving import driving_too_long
from pages.parts.context import current_store, current_viewer
from pages.parts.layout import Figure, figures, heading
from pages.parts.links import wanted_id
from pages.parts.live.controls import offer_devices, show_pauses, show_sample_drive
from pages.parts.live.lists import listed_first, show_feed, show_vehicle, show_vehicles
from pages.parts.live.live_map import show_live_map

REFRESH_S = 1.5
MAX_LISTED = 50
SILENT_MEANS = "These lost contact before stopping, have sent nothing for 3 days, or have not yet sent a position."


def show() -> None:
    viewer = current_viewer()
    fleet = live_fleet(current_store(), viewer, time.time())
    if viewer.manager:
        heading("Live", "Where each vehicle is now. Click one to see its route.")
        show_sample_drive(fleet)
    else:
        heading("My tracking", "What your manager sees of your vehicle now.")
    show_pauses()
    if len(fleet) > MAX_LISTED:
        st.text_input("Find a vehicle or driver", key="live-search", width=360, icon=":material/search:")
    _show_fleet(_outline(fleet))


def _outline(fleet: pd.DataFrame) -> tuple[bool, ...]:
    """What the part of the screen that does not refresh depends on."""
    return fleet.empty, bool(fleet["simulated"].any()), len(fleet) > MAX_LISTED


@st.fragment(run_every=REFRESH_S)
def _show_fleet(outline: tuple[bool, ...]) -> None:
    store, viewer, now = current_store(), current_viewer(), time.time()
    fleet = live_fleet(store, viewer, now)
    if _outline(fleet) != outline:
        st.rerun()
    if fleet.empty:
        offer_devices()
        return
    chosen = device_id if (device_id := wanted_id("device")) in fleet.index else None
    listed = listed_first(fleet, st.session_state.get("live-search", ""))
    eventful = fleet["event_at"].dropna().nlargest(MAX_LISTED).index
    detailed = listed.index[:MAX_LISTED].union(eventful).union([chosen] if chosen else [])
    trips = open_trips(store, fleet.loc[detailed])
    too_long = driving_too_long(store, viewer, fleet.loc[detailed])
    destinations = likely_destinations(store, viewer, fleet, trips) if viewer.manager else {}
    if viewer.manager:
        counts = fleet["state"].value_counts().reindex([MOVING, PARKED, SILENT, PAUSED, PRIVATE], fill_value=0)
        figures(
            Figure("Moving", f"{counts[MOVING]:,}"),
            Figure("Parked", f"{counts[PARKED]:,}"),
            Figure("Silent", f"{counts[SILENT]:,}", SILENT_MEANS),
            Figure("Not shown", f"{counts[PAUSED] + counts[PRIVATE]:,}", "Paused, off duty or on a private trip."),
        )
    left, right = st.columns([3, 2], gap="medium")
    with left:
        show_live_map(fleet, trips, (destinations or {}).get(chosen or 0, []), chosen, now)
    with right:
        if chosen:
            show_vehicle(fleet, chosen, trips, destinations, too_long.get(chosen), now)
        else:
            show_vehicles(listed.head(MAX_LISTED), len(listed), trips, destinations or {}, now)
    show_feed(fleet, {key: trip for key, trip in trips.items() if chosen in (None, key)}, too_long, chosen, now)
