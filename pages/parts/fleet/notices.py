"""What a manager must know first: collisions, quiet vehicles, unanswered drivers and trips that await analysis."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
import streamlit as st

from drivelens.scoring.display import units_of
from drivelens.services.devices import QUIET_DAYS
from drivelens.services.scoring.overview import fleet_headlines
from drivelens.services.scoring.review_queue import open_disputes, ready_to_list, trips_waiting, urgent_events
from drivelens.services.scoring.scores import Fleet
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

ToDo = tuple[str, str, Callable[[], None]]  # an icon, the words, and what shows the link that deals with it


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


def show_to_dos(fleet: Fleet) -> None:
    """In one box with a line for each, so that they leave the first screen to the drivers."""
    if to_dos := [*_requests(fleet), *_gone_quiet(fleet), *_trips_to_decide(fleet)]:
        with st.container(border=True, gap="xsmall"):
            for icon, words, show_link in to_dos:
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.markdown(f":orange[:material/{icon}:] {words}", width="stretch")
                    show_link()


def warn_of_quiet(states: pd.DataFrame) -> None:
    """Given rows of `vehicle_states`."""
    if words := _about_quiet(states):
        st.warning(words, icon=":material/signal_disconnected:")


def _requests(fleet: Fleet) -> Iterator[ToDo]:
    store, viewer = current_store(), current_viewer()
    if disputes := len(open_disputes(store, viewer, fleet)):
        link = partial(link_to, "review", "Answer disputes", **filters_in_address() | {"status": "disputed"})
        yield "flag", f"**Waiting for your answer:** {counted(disputes, 'dispute')}.", link
    if requests := trips_waiting(store, viewer, Queue.ASKED_TO_BE_PRIVATE):
        link = partial(link_to, "manage", "Answer requests")
        yield "lock", f"**Waiting for your answer:** {counted(requests, 'privacy request')}.", link


def _gone_quiet(fleet: Fleet) -> Iterator[ToDo]:
    """Only those that fell silent in these days, so that a vehicle that was sold is not named for ever."""
    states, vehicle_id = vehicle_states(current_store(), current_viewer()), fleet.selection.vehicle_id
    states = states if vehicle_id is None else states[states.index == vehicle_id]
    if words := _about_quiet(states[fleet.period.holds(states["reported_at"].to_numpy())]):
        yield "signal_disconnected", words, partial(link_to, "vehicles", "See the vehicles")


def _about_quiet(states: pd.DataFrame) -> str | None:
    if not (quiet := states["name"][states["quiet"]].map(plain).tolist()):
        return None
    more = [f"{len(quiet) - NAMED_IN_WARNING:,} more"] * (len(quiet) > NAMED_IN_WARNING)
    return (
        f"**{counted(len(quiet), 'vehicle')} went quiet:** {listed(quiet[:NAMED_IN_WARNING] + more)}. No data has "
        f"arrived for over {QUIET_DAYS} days. Check the tracker: driving that is not recorded is not scored."
    )


def _trips_to_decide(fleet: Fleet) -> Iterator[ToDo]:
    if doubted := trips_waiting(current_store(), current_viewer(), Queue.MAYBE_NOT_DRIVEN):
        words = f"**{counted(doubted, 'trip')} may not have been driven.** What looks like a walk, a bicycle ride "
        words += "or public transport is not scored until you decide."
        yield "directions_bus", words, partial(link_to, "manage", "Decide")
    if unassigned := fleet_headlines(fleet).unassigned:
        words = f"**{counted(unassigned, 'trip')} with no driver.** Such trips count in the fleet's figures, but not "
        words += "in any driver's score."
        yield "person_off", words, partial(link_to, "manage", "Assign drivers")
