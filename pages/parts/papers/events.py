"""The event classifier at work: its predictions replayed against labels, and the candidates that it rejected."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.analysis import EVENT_LABELS, LOWEST_THRESHOLD_G, Candidate, Motion
from drivelens.arrays import Floats
from drivelens.events.candidates import find_candidates
from drivelens.events.detect import event_model
from drivelens.events.filtering import filtered_spans
from drivelens.learning.metrics import Confusion
from drivelens.learning.registry import active_model, is_shipped
from drivelens.spans import Span, spans_of
from pages.parts.charts import show_chart
from pages.parts.layout import Figure, figures
from pages.parts.models.evaluations import found_and_false
from pages.parts.papers.drives import choose_drive, forces_over_spans
from pages.parts.text import counted, label
from pages.parts.theme import POOR, PRIMARY

REPLAY_WINDOW_S = 45.0
REPLAY_STEP_S, FRAME_MS = 1.0, 80
MAX_FRAMES = 600


def show_events() -> None:
    if (trip := choose_drive("events")) is None:
        return
    if not is_shipped("events"):
        st.info("These are the answers of your own model, which is in use. The Models page can bring back ours.")
    motion, model = trip.motion, event_model(active_model("events"))
    labels = [span for span in trip.labels if span.kind in EVENT_LABELS[1:]]
    votes = model.probabilities(motion, np.arange(len(motion.time)))
    found = filtered_spans(motion.time, votes, model.min_runs)
    pushes = [one for one in find_candidates(motion) if one.floor_g < LOWEST_THRESHOLD_G]
    rejected = [one for one in (model.confirm(motion, pushes) if pushes else []) if not one.real]
    if labels:
        _show_tally(motion.time, labels, found)
    rows = {"First guess": spans_of(motion.time, votes.argmax(axis=1), EVENT_LABELS), "Events found": found}
    figure = forces_over_spans(motion, {"Labels": labels} | rows if labels else rows)
    figure["data"].append(_crosses(rejected))
    caption = "The model makes a first guess every tenth of a second. Only guesses that last become events."
    with st.card("Predictions against labels" if labels else "Predictions", caption=caption):
        show_chart(_with_replay(figure, motion.time), f"papers-replay-{motion.time[-1]}", 440)
    _show_rejected(rejected, _verdict(motion, len(pushes), len(rejected)), labels)


def _show_tally(time: Floats, labels: Sequence[Span], found: Sequence[Span]) -> None:
    samples = Confusion.of_moments([(time, labels, found)], EVENT_LABELS)
    figures(
        *found_and_false(Confusion.of_spans([(labels, found)], EVENT_LABELS)),
        Figure(
            "Precision per sample",
            f"{samples.hits / samples.found:.0%}" if samples.found else "–",
            "This is the paper's measure: the share of the samples called an event that really were that event.",
        ),
    )


def _crosses(rejected: Sequence[Candidate]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Rejected",
        "x": [one.peak_s for one in rejected],
        "y": [-one.peak_g if one.kind == "braking" else one.peak_g for one in rejected],
        "marker": {"symbol": "x", "size": 10, "color": POOR},
        "text": [f"Rejected: {one.kind}, {one.peak_g:.2f} g" for one in rejected],
        "hoverinfo": "text",
    }


def _with_replay(figure: dict[str, Any], time: Floats) -> dict[str, Any]:
    """The browser slides a window along the drive, so playing asks nothing of the server."""
    last = max(time[0], time[-1] - REPLAY_WINDOW_S)
    starts = np.linspace(time[0], last, min(int((last - time[0]) / REPLAY_STEP_S) + 1, MAX_FRAMES)).tolist()
    frames = [
        {"name": str(number), "layout": {"xaxis": {"range": [start, start + REPLAY_WINDOW_S]}}}
        for number, start in enumerate(starts)
    ]
    at_once = {"mode": "immediate", "transition": {"duration": 0}, "frame": {"duration": FRAME_MS, "redraw": False}}
    whole = {"layout": {"xaxis": {"range": time[[0, -1]].tolist()}}}
    buttons = [
        {"label": "Replay", "method": "animate", "args": [None, at_once | {"fromcurrent": True}]},
        {"label": "Pause", "method": "animate", "args": [[None], at_once]},
        {"label": "Whole drive", "method": "animate", "args": [whole, at_once]},
    ]
    menu = {"type": "buttons", "direction": "right", "showactive": False, "font": {"color": PRIMARY}}
    menu |= {"x": 0, "xanchor": "left", "y": -0.1, "yanchor": "top", "buttons": buttons}
    margin = {"l": 0, "r": 0, "t": 8, "b": 76}  # room for the buttons
    return figure | {"frames": frames, "layout": figure["layout"] | {"updatemenus": [menu], "margin": margin}}


def _verdict(motion: Motion, pushes: int, rejected: int) -> str:
    if not pushes and np.isnan(motion.accel_forward).all():
        return "This log does not show which way is forward, so a score would count none of its peaks."
    if not pushes:
        return f"This drive has no peak over {LOWEST_THRESHOLD_G} g, so there was nothing to reject."
    return f"This drive has {counted(pushes, 'peak')} over {LOWEST_THRESHOLD_G} g. The model " + (
        f"took {rejected:,} of those for a bump or a sensor error, so no score would count them."
        if rejected
        else "took all of those for real driving."
    )


def _show_rejected(rejected: Sequence[Candidate], caption: str, labels: Sequence[Span]) -> None:
    with st.card("What the model rejected"):
        st.caption(caption)
        if not rejected:
            return
        table = pd.DataFrame(
            [(round(one.peak_s), label(one.kind), f"{one.peak_g:.2f} g") for one in rejected],
            columns=["At second", "Looked like", "Peak"],
        )
        if labels:
            labelled = [
                any(span.kind == one.kind and span.start_s <= one.peak_s <= span.end_s for span in labels)
                for one in rejected
            ]
            table["By the labels"] = np.where(labelled, "Wrongly rejected", "Rightly rejected")
        st.dataframe(table.sort_values("At second"), hide_index=True, key="papers-rejected")
