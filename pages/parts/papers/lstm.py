"""The thesis's LSTM at work, already trained on the sample town's trips."""

import datetime

import numpy as np
import streamlit as st

from drivelens.destination.model import open_model
from drivelens.destination.space import to_degrees
from drivelens.destination.thesis import shift_so_far
from drivelens.destination.tracks import Tracks
from drivelens.learning.registry import shipped_model
from pages.parts.destinations.guess import LEGEND, MAP_PX, show_answer
from pages.parts.destinations.layers import TRUE_END, dots, guess_layers
from pages.parts.formats import current_formats
from pages.parts.links import link_to
from pages.parts.maps import show_map
from pages.parts.models.comparisons import show_losses
from pages.parts.models.evaluations import show_evaluation
from pages.parts.text import counted
from pages.parts.theme import NEUTRAL, PRIMARY, dot


def show_lstm() -> None:
    model, formats = open_model(shipped_model("sample_lstm")), current_formats()
    trips, places = Tracks.of(**model.examples or {}), model.predictor.known.places
    names = [
        f"{driver} · {formats.moment(start, datetime.UTC)}"
        for driver, start in zip(trips.driver, trips.local_start, strict=True)
    ][: model.report.test_trips]
    row = st.selectbox("A trip that it did not learn from", range(len(names)), format_func=names.__getitem__, width=380)
    guess, trip = model.predictor.guess(trips)[row : row + 1], trips[row : row + 1]
    steps = shift_so_far(trips)[row, :-1]
    earlier = trips.origin[steps[steps >= 0]]
    layers = [
        dots(earlier, NEUTRAL, ["Where an earlier trip of this shift began"] * len(earlier), 10),
        *guess_layers(guess, places),
        dots(trip.origin, PRIMARY, ["Start"]),
        dots(trip.position, TRUE_END, ["True end"], 6),
    ]
    in_view = to_degrees(np.vstack([earlier, trip.origin, trip.position, places.centres[guess.place[0]]]))
    map_column, answer_column = st.columns([3, 2])
    with map_column:
        show_map(layers, in_view, f"papers-lstm-{row}", MAP_PX, simulated=True)
        origins = f"{dot(NEUTRAL)} Earlier starts &ensp; {dot(PRIMARY)} Start"
        st.caption(f"{origins} &ensp; {LEGEND} &ensp; {dot(TRUE_END)} True end")
    with answer_column:
        st.markdown(
            f"The network knows only where and when this trip and {counted(len(earlier), 'earlier one')} began."
        )
        show_answer(guess, model, trip.origin, trip.position)
        link_to("destinations", "Train it on your own trips")
    with st.card("Results on trips that it did not learn from", caption=f"From {model.card.data}"):
        show_evaluation(model.card.evaluations[0], "papers-lstm")
    with st.card("How it learned"):
        show_losses(model.card.losses, "papers-lstm")
