"""Deciding on one event: a manager confirms or dismisses it, its driver disputes it, and either can be undone."""

from collections.abc import Callable
from datetime import tzinfo
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from drivelens.behaviours.registry import LABELS
from drivelens.services import Store, Viewer
from drivelens.services.scoring import reviews
from drivelens.services.scoring.policies import fleet_zone
from pages.parts.actions import Change, act, fresh
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.formats import Formats, duration
from pages.parts.links import url_of
from pages.parts.panels import rows_of, show_panel
from pages.parts.text import plain

BADGES = {"confirmed": "red", "dismissed": "green", "disputed": "orange"}
LAPSED = "Reviews of events that are no longer found"
WHY_LAPSED = "A newer analysis or a changed policy no longer finds these events, so they do not count."

Act = Callable[[Change], None]


def show_verdict(event_id: int, after: Callable[[], None] = lambda: None) -> None:
    """`after` is called once a decision is stored, before the page runs again."""
    event_id, viewer = int(event_id), current_viewer()
    event, log = reviews.load_event(current_store(), viewer, event_id)

    def decide(change: Change) -> None:
        def change_and_stay(store: Store, viewer: Viewer) -> None:
            change(store, viewer)
            after()

        act(change_and_stay)

    _show_log(log, viewer, decide)
    if event["verdict"] == "unreviewed" and log["undone_at"].isna().any():
        st.caption("This has since turned out much longer than what was reviewed, so it needs a new decision.")
    key = fresh(f"verdict-{event_id}")
    if viewer.manager and event["verdict"] in ("unreviewed", "disputed"):
        if decision := ask_verdict(key):
            give = reviews.confirm_event if decision[0] == "confirmed" else reviews.dismiss_event
            decide(lambda store, viewer: give(store, viewer, event_id, decision[1]))
    elif any(st.session_state.get(f"{key}-{answer}") for answer in ("yes", "no")):  # pressed on a screen left open
        st.warning("This event had already been decided, so your decision was not saved. To change it, press **Undo**.")
    elif not viewer.manager and event["verdict"] in ("unreviewed", "confirmed"):
        with st.form(key, border=False):
            advice = "A manager will look at it. The event counts until they dismiss it."
            reason = st.text_input("Is this event wrong or unfair? Say why.", key=f"{key}-why", help=advice)
            if st.form_submit_button("Dispute", icon=":material/flag:"):
                decide(partial(reviews.dispute_event, event_id=event_id, reason=reason))


def show_reviews(log: pd.DataFrame, zone: tzinfo, link: Callable[[int], str], key: str = "decisions") -> None:
    """Rows of the review log, each of which leads to its event or, if that is no longer found, to its trip."""
    when = [Formats.moment(moment, zone) for moment in log["created_at"]]
    lapsed = reviews.are_lapsed(current_store(), current_viewer(), log)
    links = [
        url_of("trips", trip=trip_id) if gone else link(event_id)
        for trip_id, event_id, gone in zip(log["trip_id"], log["event_id"], lapsed, strict=True)
    ]
    show_panel("driver.decisions", rows_of(log.assign(when=when, lapsed=lapsed, link=links)), key=key)


def show_lapsed(trip_id: int, trip_start: float) -> None:
    """A trip's reviews that have lost their event, and so can be read nowhere else on its page."""
    if (log := reviews.lapsed_on_trip(current_store(), viewer := current_viewer(), trip_id)).empty:
        return
    with st.card(LAPSED, caption=WHY_LAPSED):
        for _, entries in log.groupby(["kind", "started_at"], sort=False):
            kind, started_at = entries[["kind", "started_at"]].iloc[0]
            st.markdown(f"**{LABELS[kind]}**, {duration(max(started_at - trip_start, 0))} into the trip")
            _show_log(entries, viewer, act)


def ask_verdict(key: str, count: int | None = None) -> tuple[str, str] | None:
    """A manager's verdict and their words, once they press a button. `count` is given for several events."""
    number = f" {count:,}" if count else ""
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    with st.form(key, border=False, enter_to_submit=False), st.container(horizontal=True):
        note = st.text_input("Note", key=f"{key}-note", placeholder="Note", **hidden).strip()
        reasons, prompt = reviews.DISMISSAL_REASONS, "Reason to dismiss"
        reason = st.selectbox("Reason", reasons, None, key=f"{key}-reason", placeholder=prompt, width=215, **hidden)
        with st.container(horizontal=True, width="content"):
            submit = partial(st.form_submit_button, disabled=count == 0)
            dismissed = submit(f"Dismiss{number}", key=f"{key}-no", icon=":material/close:")
            confirmed = submit(f"Confirm{number}", key=f"{key}-yes", type="primary", icon=":material/check:")
    if dismissed:
        return "dismissed", note if reason in (None, reviews.OTHER) else ". ".join(filter(None, [reason, note]))
    return ("confirmed", note) if confirmed else None


def _show_log(log: pd.DataFrame, viewer: Viewer, decide: Act) -> None:
    zone = fleet_zone(current_store(), current_policy())
    for entry in log.to_dict("records"):
        verdict, stands = entry["verdict"], pd.isna(entry["undone_at"])
        undo, undone = ("Withdraw", "withdrawn") if verdict == "disputed" else ("Undo", "undone")
        words = f":{BADGES[verdict] if stands else 'gray'}-badge[{verdict.capitalize()}] {plain(entry['reason'])}"
        by = f"{plain(entry['author'])}, {Formats.moment(entry['created_at'], zone)}"
        if not stands:
            by += f" · {undone} by {plain(entry['undone_by'])}, {Formats.moment(entry['undone_at'], zone)}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{words}  \n:small[:gray[{by}]]", width="stretch")
            may_undo = stands and reviews.may_undo(viewer, verdict, entry["author"])
            if may_undo and st.button(undo, key=f"undo-{entry['id']}", icon=":material/undo:"):
                decide(partial(reviews.undo_review, review_id=entry["id"]))
