"""A trip's route and events as map layers, with their legends."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from drivelens.analysis import MANEUVERS, Motion
from drivelens.arrays import Floats, Ints, runs
from drivelens.spans import Span, classes_at
from pages.parts.formats import Formats
from pages.parts.map_shapes import Layer
from pages.parts.maps import marker_layer, route_layer, text_layer
from pages.parts.theme import COLOURS, NEUTRAL, SEQUENTIAL, dot
from pages.parts.trips.event_words import event_colour, event_facts, event_name
from pages.parts.trips.maneuver_list import maneuver_name

WHOLE_TRIP = slice(None)
ROUND_STEPS = (5, 10, 15, 20, 25, 30, 40, 50)  # of speed in the legend, in km/h or mph
RADIUS_PX = {"mild": 6, "moderate": 7.5, "severe": 9}
CHOSEN_RADIUS_PX = 13
INK = "#3d4b59"


def speed_route(motion: Motion, formats: Formats, rows: slice = WHOLE_TRIP) -> list[Layer]:
    speed = formats.in_speed(motion.speed[rows])
    band = np.digitize(speed, _speed_edges(motion, formats))
    colours = np.where(np.isfinite(speed), np.array(SEQUENTIAL)[band], NEUTRAL)
    coloured = route_layer(motion.latitude[rows], motion.longitude[rows], colours, width_px=5)
    return [coloured] if rows == WHOLE_TRIP else [_whole_route(motion), coloured]


def speed_legend(motion: Motion, formats: Formats) -> str:
    edges = _speed_edges(motion, formats)
    reached = edges[edges <= formats.in_speed(np.nanmax(motion.speed, initial=0))]
    names = [f"under {edges[0]:.0f}", *(f"{edge:.0f}+" for edge in reached)]
    return f"{legend(dict(zip(names, SEQUENTIAL, strict=False)))} {formats.speed_unit}"


def maneuver_route(motion: Motion, maneuvers: Sequence[Span], rows: slice = WHOLE_TRIP) -> list[Layer]:
    """Turns and stops are short, so they are drawn wide over a thin line."""
    classes = classes_at(motion.time[rows], maneuvers, MANEUVERS)
    colours = np.array([COLOURS[kind] for kind in MANEUVERS])[classes]
    return [
        _whole_route(motion),
        route_layer(np.where(classes > 0, motion.latitude[rows], np.nan), motion.longitude[rows], colours, width_px=8),
    ]


def maneuver_legend(maneuvers: Sequence[Span], motion: Motion) -> str:
    seen = {span.kind for span in maneuvers}
    return legend({maneuver_name(kind, motion): COLOURS[kind] for kind in MANEUVERS if kind in seen})


def legend(colours: dict[str, str]) -> str:
    """Markdown in which no name parts from its swatch."""
    return " &nbsp; ".join(f"{dot(colour)} {name}".replace(" ", "&nbsp;") for name, colour in colours.items())


def event_markers(events: pd.DataFrame, formats: Formats, chosen_id: int | None = None) -> Layer:
    rows = list(events.itertuples())
    return marker_layer(
        events["latitude"],
        events["longitude"],
        [event_colour(event) for event in rows],
        [f"{event_name(event)}\n{event_facts(event, formats)}" for event in rows],
        events["id"].tolist(),
        np.where(events["id"] == chosen_id, CHOSEN_RADIUS_PX, [RADIUS_PX[name] for name in events["severity"]]),
    )


def landmarks(motion: Motion) -> Layer:
    """Dots where the trip starts and ends, and where the phone was handled."""
    handled = runs(motion.handled)[0]
    rows = np.r_[_ends(motion), handled]
    colours = [INK, INK, *[COLOURS["attention"]] * len(handled)]
    tooltips = ["Start", "End", *["Phone handled"] * len(handled)]
    return marker_layer(motion.latitude[rows], motion.longitude[rows], colours, tooltips, radius_px=5)


def end_labels(motion: Motion) -> list[Layer]:
    """One below its dot and one above, so that both can be read on a round trip."""
    return [
        text_layer(motion.latitude[[row]], motion.longitude[[row]], [name], (0, below_px))
        for row, name, below_px in zip(_ends(motion), ("Start", "End"), (16, -16), strict=True)
    ]


def _ends(motion: Motion) -> Ints:
    return np.flatnonzero(np.isfinite(motion.latitude))[[0, -1]]


def _whole_route(motion: Motion) -> Layer:
    return route_layer(motion.latitude, motion.longitude, COLOURS["straight"], width_px=3)


def _speed_edges(motion: Motion, formats: Formats) -> Floats:
    top = formats.in_speed(np.nanmax(motion.speed, initial=0))
    step = next((step for step in ROUND_STEPS if step * len(SEQUENTIAL) >= top), ROUND_STEPS[-1])
    return step * np.arange(1.0, len(SEQUENTIAL))
