"""A map's layers over OpenFreeMap's streets, which only Streamlit's deck.gl map can draw."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pydeck
import streamlit as st

from drivelens.serving.guard import STREETS_ORIGIN
from pages.parts.map_shapes import Layer, Shape
from pages.parts.streets import zone_layers
from pages.parts.text import WORD_JOINER
from pages.parts.theme import channels

_RIMMED = {"getFillColor": "@@=colour", "getLineColor": "@@=rim", "getLineWidth": 1.5, "lineWidthUnits": "pixels"}
_FONT = {"sdf": True, "fontSize": 32, "buffer": 6, "radius": 12, "smoothing": 0.2}  # which can have a halo


def show_online_map(
    layers: Sequence[Layer], view: dict[str, float], key: str, height: int, on_pick: Callable[[int], None] | None
) -> None:
    dark = st.context.theme.type == "dark"
    # deck.gl hands a layer's state to the next with its id, and fails if that one is of another type. Streamlit
    # forgets what was clicked when the id changes, as it should in a new view.
    drawn = [
        {
            "id": f"{layer[0]['kind']}-{index}-{hash(tuple(view.values()))}",
            "data": [_row(shape) for shape in layer],
            "pickable": "tooltip" in layer[0],
            **_properties(layer[0], dark),
        }
        for index, layer in enumerate([*zone_layers(), *layers])
        if layer
    ]
    scene = {
        "initialViewState": view,
        "layers": drawn,
        "mapStyle": f"{STREETS_ORIGIN}/styles/{'dark' if dark else 'positron'}",
        "mapProvider": "carto",  # names the renderer that needs no key; the style decides what is fetched
        "views": [{"@@type": "MapView", "controller": True, "repeat": True}],
    }

    def pass_on_pick() -> None:
        picked = [row for rows in st.session_state[key]["selection"]["objects"].values() for row in rows]
        if on_pick and picked and "id" in picked[0]:
            on_pick(int(picked[0]["id"]))

    st.pydeck_chart(_Deck(scene), height=height, key=key, on_select=pass_on_pick if on_pick else "ignore")


def _row(shape: Shape) -> Shape:
    """deck.gl would evaluate text that begins with @@, and takes a fading line's colour for each point."""
    row = shape | {name: WORD_JOINER + shape[name] for name in ("text", "tooltip") if name in shape}
    if "endColour" in shape:
        row["colour"] = np.linspace(shape["colour"], shape["endColour"], len(shape["path"])).round().tolist()
    return row


def _properties(shape: Shape, dark: bool) -> dict[str, Any]:
    """Of a layer of such shapes."""
    match shape["kind"]:
        case "line":
            look = {"widthUnits": "pixels", "capRounded": True, "jointRounded": True, "autoHighlight": True}
            reads = {"getPath": "@@=path", "getColor": "@@=colour", "getWidth": "@@=width"}
            return {"@@type": "PathLayer", "wrapLongitude": True, **reads, **look}
        case "area":
            return {"@@type": "PolygonLayer", "getPolygon": "@@=paths", **_RIMMED}
        case "dot":
            radius, units = ("radius", "pixels") if "radius" in shape else ("radiusM", "meters")
            reads = {"getPosition": "@@=position", "getRadius": f"@@={radius}"}
            return {"@@type": "ScatterplotLayer", "radiusUnits": units, "stroked": True, **reads, **_RIMMED}
    text, halo = (
        channels(st.get_option(f"theme.{'dark' if dark else 'light'}.{name}"))
        for name in ("textColor", "secondaryBackgroundColor")
    )
    return {
        "@@type": "TextLayer",
        "getPosition": "@@=position",
        "getText": "@@=text",
        "getColor": shape.get("colour", text),
        "getPixelOffset": shape.get("offset", (0, 0)),
        "getSize": shape.get("sizeM", shape["size"]),
        "sizeUnits": "meters" if "sizeM" in shape else "pixels",
        "sizeMaxPixels": shape["size"],
        "outlineColor": halo,
        "outlineWidth": 8 * shape["halo"],
        "characterSet": "auto",
        "fontFamily": "sans-serif",
        "fontSettings": _FONT,
    }


class _Deck(pydeck.Deck):  # type: ignore[misc]
    """pydeck's own serialiser indents, which takes Python's slow JSON encoder and triples the size."""

    def __init__(self, scene: dict[str, Any]) -> None:
        super().__init__(map_provider=None, tooltip={"text": "{tooltip}"})
        self._scene = scene

    def to_json(self) -> str:
        return json.dumps(self._scene, separators=(",", ":"))
