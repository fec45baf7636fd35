"""The imported files, and undoing an import."""

from functools import partial

import pandas as pd
import streamlit as st

from drivelens.services.deleting import undo_import
from drivelens.services.importing.one_file import list_imports
from drivelens.services.scoring.policies import fleet_zone
from pages.parts.actions import confirm
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.formats import current_formats
from pages.parts.layout import empty_state
from pages.parts.links import go_to
from pages.parts.manage.choosing import select_rows
from pages.parts.text import counted, plain

MAX_IMPORTS = 1000


def show_imports() -> None:
    store = current_store()
    if list_imports(store, current_viewer(), 1).empty:
        actions = empty_state("No imports yet", "Each imported file is listed here, and can be undone.", "upload")
        if actions.button("Import trips", type="primary"):
            go_to("import")
        return
    search = st.text_input("Find a file", placeholder="Part of its name", icon=":material/search:", width=360)
    found = list_imports(store, current_viewer(), MAX_IMPORTS, search).set_index("id")
    zone, formats = fleet_zone(store, current_policy()), current_formats()
    columns = {
        "File": found["file_name"],
        "Format": [receipt["format"] for receipt in found["receipt"]],
        "Trips": found["trips"],
        "Imported": [formats.moment(moment, zone) for moment in found["imported_at"]],
        "By": found["imported_by"],
    }
    ids = select_rows(
        pd.DataFrame(columns), "imports", {"Trips": st.column_config.NumberColumn(format="%,d", alignment="left")}
    )
    if st.button("Undo import", disabled=not ids, icon=":material/undo:"):
        name, trips = plain(found.at[ids[0], "file_name"]), counted(found["trips"][ids[0]], "trip")
        warning = (
            f"This deletes the {trips} that **{name}** added, with their reviews. If part of a trip came from "
            "another file, that part stays. You can import the file again."
        )
        confirm(
            "Undo this import?", warning, "Delete its trips", partial(undo_import, import_id=ids[0]), "Import undone."
        )
    if len(found) == MAX_IMPORTS:
        st.caption(f"The newest {MAX_IMPORTS:,} are shown.")
