"""What the camera saw, on a trip's timeline and beside its events."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import streamlit as st

from drivelens.attention.watching.on_trip import ACTIVITIES, in_words_before
from drivelens.services.attention.sessions import watched_on_trip
from drivelens.services.trips import StoredTrip
from drivelens.spans import Span
from pages.parts.context import current_store, current_viewer
from pages.parts.links import link_to
from pages.parts.theme import FAIR, GOOD, NEUTRAL, POOR, dot, rgba

LANE, LANE_GAP = 0.06, 0.04  # of the chart's height
THINNEST = 0.002  # of the time in view, so that a short lapse on a long trip still shows
COLOURS = {
    "on_road": (GOOD, 0.45),
    "standstill": (NEUTRAL, 0.15),
    "unjudged": (NEUTRAL, 0.45),
    "no_face": (NEUTRAL, 1.0),
    "phone": ("#7c6fe0", 1.0),
    "look_away": (FAIR, 1.0),
    "eyes_closed": (POOR, 1.0),
}  # the graver is drawn later, so on top


@dataclass(frozen=True)
class Watched:
    """Each part draws nothing when no session was saved to the trip."""

    by_session: dict[int, list[Span]]

    @classmethod
    def on(cls, stored: StoredTrip) -> Self:
        return cls(watched_on_trip(current_store(), current_viewer(), stored))

    @property
    def _spans(self) -> list[Span]:
        return [span for spans in self.by_session.values() for span in spans]

    def add_lane(self, figure: dict[str, Any], clock: Callable[[Any], Any]) -> None:
        """Above the other panels of a trip's timeline. `clock` turns the trip's seconds into the chart's times."""
        layout = figure["layout"]
        first, last = layout["xaxis"]["range"]
        spans = [span for span in self._spans if clock(span.end_s) > first and clock(span.start_s) < last]
        if not spans:
            return
        others = [axis for name, axis in layout.items() if name.startswith("yaxis")]
        for axis in others:
            axis["domain"] = [edge * (1 - LANE - LANE_GAP) for edge in axis["domain"]]
        number = len(others) + 1
        ticks = {"tickvals": [0], "ticktext": ["Driver"], "ticks": "", "showgrid": False, "zeroline": False}
        layout[f"yaxis{number}"] = ticks | {"domain": [1 - LANE, 1], "range": [-0.5, 0.5], "fixedrange": True}
        for kind in COLOURS:
            if own := [span for span in spans if span.kind == kind]:
                thinnest = THINNEST * (last - first) * (COLOURS[kind][1] == 1)
                figure["data"].append(_bars(own, clock, thinnest) | {"yaxis": f"y{number}"})

    def show_legend(self) -> None:
        if not self.by_session:
            return
        kinds = {span.kind for span in self._spans}
        keys = [
            f"{_swatch(*COLOURS[kind])} {words.capitalize()}" for kind, words in ACTIVITIES.items() if kind in kinds
        ]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":small[**Driver, on camera** &nbsp; {' &nbsp; '.join(keys)}]", width="content")
            for session_id in self.by_session:
                link_to("attention", "Open the session", "videocam", session=session_id)

    def show_before(self, moment_s: float) -> None:
        """`moment_s` is an event's start, on the clock of the trip's motion."""
        if self.by_session:
            st.markdown(f":material/videocam: {in_words_before(self._spans, moment_s)}")


def _swatch(colour: str, opacity: float) -> str:
    return dot(f"{colour}{round(255 * opacity):02x}")


def _bars(spans: list[Span], clock: Callable[[Any], Any], thinnest_ms: float) -> dict[str, Any]:
    kind, (starts, ends) = spans[0].kind, np.array([(span.start_s, span.end_s) for span in spans]).T
    return {
        "type": "bar",
        "orientation": "h",
        "base": clock(starts).tolist(),
        "x": np.maximum(1000 * (ends - starts), thinnest_ms).tolist(),
        "y": [0] * len(spans),
        "width": 1,
        "marker": {"color": rgba(*COLOURS[kind]), "line": {"width": 0}},
        "hovertext": [f"{ACTIVITIES[kind].capitalize()} · {length_s:.1f} s" for length_s in ends - starts],
        "hoverinfo": "text",
        "showlegend": False,
    }
