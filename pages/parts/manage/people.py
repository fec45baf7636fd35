"""Adding, editing and deleting drivers, vehicles and groups."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from drivelens.behaviours.measures import VEHICLE_CLASSES
from drivelens.services import Store, Viewer, merging
from drivelens.services.deleting import delete_driver
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.staff import people
from drivelens.services.trips import TripSearch, count_trips
from pages.parts.actions import Change, act, action_button, confirm, fresh
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.formats import Formats
from pages.parts.manage.choosing import choose_id, select_rows
from pages.parts.manage.hours_form import show_hours
from pages.parts.manage.rosters import edit_roster
from pages.parts.text import counted, plain

Row = dict[Any, Any]  # without its empty cells

SIGN_IN_HELP = (
    "The e-mail address that this driver signs in with, to see their own trips and score. If you change it, their "
    "existing private trips stay closed to the new address until `drivelens link` is run on the server."
)


def show_drivers() -> None:
    columns = {"name": "Driver", "group": "Group", "identity": "Signs in as"}
    _section("driver", people.list_drivers(current_store(), current_viewer()), columns, people.add_driver, _edit_driver)


def show_vehicles() -> None:
    vehicles = people.list_vehicles(current_store(), current_viewer())
    _section("vehicle", vehicles, {"name": "Vehicle", "vehicle_class": "Class"}, people.add_vehicle, _edit_vehicle)


def show_groups() -> None:
    store, viewer = current_store(), current_viewer()
    groups, sizes = people.list_groups(store, viewer), people.list_drivers(store, viewer)["group_id"].value_counts()
    groups["size"] = sizes.reindex(groups["id"], fill_value=0).to_numpy()
    _section("group", groups, {"name": "Group", "size": "Drivers"}, people.add_group, _edit_group)


def _section(
    thing: str,
    rows: pd.DataFrame,
    columns: dict[str, str],
    add: Callable[[Store, Viewer, str], int],
    edit: Callable[[int, Row], None],
) -> None:
    rows = rows.set_index("id")
    listing, editor = st.columns([3, 2], gap="medium")
    with listing:
        table = rows[list(columns)].rename(columns=columns)
        if rows["simulated"].any():
            table["Source"] = rows["simulated"].map({True: "Simulated", False: "Yours"})
        st.caption(f"Click a {thing} to edit or delete." if len(rows) else f"No {thing}s yet. Add the first one here.")
        ids = select_rows(table, f"{thing}s") if len(rows) else []
    with editor:
        for row_id in ids:
            with st.card(plain(rows.at[row_id, "name"]), height="content"):
                edit(row_id, rows.loc[row_id].dropna().to_dict())
        with st.form(fresh(f"add-{thing}")):
            name = st.text_input(f"New {thing}", placeholder="Name")
            if st.form_submit_button("Add", icon=":material/add:"):
                act(lambda store, viewer: add(store, viewer, name), f"{plain(name)} was added.")


def _edit_driver(driver_id: int, row: Row) -> None:
    store, viewer, key = current_store(), current_viewer(), fresh(f"driver-{driver_id}")
    with st.form(key, border=False):
        name = st.text_input("Name", row["name"])
        group_id = choose_id(
            "Group", people.list_groups(store, viewer), "No group", f"{key}-group", row.get("group_id")
        )
        identity = st.text_input("Signs in as", row.get("identity", ""), help=SIGN_IN_HELP)
        delete = _save_or_delete(
            partial(people.edit_driver, driver_id=driver_id, name=name, group_id=group_id, identity=identity)
        )
    _show_links(driver_id)
    _show_merging(driver_id, row["name"])
    if delete:
        trips = counted(count_trips(store, viewer, TripSearch(driver_id=driver_id)), "trip")
        warning = (
            f"**{plain(row['name'])}** is deleted with their {trips}, reviews, coaching notes and camera sessions. "
            "Devices in their name are disconnected, and a destination model that learned from their trips is no "
            "longer used. This cannot be undone."
        )
        confirm(
            "Delete this driver?", warning, "Delete for good", partial(delete_driver, driver_id=driver_id), "Deleted."
        )


def _show_merging(driver_id: int, name: str) -> None:
    store, viewer = current_store(), current_viewer()
    for spelling in merging.other_spellings(store, viewer, driver_id):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Files that say **{plain(spelling)}** also go to this driver.", width="stretch")
            forget = partial(merging.forget_spelling, name=spelling)
            action_button("Forget this name", forget, "That name is forgotten.", f"forget-{spelling}", type="tertiary")
    others = people.list_drivers(store, viewer).query("id != @driver_id and not simulated")
    if others.empty:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        other_id = choose_id("Is the same person as", others, "Nobody else", fresh(f"same-{driver_id}"))
        merge = st.button("Merge", icon=":material/merge:", disabled=other_id is None)
    if merge and other_id:
        other = plain(others.set_index("id").at[other_id, "name"])
        trips = counted(count_trips(store, viewer, TripSearch(driver_id=other_id)), "trip")
        warning = (
            f"The {trips} of **{other}** go to **{plain(name)}**, with their coaching notes, camera sessions, shifts "
            f"and devices. So do later files that name {other}. Private trips stay private. This cannot be undone."
        )
        change = partial(merging.merge_drivers, merged_id=other_id, kept_id=driver_id)
        confirm("Merge these two drivers?", warning, "Merge them", change, f"{other} is now {plain(name)}.")


def _show_links(driver_id: int) -> None:
    store = current_store()
    zone = fleet_zone(store, current_policy())
    history = people.sign_in_history(store, current_viewer(), driver_id)
    for entry in history.fillna({"identity": ""}).to_dict("records"):
        change = f"Linked to {plain(entry['identity'])}" if entry["identity"] else "Unlinked"
        st.caption(f"{change} by {plain(entry['author'])}, {Formats.moment(entry['linked_at'], zone)}.")


def _edit_vehicle(vehicle_id: int, row: Row) -> None:
    with st.form(fresh(f"vehicle-{vehicle_id}"), border=False):
        name = st.text_input("Name", row["name"])
        index, why = (
            list(VEHICLE_CLASSES).index(row["vehicle_class"]),
            "It decides how hard a brake or turn must be to count as harsh.",
        )
        kind = st.selectbox("Class", VEHICLE_CLASSES, index, help=why)
        delete = _save_or_delete(partial(people.edit_vehicle, vehicle_id=vehicle_id, name=name, vehicle_class=kind))
    edit_roster(vehicle_id)
    show_hours(vehicle_id)
    if delete:
        warning = f"The trips of **{plain(row['name'])}** stay, with no vehicle. They are then scored as car trips."
        change = partial(people.delete_vehicle, vehicle_id=vehicle_id)
        confirm("Delete this vehicle?", warning, "Delete the vehicle", change, "Deleted.")


def _edit_group(group_id: int, row: Row) -> None:
    with st.form(fresh(f"group-{group_id}"), border=False):
        name = st.text_input("Name", row["name"])
        drivers = people.list_drivers(current_store(), current_viewer()).set_index("id")
        inside = drivers.index[drivers["group_id"].isin([group_id])].tolist()
        members = st.multiselect(
            "Drivers", drivers.index.tolist(), inside, drivers["name"].to_dict().__getitem__, placeholder="Nobody yet"
        )
        delete = _save_or_delete(partial(people.edit_group, group_id=group_id, name=name, driver_ids=members))
    if delete:
        warning = f"The drivers of **{plain(row['name'])}** stay, with no group."
        confirm(
            "Delete this group?",
            warning,
            "Delete the group",
            partial(people.delete_group, group_id=group_id),
            "Deleted.",
        )


def _save_or_delete(save: Change) -> bool:
    """A form's two buttons. Saves, or returns whether deleting was asked for."""
    with st.container(horizontal=True):
        saving = st.form_submit_button("Save", type="primary")
        deleting = st.form_submit_button("Delete", icon=":material/delete:")
    if saving:
        act(save, "Saved.")
    return deleting
