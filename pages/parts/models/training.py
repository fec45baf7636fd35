"""Training a model on labelled files, rerunning its paper's comparisons, or bringing a model file."""

from functools import partial
from pathlib import Path

import streamlit as st

from drivelens.ingest import NO_OPTIONS, ReadOptions, read_file
from drivelens.ingest.research_data import read_table
from drivelens.learning.registry import FAMILY_OF
from drivelens.services.jobs import is_running, latest_job
from drivelens.services.learning import models
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.jobs import show_job
from pages.parts.models.cards import show_comparisons
from pages.parts.models.kept import load_model_file
from pages.parts.models.slots import SLOTS
from pages.parts.text import counted, plain
from pages.parts.uploads import Uploads, upload_tables

YOURS, SAMPLE, MODEL_FILE = "Your labelled files", "The sample files", "A model file"


def show_training(name: str) -> None:
    samples = models.sample_files(name)
    with st.card("Train your own", caption="The model in use stays until you choose to replace it."):
        sources = [YOURS, *[SAMPLE] * bool(samples), MODEL_FILE]
        source = st.pills("Start from", sources, default=YOURS, required=True, key=f"{name}-source", wrap=True)
        if source == MODEL_FILE:
            load_model_file(lambda store, viewer, *file: models.load_model_file(viewer, name, *file), f"{name}-file")
        elif files := _labelled_files(name) if source == YOURS else _sample(samples):
            _start(name, files)
    for kind in models.training_job(name), models.comparing_job(name):
        show_job(latest_job(current_store(), current_viewer(), kind))


def show_compared(name: str) -> None:
    if comparisons := models.latest_comparisons(current_store(), current_viewer(), name):
        with st.card("The paper's comparisons on your files", caption="These results are kept for a day."):
            show_comparisons(comparisons, f"{name}-compared")


def _labelled_files(name: str) -> Uploads | None:
    def check(path: Path, reading: ReadOptions) -> object:
        """Raises any question about the file now, while it can be asked."""
        if FAMILY_OF[name] in ("events", "maneuvers"):
            return read_file(path, reading)
        return read_table(path, reading, times=["time"], optional=["time"])

    st.caption(SLOTS[name].files)
    return upload_tables("Labelled files", f"{name}-files", check)


def _sample(paths: list[Path]) -> Uploads:
    st.caption(
        f"{counted(len(paths), 'file')} of simulated data, to try the steps. For real use, train on your own files."
    )
    return Uploads(paths, NO_OPTIONS)


def _start(name: str, files: Uploads) -> None:
    busy = is_running(current_store(), current_viewer(), models.training_job(name), models.comparing_job(name))
    variants = models.variants_of(name)
    variant = st.radio("Method", list(variants), format_func=lambda each: plain(variants[each]), key=f"{name}-variant")
    train = partial(models.start_training, name=name, paths=files.paths, reading=files.reading, variant=variant)
    compare = partial(models.start_comparing, name=name, paths=files.paths, reading=files.reading)
    with st.container(horizontal=True):
        action_button("Train", train, type="primary", disabled=busy)
        action_button("Run the paper's comparisons", compare, disabled=busy)
