"""Saying that trips lie outside the chosen days, with one click to get there."""

import streamlit as st

from drivelens.scoring.periods import Period
from drivelens.services.scoring.other_days import OtherDays, other_days
from drivelens.services.scoring.scores import Selection
from drivelens.wording import counted
from pages.parts.context import current_store, current_viewer
from pages.parts.layout import empty_state


def offer_days(days: Period, primary: bool = True) -> None:
    """The other filters stay as they are."""
    wanted = {"from": days.first.isoformat(), "to": days.last.isoformat()}
    st.button(
        f"Show {days}",
        key="other-days",
        type="primary" if primary else "secondary",
        icon=":material/history:",
        on_click=lambda: st.query_params.update(wanted),
    )


def lead_elsewhere(other: OtherDays) -> None:
    with empty_state("No trips in these days", _held(other), "event_busy"):
        offer_days(other.latest)


def _held(other: OtherDays) -> str:
    return f"Other days hold {counted(other.trips, 'trip')}."


def show_other_days(selection: Selection, period: Period) -> None:
    """It stands out only when whole drivers are missing: older trips alone are what any fleet has."""
    other = other_days(current_store(), current_viewer(), selection, period)
    if other is None or (selection.first and not other.absent_drivers):  # whoever chose the days knows of the rest
        return
    with st.container(border=bool(other.absent_drivers), horizontal=True, vertical_alignment="center"):
        if other.absent_drivers:
            who = f"**{counted(other.absent_drivers, 'driver')} drove only outside these days.**"
            st.markdown(f"{who} {_held(other)}", width="stretch")
        else:
            st.caption(_held(other), width="stretch")
        offer_days(other.latest, primary=False)
