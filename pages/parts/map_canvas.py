"""Maps on a plain canvas. Without a graphics card, WebGL would spend seconds on each before it drew anything."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from pages.parts.map_shapes import Layer
from pages.parts.streets import road_tiles, zone_layers
from pages.parts.theme import ASSETS

DRAWING = ("map_view.js", "map_shapes.js")
WHOLE_MAP = (*DRAWING, "map_tiles.js", "map_gestures.js", "map_canvas.js", "map.html", "map.css")


def component(name: str, *assets: str) -> ComponentRenderer:
    """The files of each kind are joined in their order, since a component's script cannot import another."""
    html, css, js = (
        "\n".join((ASSETS / asset).read_text("utf-8") for asset in assets if asset.endswith(kind))
        for kind in (".html", ".css", ".js")
    )
    return st.components.v2.component(name, html=html, css=css, js=js)


def scene(layers: Sequence[Layer], view: dict[str, float], height: int, simulated: bool = False) -> dict[str, Any]:
    """What a whole map's script takes: the layers, over the roads and the zones."""
    shapes = list(chain(*zone_layers(), *layers))
    return {"shapes": shapes, "tiles": road_tiles(simulated), "view": view, "height": height}
