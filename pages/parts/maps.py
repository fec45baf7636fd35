"""The one map. It draws the roads that the server holds, and asks another machine only if the viewer says so."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import shapely
import streamlit as st
from numpy.typing import ArrayLike, NDArray

from drivelens.arrays import Floats, Ints, runs
from drivelens.geodesy import EARTH_RADIUS_M, to_local, wrap
from pages.parts.context import on_a_phone
from pages.parts.map_canvas import WHOLE_MAP, component, scene
from pages.parts.map_online import show_online_map
from pages.parts.map_shapes import Layer, disc, label, line
from pages.parts.streets import streets_are_on, streets_footer
from pages.parts.theme import PRIMARY, channels

DECIMALS = 6  # of a degree: about 10 cm
MAX_ROUTE_POINTS = 4000  # more than a screen can tell apart
# A route is thinned to these, because with no graphics card the online map takes 40 ms to draw each 1,000 points.
MAX_CORNERS, MAX_COLOUR_CHANGES = 1000, 400
MAX_SAMPLED_POINTS = 40_000  # among which its corners are looked for
FINEST_M = 0.5
SMALLEST_VIEW_M = 350.0
ROOM = 1.2  # times the size of what a view must hold
WORLD_PX = 512  # the equator's length at zoom 0

_map = component("map", *WHOLE_MAP, "map.js")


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
    points, pieces = positions(latitude[kept], longitude[kept]), []
    for start, stop in zip(kept.searchsorted(starts), kept.searchsorted(stops), strict=True):
        own = colours[kept[start:stop]]
        changes = start + 1 + np.flatnonzero(own[1:-1] != own[:-2])
        pieces += [
            line(points[first : last + 1], channels(colours[kept[first]], opacity), width_px)
            for first, last in pairwise([start, *changes, stop - 1])
        ]
    return pieces


def _worth_drawing(latitude: Floats, longitude: Floats, colours: NDArray[np.str_]) -> Ints:
    """The indexes of a line's corners, and of where its colour changes. A straight stretch needs only its ends."""
    east, north = to_local(latitude, longitude, latitude[0], longitude[0])
    indexed = np.column_stack([east, north, np.arange(len(east))])  # each point carries its index as its height
    simple: shapely.geometry.base.BaseGeometry = shapely.LineString(indexed)
    tolerance_m = FINEST_M
    while len((simple := simple.simplify(tolerance_m, preserve_topology=False)).coords) > MAX_CORNERS:
        tolerance_m *= 1.5
    along_m = np.hypot(np.diff(east), np.diff(north)).cumsum()
    changes = np.flatnonzero(colours[1:] != colours[:-1])
    stretch = along_m[changes] // max(along_m[-1] / MAX_COLOUR_CHANGES, FINEST_M)
    lasting = changes[np.diff(stretch, append=np.inf) > 0]  # the last of each stretch is the colour that goes on
    return np.append(shapely.get_coordinates(simple, include_z=True)[:, 2].astype(int), lasting + 1)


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
    return [
        disc(point, channels(fill), radius=float(radius), tooltip=tooltip)
        | ({} if ids is None else {"id": int(np.asarray(ids)[index])})
        for index, (point, fill, radius, tooltip) in enumerate(zip(points, fills, radii, tooltips, strict=True))
        if np.isfinite(point).all()
    ]


def text_layer(
    latitude: ArrayLike,
    longitude: ArrayLike,
    texts: Sequence[str],
    offset_px: tuple[int, int] = (0, 0),
    colour: str | None = None,
) -> Layer:
    """Short labels. Without a colour, they have that of the theme, in a halo that lifts them off the map."""
    look = {"colour": channels(colour)} if colour else {}
    return [
        label(point, text, halo=not colour, offset=offset_px, **look)
        for point, text in zip(positions(latitude, longitude), texts, strict=True)
        if np.isfinite(point).all()
    ]


def show_map(
    layers: Sequence[Layer],
    fit: tuple[ArrayLike, ArrayLike],
    key: str,
    height: int = 440,
    simulated: bool = False,
    on_pick: Callable[[int], None] | None = None,
    still: bool = False,
) -> None:
    """Shows the layers in a view that holds the latitudes and longitudes in `fit`.

    Simulated drives get the invented town's streets. `on_pick` is called, before the page reruns, with the id of a
    clicked marker. The map stays where the viewer has put it for as long as `key` and `fit` stay the same.
    A `still` one takes no keys, since something is drawn over it.
    """
    view = view_for(fit, height, simulated)

    def pass_on_pick() -> None:
        if on_pick and (picked := st.session_state[key].get("picked")) is not None:
            on_pick(int(picked))

    if _is_online(simulated):
        show_online_map(layers, view, f"{key}-online", height, on_pick)
    else:
        data = scene(layers, view, height, simulated) | {"takesPicks": on_pick is not None, "still": still}
        _map(key=key, data=data, height=height, on_picked_change=pass_on_pick)
    if not simulated:
        streets_footer(key)


def _is_online(simulated: bool) -> bool:
    return not simulated and streets_are_on()


def view_for(fit: tuple[ArrayLike, ArrayLike], height_px: int, simulated: bool) -> dict[str, float]:
    """The view that `show_map` opens with. The online map cannot zoom out to a span."""
    view = view_of(*fit, height_px)
    if _is_online(simulated):
        view.pop("span", None)
    return view


def view_of(latitudes: ArrayLike, longitudes: ArrayLike, height_px: int) -> dict[str, float]:
    """The centre and zoom at which a map of that height and a usual width holds every point.

    Only the browser knows the real width, so "span" tells it what share of the world's width must be in sight.
    """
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
    per_px = ROOM * max(np.ptp(x) / width_px, max(np.ptp(y), least_height) / height_px)
    return {
        "latitude": float(np.degrees(np.arctan(np.sinh(middle_y)))),
        "longitude": float(np.degrees(wrap(middle_x))),
        "zoom": max(float(np.log2(2 * np.pi / WORLD_PX / per_px)), 0),
        "span": float(ROOM * np.ptp(x) / (2 * np.pi)),
    }
