"""What every page works with. Ask again in each fragment and callback: access can end between two clicks."""

import streamlit as st

from drivelens.scoring import Policy
from drivelens.services import NotAllowed, Store, Viewer, open_store
from drivelens.services.scoring import policies
from drivelens.serving.identity import viewer_of_session


def current_store() -> Store:
    return open_store()


def current_viewer() -> Viewer:
    viewer = viewer_of_session()
    if viewer is None:
        raise NotAllowed("You no longer have access. Reload the page to sign in again.")
    return viewer


def current_policy() -> Policy:
    return policies.current_policy(current_store())


def on_a_phone() -> bool:
    """By the browser's name, since the server is never told the size of the screen."""
    return "Mobi" in st.context.headers.get("User-Agent", "")
