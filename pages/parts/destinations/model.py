"""How good the destination model is."""

from itertools import cycle

import plotly.graph_objects as go
import streamlit as st

from drivelens.destination.evaluation import BASELINES, FREQUENT, STAY, Report
from drivelens.destination.guesses import COVERAGE
from drivelens.destination.model import DestinationModel, open_model
from drivelens.services.demo_fleet import has_sample_fleet
from drivelens.services.learning.destinations import ModelInUse, model_in_use
from drivelens.units import KM
from pages.parts.charts import show_chart
from pages.parts.context import current_store, current_viewer
from pages.parts.destinations.layers import distance
from pages.parts.formats import current_formats
from pages.parts.layout import Figure, empty_state, figures
from pages.parts.links import link_to
from pages.parts.models.cards import show_evaluations
from pages.parts.models.evaluations import SOURCES
from pages.parts.text import counted, plain, plain_html
from pages.parts.theme import CATEGORICAL, NEUTRAL, PRIMARY

FEWEST_IN_BAND = 10  # fewer guesses than this draw only noise


def show_model() -> None:
    """For the Models page."""
    stored = model_in_use(current_store(), current_viewer())
    if stored and stored.file:
        show_source(open_model(stored.file))
        show_accuracy(open_model(stored.file))
    else:
        why_none(stored)
    link_to("destinations", "Train or change it on the Destinations page")


def why_none(stored: ModelInUse | None) -> None:
    if stored:
        advice = f"{plain(stored.retired_reason)} To protect privacy, the model was erased. Train a new one."
        empty_state("The destination model was erased", advice, "history")
    else:
        advice = "Train one on your trips. Ten trips with GPS are enough to begin, and private trips are never used."
        with empty_state("No destination model yet", advice, "flag"):
            if not has_sample_fleet(current_store()):
                link_to("manage", "Or load the sample fleet, which comes with a model", section="Data")


def show_source(model: DestinationModel) -> None:
    st.caption(f"{SOURCES[model.card.source]} **{plain(model.report.chosen)}**, from {plain(model.card.data)}")


def show_accuracy(model: DestinationModel) -> None:
    report = model.report
    percent = 50 if 50 in report.scores[report.chosen] else 0
    score, stay, frequent = (report.scores[title][percent] for title in (report.chosen, STAY, FREQUENT))
    when = "half way through" if percent else "at the start of"
    st.markdown(f"Tested **{when} the latest {counted(report.test_trips, 'trip')}**, before it had learned from them.")
    for warning in report.warnings:
        st.warning(warning, icon=":material/warning:")
    share = "The share of trips that ended at {}. Always naming the busiest {} gets {:.0%}.".format
    figures(
        Figure("First guess right", f"{score.top_1:.0%}", share("the likeliest place", "place", frequent.top_1)),
        Figure("In the top three", f"{score.top_3:.0%}", share("one of the three likeliest", "three", frequent.top_3)),
        Figure(
            "Average miss",
            distance(score.mean_km),
            f"From the best guess to the true end. Guessing that the vehicle stops where it is misses by "
            f"{distance(stay.mean_km)}.",
        ),
        Figure(
            "Inside the circle",
            f"{score.within_radius:.0%}",
            f"The circle on the map is sized to hold the true end of {COVERAGE:.0%} of trips.",
        ),
    )
    with st.grid(2, min_column_width=380):
        with st.card("Average miss as the trip goes on", caption="Grey lines are simple guesses that need no model."):
            _error_chart(report)
        with st.card("Are its chances right?", caption="The closer to the dotted line, the more you can trust them."):
            _calibration_chart(report)
    with st.expander("All figures"):
        show_evaluations(model.card.evaluations, "destination")
    with st.expander("Method and limits"):
        st.markdown(plain(model.card.method) + "\n" + "".join(f"\n- {plain(limit)}" for limit in model.card.limits))


def _error_chart(report: Report) -> None:
    colours, dashes, formats = cycle(CATEGORICAL), cycle(("solid", "dash", "dot")), current_formats()
    lines = [
        go.Scatter(
            x=list(scores),
            y=[round(formats.in_distance(score.mean_km * KM), 3) for score in scores.values()],
            name=plain_html(title),
            mode="lines+markers",
            marker_size=5,
            line={"color": NEUTRAL, "dash": next(dashes), "width": 1.5}
            if title in BASELINES
            else {"color": next(colours), "width": 3 if title == report.chosen else 1.5},
        )
        for title, scores in report.scores.items()
    ]
    layout = {
        "xaxis": {"title": "How far into the trip", "ticksuffix": "%", "dtick": 25, "fixedrange": True},
        "yaxis": {"title": formats.distance_unit, "rangemode": "tozero", "fixedrange": True},
    }
    show_chart(go.Figure(lines, layout), "destination-error", 360)


def _calibration_chart(report: Report) -> None:
    bands = [band for band in report.calibration if band.count >= FEWEST_IN_BAND]
    ideal = go.Scatter(x=[0, 1], y=[0, 1], name="Ideal", mode="lines", line={"color": NEUTRAL, "dash": "dot"})
    measured = go.Scatter(
        x=[band.said for band in bands],
        y=[band.happened for band in bands],
        name=plain_html(report.chosen),
        mode="lines+markers",
        line_color=PRIMARY,
        hovertext=[f"Said {band.said:.0%}, happened {band.happened:.0%} of {band.count:,} times" for band in bands],
        hoverinfo="text",
    )
    axis = {"tickformat": ".0%", "range": [-0.02, 1.02], "fixedrange": True}
    layout = {
        "xaxis": axis | {"title": "Chance given to a place"},
        "yaxis": axis | {"title": "Trips that ended there"},
    }
    show_chart(go.Figure([measured, ideal], layout), "destination-calibration", 360)
