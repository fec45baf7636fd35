"""Drawing, uploading and editing zones."""

from functools import partial

import streamlit as st

from drivelens.roads.zone_files import MAX_BYTES
from drivelens.services.maps import road_rules
from drivelens.services.maps.road_rules import HeldZone
from pages.parts.actions import act, action_button, confirm, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.formats import current_formats
from pages.parts.roads.clicking import click_on_map
from pages.parts.roads.corrections import ask_limit
from pages.parts.text import plain

LIMIT_HELP = "It replaces the posted limit on every road in the zone. Leave it empty to keep the roads' limits."


def show_zones() -> None:
    st.markdown(
        "Draw a zone around a place such as a depot or a school. Trips and events there show its name, and you "
        "can give it a speed limit."
    )
    drawing, side = st.columns([2, 1], gap="medium")
    with drawing:
        corners = click_on_map(fresh("zone-editor"), "Click each corner of the zone")
    with side:
        with st.form(fresh("new-zone")):
            name = st.text_input("Name of the new zone", placeholder="Depot")
            limit = ask_limit("Limit", None, LIMIT_HELP)
            if st.form_submit_button("Save zone", type="primary"):
                act(partial(road_rules.add_drawn_zone, name=name, corners=corners, limit=limit), "The zone is saved.")
        _show_upload()
        if held := road_rules.list_zones(current_store(), current_viewer()):
            _show_editing(held)


def _show_upload() -> None:
    unit = current_formats().speed_unit
    how = f"Each polygon needs a `name`, and may have a `limit` in {unit}, a `limit_kmh` or a `limit_mph`."
    if file := st.file_uploader(
        "Or upload zones",
        ["geojson", "json", "kml"],
        key=fresh("zone-file"),
        help=how,
        max_upload_size=MAX_BYTES // 10**6,
    ):
        add = partial(road_rules.add_zone_file, file_name=file.name, content=file.getvalue(), speed_unit=unit)
        action_button("Add these zones", add, "The zones are saved.")


def _show_editing(held: list[HeldZone]) -> None:
    formats = current_formats()
    by_id = {one.id: one.zone for one in held}
    titles = {
        key: f"{zone.name} · {formats.speed(zone.limit) if zone.limit else 'no limit of its own'}"
        for key, zone in by_id.items()
    }
    zone_id = st.selectbox(
        f"Your zones ({len(held):,})", list(by_id), format_func=titles.__getitem__, key=fresh("zone")
    )
    with st.form(fresh(f"zone-{zone_id}")):
        name, limit = st.text_input("Name", by_id[zone_id].name), ask_limit("Limit", by_id[zone_id].limit, LIMIT_HELP)
        with st.container(horizontal=True):
            save, delete = st.form_submit_button("Save"), st.form_submit_button("Delete", icon=":material/delete:")
    if save:
        act(partial(road_rules.change_zone, zone_id=zone_id, name=name, limit=limit), "Saved.")
    if delete:
        warning = f"**{plain(by_id[zone_id].name)}** is deleted, and the trips through it are scored again."
        confirm("Delete this zone?", warning, "Delete", partial(road_rules.remove_zone, zone_id=zone_id), "Deleted.")
