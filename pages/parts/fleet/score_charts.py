"""Scores and event rates over time, as plain Plotly dictionaries."""

import calendar
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.arrays import Floats
from drivelens.behaviours.base import PER_100_KM
from drivelens.behaviours.registry import BEHAVIOURS, HARSH_BEHAVIOURS, LABELS
from drivelens.scoring.display import BAND_COLOURS
from drivelens.scoring.formula import BAND_FROM, band_of
from drivelens.scoring.periods import day_label
from drivelens.units import KM
from drivelens.wording import Units, counted
from pages.parts.charts import show_chart
from pages.parts.text import label
from pages.parts.theme import COLOURS, NEUTRAL, PRIMARY, rgba

Spec = dict[str, Any]

MIN_SHOWN_M = 10 * KM  # in less, a single event would be the worst hour of the week
HOURS_A_CELL = 2
DAY_AXIS = {
    "type": "date",
    "tickformat": "%-d %b",
    "hoverformat": "%a %-d %b %Y",
    "fixedrange": True,
    "showgrid": False,
}


def harsh_rates(steps: pd.DataFrame, units: Units) -> Spec:
    bars = [
        _bars(steps[name] * units.per_100, name, "%{y:.1f}") for name in HARSH_BEHAVIOURS if steps[name].notna().any()
    ]
    return _over_time(bars, {"title": {"text": f"events per 100 {units.distance_unit}"}})


def behaviour_rates(steps: pd.DataFrame, name: str, units: Units) -> Spec:
    """One behaviour's plain rate. What is as rare as a collision is counted instead."""
    behaviour = BEHAVIOURS[name]
    if behaviour.urgent:
        return _over_time([_bars(steps[f"{name}_events"], name, "%{y}")], {"title": {"text": "events"}, "dtick": 1})
    if not behaviour.unit.timed:
        axis: Spec = {"title": {"text": f"events per 100 {units.distance_unit}"}}
        return _over_time([_bars(steps[name] * units.per_100, name, "%{y:.1f}")], axis)
    axis = {
        "title": {"text": "share of driving time"},
        "ticksuffix": "%",
        "range": [0, max(1, 1.1 * steps[name].max())],
    }
    return _over_time([_bars(steps[name], name, "%{y:.2f}%")], axis)


def charts_over_time(steps: pd.DataFrame, units: Units, harsh: bool) -> dict[str, Callable[[], Spec]]:
    """By title: harsh events together, and each other behaviour that the logs could show."""
    charts: dict[str, Callable[[], Spec]] = {"Harsh events": partial(harsh_rates, steps, units)} if harsh else {}
    others = [name for name in BEHAVIOURS if name not in HARSH_BEHAVIOURS and steps[name].notna().any()]
    return charts | {LABELS[name]: partial(behaviour_rates, steps, name, units) for name in others}


def show_one_of(card: Any, charts: dict[str, Callable[[], Spec]], key: str, height: int) -> None:
    with card.header_extras:
        title = st.selectbox("Figure", charts, key=f"{key}-figure", label_visibility="collapsed", width=175)
    with card:
        show_chart(charts[title](), key, height)


def distances(steps: pd.DataFrame, units: Units) -> Spec:
    bars = _bars(steps["distance_m"] / units.metres, "distance", "%{y:,.0f}")
    return _over_time([bars], {"title": {"text": units.distance_unit}})


def week_grid(events: Floats, metres: Floats, units: Units) -> Spec | None:
    """None where no hour has enough driving."""
    events, metres = (grid.reshape(len(grid), -1, HOURS_A_CELL).sum(axis=2) for grid in (events, metres))
    rate = events * PER_100_KM.per * units.per_100 / np.where(metres >= MIN_SHOWN_M, metres, np.nan)
    if np.isnan(rate).all():
        return None
    hours = range(0, 24, HOURS_A_CELL)
    words = [
        [
            f"{calendar.day_name[day]} {hour}:00–{hour + HOURS_A_CELL}:00<br>"
            f"{counted(events[day, cell], 'event')} in {units.distance(metres[day, cell])}"
            for cell, hour in enumerate(hours)
        ]
        for day in range(len(events))
    ]
    cells = {
        "type": "heatmap",
        "x0": HOURS_A_CELL / 2,
        "dx": HOURS_A_CELL,
        "y": list(calendar.day_abbr),
        "xgap": 3,
        "ygap": 3,
    }
    cells |= {"text": words, "hoverinfo": "text"}
    faint = [[0, rgba(NEUTRAL, 0.08)], [1, rgba(NEUTRAL, 0.08)]]
    heat = {
        "z": rate,
        "zmin": 0,
        "zmax": np.nanmax(rate, initial=1),
        "hoverongaps": False,
        "colorscale": [
            [0, rgba(COLOURS["speeding"], 0.18)],
            [0.5, rgba(COLOURS["speeding"], 0.7)],
            [1, BAND_COLOURS[0]],
        ],
        "colorbar": {"thickness": 8, "outlinewidth": 0, "xpad": 2},
    }
    axis = {"fixedrange": True, "showgrid": False, "zeroline": False}
    return {
        "data": [cells | {"z": np.zeros_like(rate), "colorscale": faint, "showscale": False}, cells | heat],
        "layout": {"xaxis": axis | {"dtick": 4, "ticksuffix": ":00"}, "yaxis": axis | {"autorange": "reversed"}},
    }


def score_history(weeks: pd.DataFrame, coached: Sequence[date]) -> Spec:
    weeks = weeks.dropna(subset="score")
    days, score = list(weeks.index), weeks["score"].to_numpy()
    edge = {"type": "scatter", "x": days, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    line = {
        "type": "scatter",
        "x": days,
        "y": score,
        "mode": "lines+markers",
        "line": {"color": PRIMARY, "width": 2},
        "marker": {"size": 10, "color": [BAND_COLOURS[band] for band in band_of(score)]},
        "text": [
            f"Week from {day_label(day)}<br>Score <b>{value:.0f}</b>, likely range {low:.0f} to {high:.0f}"
            for day, (value, low, high) in zip(days, weeks[["score", "low", "high"]].to_numpy(), strict=True)
        ],
        "hoverinfo": "text",
    }
    band = [
        edge | {"y": weeks["low"]},
        edge | {"y": weeks["high"], "fill": "tonexty", "fillcolor": rgba(PRIMARY, 0.14)},
    ]
    mark = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": NEUTRAL, "width": 1, "dash": "dot"}}
    mark["label"] = {
        "text": " coached",
        "textposition": "start",
        "textangle": 0,
        "xanchor": "left",
        "yanchor": "bottom",
    }
    bottom = min(weeks["low"].min() - 5, BAND_FROM[0] - 10)
    return {
        "data": [*band, line],
        "layout": {
            "xaxis": _day_axis(days) | {"tickvals": days[:: len(days) // 7 + 1]},
            "yaxis": {"range": [bottom, 104], "tickvals": [0, 30, *BAND_FROM, 100], "fixedrange": True},
            "shapes": [mark | {"x0": day, "x1": day} for day in coached if day >= days[0]],
            "showlegend": False,
        },
    }


def _day_axis(days: Sequence[date]) -> Spec:
    return DAY_AXIS | {"tickformat": "%-d %b %Y"} if len({day.year for day in days}) > 1 else DAY_AXIS


def _bars(values: "pd.Series[float]", name: str, shown: str) -> Spec:
    bars = {"type": "bar", "x": list(values.index), "y": values.to_numpy(), "name": label(name), "hovertemplate": shown}
    return bars | {"marker": {"color": COLOURS.get(name, PRIMARY)}}


def _over_time(bars: list[Spec], y_axis: Spec) -> Spec:
    days = [day for series in bars for day in series["x"]]
    layout = {"barmode": "stack", "bargap": 0.25, "hovermode": "x unified", "xaxis": _day_axis(days)}
    return {"data": bars, "layout": layout | {"yaxis": y_axis | {"fixedrange": True, "rangemode": "nonnegative"}}}
