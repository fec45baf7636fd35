"""One stored trip and its motion, kept for a while so that a click on its page costs no second analysis.

All viewers share these caches, which are reached only once `load_trip` has checked who is asking. Both follow from the
samples alone, so they outlast a review, a new policy or an import.
"""

from contextlib import suppress
from typing import Any

import streamlit as st

from drivelens.analysis import Motion
from drivelens.errors import DriveLensError
from drivelens.recording import Trip
from drivelens.services.trips import StoredTrip, TripSamples, load_trip, read_trip
from pages.parts.context import current_store, current_viewer
from pages.parts.scripts import load_maps_and_charts_ahead


def open_trip(trip_id: int) -> StoredTrip:
    return load_trip(current_store(), current_viewer(), int(trip_id), _samples)


def motion_of(stored: StoredTrip) -> Motion:
    return _motion(stored.places, stored)


def prepare_trip(trip_id: int) -> None:
    """Does the slow part of opening it, while the viewer reads the screen that leads there. Call it last."""
    load_maps_and_charts_ahead()
    with suppress(DriveLensError):  # the trip's own page says what is wrong
        motion_of(open_trip(trip_id))


@st.cache_resource(max_entries=2, ttl=600, show_spinner=False)  # few, since each holds all of a trip's samples
def _samples(_reader: Any, places: TripSamples) -> Trip:
    return read_trip(_reader, places)


@st.cache_resource(max_entries=16, ttl=600, show_spinner="Preparing the map and the charts")
def _motion(places: TripSamples, _stored: StoredTrip) -> Motion:
    return _stored.motion()
