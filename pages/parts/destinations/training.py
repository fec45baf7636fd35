"""Making a destination model, and choosing among those that are kept."""

from functools import partial

import streamlit as st

from drivelens.destination.methods import BEST, METHODS, VARIANTS
from drivelens.destination.model import DestinationModel, open_model
from drivelens.destination.reading import read_whole_trips
from drivelens.services.jobs import is_running
from drivelens.services.learning import destination_training as training
from drivelens.services.learning import destinations
from pages.parts.actions import Change, action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.destinations.choosing import FILES, SAMPLE_FLEET, stored_sources
from pages.parts.destinations.model import show_source
from pages.parts.models.comparisons import show_losses
from pages.parts.models.kept import SCOPE, choose_model, delete_button, download_model, load_model_file
from pages.parts.text import plain
from pages.parts.uploads import upload_tables

MODEL_FILE = "A model file"
FILE_HELP = (
    "Upload trip logs, or a table with a row for each trip: `start_time`, `origin_latitude`, `origin_longitude`, "
    "`destination_latitude`, `destination_longitude` and, if you have them, `driver_id`, `vehicle_id` and `end_time`."
)
DOWNLOAD_HINT = "The file shows where drivers live, so keep it safe. DriveLens cannot erase a downloaded copy."


def show_training(model: DestinationModel | None) -> None:
    with st.card("Train a model", caption="The new model is used at once. Your earlier models are kept."):
        _make()
    _show_kept()
    if model and model.card.losses:
        _show_losses(model)


def _make() -> None:
    store, viewer = current_store(), current_viewer()
    sources = [*stored_sources(), FILES, MODEL_FILE]
    source = st.pills(
        "Start from", sources, default=sources[0], required=True, wrap=True, key="start", bind="query-params"
    )
    if source == MODEL_FILE:
        load_model_file(training.load_model_file, "destination-file")
        return
    variant = st.selectbox("Method", VARIANTS, format_func=_variant_name, width=340)
    st.caption(plain(VARIANTS[variant]))
    start: Change = partial(training.start_training, variant=variant, simulated=source == SAMPLE_FLEET)
    if source == FILES:
        st.caption(FILE_HELP)
        files = upload_tables("Trips", "destination-files", lambda path, reading: read_whole_trips([path], reading))
        if files is None:
            return
        start = partial(training.start_training_on_files, variant=variant, paths=files.paths, reading=files.reading)
    action_button("Train", start, type="primary", disabled=is_running(store, viewer, training.JOB))


def _variant_name(variant: str) -> str:
    return "Choose the best for me" if variant == BEST else METHODS[variant].title


def _show_kept() -> None:
    store, viewer, key = current_store(), current_viewer(), "destination-kept"
    if not (kept := destinations.kept_models(store, viewer)):
        return
    caption = "A model is kept until you delete it, or until one of its trips is deleted or made private."
    with st.card("Your models", caption=caption, key=key):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = choose_model(kept, key)
            file = destinations.open_model(store, viewer, chosen.id)
            use, done = partial(destinations.use_model, model_id=chosen.id), "That model is now in use."
            action_button("Use this model", use, done, scope=SCOPE, type="primary", disabled=chosen.in_use)
            download_model(file, "destination", key, DOWNLOAD_HINT)
            consequence = "Your newest other model will be used instead." if chosen.in_use and len(kept) > 1 else ""
            delete_button(partial(destinations.delete_model, model_id=chosen.id), key, consequence)
        show_source(open_model(file))


def _show_losses(model: DestinationModel) -> None:
    """One method at a time, since their losses have different units."""
    with st.expander("Training curves of the model in use"):
        names = list(model.card.losses)
        name = st.selectbox("Curves of", names, width=420) if len(names) > 1 else names[0]
        show_losses({name: model.card.losses[name]}, "destination")
