"""What lies under a map: the fleet's own roads and zones, the invented town, or OpenFreeMap's streets if asked for."""

import base64
import json
from typing import Any

import numpy as np
import streamlit as st

from drivelens.services.maps.road_tiles import TOWN
from drivelens.services.maps.roads import atlas_of_store
from drivelens.services.preferences import show_streets, shows_streets
from drivelens.serving.guard import STREETS_ORIGIN
from drivelens.serving.road_tiles import PATH
from pages.parts.context import current_store, current_viewer
from pages.parts.text import WORD_JOINER
from pages.parts.theme import channels

ZONE_COLOUR = "#7c6fe0"
ZONE_NAME_M = 80  # names shrink with the map, so that many zones do not cover it
BACKGROUNDS = {"light": "#f0f4f7", "dark": "#1a252f"}  # the secondary ones of config.toml
TEXTS = {"light": "#17232e", "dark": "#e3eaf0"}

# The map's own credit lies under the canvas that routes are drawn on, where its links cannot be clicked.
ROADS_CREDIT = "© [OpenStreetMap](https://www.openstreetmap.org/copyright) contributors"
ONLINE_CREDIT = (
    "[OpenFreeMap](https://openfreemap.org) · [© OpenMapTiles](https://www.openmaptiles.org/) · "
    "Data from [OpenStreetMap](https://www.openstreetmap.org/copyright)"
)

# With no style at all, Streamlit would fetch CARTO's.
_NO_STREETS = {"version": 8, "sources": {}, "layers": []}
_EMPTY_STYLE = "data:application/json;base64," + base64.b64encode(json.dumps(_NO_STREETS).encode()).decode()


def _streets_are_on() -> bool:
    return shows_streets(current_store(), current_viewer())


def _theme() -> str:
    return "dark" if st.context.theme.type == "dark" else "light"


def map_style(simulated: bool) -> str:
    if simulated or not _streets_are_on():
        return _EMPTY_STYLE
    return f"{STREETS_ORIGIN}/styles/{'dark' if _theme() == 'dark' else 'positron'}"


def tile_address(simulated: bool = False) -> str | None:
    """With {z}, {x} and {y} to fill in. None if there are no roads to draw."""
    atlas = atlas_of_store(current_store())
    if not simulated and not atlas.region_files:
        return None
    base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    return f"{base}{PATH}/{TOWN if simulated else atlas.edition}/{_theme()}/{{z}}/{{x}}/{{y}}.json"


def layers_under(simulated: bool) -> list[dict[str, Any]]:
    address = tile_address(simulated) if simulated or not _streets_are_on() else None
    return [*([_tile_layer(address)] if address else []), *_zone_layers()]


def lettering() -> dict[str, Any]:
    """For every text on a map. A halo is drawn with the letters, whereas a box would need a shader of its own."""
    return {
        "getColor": channels(TEXTS[_theme()]),
        "outlineColor": channels(BACKGROUNDS[_theme()]),
        "outlineWidth": 8,
        "characterSet": "auto",
        "fontFamily": "sans-serif",
        "fontSettings": {"sdf": True, "fontSize": 32, "buffer": 6, "radius": 12, "smoothing": 0.2},
    }


def _tile_layer(address: str) -> dict[str, Any]:
    from drivelens.roads.tiles import TILE_PX, ZOOMS

    return {
        "@@type": "TileLayer",
        "id": "streets",
        "data": address,
        "tileSize": TILE_PX,
        "minZoom": ZOOMS[0],
        "maxZoom": ZOOMS[-1],
        "refinementStrategy": "no-overlap",
        "stroked": False,
        **dict.fromkeys(["getFillColor", "getLineColor", "getTextColor"], "@@=properties.colour"),
        "getLineWidth": "@@=properties.width",
        "lineWidthUnits": "pixels",
        "pointType": "text",
        "getText": "@@=properties.text",
        "getTextAngle": "@@=properties.angle",
        "getTextSize": "@@=properties.size",
        "_subLayerProps": {"points-text": {name: value for name, value in lettering().items() if name != "getColor"}},
    }


def zone_rings() -> list[tuple[str, list[list[list[float]]]]]:
    """Each zone's name and outlines."""
    zones = atlas_of_store(current_store()).zones
    return [(zone.name, rings) for zone in zones.all for rings in zone.polygons()] if zones else []


def _zone_layers() -> list[dict[str, Any]]:
    if not (zones := zone_rings()):
        return []
    rows = [{"polygon": rings} for _, rings in zones]
    colours = {"getFillColor": channels(ZONE_COLOUR, 0.12), "getLineColor": channels(ZONE_COLOUR, 0.7)}
    outline = {"getPolygon": "@@=polygon", "getLineWidth": 1.5, "lineWidthUnits": "pixels"}
    names = [{"position": np.mean(rings[0][1:], axis=0).tolist(), "text": WORD_JOINER + name} for name, rings in zones]
    text = lettering() | {"getPosition": "@@=position", "getText": "@@=text", "getColor": channels(ZONE_COLOUR)}
    size = {"getSize": ZONE_NAME_M, "sizeUnits": "meters", "sizeMaxPixels": 13}
    return [
        {"@@type": "PolygonLayer", "id": "zones", "data": rows, **colours, **outline},
        {"@@type": "TextLayer", "id": "zone-names", "data": names, **text, **size},
    ]


def streets_footer(map_key: str) -> None:
    """The credit, and the switch to online streets. Each viewer chooses, since their browser fetches them."""
    key, has_roads = f"{map_key}-streets", bool(atlas_of_store(current_store()).region_files)
    st.session_state[key] = _streets_are_on()
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        shown = st.toggle(
            "Online map" if has_roads else "Show streets",
            key=key,
            on_change=lambda: show_streets(current_store(), current_viewer(), st.session_state[key]),
            help="Loads a street map from OpenFreeMap. That service sees which area you look at, but not your routes.",
        )
        if shown or has_roads:
            st.caption(ONLINE_CREDIT if shown else ROADS_CREDIT, width="content")
