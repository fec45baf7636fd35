"""What a person can do on the Live screen: pause their tracking, or set the sample fleet driving."""

from functools import partial

import pandas as pd
import streamlit as st

from drivelens.services import Store, Viewer
from drivelens.services.devices import list_devices, set_paused
from drivelens.services.jobs import latest_job
from drivelens.services.live.sample_drive import JOB_KIND, Server, end_sample_drive, start_sample_drive
from drivelens.serving.identity import sign_in
from pages.parts.actions import action_button
from pages.parts.context import current_store, current_viewer
from pages.parts.jobs import show_job
from pages.parts.layout import empty_state
from pages.parts.links import go_to
from pages.parts.text import plain

DRIVE = "Set the sample fleet driving"
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1", None: "127.0.0.1"}


def _start(store: Store, viewer: Viewer) -> None:
    settings, address = sign_in(), st.get_option("server.address")
    host, base_path = (settings.host, settings.base_path) if settings else ("localhost", "")
    start_sample_drive(
        store, viewer, Server(_LOOPBACK_OF.get(address, address), st.get_option("server.port"), host, base_path)
    )


def offer_devices() -> None:
    viewer = current_viewer()
    if not viewer.manager:
        empty_state("You are not being tracked", "No phone or tracker is connected in your name.", "location_off")
    elif (job := latest_job(current_store(), viewer, JOB_KIND)) and job.running:
        empty_state("The sample fleet is setting out", "Its vehicles appear here in a few seconds.", "local_shipping")
    else:
        advice = "Connect a phone or tracker, and its trips arrive by themselves. Or watch a simulated fleet first."
        with empty_state("No vehicles are tracked yet", advice, "share_location"):
            if st.button("Connect a device", type="primary", icon=":material/add:"):
                go_to("manage", section="Devices")
            action_button(DRIVE, _start, icon=":material/local_shipping:")


def show_sample_drive(fleet: pd.DataFrame) -> None:
    job = latest_job(current_store(), current_viewer(), JOB_KIND)
    if job and job.state == "failed":
        show_job(job)
    if len(fleet) and fleet["heard_at"].isna().all() and not (job and job.running) and not fleet["simulated"].any():
        action_button(DRIVE, _start, icon=":material/local_shipping:")  # while the first real device is being set up
    if fleet["simulated"].any():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("The sample fleet's drives are simulated, and are not kept when they end.", width="content")
            if not (job and job.running):
                action_button(DRIVE, _start, type="tertiary", icon=":material/local_shipping:")
            action_button("Take it off the map", end_sample_drive, type="tertiary", icon=":material/stop_circle:")


def show_pauses() -> None:
    """For the viewer's own phones and trackers."""
    if (viewer := current_viewer()).driver_id is None:
        return
    own = list_devices(current_store(), Viewer(viewer.name, driver_id=viewer.driver_id))
    for device in own[own["folder"].isna()].to_dict("records"):
        with st.container(border=True, horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
            state = "is paused. Nothing that it records now is kept." if device["paused"] else "is tracking you."
            st.markdown(
                f"**{plain(device['name'])}** {state} Your manager can see whether it is paused.", width="content"
            )
            pause_button(device["id"], device["paused"])


def pause_button(device_id: int, paused: bool) -> None:
    label, icon = ("Resume tracking", "play_arrow") if paused else ("Pause tracking", "pause")
    change = partial(set_paused, device_id=device_id, paused=not paused)
    action_button(label, change, key=f"pause-{device_id}-{paused}", icon=f":material/{icon}:")
