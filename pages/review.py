"""A queue of events to confirm or dismiss."""

from dataclasses import replace
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from drivelens.behaviours.registry import LABELS, ON_TRIPS
from drivelens.handouts import exports, labels
from drivelens.scoring.display import units_of
from drivelens.scoring.queue import PRESSING, QUEUES
from drivelens.services.scoring import reviews
from drivelens.services.scoring.other_days import latest_event_days
from drivelens.services.scoring.review_queue import review_queue
from drivelens.services.scoring.scores import Fleet, fleet_scores
from drivelens.services.staff.people import list_drivers, list_groups, list_vehicles
from drivelens.services.trips import has_trips
from drivelens.wording import counted
from pages.parts.context import current_store, current_viewer
from pages.parts.downloads import download_file, download_table
from pages.parts.errors import explained
from pages.parts.filters import (
    filters_in_address,
    header,
    names_by_id,
    pick,
    pick_days,
    wanted_choice,
    wanted_selection,
)
from pages.parts.fleet.elsewhere import offer_days
from pages.parts.layout import empty_state, heading, show_folded
from pages.parts.links import url_of, wanted_id
from pages.parts.panels import paged, rows_of, show_panel
from pages.parts.roads.notices import show_matching
from pages.parts.sample_fleet import offer_sample_fleet
from pages.parts.trips.bulk_review import decided_together, offer_undo, show_several
from pages.parts.trips.event_detail import show_event
from pages.parts.trips.event_review import LAPSED, WHY_LAPSED, show_reviews

PAGE_ROWS = 8
MAX_PAGES = 50  # nobody reviews further down than this without narrowing the queue
LOG_ROWS = 10
LEAD = "Confirm or dismiss events. A dismissed event stops counting at once."
TITLES = {PRESSING: "Serious only", "open": "All to review"}
_PLACE = "review-place"


def show() -> None:
    store, viewer, wanted = current_store(), current_viewer(), wanted_selection()
    viewer.require_manager()
    if not has_trips(store, viewer):
        heading("Review", LEAD)
        offer_sample_fleet()
        return
    fleet = fleet_scores(store, viewer, replace(wanted, driver_id=None))
    names = names_by_id(list_drivers(store, viewer))
    status, behaviour = wanted_choice("status", QUEUES) or PRESSING, wanted_choice("behaviour", ON_TRIPS)
    with header("Review", LEAD):
        pick_days(fleet.period)
        pick("status", {name: TITLES.get(name, name.capitalize()) for name in QUEUES}, status)
        pick("driver", names, wanted.driver_id, "All drivers")
        if wanted.group_id:  # these two are chosen on Fleet
            pick("group", names_by_id(list_groups(store, viewer)), wanted.group_id, "All groups")
        if wanted.vehicle_id:
            pick("vehicle", names_by_id(list_vehicles(store, viewer)), wanted.vehicle_id, "All vehicles")
        pick("behaviour", {name: LABELS[name] for name in ON_TRIPS}, behaviour, "All behaviours")
    show_matching()
    head, count = review_queue(store, viewer, fleet, status, behaviour, wanted.driver_id, PAGE_ROWS * MAX_PAGES)
    milder = 0
    if status == PRESSING:
        milder = review_queue(store, viewer, fleet, "open", behaviour, wanted.driver_id, 1)[1] - count
    offer_undo()
    if count or wanted_id("event") is not None:
        if _show_choices(len(decided_together(head)), milder, status):
            show_several(head, count, units_of(fleet.driving.policy))
        else:
            _show_queue(fleet, head, count)
    elif milder:
        advice = "No possible collision, dispute or severe event is waiting. Less serious ones count without a review."
        with empty_state("Nothing serious to review", advice, "task_alt"):
            _offer_milder(milder)
    else:
        _show_no_events(fleet, "open" if status == PRESSING else status, behaviour, wanted.driver_id)
    _show_log(fleet)


def _show_choices(together: int, milder: int, status: str) -> bool:
    """Says what the queue holds. Returns whether several events are to be decided at once."""
    if "unreviewed" not in QUEUES[status]:
        return False
    with st.container(horizontal=True, vertical_alignment="center"):
        holds = "possible collisions, disputes and severe events" if status == PRESSING else "every undecided event"
        st.markdown(f":gray[Showing {holds}.]", width="stretch")
        if milder:
            _offer_milder(milder)
        return together > 0 and st.toggle("Decide several at once", key="review-several")


def _offer_milder(milder: int) -> None:
    label = f"Also show {counted(milder, 'less serious event')}"
    st.button(label, on_click=lambda: st.query_params.update(status="open"))


def _show_no_events(fleet: Fleet, status: str, behaviour: str | None, driver_id: int | None) -> None:
    title = "Nothing to review" if status == "open" else f"No {status} events"
    trips = fleet.driving.trips[fleet.in_period.chosen]
    trips = trips if driver_id is None else trips[trips["driver_id"] == driver_id]
    why = "Harsh events could not be measured on these trips. " * (status == "open" and not trips["measurable_m"].any())
    why = "These days hold no trips. " if trips.empty else why
    if days := latest_event_days(current_store(), current_viewer(), fleet, status, behaviour, driver_id):
        found = "events to review" if status == "open" else "such events"
        with empty_state(f"{title} in these days", f"{why}Other days have {found}.", "event_busy"):
            offer_days(days)
    else:
        empty_state(title, f"{why}Other days have no such events either.", "task_alt")


def _show_queue(fleet: Fleet, head: pd.DataFrame, count: int) -> None:
    event_id = wanted_id("event")
    ids, event = head["id"].tolist(), None
    detail, listing = st.columns([5, 2])
    with detail, explained():  # a stale link must not take the queue with it
        event, _ = reviews.load_event(current_store(), current_viewer(), event_id or ids[0])
    order, chosen = "The most serious first", None if event is None else event["id"]
    card = listing.card(counted(count, "event"), caption=order if count else "The queue is empty.", height="content")
    with card, paged(len(head), PAGE_ROWS, "queue") as rows:
        show_panel("driver.events", rows_of(head[rows]), units_of(fleet.driving.policy), _link, chosen, key="queue")
    if event is not None:
        with detail, explained(), show_event(event, fleet.period):
            _offer_next(event["id"], ids)


def _offer_next(event_id: int, ids: list[int]) -> None:
    """A decided event leaves the queue, so its place is remembered: those that were passed over stay behind."""
    if event_id in ids:
        st.session_state[_PLACE] = {event_id: ids.index(event_id)}
    place = st.session_state.get(_PLACE, {}).get(event_id, 0)
    if following := [other for other in ids[place:] if other != event_id]:
        kind: Literal["primary", "secondary"] = "secondary" if event_id in ids else "primary"
        st.button("Next", type=kind, icon=":material/arrow_forward:", on_click=_open, args=(following[0],))


def _open(event_id: int) -> None:
    st.query_params["event"] = str(event_id)


def _link(event_id: int) -> str:
    return url_of("review", event=event_id, **filters_in_address())


def _show_log(fleet: Fleet) -> None:
    store, viewer = current_store(), current_viewer()
    log = reviews.review_log(store, viewer, LOG_ROWS)
    if log.empty:
        return
    with st.card("Latest reviews", caption="Open one to see its history, or to undo it"):
        show_reviews(log, fleet.period.zone, _link)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Download all reviews", width="content")
            download_table("reviews", partial(exports.reviews_table, store, viewer), "log")
            st.caption("To train a model on your reviews", width="content")
            make, nothing = partial(labels.training_labels, store, viewer), not labels.reviewed_trips(store, viewer)
            download_file("Labels for training", "reviewed-trips.parquet", make, "labels", disabled=nothing)
    show_folded(LAPSED, partial(_show_lapsed, fleet), "lapsed-reviews")


def _show_lapsed(fleet: Fleet) -> None:
    if (log := reviews.lapsed_reviews(current_store(), current_viewer())).empty:
        st.caption("There are none. Every review still has its event.")
        return
    st.caption(f"{counted(len(log), 'review')}, from any day. {WHY_LAPSED}")
    with paged(len(log), LOG_ROWS, "lapsed") as rows:
        show_reviews(log[rows], fleet.period.zone, _link, "lapsed")
