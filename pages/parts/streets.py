"""What lies under a map: the fleet's own roads and zones, the invented town, or OpenFreeMap's streets if asked for."""

from typing import Any

import numpy as np
import streamlit as st

from drivelens.services.maps.road_tiles import TOWN
from drivelens.services.maps.roads import atlas_of_store
from drivelens.services.preferences import show_streets, shows_streets
from drivelens.serving.road_tiles import PATH
from pages.parts.context import current_store, current_viewer
from pages.parts.map_shapes import Layer, area, label
from pages.parts.theme import channels

ZONE_COLOUR = "#7c6fe0"
ZONE_NAME_M = 80  # names shrink with the map, so that many zones do not cover it

ROADS_CREDIT = "© [OpenStreetMap](https://www.openstreetmap.org/copyright) contributors"
# The online map's own credit lies under the canvas that routes are drawn on, where its links cannot be clicked.
ONLINE_CREDIT = (
    "[OpenFreeMap](https://openfreemap.org) · [© OpenMapTiles](https://www.openmaptiles.org/) · "
    "Data from [OpenStreetMap](https://www.openstreetmap.org/copyright)"
)


def streets_are_on() -> bool:
    return shows_streets(current_store(), current_viewer())


def road_tiles(simulated: bool) -> dict[str, Any] | None:
    """Where the browser fetches the roads, and between which zooms. None if there are none to draw."""
    atlas = atlas_of_store(current_store())
    if not simulated and not atlas.region_files:
        return None
    from drivelens.roads.tiles import ZOOMS

    base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    address = f"{base}{PATH}/{TOWN if simulated else atlas.edition}"
    return {"address": address, "zooms": [ZOOMS[0], ZOOMS[-1]], "credited": not simulated}


def zone_layers() -> list[Layer]:
    """Their outlines, and their names."""
    zones = atlas_of_store(current_store()).zones
    outlines = [(zone.name, rings) for zone in zones.all for rings in zone.polygons()] if zones else []
    return [
        [area(rings, channels(ZONE_COLOUR, 0.12), channels(ZONE_COLOUR, 0.7)) for _, rings in outlines],
        [
            label(np.mean(rings[0][1:], axis=0).tolist(), name, colour=channels(ZONE_COLOUR), sizeM=ZONE_NAME_M)
            for name, rings in outlines
        ],
    ]


def streets_footer(map_key: str) -> None:
    """The credit, and the switch to online streets. Each viewer chooses, since their browser fetches them."""
    key, has_roads = f"{map_key}-streets", bool(atlas_of_store(current_store()).region_files)
    st.session_state[key] = streets_are_on()
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        shown = st.toggle(
            "Online map" if has_roads else "Show streets",
            key=key,
            on_change=lambda: show_streets(current_store(), current_viewer(), st.session_state[key]),
            help="Loads a street map from OpenFreeMap. That service sees which area you look at, but not your routes.",
        )
        if shown or has_roads:
            st.caption(ONLINE_CREDIT if shown else ROADS_CREDIT, width="content")
