"""Trying the destination model: along a real trip, or from an origin, a driver and a time."""

import calendar
import datetime
import time
from functools import partial

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from drivelens.arrays import Floats
from drivelens.destination.guesses import COVERAGE, LITTLE_HISTORY, STRANGE_ORIGIN, SURE, Guesses
from drivelens.destination.model import DestinationModel
from drivelens.destination.places import ELSEWHERE, Places
from drivelens.destination.predictor import MIN_HISTORY
from drivelens.destination.space import length, to_degrees, to_points
from drivelens.destination.tracks import Tracks, next_weekday
from pages.parts.charts import show_chart
from pages.parts.destinations.choosing import choose_driver, choose_trip, latest_trips
from pages.parts.destinations.layers import (
    BEST_GUESS,
    LIKELY,
    TRUE_END,
    bubbles,
    chance,
    distance,
    dots,
    guess_layers,
    place_name,
)
from pages.parts.layout import Figure, figures
from pages.parts.maps import MAX_ROUTE_POINTS, route_layer, show_map
from pages.parts.text import plain
from pages.parts.theme import NEUTRAL, PRIMARY, dot

STEP_PERCENT = 5
PERCENTS = np.arange(0, 101, STEP_PERCENT)
IN_VIEW_FROM = 0.05  # a place that is ever this likely stays in view, so that the map holds still under the slider
OTHER_ORIGIN = -1
MAP_PX = 480
WHY_UNKNOWN = {
    LITTLE_HISTORY: f"it knows fewer than {MIN_HISTORY} earlier trips of this driver",
    STRANGE_ORIGIN: "the trip starts far from every place that it knows",
}
LEGEND = f"{dot(LIKELY)} Likely places &ensp; {dot(BEST_GUESS)} Best guess"


def follow_a_trip(model: DestinationModel) -> None:
    if (chosen := choose_trip(model)) is None:
        return
    own, row, simulated = chosen
    percent = st.slider("How far into the trip", 0, 100, 50, STEP_PERCENT, "%d%%", key="destination-share")
    trip, guesses = own[row : row + 1], model.predictor.follow(own, row, PERCENTS / 100)
    guess, places = guesses[percent // STEP_PERCENT :][:1], model.predictor.known.places
    seen, true_place = trip.cut(percent / 100), places.at(trip.position)
    whole, so_far = (part.fixes(0, MAX_ROUTE_POINTS)[:, 1:].T for part in (trip, seen))
    layers = [
        route_layer(whole[0], whole[1], NEUTRAL, 2, 0.6),
        route_layer(so_far[0], so_far[1], PRIMARY, 5),
        *guess_layers(guess, places),
        dots(seen.position, PRIMARY, ["The vehicle"]),
        dots(trip.position, TRUE_END, ["True end"], 6),
    ]
    likely = places.centres[guesses.place[guesses.probability > IN_VIEW_FROM]]
    in_view = np.hstack([whole, to_degrees(np.vstack([likely, guesses.point[guesses.doubt == SURE]]))])
    map_column, answer_column = st.columns([3, 2])
    with map_column:
        show_map(layers, (in_view[0], in_view[1]), "destination-follow", MAP_PX, simulated)
        st.caption(f"{dot(PRIMARY)} Route so far &ensp; {LEGEND} &ensp; {dot(TRUE_END)} True end")
    with answer_column:
        show_answer(guess, model, seen.position, trip.position)
        _chart_of_true_place(
            (guesses.hits(true_place.repeat(len(PERCENTS))) * np.nan_to_num(guesses.probability)), percent
        )
        if guess.doubt[0] == SURE and trip.start[0] <= model.learned_until:
            st.caption("The model may have learned from this trip, so expect it to do less well on a new one.")


def plan_a_trip(model: DestinationModel) -> None:
    known, trips = model.predictor.known, latest_trips(model)
    places = known.places
    with st.grid(4, min_column_width=160):
        driver = choose_driver(list(known.drivers), "destination-plan-driver")
        latest = trips[trips.driver == driver][:1]  # their latest trip is a plausible one to start from
        if not len(latest):
            latest = Tracks.setting_out(places.centres[0], next_weekday(0, datetime.time(8), time.time()), driver)
        key = f"destination-origin-{driver}"
        st.session_state.setdefault(key, int(places.nearest(latest.origin)[0]))
        choices = [*range(len(places)), OTHER_ORIGIN]
        place = st.selectbox("Origin", choices, format_func=partial(_origin_name, places), key=key)
        day = st.selectbox("Day", range(7), int(latest.weekday[0]), format_func=calendar.day_name.__getitem__)
        clock = st.time_input("Local time", datetime.time(int(latest.hour[0])))
    origin = _typed_origin(places.centres[0]) if place == OTHER_ORIGIN else places.centres[place]
    moment = next_weekday(day, clock, max(time.time(), trips.local_start.max(initial=0)))
    guess = model.predictor.guess(Tracks.setting_out(origin, moment, driver, latest.vehicle[0]))
    every = np.arange(len(places))
    layers = [
        bubbles(places, every, np.zeros(len(places)), NEUTRAL, ["click to start here"] * len(places)),
        *guess_layers(guess, places),
        dots(origin, PRIMARY, ["Origin"], 8),
    ]
    map_column, answer_column = st.columns([3, 2])
    with map_column:
        in_view = to_degrees(np.vstack([origin, guess.point, places.centres[guess.place[guess.place != ELSEWHERE]]]))
        simulated = model.card.source == "simulated"
        show_map(layers, in_view, "destination-plan", MAP_PX, simulated, lambda at: st.session_state.update({key: at}))
        st.caption(
            f"{dot(PRIMARY)} Origin &ensp; {LEGEND} &ensp; {dot(NEUTRAL)} Other places: click one to start there"
        )
    with answer_column:
        show_answer(guess, model, origin[None], None)


def _origin_name(places: Places, place: int) -> str:
    return "Somewhere else" if place == OTHER_ORIGIN else place_name(places, place)


def _typed_origin(near: Floats) -> Floats:
    latitude, longitude = map(float, to_degrees(near))
    with st.grid(4, min_column_width=160):
        return to_points(
            st.number_input("Latitude", -90.0, 90.0, latitude, 0.01, "%.5f"),
            st.number_input("Longitude", -180.0, 180.0, longitude, 0.01, "%.5f"),
        )


def show_answer(guess: Guesses, model: DestinationModel, position: Floats, end: Floats | None) -> None:
    if guess.doubt[0] != SURE:
        st.info(f"The model cannot predict this trip, because {WHY_UNKNOWN[guess.doubt[0]]}.", icon=":material/help:")
        return
    places = model.predictor.known.places
    true_place = None if end is None else places.at(end)[0]
    for place, probability in zip(guess.place[0], guess.probability[0], strict=True):
        if place != ELSEWHERE:
            away = distance(length(places.centres[place] - position[0]))
            mark = " :violet-badge[True end]" if place == true_place else ""
            name = plain(place_name(places, place))
            st.progress(float(probability), f"**{name}: {chance(probability)}** · {away} away{mark}")
    st.caption(f"Somewhere else: {chance(1 - np.nansum(guess.probability))}")
    meaning = f"The circle around the best guess. About {COVERAGE:.0%} of trips end inside their circle."
    tiles = [Figure("Likely within", distance(guess.radius_km[0]), meaning)]
    if end is not None:
        tiles.append(Figure("Best guess misses by", distance(length(guess.point - end)[0])))
    figures(*tiles)


def _chart_of_true_place(given: Floats, percent: int) -> None:
    """`given` holds the probability of each listed place at each share, where it is the true one."""
    st.caption("Chance given to the true end as the trip goes on (0% when it is not in the top three)")
    line = go.Scatter(x=PERCENTS, y=given.sum(axis=1), mode="lines", line_color=TRUE_END, hoverinfo="x+y")
    layout = {
        "xaxis": {"ticksuffix": "%", "fixedrange": True},
        "yaxis": {"tickformat": ".0%", "range": [-0.03, 1.03], "dtick": 0.5, "fixedrange": True},
        "shapes": [{"type": "line", "x0": percent, "x1": percent, "y0": 0, "y1": 1, "line": {"color": PRIMARY}}],
    }
    show_chart(go.Figure(line, layout), "destination-sharpening", 130)
