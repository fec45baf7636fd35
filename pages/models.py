"""Every model: how well it does, and how to replace it with one of your own."""

import streamlit as st

from pages.parts.context import current_viewer
from pages.parts.destinations.model import show_model
from pages.parts.layout import heading
from pages.parts.models.in_use import show_kept_models, show_model_in_use
from pages.parts.models.slots import SLOTS
from pages.parts.models.training import show_compared, show_training
from pages.parts.reanalysis import note_other_models

DESTINATION = "destination"


def show() -> None:
    current_viewer().require_manager()
    heading("Models", "See how accurate each model is, or train one on your own data.")
    note_other_models()
    titles = {name: slot.title for name, slot in SLOTS.items()} | {DESTINATION: "Destination"}
    name = st.pills(
        "Model",
        list(titles),
        default=next(iter(titles)),
        required=True,
        format_func=titles.__getitem__,
        key="model",
        bind="query-params",
        label_visibility="collapsed",
        wrap=True,
    )
    if name == DESTINATION:
        show_model()
    else:
        show_model_in_use(name)
        show_training(name)
        show_kept_models(name)
        show_compared(name)
