"""What a manager must know first: collisions, quiet vehicles, unanswered drivers and trips that await analysis."""

from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from drivelens.scoring.display import units_of
from drivelens.scoring.periods import Period
from drivelens.services.devices import QUIET_DAYS
from drivelens.services.review_queue import open_disputes, ready_to_list, trips_waiting, urgent_events
from drivelens.services.scores import Fleet
from drivelens.services.trips import Queue
from drivelens.services.vehicles import vehicle_states
from drivelens.wording import counted
from pages.parts.context import current_store, current_viewer
from pages.parts.filters import filters_in_address, selection_in_address
from pages.parts.links import link_to, url_of
from pages.parts.panels import rows_of, show_panel
from pages.parts.text import listed, plain

LISTED = 3
NAMED_IN_WARNING = 6


def show_collisions(fleet: Fleet) -> None:
    if (events := urgent_events(fleet)).empty:
        return
    waiting = events["verdict"] != "confirmed"
    first = events.loc[waiting.sort_values(ascending=False, kind="stable").index[:LISTED]]
    first = ready_to_list(current_store(), current_viewer(), fleet, first)
    title = f":red[:material/car_crash: {counted(len(events), 'possible collision')}]"
    advice = "Check on the driver and the vehicle, then open it to confirm or dismiss it."
    with st.card(title, caption=advice if waiting.any() else "Confirmed by a manager", height="content"):
        link = partial(_event_link, selection_in_address())
        show_panel("driver.events", rows_of(first), units_of(fleet.driving.policy), link, key="collisions")
        if len(events) > LISTED:
            status = "open" if waiting.any() else "confirmed"
            link_to("review", "See the rest", behaviour="collision", status=status, **selection_in_address())


def _event_link(filters: dict[str, str], event_id: int) -> str:
    return url_of("review", event=event_id, **filters)


def show_quiet(period: Period, vehicle_id: int | None) -> None:
    """Only those that fell silent in these days, so that a vehicle that was sold is not named for ever."""
    states = vehicle_states(current_store(), current_viewer())
    states = states if vehicle_id is None else states[states.index == vehicle_id]
    warn_of_quiet(states[period.holds(states["reported_at"].to_numpy())])


def warn_of_quiet(states: pd.DataFrame) -> None:
    """Given rows of `vehicle_states`."""
    if quiet := states["name"][states["quiet"]].map(plain).tolist():
        more = [f"{len(quiet) - NAMED_IN_WARNING:,} more"] * (len(quiet) > NAMED_IN_WARNING)
        st.warning(
            f"**{counted(len(quiet), 'vehicle')} went quiet:** {listed(quiet[:NAMED_IN_WARNING] + more)}. No data has "
            f"arrived for over {QUIET_DAYS} days. Check the tracker: driving that is not recorded is not scored.",
            icon=":material/signal_disconnected:",
        )


def show_requests(fleet: Fleet) -> None:
    store, viewer = current_store(), current_viewer()
    disputes = len(open_disputes(store, viewer, fleet))
    requests = trips_waiting(store, viewer, Queue.ASKED_TO_BE_PRIVATE)
    if asked := [counted(n, name) for n, name in ((disputes, "dispute"), (requests, "privacy request")) if n]:
        with _to_do("flag", f"**Waiting for your answer:** {listed(asked)}."):
            if disputes:
                link_to("review", "Answer disputes", **filters_in_address() | {"status": "disputed"})
            if requests:
                link_to("manage", "Answer requests")
    if doubted := trips_waiting(store, viewer, Queue.MAYBE_NOT_DRIVEN):
        words = "Walks and rides on public transport can be recorded too. Such trips are not scored until you decide."
        with _to_do("directions_bus", f"**{counted(doubted, 'trip')} may not have been driven.** {words}"):
            link_to("manage", "Decide")


def show_unassigned(trips: int) -> None:
    if trips:
        words = "Such trips count in the fleet's figures, but not in any driver's score."
        with _to_do("person_off", f"**{counted(trips, 'trip')} with no driver.** {words}"):
            link_to("manage", "Assign drivers")


def _to_do(icon: str, words: str) -> DeltaGenerator:
    """A notice, with room for the links that deal with it."""
    row = st.container(border=True, horizontal=True, vertical_alignment="center")
    row.markdown(f":material/{icon}: {words}", width="stretch")
    return row
