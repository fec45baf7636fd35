"""Reviewing a finished session and saving it: to whom, when it began, and on which trip."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import pandas as pd
import streamlit as st

from drivelens.errors import DriveLensError
from drivelens.services.attention.unsaved_sessions import Unsaved, discard_unsaved, open_unsaved, save_unsaved
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.trips import TripSearch, find_trips
from drivelens.serving.identity import sign_in
from pages.parts.actions import confirm
from pages.parts.attention.choices import driver_names
from pages.parts.attention.session import show_session
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.errors import explained
from pages.parts.formats import Formats, duration, local_time
from pages.parts.links import go_to
from pages.parts.text import counted, plain

Trip = dict[Any, Any]  # a row of the list of trips

MANAGERS_ONLY = "Only a manager can move or delete a saved session that came from a video."
TRIPS_OFFERED = 100
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


def show_review(unsaved: Unsaved) -> None:
    session, lessons = open_unsaved(current_store(), unsaved)
    examples = f"the {counted(len(lessons), 'example')} that you gave the model" if lessons else ""
    if unsaved.fault:
        st.error(plain(unsaved.fault), icon=":material/videocam_off:")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**This session is not saved.** It is deleted after a day unless you save it.", width="content")
        with st.popover("Save…", type="primary"):
            _offer_saving(unsaved, session.duration_s, examples)
        if st.button("Discard", key=f"discard-{unsaved.id}"):
            lost = f"You will lose this session of {duration(session.duration_s)}{examples and f', and {examples}'}."
            confirm("Discard this session?", lost, "Discard it", lambda store, _: discard_unsaved(store, unsaved))
    show_session(session, unsaved.id)


@st.fragment
def _offer_saving(unsaved: Unsaved, duration_s: float, examples: str) -> None:
    store, viewer = current_store(), current_viewer()
    driver = _ask_driver(unsaved.driver_id) if viewer.manager else viewer.driver_id
    with explained():
        trips = trips_of_driver(driver if isinstance(driver, int) else None)
        trip = choose_trip(trips, _trip_at(trips, unsaved.started_at, duration_s) if unsaved.dated else None)
        started_at = unsaved.started_at
        if unsaved.source == "video":
            started_at = ask_start(started_at if unsaved.dated or trip is None else trip["started_at"], trip)
            guess = "the time of the upload" if trip is None else "the trip's start"
            st.caption(
                "This time comes from the video. Check it: some cameras store the end time, or another time zone."
                if unsaved.dated
                else f"The video does not say when it was filmed, so this is {guess}. Correct it if it is wrong."
            )
        warn_if_apart(trip, started_at, duration_s)
        _say_what_saving_does(unsaved, examples)
        if st.button("Save session", type="primary", disabled=driver is None) and driver:
            trip_id = None if trip is None else int(trip["id"])
            go_to("attention", session=save_unsaved(store, viewer, unsaved, driver, started_at, trip_id))


def _ask_driver(suggested: int | None) -> int | str | None:
    """A driver's id, or a new driver's name."""
    names = driver_names()
    by_name = {name: driver_id for driver_id, name in names.items()}
    name = st.selectbox(
        "Save to driver",
        by_name,
        index=list(names).index(suggested) if suggested in names else None,
        accept_new_options=True,
        placeholder="Choose, or type a new name",
    )
    return by_name.get(name or "", name)


def _say_what_saving_does(unsaved: Unsaved, examples: str) -> None:
    manager = current_viewer().manager
    who, whose = ("the driver", "the driver's") if manager else ("you", "your")
    audience = f"{who.capitalize()} and every manager will see it. On a private trip, only {who} will"
    audience = audience if sign_in() else "Anyone who opens DriveLens on this computer will see it"
    st.caption(f"{audience}. It affects {whose} score only if the policy includes attention. No picture is kept.")
    if unsaved.source == "video" and not manager:
        st.caption(f"Check the trip and the time now. {MANAGERS_ONLY}")
    if examples:
        st.caption(f"The driver also keeps {examples}.")


def trips_of_driver(driver_id: int | None, including: int | None = None) -> dict[int, Trip]:
    """The latest, by id."""
    if driver_id is None:
        return {}
    searches = [TripSearch(driver_id=driver_id), *[TripSearch(trip_id=including)] * (including is not None)]
    found = pd.concat(find_trips(current_store(), current_viewer(), search, TRIPS_OFFERED) for search in searches)
    return {int(trip["id"]): trip for trip in found.dropna(subset="started_at").to_dict("records")}


def choose_trip(trips: dict[int, Trip], suggested: int | None) -> Trip | None:
    if not trips:
        return None
    labels = {trip_id: Formats.moment(trip["started_at"], _zone_of(trip)) for trip_id, trip in trips.items()}
    index = list(labels).index(suggested) if suggested in labels else None
    help_ = "The session then shows on that trip's timeline, and time when the vehicle stood still is not counted."
    chosen = st.selectbox("Trip", labels, index, labels.__getitem__, placeholder="No trip", help=help_)
    return None if chosen is None else trips[chosen]


def ask_start(suggested: float, trip: Trip | None) -> float:
    """To the second, which Streamlit's own time widgets do not offer."""
    zone = _zone_of(trip)
    shown = f"{local_time(suggested, zone):{TIME_FORMAT}}"
    typed = st.text_input(f"Started at ({zone})", shown).strip()
    if typed == shown:
        return suggested
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        raise DriveLensError(f"Write the start as year-month-day and the time, like {shown}.") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def warn_if_apart(trip: Trip | None, started_at: float, duration_s: float) -> None:
    if trip is not None and _trip_at({0: trip}, started_at, duration_s) is None:
        st.warning("This session does not overlap that trip in time, so the trip's timeline will not show it.")


def _trip_at(trips: dict[int, Trip], started_at: float, duration_s: float) -> int | None:
    """The one that shares the most time with a session."""
    shared = {
        trip_id: min(trip["ended_at"], started_at + duration_s) - max(trip["started_at"], started_at)
        for trip_id, trip in trips.items()
    }
    return max((trip_id for trip_id in shared if shared[trip_id] > 0), key=shared.__getitem__, default=None)


def _zone_of(trip: Trip | None) -> ZoneInfo:
    """As on the trip's own page."""
    policy = current_policy()
    own = trip is not None and pd.notna(trip["time_zone"]) and not policy.time_zone
    return ZoneInfo(trip["time_zone"]) if trip and own else fleet_zone(current_store(), policy)
