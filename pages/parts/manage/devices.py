"""Adding, changing and removing devices, under Manage."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from drivelens.live.apps import APPS, FOLDER, OFFERED, TRACCAR_SERVER
from drivelens.services import Store, Viewer
from drivelens.services.devices import (
    add_device,
    ago,
    list_devices,
    public_address,
    renew_token,
    revoke_device,
    set_public_address,
    status_of,
)
from drivelens.services.live.disconnecting import reassign_device, remove_device
from drivelens.services.live.fleet import hidden_vehicles
from drivelens.services.staff.people import list_drivers, list_vehicles
from pages.parts.actions import act, confirm, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.live.controls import pause_button
from pages.parts.live.setup import show_setup, start_connecting
from pages.parts.manage.choosing import choose_id, select_rows
from pages.parts.manage.hours_form import show_hours
from pages.parts.text import plain

PROBLEM_SHOWN_S = 7 * 86_400
NONE_YET = "No devices yet. Add a phone or tracker, and its trips arrive by themselves and show on the Live screen."


def show_devices() -> None:
    devices, now = list_devices(current_store(), current_viewer()).set_index("id"), time.time()
    listing, editor = st.columns([3, 2], gap="medium")
    with listing:
        show_setup()
        _show_address()
        st.caption("Click a device to change or remove it." if len(devices) else NONE_YET)
        chosen = select_rows(_table(devices, now), "devices") if len(devices) else []
    with editor:
        for device_id in chosen:
            with st.card(plain(devices.at[device_id, "name"]), height="content"):
                _edit(device_id, devices.loc[device_id].dropna().to_dict(), now)
        _show_form()


def _table(devices: pd.DataFrame, now: float) -> pd.DataFrame:
    hidden = hidden_vehicles(current_store(), current_viewer(), now)
    status = [
        status_of(device, now, hidden) + " ⚠" * (now - device["problem_at"] < PROBLEM_SHOWN_S)
        for device in devices.to_dict("records")
    ]
    table = devices.assign(app=devices["app"].map(lambda app: APPS[app].title), status=status)
    return table[["name", "status", "vehicle", "driver", "app"]].rename(columns=str.capitalize)


def _show_form() -> None:
    store, viewer = current_store(), current_viewer()
    with st.container(border=True):
        app = st.selectbox(
            "New device: which app sends its position?",
            OFFERED,
            format_func=lambda key: APPS[key].title,
            key="new-device-app",
        )
        with st.form(fresh("add-device", "devices"), border=False):
            name = st.text_input("Name", placeholder="Such as: Van 3's phone")
            folder = st.text_input("Folder on the server") if app == FOLDER else ""
            vehicle = driver = None
            if app != TRACCAR_SERVER:
                unnamed = "The one named in each file" if app == FOLDER else "A new vehicle with this name"
                vehicle = _name_box("Vehicle", list_vehicles(store, viewer), unnamed)
                driver = _name_box("Driver", list_drivers(store, viewer), "The vehicle's usual driver")

            def add(store: Store, viewer: Viewer) -> None:
                added = add_device(store, viewer, name, app, vehicle, driver, Path(folder) if folder else None)
                start_connecting(added.id, name, app, added.token)

            if st.form_submit_button("Add the device", icon=":material/add:"):
                act(add, f"{plain(name)} was added.", "devices")


def _name_box(label: str, named: pd.DataFrame, unnamed: str) -> str | None:
    names: list[str] = named.loc[~named["simulated"], "name"].tolist()
    return st.selectbox(label, names, None, placeholder=unnamed, accept_new_options=True)


def _show_address() -> None:
    saved = public_address(current_store())
    with st.expander("Where devices reach DriveLens"), st.form("devices-address", border=False):
        address = st.text_input("Address", saved or "", placeholder="The same as this dashboard's")
        st.caption("New devices are told to send their reports here. Devices that are already set up do not change.")
        if st.form_submit_button("Save the address"):
            act(partial(set_public_address, address=address), "Saved.")


def _edit(device_id: int, device: dict[Any, Any], now: float) -> None:
    app, name = APPS[device["app"]], plain(device["name"])
    if now - device.get("problem_at", 0) < PROBLEM_SHOWN_S:
        st.warning(f"{ago(now - device['problem_at'])}: {plain(device['problem'])}", icon=":material/warning:")
    if "folder" in device:
        st.caption(f"It watches {plain(device['folder'])}.")
    if "speed_unit" in device:
        st.caption(f"Its routes show that it sends its speed in {device['speed_unit']}.")
    if app.carried:
        _reassign(device_id, device)
        show_hours(int(device["vehicle_id"]))

    def renew(store: Store, viewer: Viewer) -> None:
        start_connecting(device_id, device["name"], device["app"], renew_token(store, viewer, device_id))

    with st.container(horizontal=True):
        if app.carried:
            pause_button(device_id, device["paused"])
        renewing = app.setup and st.button("New token", key=fresh("renew-device"))
        revoking = app.setup and not device["revoked"] and st.button("Revoke token", key=fresh("revoke-device"))
        removing = st.button("Remove", key=fresh("remove-device"))
    if renewing:
        confirm("Make a new token?", f"**{name}** cannot report until it is set up again.", "Make it", renew)
    elif revoking:
        warning = f"**{name}** can no longer report. Its trips stay."
        confirm(
            "Revoke its token?", warning, "Revoke the token", partial(revoke_device, device_id=device_id), "Revoked."
        )
    elif removing:
        warning = (
            f"**{name}** is disconnected{', with its trackers' * (device['app'] == TRACCAR_SERVER)}. Its trips stay."
        )
        confirm("Remove it?", warning, "Remove the device", partial(remove_device, device_id=device_id), "Removed.")


def _reassign(device_id: int, device: dict[Any, Any]) -> None:
    store, viewer = current_store(), current_viewer()
    with st.form(key := fresh(f"edit-device-{device_id}"), border=False):
        vehicles, drivers = list_vehicles(store, viewer), list_drivers(store, viewer)
        vehicle_id = choose_id("Vehicle", vehicles, "Unchanged", f"{key}-vehicle", device["vehicle_id"])
        driver_id = choose_id("Driver", drivers, "The vehicle's usual driver", f"{key}-driver", device.get("driver_id"))
        if st.form_submit_button("Save"):
            act(partial(reassign_device, device_id=device_id, vehicle_id=vehicle_id, driver_id=driver_id), "Saved.")
