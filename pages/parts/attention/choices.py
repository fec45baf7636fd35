"""Who is being watched, and with which tracker."""

from pathlib import Path

import streamlit as st

from drivelens.attention.faces.models import PACKAGE_BYTES, dlib_predictor_path, have_models
from drivelens.services.staff.people import list_drivers
from pages.parts.context import current_store, current_viewer

MEDIAPIPE, DLIB = "MediaPipe", "dlib (non-commercial use only)"


def download_notice(dlib_predictor: Path | None) -> str:
    ready = dlib_predictor or have_models()
    return "" if ready else f" The first use downloads MediaPipe's face models ({PACKAGE_BYTES / 1e6:.0f} MB)."


def driver_names() -> dict[int, str]:
    drivers = list_drivers(current_store(), current_viewer())
    return dict(zip(drivers["id"].tolist(), drivers["name"], strict=True))


def choose_driver_and_tracker(key: str) -> tuple[int | None, Path | None]:
    """The driver's id, and dlib's predictor if it is chosen. Each is asked only where there is a choice."""
    with st.container(horizontal=True, gap="medium"):
        return _choose_driver(key), _choose_tracker(key)


def _choose_driver(key: str) -> int | None:
    viewer = current_viewer()
    if not viewer.manager or not (names := driver_names()):
        return viewer.driver_id
    return st.selectbox(
        "Who is driving?",
        names,
        index=list(names).index(viewer.driver_id) if viewer.driver_id in names else None,
        format_func=names.__getitem__,
        placeholder="A guest",
        help="The model uses what it has learned about this driver. You can also choose when you save the session.",
        key=f"attention-{key}-who",
        persist_state="session",
        width=320,
    )


def _choose_tracker(key: str) -> Path | None:
    if not (path := dlib_predictor_path()).is_file():
        return None
    tracker = st.radio(
        "Face tracker",
        [MEDIAPIPE, DLIB],
        horizontal=True,
        help="dlib is the tracker that the paper uses. It does not see hands, so it finds no phone calls.",
        key=f"attention-{key}-tracker",
        persist_state="session",
    )
    return path if tracker == DLIB else None
