"""What a viewer can do with a trip: download it, make it private, and answer what is asked about it."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from drivelens.handouts.routes import trip_as_geojson, trip_as_gpx
from drivelens.scoring.periods import day_label
from drivelens.services import manage
from drivelens.services.trips import StoredTrip, TripSearch, find_trips
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.downloads import download_file
from pages.parts.filters import filters_in_address
from pages.parts.formats import current_formats
from pages.parts.layout import empty_state
from pages.parts.links import link_to
from pages.parts.manage.trips import ask_whose
from pages.parts.text import plain

WHAT_PRIVATE_MEANS = (
    "Only the driver can open a private trip. Everyone else sees just its date and distance. "
    "It is left out of scores, maps, exports and model training."
)
MOVES_LIKE = {"walk": "a walk", "bicycle": "a bicycle", "bus": "a bus", "train": "a train"}


def link_back() -> None:
    link_to("trips", "Back to the list", "arrow_back", **filters_in_address())


def show_actions(stored: StoredTrip) -> None:
    viewer = current_viewer()
    with st.container(horizontal=True, width="content", vertical_alignment="center", gap="xsmall"):
        link_back()
        if viewer.manager and stored.driver_id is not None:
            link_to("driver", "Driver's score", driver=stored.driver_id)
        elif viewer.manager and st.button("Assign a driver", icon=":material/person_add:", disabled=stored.private):
            ask_whose("Who drove this trip?", [stored.id])
        with st.popover("More"), st.container(width=300):
            if not stored.private and stored.distance_m is not None:
                st.markdown("**Download the route**")
                _offer_route(stored.id)
            st.markdown("**Privacy**")
            _show_privacy(stored)


def _offer_route(trip_id: int) -> None:
    with st.container(horizontal=True):
        for label, write in (("GPX", trip_as_gpx), ("GeoJSON", trip_as_geojson)):
            make = partial(write, current_store(), current_viewer(), trip_id)
            download_file(label, f"trip-{trip_id}.{label.lower()}", make, f"route-{label}")


def _show_privacy(stored: StoredTrip) -> None:
    st.caption(WHAT_PRIVATE_MEANS)
    if stored.private:
        _button("Make visible again", manage.set_private, [stored.id], False)
    elif current_viewer().manager:
        _button("Make private", manage.set_private, [stored.id], True)
    elif not stored.privacy_requested:
        _button("Ask to make private", manage.request_privacy, stored.id)


def show_questions(stored: StoredTrip) -> None:
    """A driver's request, and the suggestion that the trip was not driven. A manager answers both."""
    manager = current_viewer().manager
    if stored.privacy_requested and not stored.private:
        if manager:
            with _question(":material/lock: **The driver asks for this trip to be private.**"):
                _button("Agree", manage.set_private, [stored.id], True)
                _button("Decline", manage.decline_privacy, [stored.id])
        else:
            with _question("**You asked for this trip to be private.** It stays visible until a manager agrees."):
                _button("Withdraw the request", manage.withdraw_privacy_request, stored.id)
    elif stored.privacy_declined and stored.driver_id == current_viewer().driver_id:
        with _question(":material/lock_open: **A manager declined your request to make this trip private.**"):
            _button("Clear this notice", manage.withdraw_privacy_request, stored.id)
    if manager and stored.passenger:
        with _question(":material/directions_bus: **This trip is marked as not driven**, so no score includes it."):
            _button("It was driven", manage.set_passenger, [stored.id], False)
    elif stored.suggested_mode and not stored.mode_reviewed:
        like = MOVES_LIKE.get(stored.suggested_mode) or f"“{plain(stored.suggested_mode)}”"
        doubt = f"**This trip may not have been driven:** it moves like {like}. Scores skip it until a manager decides."
        with _question(f":material/directions_bus: {doubt}"):
            if manager:
                _button("Not driven", manage.set_passenger, [stored.id], True)
                _button("It was driven", manage.set_passenger, [stored.id], False)


def show_hidden_trip(trip_id: int) -> None:
    """Shows the little that a manager may know of someone's private trip, or says that there is none to show."""
    store, viewer = current_store(), current_viewer()
    found = find_trips(store, viewer, TripSearch(trip_id))
    if not found["private"].any():
        causes = "It may have been deleted, or replaced when its file was read again."
        others = "" if viewer.manager else " You can open only your own trips."
        empty_state("There is no such trip", causes + others, "search_off")
        return
    day, distance_m = found["date"].iloc[0], found["distance_m"].iloc[0]
    distance = "" if pd.isna(distance_m) else f" · {current_formats().distance(distance_m)}"
    with empty_state(
        "This trip is private", f"**{day_label(day, year=True)}{distance}**\n\n{WHAT_PRIVATE_MEANS}", "lock"
    ):
        if manage.may_unhide(store, viewer, trip_id):
            _button("Make visible again", manage.set_private, [trip_id], False)
    if not viewer.manager:
        st.info(
            "This trip was made private before your e-mail address was linked to its driver. "
            "To see it, ask whoever runs the server."
        )


def _question(text: str) -> DeltaGenerator:
    row = st.container(border=True, horizontal=True, vertical_alignment="center")
    row.markdown(text, width="stretch")
    return row


def _button(label: str, change: Callable[..., object], *arguments: object) -> None:
    action_button(label, lambda store, viewer: change(store, viewer, *arguments), scope="trip")
