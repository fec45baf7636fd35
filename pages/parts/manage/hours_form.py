"""Setting a vehicle's working hours."""

from datetime import time
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import streamlit as st

from drivelens.live.hours import WorkingHours
from drivelens.roster import WEEKDAYS
from drivelens.services import Store, Viewer
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.staff.people import list_vehicles
from drivelens.services.working_hours import hours_by_vehicle, set_working_hours
from pages.parts.actions import act, fresh
from pages.parts.context import current_policy, current_store


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


def show_hours(vehicle_id: int) -> None:
    store = current_store()
    saved, zone = hours_by_vehicle(store).get(vehicle_id), str(fleet_zone(store, current_policy()))
    if zone == "UTC" and st.context.timezone in _zones():  # a fleet with no trips has no zone yet
        zone = str(st.context.timezone)
    hours = saved or WorkingHours(weekdays=frozenset(range(5)), start=time(7), end=time(18), zone=ZoneInfo(zone))
    summary = f"{hours.start:%H:%M} to {hours.end:%H:%M}" if saved else "at all times"
    with st.expander(f"Working hours: {summary}"), st.form(fresh(f"hours-{vehicle_id}"), border=False):
        st.caption("Outside these hours the vehicle is hidden on Live, and trips that begin then are private.")
        days = st.pills(
            "Days", range(7), selection_mode="multi", default=sorted(hours.weekdays), format_func=WEEKDAYS.__getitem__
        )
        with st.container(horizontal=True):
            start, end = st.time_input("From", hours.start), st.time_input("Until", hours.end)
        zone = st.selectbox("Time zone", _zones(), _zones().index(str(hours.zone)))
        for_all = st.checkbox("For every vehicle")

        def save(store: Store, viewer: Viewer, chosen: WorkingHours | None) -> None:
            vehicle_ids = list_vehicles(store, viewer)["id"].tolist() if for_all else [vehicle_id]
            set_working_hours(store, viewer, vehicle_ids, chosen)

        with st.container(horizontal=True):
            saving = st.form_submit_button("Save the hours")
            clearing = st.form_submit_button("Work at all times", disabled=saved is None)
        if saving or clearing:
            typed = WorkingHours(weekdays=frozenset(days), start=start, end=end, zone=ZoneInfo(zone))
            act(lambda store, viewer: save(store, viewer, typed if saving else None), "Saved, for trips from now on.")
