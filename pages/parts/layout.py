"""The pieces that make every screen look like the others. Their text is Markdown: pass users' text through `plain`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def heading(title: str, lead: str | None = None, badges: str = "") -> None:
    """The page's title, over one line that says what it answers."""
    with st.container(gap=None):
        st.title(title, anchor=False)
        if lead:
            st.markdown(f":gray[{lead}] &nbsp;{badges}")


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    help: str | None = None
    delta: str | None = None  # green when it rises, unless `lower_is_better`
    lower_is_better: bool = False


def figures(*tiles: Figure) -> None:
    """A row of headline numbers, two abreast on a phone."""
    with st.grid(len(tiles), min_column_width=150):
        for tile in tiles:
            st.metric(
                tile.label,
                tile.value,
                tile.delta,
                "inverse" if tile.lower_is_better else "normal",
                help=tile.help,
                border=True,
                height="stretch",
            )


def show_tabs(tabs: Mapping[str, Callable[[], None]], key: str, **options: Any) -> None:
    """Only the open tab's function runs. `options` are those of `st.tabs`."""
    for tab, show in zip(st.tabs(list(tabs), key=key, on_change="rerun", **options), tabs.values(), strict=True):
        if tab.open:
            with tab:
                show()


def show_folded(label: str, show: Callable[[], None], key: str, **options: Any) -> None:
    """An expander whose function runs only while it is open. `options` are those of `st.expander`."""
    if (fold := st.expander(label, key=key, on_change="rerun", **options)).open:
        with fold:
            show()


def empty_state(title: str, advice: str, icon: str = "inbox") -> DeltaGenerator:
    """Says that there is nothing here yet and what to do next. Returns a row for the buttons that do it."""
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.title(f":primary[:material/{icon}:]", anchor=False, text_alignment="center")
        st.subheader(title, anchor=False, text_alignment="center")
        st.markdown(advice, text_alignment="center", width=520)
        actions = st.container(horizontal=True, horizontal_alignment="center", vertical_alignment="center")
        st.space("small")
    return actions
