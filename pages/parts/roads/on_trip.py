"""The roads on one trip's map and timeline."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.analysis import Limits, Motion
from drivelens.arrays import Floats
from drivelens.roads.limits_along import limits_along
from drivelens.route import CAR, LORRY, Route, Source
from drivelens.scoring.trips import TripScore
from drivelens.services.maps.road_names import trip_ends
from drivelens.services.maps.roads import atlas_of_store
from drivelens.services.trips import StoredTrip
from pages.parts.context import current_store, current_viewer
from pages.parts.map_shapes import Layer
from pages.parts.maps import route_layer
from pages.parts.roads.notices import MOSTLY, show_checked_share, show_simulated
from pages.parts.text import plain
from pages.parts.theme import COLOURS

EPISODE_PX = 16
ESTIMATED_LINE = "Estimated limit"


def roads_of(stored: StoredTrip) -> tuple[Route, Limits] | None:
    """Matched afresh, which takes milliseconds: stored, the line would be larger than the samples."""
    return _roads(stored.places, atlas_of_store(current_store()).edition, stored)


@st.cache_resource(max_entries=16, ttl=600, show_spinner="Following the roads. The first time, this takes some seconds")
def _roads(places: Hashable, edition: str, _stored: StoredTrip) -> tuple[Route, Limits] | None:
    route = atlas_of_store(current_store()).route_of(_stored.trip.fixes)
    return None if route is None else (route, limits_along(route, _stored.trip.fixes))


def show_roads_taken(stored: StoredTrip, score: TripScore) -> None:
    """Where it began and ended, and how far its speed was checked."""
    origin, destination = trip_ends(current_store(), current_viewer(), [stored.id]).iloc[0]
    if ends := [f"{word} **{plain(name)}**" for word, name in (("from", origin), ("to", destination)) if name]:
        st.markdown(f":material/route: Driven {' '.join(ends)}")
    roads = roads_of(stored) if stored.distance_m else None
    if not roads and stored.simulated:  # no map that could be downloaded has these streets
        show_simulated()
    elif stored.distance_m:
        show_checked_share(
            score.limit_checked, bool(roads and roads[0].covered >= MOSTLY), None if stored.private else stored.id
        )


def limit_lines(stored: StoredTrip) -> dict[str, tuple[Floats, Floats]]:
    """By name: when each limit begins and its speed, with NaN where that line has a gap."""
    if not (roads := roads_of(stored)):
        return {}
    limits, vehicle = roads[1], LORRY if stored.vehicle_class == "truck" else CAR
    time = np.append(limits.start_s, stored.trip.end_s).repeat(2)[1:-1]
    speed, source = limits.speed[:, vehicle].repeat(2), limits.source[:, vehicle].repeat(2)
    lines = {"Speed limit": source > Source.ESTIMATED, ESTIMATED_LINE: source == Source.ESTIMATED}
    return {name: (time, np.where(own & np.isfinite(speed), speed, np.nan)) for name, own in lines.items() if own.any()}


def along_roads(stored: StoredTrip, motion: Motion) -> Motion:
    """For drawing: sparse fixes joined by the roads between them. Only time, place and speed are filled in."""
    if motion.dense or not (roads := roads_of(stored)):
        return motion
    route = roads[0]
    speed, handled = np.interp(route.time, motion.time, motion.speed), np.zeros(len(route.time), bool)
    return replace(
        motion, time=route.time, latitude=route.latitude, longitude=route.longitude, speed=speed, handled=handled
    )


def episode_layer(motion: Motion, events: pd.DataFrame) -> Layer:
    """A wide band to lie under the route wherever an episode of speeding stands."""
    episodes = events[(events["kind"] == "speeding") & (events["verdict"] != "dismissed")]
    inner = (
        motion.time[(motion.time > start) & (motion.time < end)]
        for start, end in episodes[["start_s", "end_s"]].to_numpy()
    )
    bands = [
        np.r_[start, times, end, np.nan]
        for start, times, end in zip(episodes["start_s"], inner, episodes["end_s"], strict=True)
    ]
    time = np.concatenate([[], *bands])
    latitude, longitude = (np.interp(time, motion.time, axis) for axis in (motion.latitude, motion.longitude))
    return route_layer(latitude, longitude, COLOURS["speeding"], EPISODE_PX, 0.55)
