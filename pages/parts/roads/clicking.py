"""A map to click places on."""

import re

import streamlit as st

from drivelens.services.maps.roads import places_to_start, recent_routes
from pages.parts.context import current_store, current_viewer
from pages.parts.map_canvas import WHOLE_MAP, component, scene
from pages.parts.map_shapes import line
from pages.parts.streets import ROADS_CREDIT
from pages.parts.theme import FAIR, PRIMARY, channels

HEIGHT_PX = 460
FIRST_ZOOM = 15

_editor = component("zone_editor", *WHOLE_MAP, "zone_editor.css", "zone_editor.js")


def click_on_map(key: str, instruction: str, radius_m: float | None = None) -> list[list[float]]:
    """The longitudes and latitudes that were clicked. Given a radius, only the last counts, and has that circle."""
    routes = recent_routes(current_store(), current_viewer())
    places = places_to_start(current_store(), routes)
    hint = "Pick a place, or paste a latitude and longitude such as 52.52, 13.40"
    # With a key, the choice outlasts a new zone in the list.
    chosen = st.selectbox(
        "Go to",
        list(places),
        key="go-to",
        persist_state="session",
        accept_new_options=True,
        placeholder=hint,
        help=f"{hint}.",
    )
    centre = places.get(chosen) or _typed_place(chosen or "")
    notice = st.container()
    if centre is None:
        notice.info(f"{hint}.", icon=":material/pin_drop:")
    # A typing error leaves the map as it is, because the corners would go with it.
    centre = st.session_state[f"{key}-centre"] = centre or st.session_state.get(f"{key}-centre")
    if centre is None:
        return []
    view = {"longitude": centre[0], "latitude": centre[1], "zoom": FIRST_ZOOM}
    data = scene([[line(route, channels(PRIMARY, 0.4), 1.5) for route in routes]], view, HEIGHT_PX)
    data |= {"radiusM": radius_m, "look": {"colour": channels(FAIR, 0.15), "rim": channels(FAIR)}}
    # Streamlit forgets a component's state once it is out of sight, as in another tab.
    corners: list[list[float]] = st.session_state.setdefault(f"{key}-corners", [])
    drawn = _editor(key=key, data=data | {"corners": corners}, height=HEIGHT_PX, on_corners_change=lambda: None)
    if drawn.corners is not None:
        corners[:] = drawn.corners
    credit = ROADS_CREDIT if data["tiles"] else ""
    st.caption(f"{instruction}. Drag to move the map. Green lines are recent trips. {credit}")
    return list(corners)


def _typed_place(text: str) -> tuple[float, float] | None:
    if not (typed := re.fullmatch(r"\s*(-?\d+(?:\.\d+)?)[,;\s]+(-?\d+(?:\.\d+)?)\s*", text)):
        return None
    latitude, longitude = float(typed[1]), float(typed[2])
    return (longitude, latitude) if abs(latitude) <= 85 and abs(longitude) <= 180 else None
