"""Setting a vehicle's usual driver and shifts, and giving them the trips that are already stored."""

from dataclasses import replace
from datetime import time
from functools import partial

import streamlit as st

from drivelens.roster import WEEKDAYS, Hours, Roster
from drivelens.services.staff import people, rosters
from pages.parts.actions import Change, act, action_button, confirm, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.text import counted, plain

USUAL_HELP = "This driver gets the vehicle's new trips, unless the log names a driver or someone else is on shift."
SCOPE = "roster"  # so that the vehicle stays picked after each change
CHOOSE = "Choose, or type a new name"


def edit_roster(vehicle_id: int) -> None:
    store, viewer, key = current_store(), current_viewer(), fresh(f"roster-{vehicle_id}", SCOPE)
    roster = rosters.list_rosters(store, viewer).get(vehicle_id, Roster())
    names = people.list_drivers(store, viewer)["name"].tolist()

    def saving(changed: Roster[str]) -> Change:
        return partial(rosters.set_roster, vehicle_id=vehicle_id, roster=changed)

    st.session_state.setdefault(usual_key := f"{key}-usual-{roster.usual}", roster.usual)
    usual = st.selectbox(
        "Usual driver", names, None, key=usual_key, help=USUAL_HELP, placeholder=CHOOSE, accept_new_options=True
    )
    if usual != roster.usual:
        action_button("Save usual driver", saving(replace(roster, usual=usual)), "Saved.", scope=SCOPE, type="primary")
    for driver, hours in roster.shifts:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(driver)}** · {plain(hours)}", width="stretch")
            others = replace(roster, shifts=[shift for shift in roster.shifts if shift != (driver, hours)])
            own_key = f"{key}-{driver}-{hours}"  # not its place in the list, which another tab may have changed
            action_button("Remove", saving(others), "Shift removed.", own_key, SCOPE, type="tertiary")
    with st.expander("Add a shift"), st.form(f"{key}-shift", border=False):
        on_shift = st.selectbox("Driver", names, None, placeholder=CHOOSE, accept_new_options=True)
        days = st.pills("Starts on", WEEKDAYS, selection_mode="multi", default=WEEKDAYS[:5])
        with st.grid(2):
            start, end = st.time_input("From", time(6)), st.time_input("Until", time(18))
        st.caption("In local time, every week. A shift may run past midnight.")
        if st.form_submit_button("Add shift"):
            hours = Hours(frozenset(map(WEEKDAYS.index, days)), *(60 * one.hour + one.minute for one in (start, end)))
            if on_shift:
                act(saving(replace(roster, shifts=[*roster.shifts, (on_shift, hours)])), "Shift added.", SCOPE)
            else:
                st.error("Choose the shift's driver.")


def offer_assigning() -> None:
    """Shows nothing unless usual drivers or shifts account for trips that have no driver."""
    if not (count := rosters.count_assignable(current_store(), current_viewer())):
        return
    trips = counted(count, "stored trip")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/badge: **{trips} with no driver** match a usual driver or shift.", width="stretch")
        asked = st.button("Assign them", type="primary")
    if asked:
        warning = "Today's usual drivers and shifts are used, even for old trips. Trips with a driver stay as they are."
        confirm(f"Assign {trips}?", warning, "Assign", rosters.assign_by_roster, _assigned)


def _assigned(count: int) -> str:
    return f"{counted(count, 'trip')} assigned."
