"""Choosing the drive that a method is shown on, and drawing it with rows of spans beneath."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import streamlit as st

from drivelens.analysis import Motion
from drivelens.ingest import ReadOptions
from drivelens.learning.labelled_trips import LabelledTrip, labelled_trips_of, read_dense_trips
from drivelens.simulate import random_drive
from drivelens.spans import Span
from pages.parts.formats import duration
from pages.parts.theme import COLOURS, NEUTRAL, PRIMARY
from pages.parts.trips.maneuver_list import maneuver_name
from pages.parts.trips.trip_charts import extremes, felt_g
from pages.parts.uploads import upload_tables

Family = Literal["events", "maneuvers"]

SEEDS = (30_007, 30_001, 30_005, 30_003)  # no shipped model learned from these
MINUTES = 4


def choose_drive(family: Family) -> LabelledTrip | None:
    """None while an upload is awaited."""
    names = {seed: f"Simulated drive {number}" for number, seed in enumerate(SEEDS, 1)} | {0: "A log of your own"}
    key = f"papers-{family}-drive"
    seed = st.selectbox("Drive", names, format_func=names.__getitem__, key=key, bind="query-params", width=260)
    if seed:
        return _simulated(family, seed)
    hint = "Upload any trip log. If it has a `label` column, its labels are shown too. It is kept for a day."
    if (files := upload_tables("Trip logs", f"papers-{family}-files", read_dense_trips, hint)) is None:
        return None
    trips = _uploaded(tuple(files.paths), repr(files.reading), files.reading)
    return trips[st.selectbox("Trip", list(trips), width=420)]


@st.cache_resource(show_spinner=False)
def _simulated(family: Family, seed: int) -> LabelledTrip:
    drive = random_drive(seed, MINUTES, gps=True, accel=True, gyro=True, mag=True)
    return labelled_trips_of(drive.labelled_with_events() if family == "events" else drive.labelled_with_maneuvers())[0]


# Each upload lies in a folder of its own, so no other visitor can ask for its trips.
@st.cache_resource(max_entries=2, ttl=600, show_spinner="Working out how the vehicle moved")
def _uploaded(paths: tuple[Path, ...], answers: str, _reading: ReadOptions) -> dict[str, LabelledTrip]:
    trips = [(path.name, trip) for path in paths for trip in read_dense_trips(path, _reading)]
    return {
        f"{number}. {name}, {duration(np.ptp(trip.motion.time))}": trip for number, (name, trip) in enumerate(trips, 1)
    }


def forces_over_spans(motion: Motion, rows: Mapping[str, Sequence[Span]]) -> dict[str, Any]:
    """A figure of the forces felt, over a named row of bars for each list of spans."""
    signals = {"Forward": (motion.accel_forward, PRIMARY), "Leftward": (motion.accel_left, NEUTRAL)}
    if np.isnan(motion.accel_forward).all():
        signals = {"Any direction": (motion.accel_level, NEUTRAL)}
    data: list[dict[str, Any]] = []
    for name, (values, colour) in signals.items():
        g = felt_g(values)
        kept, line = extremes(g), {"color": colour, "width": 1.5}
        data.append({"type": "scatter", "name": name, "x": motion.time[kept], "y": g[kept], "line": line})
    bars = [(row, span) for row, spans in rows.items() for span in spans]
    for kind in sorted({span.kind for _, span in bars} & COLOURS.keys() - {"normal", "straight"}):
        names, spans = zip(*(bar for bar in bars if bar[1].kind == kind), strict=True)
        place = {"base": [one.start_s for one in spans], "x": [max(one.end_s - one.start_s, 0.1) for one in spans]}
        look = {"name": maneuver_name(kind, motion), "marker": {"color": COLOURS[kind]}, "hoverinfo": "name"}
        data.append({"type": "bar", "orientation": "h", "yaxis": "y2", "y": names, "width": 0.7} | place | look)
    order = {"type": "category", "categoryarray": list(rows), "range": [len(rows) - 0.5, -0.5]}
    layout = {
        "xaxis": {"ticksuffix": " s", "anchor": "y2", "range": motion.time[[0, -1]].tolist()},
        "yaxis": {"title": {"text": "Force, g"}, "domain": [0.1 * len(rows) + 0.05, 1], "fixedrange": True},
        "yaxis2": order | {"domain": [0, 0.1 * len(rows)], "fixedrange": True, "ticksuffix": "  "},
        "barmode": "overlay",
        "barcornerradius": 0,
    }
    return {"data": data, "layout": layout}
