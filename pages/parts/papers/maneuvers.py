"""Maneuvers at work: a list of them to jump to, and the paper's autoencoder on the chosen one."""

from typing import Any

import numpy as np
import streamlit as st

from drivelens.analysis import Motion
from drivelens.learning.registry import shipped_model
from drivelens.maneuvers import recognize_maneuvers
from drivelens.maneuvers.denoising import MASKED_SHARE, mask_and_restore
from drivelens.maneuvers.windows import PAPER_SIGNALS, RANGES, RATE_HZ, WINDOW_SAMPLES, windows_at
from drivelens.spans import Span
from pages.parts.charts import show_chart
from pages.parts.models.evaluations import show_evaluation
from pages.parts.papers.drives import choose_drive, forces_over_spans
from pages.parts.theme import COLOURS, FAIR, NEUTRAL, PRIMARY
from pages.parts.trips.maneuver_list import choose_maneuver
from pages.parts.trips.trip_charts import highlight

AROUND_S = 25.0
SIGNAL_TITLES = {
    "accel_left": "Leftward acceleration, m/s²",
    "yaw_rate": "Turning rate, rad/s",
    "mag_forward": "Forward magnetic field, µT",
}


def show_maneuvers() -> None:
    if (trip := choose_drive("maneuvers")) is None:
        return
    motion, found = trip.motion, recognize_maneuvers(trip.motion)
    with st.card(
        "Maneuvers found", caption="Choose one to zoom in on it, and to see the autoencoder work on it below."
    ):
        chosen = choose_maneuver(found, motion, "{:.0f} s".format, f"papers-maneuver-{motion.time[-1]}")
        figure = forces_over_spans(motion, {"Labels": trip.labels, "Found": found} if trip.labels else {"Found": found})
        if chosen:
            figure["layout"]["xaxis"]["range"] = [chosen.start_s - AROUND_S, chosen.end_s + AROUND_S]
            figure["layout"]["shapes"] = [highlight(chosen.start_s, chosen.end_s, COLOURS[chosen.kind])]
        show_chart(figure, f"papers-maneuvers-{chosen and chosen.start_s}", 340)
    turns = (span for span in found if span.kind.endswith("turn"))
    _show_autoencoder(motion, chosen or next(turns, Span("straight", motion.time[0], motion.time[-1])))


def _show_autoencoder(motion: Motion, maneuver: Span) -> None:
    model, middle_s = shipped_model("sample_autoencoder"), (maneuver.start_s + maneuver.end_s) / 2
    window = windows_at(motion, np.array([middle_s]), PAPER_SIGNALS)
    masked, restored = mask_and_restore(model.arrays, window)
    time = middle_s + (np.arange(WINDOW_SAMPLES) - WINDOW_SAMPLES / 2) / RATE_HZ
    looks: dict[str, dict[str, Any]] = {
        "Measured": {"line": {"color": NEUTRAL, "width": 1.5}},
        "Before": {"mode": "markers", "marker": {"color": FAIR, "size": 3}},
        "After": {"line": {"color": PRIMARY, "width": 2}},
    }
    caption = (
        f"These are the ten seconds around {middle_s:.0f} s. We set {MASKED_SHARE:.0%} of the samples to zero "
        "(before), and the paper's autoencoder fills the holes (after)."
    )
    with st.card("The autoencoder, before and after"):
        st.caption(caption)
        with st.grid(len(PAPER_SIGNALS), min_column_width=260):
            for channel, signal in enumerate(PAPER_SIGNALS):
                if np.isnan(getattr(motion, signal)).all():
                    st.caption(f"{SIGNAL_TITLES[signal]}: not in this log.")
                    continue
                lines = [
                    {"name": name, "x": time, "y": np.interp(values[0, :, channel], (0, 1), RANGES[signal])} | look
                    for (name, look), values in zip(looks.items(), (window, masked, restored), strict=True)
                ]
                layout = {"yaxis": {"title": {"text": SIGNAL_TITLES[signal]}}, "xaxis": {"ticksuffix": " s"}}
                show_chart({"data": lines, "layout": layout}, f"papers-autoencoder-{signal}", 260)
        with st.expander(model.card.evaluations[0].title):
            show_evaluation(model.card.evaluations[0], "papers-autoencoder")
