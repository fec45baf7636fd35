"""A map to click places on."""

import re

import streamlit as st

from drivelens.services.maps.roads import places_to_start, recent_routes
from pages.parts.context import current_store, current_viewer
from pages.parts.streets import ROADS_CREDIT, ZONE_COLOUR, tile_address, zone_rings
from pages.parts.theme import ASSETS, FAIR, PRIMARY

_SOURCES = {part: (ASSETS / f"zone_editor.{part}").read_text("utf-8") for part in ("html", "css", "js")}
_editor = st.components.v2.component("zone_editor", html=_SOURCES["html"], css=_SOURCES["css"], js=_SOURCES["js"])


def click_on_map(key: str, instruction: str, radius_m: float | None = None) -> list[list[float]]:
    """The longitudes and latitudes that were clicked. Given a radius, only the last counts, and has that circle."""
    routes = recent_routes(current_store(), current_viewer())
    places = places_to_start(current_store(), routes)
    hint = "Pick a place, or paste a latitude and longitude such as 52.52, 13.40"
    chosen = st.selectbox("Go to", list(places), accept_new_options=True, placeholder=hint, help=f"{hint}.")
    centre = places.get(chosen) or _typed_place(chosen or "")
    if centre is None:
        st.info(f"{hint}.", icon=":material/pin_drop:")
        return []
    tiles = tile_address()
    data = {"centre": centre, "tiles": tiles, "routes": routes, "zones": zone_rings(), "radius": radius_m}
    colours = {"routeColour": PRIMARY, "zoneColour": ZONE_COLOUR, "newColour": FAIR}
    drawn = _editor(key=key, data=data | colours, on_corners_change=lambda: None)
    st.caption(f"{instruction}. Drag to move the map. Green lines are recent trips. " + ROADS_CREDIT * bool(tiles))
    return list(drawn.corners or [])


def _typed_place(text: str) -> tuple[float, float] | None:
    if not (typed := re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)[,;\s]+(-?\d+(?:\.\d+)?)\s*", text)):
        return None
    latitude, longitude = float(typed[1]), float(typed[2])
    return (longitude, latitude) if abs(latitude) <= 85 and abs(longitude) <= 180 else None
