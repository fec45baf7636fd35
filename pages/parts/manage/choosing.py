"""Choosing rows and names on the Manage page."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from pages.parts.actions import fresh

ROWS_IN_VIEW, ROW_PX = 14, 33


def select_rows(
    table: pd.DataFrame, key: str, config: Mapping[str, Any] | None = None, many: bool = False
) -> list[int]:
    """Shows a table that is indexed by id, and returns the ids of the rows that are ticked or clicked.

    A selection is by position, so it is dropped when the rows change under it.
    """
    selection = st.dataframe(
        table,
        key=fresh(f"{key}-{hash(tuple(table.index))}"),
        hide_index=True,
        height="content" if len(table) <= ROWS_IN_VIEW else (ROWS_IN_VIEW + 1) * ROW_PX + ROW_PX // 2,
        row_height=ROW_PX,
        column_config=config,
        placeholder="–",
        on_select="rerun",
        selection_mode=["multi-row" if many else "single-row", "single-cell"],
    )["selection"]
    rows = selection["rows"] or [row for row, _ in selection["cells"]]
    return [int(table.index[row]) for row in rows]


def choose_id(label: str, named: pd.DataFrame, nothing: str, key: str, chosen: int | None = None) -> int | None:
    """A select box over a table of `id` and `name`. `nothing` says what choosing none means."""
    names: dict[int, str] = {0: nothing} | dict(zip(named["id"].tolist(), named["name"], strict=True))
    index = list(names).index(chosen) if chosen in names else 0
    return st.selectbox(label, list(names), index, names.__getitem__, key) or None
