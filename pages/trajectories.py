"""Telling kinds of moving object apart from their tracks."""

from functools import partial
from pathlib import Path

import streamlit as st

from drivelens.learning.model_files import ModelFile
from drivelens.services.jobs import latest_job
from drivelens.services.learning import models
from drivelens.services.learning.models import TRACK_MODELS, KeptModel
from drivelens.services.learning.track_studies import JOB, delete_study, start_study, study_of, tracks_file
from drivelens.trajectory.study import Study
from drivelens.trajectory.tracks import read_tracks
from drivelens.trajectory.variants import VARIANTS
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.errors import explained
from pages.parts.jobs import show_job
from pages.parts.layout import heading, show_tabs
from pages.parts.models.cards import show_card
from pages.parts.models.kept import choose_model, delete_button, download_model, load_model_file
from pages.parts.trajectories.track_answers import show_answers
from pages.parts.trajectories.track_features import show_features
from pages.parts.trajectories.track_results import show_results
from pages.parts.trajectories.track_tables import show_tables
from pages.parts.uploads import upload_tables

SAMPLE, YOURS = "Sample set", "Your tracks"
LABELLED, MODEL_FILE = "Labelled tracks", "A model file"
STUDY_TABS = {"Results": show_results, "The paper's table": show_tables, "Features": show_features}
FILE_HELP = (
    "Upload a table with one row for each GPS fix, and the columns `trajectory_id`, `time`, `latitude`, `longitude` "
    "and `label`. Each label needs at least five tracks. Add a `driver_id` or `vehicle_id` column to test the model on "
    "drivers or vehicles that it did not learn from."
)
DOWNLOAD_HINT = "Use it with `drivelens trajectory predict`, or load it as the travel-mode model on the Models page."


def show() -> None:
    current_viewer().require_manager()
    heading(
        "Trajectories",
        "Train a model to tell kinds of moving object apart by their GPS tracks, such as cars, buses and walkers.",
    )
    job = latest_job(current_store(), current_viewer(), JOB)
    kept = models.kept_models(current_viewer(), TRACK_MODELS)
    source = st.segmented_control(
        "Tracks",
        [SAMPLE, YOURS],
        default=st.session_state.setdefault("first-tracks", YOURS if job or kept else SAMPLE),
        required=True,
        key="tracks",
        bind="query-params",
        label_visibility="collapsed",
    )
    if source == SAMPLE:
        study = _sample_study()
        _show_tabs(study.model, study, "sample")
        return
    with st.expander("Add another model" if kept else "Add a model", expanded=not kept):
        _add(busy=bool(job and job.running))
    show_job(job)
    if kept:
        _show_kept(kept)


@st.cache_resource(ttl=3600, show_spinner="Loading the tracks")
def _sample_study() -> Study:
    return Study.of_sample()


@st.cache_resource(max_entries=3, ttl=3600, show_spinner="Loading the tracks")
def _study(_model: ModelFile, tracks: Path) -> Study:
    return study_of(_model, tracks)


def _add(busy: bool) -> None:
    if st.pills("Start from", [LABELLED, MODEL_FILE], default=LABELLED, required=True) == MODEL_FILE:
        load_model_file(lambda store, viewer, *file: models.load_model_file(viewer, TRACK_MODELS, *file), "track-file")
        return
    st.caption(FILE_HELP)
    files = upload_tables("Labelled tracks", "labelled-tracks", lambda path, reading: read_tracks([path], reading))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        variant = st.selectbox("Classifier", list(VARIANTS), format_func=VARIANTS.__getitem__, width=300)
        action_button(
            "Train and compare",
            lambda store, viewer: files and start_study(store, viewer, files.paths, files.reading, variant),
            type="primary",
            disabled=busy or not files,
        )


def _show_kept(kept: list[KeptModel]) -> None:
    store, viewer = current_store(), current_viewer()
    buttons = st.container(horizontal=True, vertical_alignment="bottom")
    with buttons:
        chosen = choose_model(kept, "track-models")
    with explained():  # a damaged one can still be deleted
        model = models.open_model(viewer, TRACK_MODELS, chosen.id)
        with buttons:
            download_model(model, TRACK_MODELS, "track-model", DOWNLOAD_HINT)
        tracks = tracks_file(store, viewer, chosen.id)
        _show_tabs(model, _study(model, tracks) if tracks else None, chosen.id)
    with buttons:
        delete_button(partial(delete_study, model_id=chosen.id), "track-model")


def _show_tabs(model: ModelFile, study: Study | None, key: str) -> None:
    key = f"tracks-{key}"
    tabs = {title: partial(show, study, key) for title, show in STUDY_TABS.items()} if study else {}
    tabs.setdefault("Results", partial(_show_without_tracks, model, key))
    show_tabs(tabs | {"Classify new tracks": partial(show_answers, model, key)}, "tab", bind="query-params")


def _show_without_tracks(model: ModelFile, key: str) -> None:
    st.caption("The map and the features need the training tracks, which are kept for only a day after training here.")
    show_card(model.card, key)
