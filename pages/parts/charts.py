"""Plotly charts in the product's style. Pass users' text through `plain_html`."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import plotly.graph_objects as go
import streamlit as st

from pages.parts.context import on_a_phone

_STYLE = {
    "margin": {"l": 0, "r": 0, "t": 8, "b": 0},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": {"text": ""}},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "barcornerradius": 3,
}


def show_chart(
    figure: go.Figure | dict[str, Any],
    key: str,
    height: int = 300,
    on_select: Literal["ignore", "rerun"] | Callable[[], None] = "ignore",
) -> Any:
    """Shows the figure, whose own layout wins over the house style. With `on_select`, returns the clicked points.

    A dictionary of "data" and "layout" in plotly.js's own terms is far quicker to make than a checked figure.
    """
    spec = figure if isinstance(figure, dict) else figure.to_dict()
    dragging = False if on_a_phone() else "zoom"  # a finger that is dragged over a chart must scroll the page
    style = _STYLE | {"template": template(), "height": height, "dragmode": dragging}
    styled = _Unchecked(spec | {"layout": style | spec["layout"]})
    return st.plotly_chart(
        styled, key=key, height=height, on_select=on_select, selection_mode="points", config={"displayModeBar": False}
    )


class _Unchecked(go.Figure):  # type: ignore[misc]
    """Streamlit checks and copies a dictionary, but takes a figure's word."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self._spec = spec

    def to_dict(self) -> dict[str, Any]:
        return self._spec


@cache
def template() -> dict[str, Any]:
    return dict(go.Figure().to_dict()["layout"]["template"])
