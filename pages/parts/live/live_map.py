"""The map of the Live screen. Its view is fitted once, and then left to the viewer."""

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.arrays import Floats
from drivelens.behaviours.registry import LABELS
from drivelens.live.under_way import Findings
from drivelens.services.live.destinations import Destination
from drivelens.services.live.fleet import MOVING, PARKED, SILENT
from pages.parts.formats import current_formats
from pages.parts.live.words import STATE_COLOURS, STATE_NAMES, event_words, last_report, speed_or_state
from pages.parts.map_shapes import Layer
from pages.parts.maps import marker_layer, route_layer, show_map
from pages.parts.theme import COLOURS, PRIMARY, dot

LIKELY = "#7c6fe0"  # apart from the colours of vehicles and events
MAP_PX = 480
MARGIN_DEGREES = 0.004  # about 400 m, so that a vehicle does not leave the view at once
RECENT_S = 120.0  # of the trails of the vehicles that are not chosen
FIT = "live-fit"


def show_live_map(
    fleet: pd.DataFrame, trips: dict[int, Findings], destinations: list[Destination], chosen: int | None, now: float
) -> None:
    placed, units = fleet.dropna(subset="latitude").sort_index(), current_formats()
    if placed.empty:
        st.info("No vehicle has a position to show now.", icon=":material/location_off:")
        return
    shown = {key: trip for key, trip in trips.items() if chosen in (None, key)}
    events = [event for trip in shown.values() for event in trip.events if event["latitude"] is not None]
    tooltips = [
        f"{one.vehicle} · {speed_or_state(one, trips.get(key), units)} · {last_report(one, now)}"
        for key, one in zip(placed.index, placed.itertuples(), strict=True)
    ]
    layers = [
        _trails(shown, whole=chosen is not None),
        marker_layer(
            [place.latitude for place in destinations],
            [place.longitude for place in destinations],
            LIKELY,
            [f"{place.name}: {place.probability:.0%}" for place in destinations],
            radius_px=[6 + 10 * place.probability for place in destinations],
        ),
        marker_layer(
            [event["latitude"] for event in events],
            [event["longitude"] for event in events],
            [COLOURS[event["kind"]] for event in events],
            [f"{LABELS[event['kind']]} · {event_words(event, units)}" for event in events],
            radius_px=5,
        ),
        marker_layer(
            placed["latitude"],
            placed["longitude"],
            placed["state"].map(STATE_COLOURS).tolist(),
            tooltips,
            placed.index.to_numpy(),  # type: ignore[arg-type]
            np.where(placed.index == chosen, 11, 8 if len(placed) < 200 else 4),
        ),
    ]
    fit, fitted = _fit(placed, trips, destinations, chosen)
    show_map(layers, fit, f"live-map-{fitted}", MAP_PX, bool(placed["simulated"].all()), _choose)
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        legend = [f"{dot(STATE_COLOURS[state])} {STATE_NAMES[state]}" for state in (MOVING, PARKED, SILENT)]
        legend += ["Small dots are events"] * bool(events)
        st.caption(
            " &ensp; ".join(legend + [f"{dot(LIKELY)} Likely destination"] * bool(destinations)), width="content"
        )
        st.button("Centre the map", icon=":material/my_location:", type="tertiary", on_click=_fit_again)


def _trails(trips: dict[int, Findings], whole: bool) -> Layer:
    points = [(np.nan, np.nan)]  # which breaks the line
    for trip in trips.values():
        points += [point[1:] for point in trip.trail if whole or point[0] > trip.trail[-1][0] - RECENT_S] + points[:1]
    latitude, longitude = np.array(points).T
    return route_layer(latitude, longitude, PRIMARY, 4 if whole else 3, 0.9 if whole else 0.45)


def _fit(
    placed: pd.DataFrame, trips: dict[int, Findings], destinations: list[Destination], chosen: int | None
) -> tuple[tuple[Floats, Floats], int]:
    """The corners of the view, and how often it has been fitted. A map keeps its view for as long as these stay."""
    fitted_for, corners, count = st.session_state.get(FIT, ("nothing", None, 0))
    if corners is None or fitted_for != chosen:
        points = (placed.loc[[chosen]] if chosen in placed.index else placed)[["latitude", "longitude"]].to_numpy()
        trail = [point[1:] for point in trips[chosen].trail] if chosen in trips else []
        points = np.vstack([points, *trail, *(place[2:] for place in destinations)])
        corners, count = tuple(np.vstack([points - MARGIN_DEGREES, points + MARGIN_DEGREES]).T), count + 1
        st.session_state[FIT] = chosen, corners, count
    return corners, count


def _fit_again() -> None:
    st.session_state[FIT] = None, None, st.session_state[FIT][2]


def _choose(device_id: int) -> None:
    st.query_params["device"] = str(device_id)
