"""The ranking, and the drivers who are not in it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from drivelens.scoring.display import units_of
from drivelens.scoring.rankings import FULL, Ranking
from drivelens.services.scoring.coaching import last_coached
from drivelens.services.scoring.overview import Board, Row
from drivelens.services.scoring.scores import Fleet
from drivelens.wording import Units, counted
from pages.parts.context import current_store, current_viewer
from pages.parts.filters import days_in_address
from pages.parts.layout import show_folded
from pages.parts.links import url_of
from pages.parts.panels import paged, show_panel

PAGE_ROWS = 25
FEW = 12  # can be read without searching
ORDERS = ("Safest first", "Riskiest first")
STATISTICS = (
    "The likely range shows how far luck could have moved a score. Where two drivers' ranges overlap, their order is "
    "uncertain. A driver whose device shows less than the others' may be ranked on a lower score."
)


def show_drivers(fleet: Fleet, ranking: Ranking, board: Board) -> None:
    units, link = units_of(fleet.driving.policy), partial(url_of, "driver", **days_in_address())
    if ranked := board.ranked:
        with st.container(horizontal=True, vertical_alignment="center"):
            if len(ranked) > FEW:
                ranked = _searched(ranked, "ranked")
                order = st.segmented_control(
                    "Order",
                    ORDERS,
                    default=ORDERS[0],
                    required=True,
                    label_visibility="collapsed",
                    key="ranking-order",
                    persist_state="session",
                )
                ranked = ranked if order == ORDERS[0] else ranked[::-1]
            st.space("stretch")
            statistics = st.toggle("Show statistics", key="ranking-statistics", persist_state="session")
        with paged(len(ranked), PAGE_ROWS, "ranking") as rows:
            if not ranked:
                st.caption("No ranked driver has that name.")
            elif statistics:
                st.caption(STATISTICS)
                show_panel("fleet.statistics", ranked[rows], link)
            else:
                coached = last_coached(current_store(), current_viewer(), fleet.period.zone)
                show_panel("fleet.ranking", ranked[rows], units, link, coached, ranking is FULL)
    if drove := [driver for driver in board.unranked if driver["trips"]]:
        with st.card("Not ranked", caption="There is too little of their driving for a fair rank."):
            _show_unranked(drove, "unranked", units, link)
    if absent := [driver for driver in board.unranked if not driver["trips"]]:
        show = partial(_show_unranked, absent, "absent", units, link)
        show_folded(f"{counted(len(absent), 'driver')} with no trips in these days", show, "absent-drivers")


def _show_unranked(drivers: list[Row], key: str, units: Units, link: Callable[..., str]) -> None:
    drivers = _searched(drivers, key) if len(drivers) > PAGE_ROWS else drivers
    with paged(len(drivers), PAGE_ROWS, key) as rows:
        show_panel("fleet.apart", drivers[rows], units, link, key=f"apart-{key}")


def _searched(drivers: list[Row], key: str) -> list[Row]:
    text = st.text_input(
        "Find a driver",
        key=f"find-{key}",
        placeholder="Find a driver",
        label_visibility="collapsed",
        icon=":material/search:",
        width=260,
        persist_state="session",
    )
    return [driver for driver in drivers if text.strip().casefold() in driver["name"].casefold()]
