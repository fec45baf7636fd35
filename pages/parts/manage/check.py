"""Checking the stored data for damage."""

import pandas as pd
import streamlit as st

from drivelens.services.checking import JOB_KIND, MEND_MODELS, MEND_REGIONS, MEND_SAMPLES, Checked, start_check
from drivelens.services.jobs import latest_job
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.jobs import show_job
from pages.parts.text import counted, listed, plain


def offer_check() -> None:
    with st.card("Check for damage", icon=":material/fact_check:"):
        st.markdown("Reads all stored data, and lists any trips, models or maps that are damaged or missing.")
        job = latest_job(current_store(), current_viewer(), JOB_KIND)
        if show_job(job) and job:
            _show(Checked.model_validate(job.result))
        action_button("Check the stored data", start_check, disabled=bool(job and job.running))


def _show(checked: Checked) -> None:
    if checked.sound:
        st.success(
            f"The last check found no damage in the database or in {counted(checked.sample_files, 'sample file')}."
        )
    if checked.imports:
        st.error(
            f"The last check found damaged or missing samples in {counted(checked.trip_count, 'trip')}. {MEND_SAMPLES}"
        )
        rows = [
            (damaged.file, *cells)
            for damaged in checked.imports
            for cells in [(str(trip.id), trip.date, trip.driver or "") for trip in damaged.trips] or [("", "", "")]
        ]
        st.dataframe(pd.DataFrame(rows, columns=["File", "Trip", "Date", "Driver"]), hide_index=True)
    if checked.models:
        st.error(f"These models are damaged or missing: {plain(listed(checked.models))}. {MEND_MODELS}")
    if checked.regions:
        st.error(f"The maps of these regions are damaged: {plain(listed(checked.regions))}. {MEND_REGIONS}")
