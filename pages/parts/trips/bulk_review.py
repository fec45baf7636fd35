"""Confirming or dismissing several events at once."""

from functools import partial

import pandas as pd
import streamlit as st

from drivelens.behaviours.registry import BEHAVIOUR_OF, LABELS, URGENT_KINDS
from drivelens.services import Store, Viewer
from drivelens.services.scoring import reviews
from drivelens.wording import Units, counted
from pages.parts.actions import act, action_button, fresh
from pages.parts.panels import rows_of
from pages.parts.trips.event_review import ask_verdict

_LAST = "review-decided-together"


def decided_together(head: pd.DataFrame) -> pd.DataFrame:
    """Those of a queue's events that need no answer of their own."""
    urgent = head["kind"].isin(URGENT_KINDS)
    return head[~urgent & (head["verdict"] == "unreviewed")]


def show_several(head: pd.DataFrame, count: int, units: Units) -> None:
    """`head` is the start of a queue of `count` events, with drivers' names and local times."""
    events = decided_together(head)
    notes = [
        "Tick the events to decide. The box in the heading ticks them all.",
        f"These are the worst {len(events):,} of {count:,}." * (count > len(head)),
        "Possible collisions and disputes are left out, because each needs its own answer." * (len(events) < len(head)),
    ]
    with st.card("Decide several", caption=" ".join(filter(None, notes)), height="content"):
        ticked = st.dataframe(
            _table(events, units),
            key=fresh(f"several-{hash(tuple(events['id']))}"),  # ticks are by row, so another list starts with none
            hide_index=True,
            column_config={"When": st.column_config.DatetimeColumn(format="ddd D MMM, HH:mm")},
            on_select="rerun",
            selection_mode="multi-row",
        )["selection"]["rows"]
        ids = events["id"].iloc[ticked].tolist()
        if decision := ask_verdict(fresh("several"), len(ids)):
            act(partial(_decide, ids, *decision), f"{counted(len(ids), 'event')} {decision[0]}.")


def offer_undo() -> None:
    """For the latest decision on several events."""
    if last := st.session_state.get(_LAST):
        verdict, review_ids = last
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"You {verdict} {counted(len(review_ids), 'event')}.", width="stretch")
            action_button("Undo these", partial(_undo, review_ids), "Undone.", icon=":material/undo:")


def _decide(ids: list[int], verdict: str, reason: str, store: Store, viewer: Viewer) -> None:
    st.session_state[_LAST] = verdict, reviews.decide_events(store, viewer, ids, verdict, reason)


def _undo(review_ids: list[int], store: Store, viewer: Viewer) -> None:
    reviews.undo_reviews(store, viewer, review_ids)
    del st.session_state[_LAST]


def _table(events: pd.DataFrame, units: Units) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Driver": events["driver"],
            "When": events["time"].dt.tz_localize(None),
            "Event": events["kind"].map(LABELS).astype(str),
            "Severity": events["severity"].astype(str).str.capitalize(),
            "What happened": [BEHAVIOUR_OF[event["kind"]].describe(event, units) for event in rows_of(events)],
        }
    )
