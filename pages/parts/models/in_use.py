"""The model that is in use under one name, and the user's others that could take its place."""

import streamlit as st

from drivelens.learning.model_files import ModelFile
from drivelens.learning.registry import active_model, is_shipped
from drivelens.services.learning import models
from pages.parts.actions import action_button
from pages.parts.context import current_viewer
from pages.parts.errors import explained
from pages.parts.models.cards import show_card
from pages.parts.models.kept import SCOPE, choose_model, delete_button, download_model
from pages.parts.models.slots import SLOTS


def show_model_in_use(name: str) -> None:
    shipped = is_shipped(name)
    with st.card(f"In use: {'the shipped model' if shipped else 'your model'}", caption=SLOTS[name].job):
        about, buttons = st.container(), st.container(horizontal=True)
        with about, explained():  # the way back must show even if the file has been damaged
            model = active_model(name)
            show_card(model.card, f"{name}-in-use")
            with buttons:
                download_model(model, name, name)
        if not shipped:
            with buttons:
                action_button(
                    "Go back to the shipped model",
                    lambda store, viewer: models.use_shipped(viewer, name),
                    "The shipped model is in use again. Yours is kept under **Your models**.",
                    scope=SCOPE,
                    icon=":material/undo:",
                )


def show_kept_models(name: str) -> None:
    if not (kept := models.kept_models(current_viewer(), name)):
        return
    key = f"{name}-kept"
    with st.card("Your models", caption="Each is kept until you delete it.", key=key):
        buttons = st.container(horizontal=True, vertical_alignment="bottom")
        with buttons:
            chosen = choose_model(kept, key)
        with explained():  # a damaged one can still be deleted
            model = models.open_model(current_viewer(), name, chosen.id)
            serves = models.can_serve(name, model)
            with buttons:
                _use_button(name, chosen.id, disabled=chosen.in_use or not serves)
                download_model(model, name, key)
            _describe(name, model, serves, chosen)
        with buttons:
            delete_button(
                lambda store, viewer: models.delete_model(viewer, name, chosen.id),
                key,
                "The shipped model takes its place." if chosen.in_use else "",
            )


def _use_button(name: str, model_id: str, disabled: bool) -> None:
    action_button(
        "Use this model",
        lambda store, viewer: models.use_model(viewer, name, model_id),
        "Your model is now in use. Stored trips keep their results until you analyse them again.",
        scope=SCOPE,
        type="primary",
        disabled=disabled,
    )


def _describe(name: str, model: ModelFile, serves: bool, kept: models.KeptModel) -> None:
    if not serves:
        st.warning(f"This model has the wrong columns or labels for this job. Train one on: {SLOTS[name].files}")
    if kept.in_use:
        st.caption("This one is in use. Its figures are at the top of the page.")
    else:
        show_card(model.card, f"{name}-kept-{kept.id}")
