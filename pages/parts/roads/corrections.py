"""Correcting a road's limit from an episode of speeding, and the list of corrections."""

import math
from functools import partial

import streamlit as st

from drivelens.behaviours.base import EventRow
from drivelens.behaviours.speeding import SOURCE_WORDS
from drivelens.services.maps import road_rules
from pages.parts.actions import act, confirm, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.formats import current_formats
from pages.parts.layout import empty_state
from pages.parts.links import link_to
from pages.parts.panels import paged
from pages.parts.text import plain

UNNAMED = "A road with no name"
LISTED = 20


def ask_limit(label: str, limit: float | None, hint: str | None = None) -> float | None:
    """In the policy's unit on the screen, and in m/s here."""
    formats = current_formats()
    shown = None if limit is None or not math.isfinite(limit) else round(formats.in_speed(limit))
    typed = st.number_input(f"{label}, {formats.speed_unit}", 0, None, shown, 5, help=hint)
    return None if typed is None else typed * formats.metres_per_s


def offer_correction(event: EventRow) -> None:
    """For a row of an event table. Only a road's limit can be corrected, and only by a manager."""
    of_a_road = event["limit_source"] in SOURCE_WORDS and current_viewer().manager and event["kind"] == "speeding"
    if of_a_road and st.button("Correct the limit", icon=":material/edit_road:", type="tertiary", key="correct-limit"):
        _correct_limit(int(event["trip_id"]), event["start_s"], event["peak_s"], event["end_s"], event["limit"])


@st.dialog("Correct this road's limit")
def _correct_limit(trip_id: int, start_s: float, peak_s: float, end_s: float, limit: float) -> None:
    """Seconds count from the trip's start."""
    parts = road_rules.correctable_parts(current_store(), current_viewer(), trip_id, start_s, peak_s, end_s)
    if not parts:
        st.markdown(
            "This happened off the mapped roads. To set a limit here, draw a zone or change the one that is there."
        )
        link_to("roads", "Zones", section="Zones")
        return
    formats, street = current_formats(), plain(parts[0].street or UNNAMED)
    st.markdown(f"**{street}** gets the new limit {parts[0].scope}. Its trips are scored again, past and future.")
    titles = ("Where this speeding happened", "All of the street nearby that has the same limit")
    with st.form(fresh("correction"), border=False):
        new = ask_limit("The real limit", limit)
        chosen = st.radio(
            "For", range(len(parts)), format_func=lambda at: f"{titles[at]} ({formats.distance(parts[at].metres)})"
        )
        reason = st.text_input("Reason", placeholder="The sign changed in May", max_chars=500)
        if st.form_submit_button("Save and score again", type="primary"):
            change = partial(road_rules.correct_limit, part=parts[chosen], limit=new or 0.0, reason=reason)
            act(change, f"{street} is corrected. Its trips are being scored again.")


def show_corrections() -> None:
    corrections, formats = road_rules.list_corrections(current_store(), current_viewer()), current_formats()
    if not corrections:
        advice = "If the map has a limit wrong, open a speeding event on that road in Review, and correct it there."
        with empty_state("No limit has been corrected", advice, "edit_road"):
            link_to("review", "Review")
        return
    with paged(len(corrections), LISTED, "corrections") as rows:
        for one in corrections[rows]:
            street = plain(one.street or UNNAMED)
            facts = filter(
                None, [one.scope.capitalize(), formats.day(one.created_at, "UTC"), plain(one.author), plain(one.reason)]
            )
            with st.container(
                border=True, horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
            ):
                st.markdown(f"**{street}**: {formats.speed(one.limit)}  \n:gray[{' · '.join(facts)}]")
                if st.button("Undo", key=f"undo-correction-{one.id}", icon=":material/undo:"):
                    warning = f"**{street}** goes back to the limit it had before, and its trips are scored again."
                    undo = partial(road_rules.undo_correction, correction_id=one.id)
                    confirm("Undo this correction?", warning, "Undo it", undo, "Undone.")
