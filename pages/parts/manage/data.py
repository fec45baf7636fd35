"""How long data is kept, the sample fleet, analysing again, checks and backups."""

from functools import partial

import streamlit as st

from drivelens.services import retention
from drivelens.services.demo_fleet import has_sample_fleet, remove_sample_fleet, start_loading
from drivelens.services.jobs import latest_job
from pages.parts.actions import act, action_button, confirm, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.formats import current_formats
from pages.parts.jobs import show_job
from pages.parts.manage.check import offer_check
from pages.parts.reanalysis import offer_reanalysis
from pages.parts.text import counted

SUGGESTED_DAYS = 365


def show_data() -> None:
    with st.grid(2, min_column_width=320):
        _retention()
        _sample_fleet()
        _reanalysis()
        offer_check()
        with st.card("Backups", icon=":material/backup:"):
            st.markdown("Backups include private trips, so you make and restore them with commands on the server:")
            st.code("drivelens backup fleet.zip\ndrivelens restore fleet.zip", language=None)


def _retention() -> None:
    store = current_store()
    days = retention.retention_days(store)
    with st.card("How long data is kept", icon=":material/auto_delete:"):
        st.markdown(
            f"Trips and camera sessions are deleted after **{counted(days, 'day')}**."
            if days
            else "Everything is kept."
        )
        if st.toggle("Delete old trips and sessions", days is not None, key=fresh("retention")):
            wanted = st.number_input("Days to keep", 1, 36_500, days or SUGGESTED_DAYS, key=fresh("days"), width=200)
            preview = _preview(retention.preview_retention(store, current_viewer(), wanted))
            st.caption(preview)
            if st.button("Apply", type="primary", disabled=wanted == days):
                warning = f"{preview} From now on, older ones are deleted automatically. This cannot be undone."
                change = partial(retention.set_retention, days=wanted)
                confirm(
                    f"Keep only {counted(wanted, 'day')}?",
                    warning,
                    "Delete and apply",
                    change,
                    "Old data will be deleted.",
                )
        elif days:
            act(partial(retention.set_retention, days=None), "Everything is kept from now on.")


def _preview(expired: retention.Expired) -> str:
    if not expired.trips and not expired.sessions:
        return "Nothing is that old yet."
    return (
        f"This deletes {counted(expired.trips, 'trip')} ({current_formats().distance(expired.distance_m)}, "
        f"{counted(expired.drivers, 'driver')}) and {counted(expired.sessions, 'camera session')} now."
    )


def _sample_fleet() -> None:
    store = current_store()
    with st.card("Sample fleet", icon=":material/local_shipping:"):
        st.markdown("A dozen simulated drivers over four weeks, in an invented town.")
        job = latest_job(store, current_viewer(), "sample_fleet")
        show_job(job)
        if job and job.running:
            return
        if not has_sample_fleet(store):
            action_button("Load the sample fleet", start_loading)
        elif st.button("Remove the sample fleet"):
            warning = "Its drivers and vehicles and all simulated trips are deleted. Your own data stays as it is."
            confirm("Remove the sample fleet?", warning, "Remove it", remove_sample_fleet, "Sample fleet removed.")


def _reanalysis() -> None:
    with st.card("Analyse again", icon=":material/refresh:"):
        st.markdown("Looks for events in every trip again, which you need after a change of model. Reviews are kept.")
        offer_reanalysis()
