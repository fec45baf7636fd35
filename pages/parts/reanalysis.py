"""Analysing stored trips again."""

import streamlit as st

from drivelens.services.jobs import latest_job
from drivelens.services.reanalysis import start_reanalysis, trips_of_other_models
from drivelens.services.trips import has_trips
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.jobs import show_job
from pages.parts.text import counted


def note_other_models() -> None:
    """Says how many trips hold another model's results, for as long as any do, and offers to analyse them again."""
    job = latest_job(current_store(), current_viewer(), "reanalysis")
    show_job(job)
    if not (job and job.running) and (count := trips_of_other_models(current_store())):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(_other_models(count), icon=":material/history:")
            action_button("Analyse stored trips again", start_reanalysis, type="primary")


def offer_reanalysis() -> None:
    store, viewer = current_store(), current_viewer()
    job = latest_job(store, viewer, "reanalysis")
    done, busy = show_job(job), bool(job and job.running)
    if not busy and (count := trips_of_other_models(store)):
        st.warning(_other_models(count), icon=":material/history:")
    elif done and job and job.result is not None:
        st.success(f"Analysed {counted(job.result, 'trip')} again.")
    action_button("Analyse every trip again", start_reanalysis, disabled=busy or not has_trips(store, viewer))


def _other_models(count: int) -> str:
    return (
        f"A model that is no longer in use analysed {counted(count, 'stored trip')}. "
        "Analyse them again to bring them up to date. Your reviews are kept."
    )
