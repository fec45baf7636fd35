"""What a manager must know first: collisions, quiet vehicles, unanswered drivers and trips that await analysis."""

from functools import partial

import pandas as pd
import streamlit as st

from drivelens.scoring.display import units_of
from drivelens.scoring.periods import Period
from drivelens.services.devices import QUIET_DAYS
from drivelens.services.reanalysis import outdated_trips
from drivelens.services.review_queue import open_disputes, urgent_events
from drivelens.services.road_names import with_streets
from drivelens.services.scores import Fleet
from drivelens.services.trip_lists import who_drove
from drivelens.services.trips import Queue, TripSearch, count_trips
from drivelens.services.vehicles import vehicle_states
from drivelens.wording import counted
from pages.parts.context import current_store, current_viewer
from pages.parts.filters import filters_in_address, selection_in_address
from pages.parts.links import link_to, url_of
from pages.parts.panels import rows_of, show_panel
from pages.parts.text import listed, plain

LISTED = 3
NAMED_IN_WARNING = 6


def show_outdated() -> None:
    if waiting := outdated_trips(current_store()):
        count = f" ({counted(waiting, 'trip')} to go)" if current_viewer().manager else ""
        st.info(
            f"**Stored trips are being analysed again after an update or a change of roads{count}.** "
            "Scores and events may change until that is done. Reviews are kept.",
            icon=":material/update:",
        )


def show_collisions(fleet: Fleet) -> None:
    if (events := urgent_events(fleet)).empty:
        return
    waiting = events["verdict"] != "confirmed"
    first = events.loc[waiting.sort_values(ascending=False, kind="stable").index[:LISTED]]
    first = with_streets(current_store(), current_viewer(), first).assign(
        driver=who_drove(current_store(), current_viewer(), first),
        time=first["time"].dt.tz_convert(fleet.period.zone),
    )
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
            f"**{counted(len(quiet), 'vehicle')} went quiet:** {listed(quiet[:NAMED_IN_WARNING] + more)}. Nothing has "
            f"come for over {QUIET_DAYS} days. Check the tracker, since driving that is not logged is not scored.",
            icon=":material/signal_disconnected:",
        )


def show_requests(fleet: Fleet) -> None:
    store, viewer = current_store(), current_viewer()
    disputes = len(open_disputes(store, viewer, fleet))
    requests = count_trips(store, viewer, TripSearch(queue=Queue.ASKED_TO_BE_PRIVATE))
    if disputes or requests:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            asked = [counted(n, name) for n, name in ((disputes, "dispute"), (requests, "privacy request")) if n]
            st.markdown(f":material/flag: **Waiting for your answer:** {' and '.join(asked)}.", width="stretch")
            if disputes:
                link_to("review", "Answer disputes", **filters_in_address() | {"status": "disputed"})
            if requests:
                link_to("manage", "Answer requests")
    if doubted := count_trips(store, viewer, TripSearch(queue=Queue.MAYBE_NOT_DRIVEN)):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            words = (
                f"**{counted(doubted, 'trip')} may not have been driven**, and will be in no score until you decide."
            )
            st.markdown(f":material/directions_bus: {words}", width="stretch")
            link_to("manage", "Decide")
