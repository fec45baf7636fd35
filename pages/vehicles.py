"""Every vehicle: when it last reported, how far it went and who drove it."""

import time
from functools import partial

import pandas as pd
import streamlit as st

from drivelens.roster import Roster
from drivelens.scoring.periods import Period
from drivelens.services.devices import QUIET_DAYS
from drivelens.services.scoring.scores import chosen_days
from drivelens.services.staff.rosters import list_rosters
from drivelens.services.staff.staff_lists import roster_in_words
from drivelens.services.vehicles import vehicle_states, vehicle_use
from drivelens.units import DAY_S
from pages.parts.context import current_store, current_viewer
from pages.parts.filters import days_in_address, header, pick_days, wanted_selection
from pages.parts.fleet.notices import warn_of_quiet
from pages.parts.formats import Formats, current_formats
from pages.parts.layout import empty_state, heading
from pages.parts.links import link_to
from pages.parts.manage.choosing import select_rows
from pages.parts.manage.rosters import edit_roster, offer_assigning
from pages.parts.text import counted, plain

LEAD = "When each vehicle last reported, how far it went and who drives it."


def show() -> None:
    store, viewer = current_store(), current_viewer()
    states = vehicle_states(store, viewer)
    if states.empty:
        heading("Vehicles", LEAD)
        advice = "Type a vehicle's name when you import its trips, or load a spreadsheet of your vehicles."
        with empty_state("No vehicles yet", advice, "local_shipping"):
            link_to("import", "Import trips")
            link_to("manage", "Load a spreadsheet", "table", section="Spreadsheet")
        return
    period = chosen_days(store, viewer, wanted_selection())
    with header("Vehicles", LEAD):
        pick_days(period)
    _warn(states, period)
    offer_assigning()
    editor = st.container()  # above the list, which may fill the screen
    editor.caption("Click a vehicle to set its usual driver and shifts. Private trips are left out.")
    for vehicle_id in _show_list(states.sort_values("quiet", ascending=False, kind="stable"), period):
        with editor, st.card(f"Who drives {plain(states.at[vehicle_id, 'name'])}", height="content"):
            edit_roster(vehicle_id)
            link_to("trips", "Its trips", vehicle=vehicle_id, **days_in_address())
    link_to("manage", "Load drivers and shifts from a spreadsheet", "table", section="Spreadsheet")


def _warn(states: pd.DataFrame, period: Period) -> None:
    warn_of_quiet(states)
    newest = states["reported_at"][~states["simulated"]].max()
    if time.time() - newest > QUIET_DAYS * DAY_S:
        st.caption(f"The newest report from any vehicle came on {Formats.day(newest, period.zone)}.")


def _show_list(states: pd.DataFrame, period: Period) -> list[int]:
    store, viewer, formats = current_store(), current_viewer(), current_formats()
    use, rosters = vehicle_use(store, viewer, period).reindex(states.index), list_rosters(store, viewer)
    reports = ["Never" if pd.isna(at) else formats.moment(at, period.zone) for at in states["reported_at"]]
    unassigned = [f"{counted(count, 'trip')} with no driver" if count > 0 else "" for count in use["unassigned"]]
    columns = {
        "Vehicle": states["name"] + states["simulated"].map({True: " (simulated)", False: ""}),
        "Last report": [
            f"⚠ Quiet since {at}" if quiet else at for at, quiet in zip(reports, states["quiet"], strict=True)
        ],
        "Distance": formats.in_distance(use["distance_m"].fillna(0)),
        "Trips": use["trips"].fillna(0),
        "Drivers": [", ".join(filter(None, both)) for both in zip(use["drivers"].fillna(""), unassigned, strict=True)],
        "New trips go to": [roster_in_words(rosters.get(one, Roster())) or None for one in states.index],
    }
    number = partial(st.column_config.NumberColumn, alignment="left")
    config = {"Distance": number(format=f"%,.0f {formats.distance_unit}"), "Trips": number(format="%,d")}
    return select_rows(pd.DataFrame(columns), "vehicles", config)
