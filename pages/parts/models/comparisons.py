"""Variants of a method side by side, how their training went, and what a model leans on."""

from collections.abc import Callable, Mapping
from itertools import cycle

import plotly.graph_objects as go
import streamlit as st

from drivelens.learning.cards import Comparison, LossCurve
from pages.parts.charts import show_chart
from pages.parts.models.evaluations import SOURCES, format_of, number, show_figures
from pages.parts.text import plain, plain_html
from pages.parts.theme import CATEGORICAL, PRIMARY

FEATURES_SHOWN = 15


def show_comparison(comparison: Comparison, key: str) -> None:
    """Charts one figure at a time, since they need not share a unit."""
    st.caption(f"{SOURCES[comparison.source]} {plain(comparison.split)}")
    names = list(dict.fromkeys(name for row in comparison.figures.values() for name in row))
    with st.grid(2, min_column_width=420):
        with st.container():
            charted = st.selectbox("Measure to chart", names, key=f"{key}-figure")
            values = {variant: row[charted] for variant, row in comparison.figures.items() if charted in row}
            show_bars(values, key, format_of(charted))
        show_figures(comparison.figures)
    if comparison.losses:
        show_losses(comparison.losses, key)


def show_losses(losses: Mapping[str, LossCurve], key: str) -> None:
    lines = [
        go.Scatter(
            x=list(range(1, len(values) + 1)),
            y=values,
            name=plain_html(name),
            legendgroup=name,
            showlegend=dash == "solid",
            mode="lines",
            line={"color": colour, "dash": dash},
        )
        for (name, curve), colour in zip(losses.items(), cycle(CATEGORICAL))
        for values, dash in ((curve.train, "solid"), (curve.validation, "dot"))
    ]
    layout = {
        "xaxis": {"title": "Epoch (one pass through the training data)"},
        "yaxis": {"title": "Loss"},
        "showlegend": True,
    }
    show_chart(go.Figure(lines, layout), f"{key}-losses", height=340)
    dotted = " Dotted lines show it on data that was kept out of training."
    validated = any(curve.validation for curve in losses.values())
    st.caption(f"The loss is the network's error while it learns, so lower is better.{dotted if validated else ''}")


def show_importance(importance: Mapping[str, float], key: str) -> None:
    strongest = sorted(importance, key=lambda name: -importance[name])[:FEATURES_SHOWN]
    show_bars({name: importance[name] for name in strongest}, f"{key}-importance")
    st.caption(f"The {len(strongest)} inputs that count most in the model's answers. A longer bar counts for more.")


def show_bars(values: Mapping[str, float], key: str, written: Callable[[float], str] = number) -> None:
    """A bar for each name, with its value at the end."""
    bars = go.Bar(
        x=list(values.values()),
        y=[plain_html(name) for name in values],
        orientation="h",
        marker_color=PRIMARY,
        text=[written(value) for value in values.values()],
        textposition="auto",
        hoverinfo="skip",
    )
    layout = {
        "xaxis": {"visible": False, "fixedrange": True},
        "yaxis": {"type": "category", "autorange": "reversed", "fixedrange": True, "ticksuffix": "  "},
        "bargap": 0.3,
    }
    show_chart(go.Figure(bars, layout), f"{key}-bars", height=24 + 30 * len(values))
