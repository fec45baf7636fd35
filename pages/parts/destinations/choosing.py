"""Choosing a trip to try the model on: any stored one, one from a file, or one that came with the model."""

import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import streamlit as st

from drivelens.destination.model import DestinationModel
from drivelens.destination.reading import read_whole_trips
from drivelens.destination.tracks import Tracks
from drivelens.ingest import ReadOptions
from drivelens.services import Viewer
from drivelens.services.demo_fleet import has_sample_fleet
from drivelens.services.learning.tracks import count_tracks, drivers_of_tracks, load_tracks
from drivelens.units import KM
from pages.parts.context import current_store, current_viewer
from pages.parts.formats import current_formats, duration
from pages.parts.uploads import upload_tables

EXAMPLES, STORED_TRIPS, SAMPLE_FLEET, FILES = "The training files", "Stored trips", "The sample fleet", "Uploaded files"
LATEST_TRIPS = 2000
OPENING_AMONG = 100  # the latest trips, of which the page opens on the one that shows the most


class Chosen(NamedTuple):
    own: Tracks  # all the trips of one driver, newest first
    row: int
    simulated: bool


def choose_trip(model: DestinationModel) -> Chosen | None:
    """None while an upload is awaited."""
    store, viewer, stored = current_store(), current_viewer(), stored_sources()
    sources = [*[EXAMPLES] * bool(model.examples), *stored[:: -1 if model.card.source == "simulated" else 1], FILES]
    source = st.pills(
        "Trips from", sources, default=sources[0], required=True, wrap=True, key="trips", bind="query-params"
    )
    simulated = source == SAMPLE_FLEET
    if source in stored:
        trips = _stored_trips(store.version(), viewer, simulated, OPENING_AMONG)
        drivers = drivers_of_tracks(store, viewer, simulated)
    elif given := latest_trips(model) if source == EXAMPLES else _uploaded_trips():
        trips, drivers = given, sorted(set(given.driver))
    else:
        return None
    opening = model.predictor.clearest_change(trips[:OPENING_AMONG])
    with st.grid(2, min_column_width=260):
        driver = choose_driver(drivers, f"destination-driver-{source}", drivers.index(trips.driver[opening]))
        own = (
            _stored_trips(store.version(), viewer, simulated, None, driver)
            if source in stored
            else trips[trips.driver == driver]
        )
        names, default = _names(own), int(np.argmax(own.start == trips.start[opening]))
        row = st.selectbox(
            "Trip", range(len(own)), default, names.__getitem__, key=f"destination-trip-{source}-{driver}"
        )
    return Chosen(own, row, simulated)


def stored_sources() -> list[str]:
    store, viewer = current_store(), current_viewer()
    sources = [STORED_TRIPS, *[SAMPLE_FLEET] * has_sample_fleet(store)]  # a sample file is simulated too
    return [name for name in sources if count_tracks(store, viewer, name == SAMPLE_FLEET)]


def choose_driver(names: list[str], key: str, index: int = 0) -> str:
    return st.selectbox("Driver", names, index, lambda name: name or "Unassigned", key=key)


def latest_trips(model: DestinationModel) -> Tracks:
    """Of the kind that the model learned from."""
    if model.examples:
        return Tracks.of(**model.examples)
    return _stored_trips(current_store().version(), current_viewer(), model.card.source == "simulated", LATEST_TRIPS)


def _names(trips: Tracks) -> list[str]:
    formats = current_formats()
    return [
        f"{formats.moment(start, datetime.UTC)} · {formats.distance(km * KM)} · {duration(seconds)}"
        for start, km, seconds in zip(trips.local_start, trips.driven_km, trips.elapsed_s, strict=True)
    ]


def _uploaded_trips() -> Tracks | None:
    hint = "Upload any trip log with GPS. It is kept for a day, apart from the fleet, and no model learns from it."
    files = upload_tables("Trips", "destination-tried", lambda path, reading: read_whole_trips([path], reading), hint)
    if files is None:
        return None
    trips = _read(tuple(files.paths), repr(files.reading), files.reading)
    if not len(trips):
        st.info("The vehicle never moves in these files, so there is no trip to follow.")
    return trips


# Each upload lies in a folder of its own, so no other visitor can ask for its trips.
@st.cache_resource(max_entries=2, ttl=600, show_spinner="Reading the trips")
def _read(paths: tuple[Path, ...], answers: str, _reading: ReadOptions) -> Tracks:
    trips = read_whole_trips(paths, _reading)
    return trips[np.argsort(-trips.start)]


# Every session shares this cache, so the viewer is part of the key, and so is the version that any change renews.
@st.cache_resource(max_entries=8, ttl=600, show_spinner=False)
def _stored_trips(
    version: int, viewer: Viewer, simulated: bool, limit: int | None, driver: str | None = None
) -> Tracks:
    return load_tracks(current_store(), viewer, simulated, limit, driver)
