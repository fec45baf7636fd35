"""Download buttons. A file is made only when it is asked for, on a thread that has no page: bind the viewer first."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from drivelens.handouts.tables import to_csv, to_excel
from drivelens.serving.downloads import type_for
from pages.parts.context import current_viewer

MIME_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "gpx": "application/gpx+xml",
    "geojson": "application/geo+json",
}


def download_file(
    label: str, file_name: str, make: Callable[[], bytes], key: str, disabled: bool = False, hint: str | None = None
) -> None:
    """With sign-in, the server hands out no other kind. `file_name` goes into a header, so keep users' text out."""
    mime = type_for(current_viewer(), MIME_TYPES.get(file_name.rpartition(".")[2], "application/octet-stream"))
    st.download_button(
        label,
        make,
        file_name,
        mime,
        key=key,
        help=hint,
        on_click="ignore",
        icon=":material/download:",
        disabled=disabled,
    )


def download_table(name: str, table: Callable[[], pd.DataFrame], key: str, fits_excel: bool = True) -> None:
    """A CSV and an Excel button, for files called `name`."""
    with st.container(horizontal=True, width="content"):
        download_file("CSV", f"{name}.csv", lambda: to_csv(table()), f"{key}-csv")
        download_file("Excel", f"{name}.xlsx", lambda: to_excel(table()), f"{key}-excel", not fits_excel)
