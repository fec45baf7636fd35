"""Choosing rows and names on the Manage page."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from pages.parts.actions import fresh
from pages.parts.context import on_a_phone

ROWS_IN_VIEW, ROW_PX = 14, 33
ROWS_ON_A_PHONE = 7  # so that what a click opens under the table is in sight


def select_rows(
    table: pd.DataFrame, key: str, config: Mapping[str, Any] | None = None, many: bool = False
) -> list[int]:
    """Shows a table that is indexed by id, and returns the ids of the rows that are ticked or clicked.

    A selection is by position, so it is dropped when the rows change under it.
    """
    in_view = ROWS_ON_A_PHONE if on_a_phone() else ROWS_IN_VIEW
    selection = st.dataframe(
        table,
        key=fresh(f"{key}-{hash(tuple(table.index))}"),
        hide_index=True,
        height="content" if len(table) <= in_view else (in_view + 1) * ROW_PX + ROW_PX // 2,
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
