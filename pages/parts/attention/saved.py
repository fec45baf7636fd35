"""Saved sessions: the list, one of them, and its labels from an EEG headset."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from drivelens.attention.training.neurosky import label_session, read_attention_logs
from drivelens.attention.watching.session import Session
from drivelens.services.attention import sessions
from drivelens.services.scoring.policies import fleet_zone
from pages.parts.actions import action_button
from pages.parts.attention.review import MANAGERS_ONLY, ask_start, choose_trip, trips_of_driver, warn_if_apart
from pages.parts.attention.session import show_session
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.errors import explained
from pages.parts.formats import Formats, duration
from pages.parts.layout import empty_state, heading
from pages.parts.links import go_to, link_to, url_of
from pages.parts.panels import paged, rows_of, show_panel
from pages.parts.text import counted, plain
from pages.parts.uploads import forget_upload, upload_tables

PAGE_ROWS = 20


def show_saved_list() -> None:
    saved = sessions.list_sessions(current_store(), current_viewer())
    if saved.empty:
        empty_state("No saved sessions", "Record with the camera or analyse a video, and then press Save.", "videocam")
        return
    zone = fleet_zone(current_store(), current_policy())
    with st.container(border=True), paged(len(saved), PAGE_ROWS, "sessions") as rows:
        shown = saved.iloc[rows]
        moments = (Formats.moment(moment, zone) for moment in shown["started_at"])
        titles = [f"{driver} · {moment}" for driver, moment in zip(shown["driver"], moments, strict=True)]
        show_panel("driver.sessions", rows_of(shown.assign(when=titles)), partial(url_of, "attention"))


def show_saved(session_id: int) -> None:
    store, viewer = current_store(), current_viewer()
    link_to("attention", "Saved sessions", "arrow_back", tab="Saved")
    session = sessions.open_session(store, viewer, session_id)
    row = sessions.describe_session(store, viewer, session_id)
    when = Formats.moment(row["started_at"], fleet_zone(store, current_policy()))
    heading(plain(row["driver"]), f"Saved session · {when} · {duration(row['duration_s'])} from a {row['source']}")
    show_session(session, f"session-{session_id}")
    changeable = viewer.manager or session.source != "video"
    if changeable:
        with st.expander("Change its trip or start time"), explained():
            _offer_placing(row)
    with st.expander("For researchers: label it from a NeuroSky EEG headset"), explained():
        _offer_labelling(session, session_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        link_to("driver", "Open the driver" if viewer.manager else "My score", driver=row["driver_id"])
        if pd.notna(row["trip_id"]):
            link_to("trips", "Open the trip", trip=int(row["trip_id"]))
        if changeable:
            _offer_deleting(session_id)
        else:
            st.caption(MANAGERS_ONLY)


def _offer_deleting(session_id: int) -> None:
    with st.popover("Delete…"):
        st.caption("Anything that the model learned about the driver from this session is deleted too.")
        if st.button("Delete this session for good", type="primary"):
            sessions.delete_session(current_store(), current_viewer(), session_id)
            forget_upload(_log_key(session_id))
            go_to("attention", tab="Saved")


def _offer_placing(row: dict[Any, Any]) -> None:
    present = int(row["trip_id"]) if pd.notna(row["trip_id"]) else None
    trip = choose_trip(trips_of_driver(row["driver_id"], including=present), present)
    started_at = ask_start(row["started_at"], trip)
    warn_if_apart(trip, started_at, row["duration_s"])
    trip_id = None if trip is None else int(trip["id"])
    place = partial(sessions.place_session, session_id=row["id"], started_at=started_at, trip_id=trip_id)
    action_button("Save the change", place, "The session's trip and start time were saved.")


def _log_key(session_id: int) -> str:
    return f"neurosky-{session_id}"


def _offer_labelling(session: Session, session_id: int) -> None:
    store, viewer = current_store(), current_viewer()
    st.caption("Upload the headset's log. Its Attention of 1 to 40 counts as low, 41 to 60 as medium and more as high.")
    if session.is_labelled:
        action_button(
            "Adapt the driver's model to these labels",
            partial(sessions.adapt_to_labels, session_id=session_id),
            lambda kept: f"From now on, the model uses {counted(len(kept), 'example')} from this driver.",
        )
    uploads = upload_tables("A log with an Attention column", _log_key(session_id), read_attention_logs)
    if uploads is None:
        return
    logs = {name: log for path in uploads.paths for name, log in read_attention_logs(path, uploads.reading).items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        log = logs[st.selectbox("Log", logs)]
        starts_at_s = st.number_input("It starts this many seconds into the session", value=0.0, step=1.0)
        step_s = st.number_input("Seconds between rows", 0.001, value=1.0, step=0.5, disabled="time" in log)
        if st.button("Label", type="primary"):
            labels = label_session(session, log, starts_at_s, step_s).samples["label"]
            sessions.save_labels(store, viewer, session_id, labels)
            st.rerun()
