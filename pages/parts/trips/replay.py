"""A trip played back on its map. The browser does the moving, on a canvas that lies over a map held still."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.analysis import Motion
from drivelens.spans import Span
from pages.parts.formats import Formats
from pages.parts.map_canvas import DRAWING, component
from pages.parts.maps import MAX_ROUTE_POINTS, positions, route_layer, show_map, view_for
from pages.parts.theme import NEUTRAL, PRIMARY, channels
from pages.parts.trips.event_words import event_colour, event_facts, event_name
from pages.parts.trips.maneuver_list import maneuver_name

# An event is judged on the mean of the second around each moment, so it is known half a second after it starts.
DETECTED_AFTER_S = 0.5

_player = component("replay", *DRAWING, "replay.html", "replay.css", "replay.js")


def show_replay(
    motion: Motion,
    rows: slice,
    events: pd.DataFrame,
    maneuvers: Sequence[Span],
    formats: Formats,
    height: int,
    simulated: bool,
    key: str,
    clock: Callable[[float], float] | None,
) -> None:
    """`rows` must hold at least one known position. `clock` gives the local time in ms, if the log has one."""
    placed = np.arange(len(motion.time))[rows][np.isfinite(motion.latitude[rows])]
    kept = placed[np.r_[0 : len(placed) - 1 : len(placed) // MAX_ROUTE_POINTS + 1, -1]]
    time, fit = motion.time[kept], (motion.latitude[kept], motion.longitude[kept])
    happening = events[events["peak_s"].between(time[0], time[-1])]
    places = positions(happening["latitude"], happening["longitude"])
    data = {
        "view": view_for(fit, height, simulated),
        "height": height,
        "colour": channels(PRIMARY),
        "time": (time - time[0]).round(2).tolist(),
        "clock": clock and float(clock(time[0])),
        "path": positions(*fit),
        "speed": np.nan_to_num(formats.in_speed(motion.speed[kept]), nan=-1).round(1).tolist(),
        "speedUnit": formats.speed_unit,
        "events": [
            {
                "at": min(start_s + DETECTED_AFTER_S, time[-1]) - time[0],
                "position": place if np.isfinite(place).all() else None,
                "colour": channels(event_colour(event)),
                "text": f"{event_name(event)}: {event_facts(event, formats)}",
            }
            for event, start_s, place in zip(happening.itertuples(), happening["start_s"], places, strict=True)
        ],
        "maneuvers": [
            [span.start_s - time[0], span.end_s - time[0], maneuver_name(span.kind, motion)] for span in maneuvers
        ],
    }
    with st.container(key="replay-stage", gap="xsmall"):
        _player(key=f"{key}-player", data=data)
        route = route_layer(motion.latitude, motion.longitude, NEUTRAL, width_px=3, opacity=0.6)
        show_map([route], fit, key, height, simulated, still=True)
