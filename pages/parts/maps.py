"""The one map. It draws the roads that the server holds, and asks another machine only if the viewer says so."""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pydeck
import shapely
import streamlit as st
from numpy.typing import ArrayLike, NDArray

from drivelens.arrays import Floats, Ints, runs
from drivelens.geodesy import EARTH_RADIUS_M, to_local, wrap
from pages.parts.context import on_a_phone
from pages.parts.streets import layers_under, lettering, map_style, streets_footer
from pages.parts.text import WORD_JOINER
from pages.parts.theme import PRIMARY, channels

Layer = dict[str, Any]  # in deck.gl's JSON form

DECIMALS = 6  # of a degree: about 10 cm
MAX_ROUTE_POINTS = 4000  # more than a screen can tell apart
# A route is thinned to these, because a browser with no graphics card takes 40 ms to draw each 1,000 points.
MAX_CORNERS, MAX_COLOUR_CHANGES = 1000, 400
MAX_SAMPLED_POINTS = 40_000  # among which its corners are looked for
FINEST_M = 0.5
SMALLEST_VIEW_M = 350.0
WORLD_PX = 512  # the equator's length at zoom 0


def layer(kind: str, rows: list[dict[str, Any]], **properties: Any) -> Layer:
    """Any deck.gl layer, with deck.gl's own property names: `getPosition="@@=position"` reads each row's "position".

    A row's "tooltip" shows as plain text, and its "id" is what `on_pick` receives.
    """
    pickable = bool(rows) and "tooltip" in rows[0]
    if pickable:  # deck.gl would evaluate text that begins with @@
        rows = [row | {"tooltip": WORD_JOINER + row["tooltip"]} for row in rows]
    return {"@@type": kind, "data": rows, "pickable": pickable, **properties}


def positions(latitude: ArrayLike, longitude: ArrayLike) -> list[list[float]]:
    """Points as layers take them."""
    points: list[list[float]] = np.column_stack([longitude, latitude]).astype(float).round(DECIMALS).tolist()
    return points


def route_layer(
    latitude: Floats,
    longitude: Floats,
    colour: ArrayLike = PRIMARY,
    width_px: float = 4,
    opacity: float = 1.0,
) -> Layer:
    """A line in one colour, or in one for each point. It breaks where the position is unknown."""
    known = np.isfinite(latitude) & np.isfinite(longitude)
    colours, (starts, stops) = np.broadcast_to(np.asarray(colour), len(known)), runs(known)
    kept = np.flatnonzero(known)[:: known.sum() // MAX_SAMPLED_POINTS + 1]
    if len(kept) > 2:
        kept = kept[_worth_drawing(latitude[kept], longitude[kept], colours[kept])]
    kept = np.unique(np.r_[kept, starts, stops - 1])
    points, rows = positions(latitude[kept], longitude[kept]), []
    for start, stop in zip(kept.searchsorted(starts), kept.searchsorted(stops), strict=True):
        own = colours[kept[start:stop]]
        changes = start + 1 + np.flatnonzero(own[1:-1] != own[:-2])
        rows += [
            {"path": points[first : last + 1], "colour": channels(colours[kept[first]], opacity)}
            for first, last in pairwise([start, *changes, stop - 1])
        ]
    shape = {"widthUnits": "pixels", "capRounded": True, "jointRounded": True, "wrapLongitude": True}
    return layer("PathLayer", rows, getPath="@@=path", getColor="@@=colour", getWidth=width_px, **shape)


def _worth_drawing(latitude: Floats, longitude: Floats, colours: NDArray[np.str_]) -> Ints:
    """The indexes of a line's corners, and of where its colour changes. A straight stretch needs only its ends."""
    east, north = to_local(latitude, longitude, latitude[0], longitude[0])
    indexed = np.column_stack([east, north, np.arange(len(east))])  # each point carries its index as its height
    line: shapely.geometry.base.BaseGeometry = shapely.LineString(indexed)
    tolerance_m = FINEST_M
    while len((line := line.simplify(tolerance_m, preserve_topology=False)).coords) > MAX_CORNERS:
        tolerance_m *= 1.5
    along_m = np.hypot(np.diff(east), np.diff(north)).cumsum()
    changes = np.flatnonzero(colours[1:] != colours[:-1])
    stretch = along_m[changes] // max(along_m[-1] / MAX_COLOUR_CHANGES, FINEST_M)
    lasting = changes[np.diff(stretch, append=np.inf) > 0]  # the last of each stretch is the colour that goes on
    return np.append(shapely.get_coordinates(line, include_z=True)[:, 2].astype(int), lasting + 1)


def marker_layer(
    latitude: ArrayLike,
    longitude: ArrayLike,
    colours: str | Sequence[str],
    tooltips: Sequence[str],
    ids: Sequence[int] | None = None,
    radius_px: ArrayLike = 7,
) -> Layer:
    """Dots with a white rim. Those whose position is unknown are left out."""
    points = positions(latitude, longitude)
    fills, radii = np.broadcast_to(np.asarray(colours), len(points)), np.broadcast_to(radius_px, len(points))
    rows = [
        {"position": point, "colour": channels(fill), "radius": float(radius), "tooltip": tooltip}
        | ({} if ids is None else {"id": int(np.asarray(ids)[index])})
        for index, (point, fill, radius, tooltip) in enumerate(zip(points, fills, radii, tooltips, strict=True))
        if np.isfinite(point).all()
    ]
    return layer(
        "ScatterplotLayer",
        rows,
        getPosition="@@=position",
        getFillColor="@@=colour",
        getRadius="@@=radius",
        radiusUnits="pixels",
        stroked=True,
        getLineColor=[255, 255, 255],
        getLineWidth=1.5,
        lineWidthUnits="pixels",
    )


def text_layer(
    latitude: ArrayLike,
    longitude: ArrayLike,
    texts: Sequence[str],
    offset_px: tuple[int, int] = (0, 0),
    colour: str | None = None,
) -> Layer:
    """Short labels. Without a colour, they have that of the theme, in a halo that lifts them off the map."""
    rows = [
        {"position": point, "text": WORD_JOINER + text}
        for point, text in zip(positions(latitude, longitude), texts, strict=True)
    ]
    look = lettering() | ({"getColor": channels(colour), "outlineWidth": 0} if colour else {})
    return layer(
        "TextLayer", rows, getPosition="@@=position", getText="@@=text", getPixelOffset=offset_px, getSize=13, **look
    )


def show_map(
    layers: Sequence[Layer],
    fit: tuple[ArrayLike, ArrayLike],
    key: str,
    height: int = 440,
    simulated: bool = False,
    on_pick: Callable[[int], None] | None = None,
) -> None:
    """Shows the layers in a view that holds the latitudes and longitudes in `fit`.

    Simulated drives get the invented town's streets. `on_pick` is called, before the page reruns, with the id of a
    clicked marker. Keep the key when only the contents change: a map with a new key is slow to start.
    """
    view = view_of(*fit, height)
    # deck.gl hands a layer's state to the next with its id, and fails if that one is of another type. Streamlit
    # forgets what was clicked when the id changes, as it should in a new view.
    own = [{"id": f"{each['@@type']}-{index}-{hash(tuple(view.values()))}"} | each for index, each in enumerate(layers)]
    scene = {
        "initialViewState": view,
        "layers": [*layers_under(simulated), *own],
        "mapStyle": map_style(simulated),
        "mapProvider": "carto",  # names the renderer that needs no key; the style decides what is fetched
        "views": [{"@@type": "MapView", "controller": True, "repeat": True}],
    }

    def pass_on_pick() -> None:
        picked = [row for rows in st.session_state[key]["selection"]["objects"].values() for row in rows]
        if on_pick and picked and "id" in picked[0]:
            on_pick(int(picked[0]["id"]))

    st.pydeck_chart(_Deck(scene), height=height, key=key, on_select=pass_on_pick if on_pick else "ignore")
    if not simulated:
        streets_footer(key)


class _Deck(pydeck.Deck):  # type: ignore[misc]
    """pydeck's own serialiser indents, which takes Python's slow JSON encoder and triples the size."""

    def __init__(self, scene: dict[str, Any]) -> None:
        super().__init__(map_provider=None, tooltip={"text": "{tooltip}"})
        self._scene = scene

    def to_json(self) -> str:
        return json.dumps(self._scene, separators=(",", ":"))


def view_of(latitudes: ArrayLike, longitudes: ArrayLike, height_px: int) -> dict[str, float]:
    """The centre and zoom at which a map of that height holds every point."""
    latitude, longitude = np.asarray(latitudes, float).ravel(), np.asarray(longitudes, float).ravel()
    known = np.isfinite(latitude) & np.isfinite(longitude)
    if not known.any():
        return {"latitude": 0, "longitude": 0, "zoom": 0}
    latitude, first = latitude[known], longitude[known][0]
    longitude = first + wrap(longitude[known] - first, 180)  # in one piece across the date line
    x, y = np.radians(longitude), np.arcsinh(np.tan(np.radians(latitude.clip(-85, 85))))  # Mercator's, as the map is
    middle_x, middle_y = (x.min() + x.max()) / 2, (y.min() + y.max()) / 2
    least_height = SMALLEST_VIEW_M / EARTH_RADIUS_M * np.cosh(middle_y)
    width_px = 320 if on_a_phone() else 560
    per_px = 1.2 * max(np.ptp(x) / width_px, max(np.ptp(y), least_height) / height_px)
    return {
        "latitude": float(np.degrees(np.arctan(np.sinh(middle_y)))),
        "longitude": float(np.degrees(wrap(middle_x))),
        "zoom": max(float(np.log2(2 * np.pi / WORLD_PX / per_px)), 0),
    }
