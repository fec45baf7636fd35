"""The user's own models of one kind: choosing among them, and downloading, deleting or loading one."""

from collections.abc import Callable, Sequence

import streamlit as st

from drivelens.learning.model_files import ModelFile
from drivelens.services import Store, Viewer
from drivelens.services.learning.models import KeptModel
from drivelens.services.scoring.policies import fleet_zone
from pages.parts.actions import Change, act, confirm, fresh
from pages.parts.context import current_policy, current_store
from pages.parts.downloads import download_file
from pages.parts.formats import Formats

MAX_MODEL_MB = 200
SCOPE = "kept-models"


def choose_model(kept: Sequence[KeptModel], key: str) -> KeptModel:
    """A select box that opens on the newest, and goes back to it when another is added."""
    zone = fleet_zone(current_store(), current_policy())
    names = {
        model.id: f"{len(kept) - place}. Added {Formats.moment(model.kept_at, zone)}{' · in use' * model.in_use}"
        for place, model in enumerate(kept)
    }
    key = f"{key}-{kept[0].id}-{hash(tuple(names.values()))}"  # an open box would keep showing its old words
    chosen = st.selectbox("Your model", list(names), format_func=names.__getitem__, key=key, width=340)
    return next(model for model in kept if model.id == chosen)


def download_model(model: ModelFile, name: str, key: str, hint: str | None = None) -> None:
    download_file("Download", f"{name}.model", model.to_bytes, f"{key}-download", hint=hint)


def delete_button(delete: Change, key: str, consequence: str = "") -> None:
    if st.button("Delete", key=f"{key}-delete", icon=":material/delete:"):
        warning = f"This cannot be undone, so download the model first if you may want it again. {consequence}"
        confirm("Delete this model?", warning, "Delete for good", delete, "The model is deleted.", SCOPE)


def load_model_file(load: Callable[[Store, Viewer, str, bytes], object], key: str) -> None:
    """An uploader that hands a file's name and content to `load`, and is empty again once that accepts them."""
    file = st.file_uploader("Model file", key=fresh(key, SCOPE), max_upload_size=MAX_MODEL_MB)
    if file is None:
        st.caption("Upload a model that you downloaded here or made with a `train` command. Loading one runs no code.")
    else:
        act(lambda store, viewer: load(store, viewer, file.name, file.getvalue()), "The model is loaded.", SCOPE)
