"""Filters that live in the address, so that every view can be bookmarked."""

from collections.abc import Collection, Mapping
from datetime import date, timedelta
from typing import TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from drivelens.scoring.periods import DEFAULT_DAYS, WEEK_DAYS, Period
from drivelens.services.scoring.scores import Selection, driven_days, latest_day
from pages.parts.context import current_store, current_viewer
from pages.parts.layout import heading
from pages.parts.links import wanted_id

T = TypeVar("T")

EARLIEST, LATEST = date(1970, 1, 1), date(2100, 1, 1)
FILTERS = ("from", "to", "driver", "vehicle", "group", "status", "behaviour", "order")
PRESET_DAYS = {"Last week": WEEK_DAYS, "Last 4 weeks": DEFAULT_DAYS, "Last 13 weeks": 13 * WEEK_DAYS}


def wanted_selection() -> Selection:
    first, last = _wanted_day("from"), _wanted_day("to")
    if first and last and first > last:
        first, last = last, first
    return Selection(first, last, wanted_id("driver"), wanted_id("vehicle"), wanted_id("group"))


def wanted_choice(name: str, options: Collection[str]) -> str | None:
    wanted = st.query_params.get(name, "")
    return wanted if wanted in options else None


def header(title: str, lead: str) -> DeltaGenerator:
    """A heading, and the row beside it for filters and buttons."""
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
        with st.container(width="content"):
            heading(title, lead)
        return st.container(horizontal=True, width="content", gap="xsmall", key="filters")


def days_in_address() -> dict[str, str]:
    """For links that keep the chosen days."""
    return {name: day.isoformat() for name in ("from", "to") if (day := _wanted_day(name))}


def selection_in_address() -> dict[str, str]:
    """For links that keep the chosen days, group and vehicle."""
    return days_in_address() | {name: st.query_params[name] for name in ("group", "vehicle") if wanted_id(name)}


def filters_in_address() -> dict[str, str]:
    """For links that stay on this screen, and keep all that was chosen on it."""
    return {name: st.query_params[name] for name in FILTERS if name in st.query_params}


def pick_days(period: Period) -> None:
    key = f"days-{period.first}-{period.last}"
    driven = driven_days(current_store(), current_viewer(), period.zone) or period
    last = latest_day(current_store(), current_viewer(), period.zone)
    presets = {name: (last - timedelta(days - 1), last) for name, days in PRESET_DAYS.items()}

    def remember() -> None:
        if len(days := st.session_state[key]) == 2:
            st.query_params.update({"from": days[0].isoformat(), "to": days[1].isoformat()})

    st.date_input(
        "Dates",
        (period.first, period.last),
        min(EARLIEST, period.first),
        max(LATEST, period.last),
        key=key,
        on_change=remember,
        format="YYYY-MM-DD",
        label_visibility="collapsed",
        width=240,
        quick_select_options=presets | {"All trips": (driven.first, driven.last)},
    )


def pick(name: str, options: Mapping[T, str], chosen: T | None, everything: str | None = None) -> None:
    """A select box for the address's parameter `name`. Given `everything`, it can be left empty."""
    if not options and chosen is None:
        return
    key = f"{name}-{chosen}"

    def remember() -> None:
        st.query_params.pop("event", None)
        if st.session_state[key] is None:
            st.query_params.pop(name, None)
        else:
            st.query_params[name] = str(st.session_state[key])

    labels: dict[T | None, str] = {None: everything} if everything else {}
    labels.update(options.items())
    labels.setdefault(chosen, f"Unknown {name}")
    st.selectbox(
        name.capitalize(),
        list(labels),
        list(labels).index(chosen),
        labels.__getitem__,
        key=key,
        on_change=remember,
        label_visibility="collapsed",
        width=165,
    )


def names_by_id(rows: pd.DataFrame) -> dict[int, str]:
    return dict(zip(rows["id"].tolist(), rows["name"].tolist(), strict=True))


def _wanted_day(name: str) -> date | None:
    try:
        return min(max(date.fromisoformat(st.query_params.get(name, "")), EARLIEST), LATEST)
    except ValueError:
        return None
