"""Drivers, vehicles, groups and shifts from a spreadsheet, shown before they are saved."""

from collections import Counter
from functools import partial

import pandas as pd
import streamlit as st

from drivelens.ingest.staff_list import MAX_BYTES
from drivelens.services.staff import staff_lists
from pages.parts.actions import action_button, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.downloads import download_file
from pages.parts.manage.rosters import offer_assigning
from pages.parts.text import counted, listed, plain

HOW = (
    "Add many drivers, vehicles and shifts at once, from a CSV or Excel file. You see every change before it is saved."
    "\n\n- Use any of the columns **Driver, Group, Vehicle, Class, Days, From** and **Until**."
    "\n- A row with a driver and a vehicle makes them its usual driver."
    "\n- A row that also has days or hours adds a shift."
)


def show_staff_list() -> None:
    offer_assigning()
    st.markdown(HOW)
    download_file("Example spreadsheet", "drivers-and-vehicles.csv", staff_lists.EXAMPLE.encode, "staff-example")
    most_mb = MAX_BYTES // 10**6
    if not (file := st.file_uploader("Your spreadsheet", key=fresh("staff-list"), max_upload_size=most_mb)):
        return
    staff = staff_lists.read_upload(file.name, file.getvalue())
    changes = staff_lists.preview(current_store(), current_viewer(), staff)
    if staff.unread:
        st.warning(f"These columns were not used: {listed([plain(name) for name in staff.unread])}.")
    if not changes:
        st.success(f"{counted(len(staff.rows), 'row')} read. There is nothing new to save.")
        return
    new = Counter(change.what.lower() for change in changes if change.what.startswith("New"))
    parts = [counted(count, what) for what, count in new.items()]
    if replaced := sum(bool(change.before) for change in changes):
        parts.append(f"{counted(replaced, 'stored setting')} replaced")
    st.markdown(f"**{counted(len(staff.rows), 'row')} read**" + (f": {listed(parts)}." if parts else "."))
    st.dataframe(pd.DataFrame(changes, columns=["Change", "Of", "Now", "Becomes"]), hide_index=True)
    save = partial(staff_lists.load, listed=staff)
    action_button(f"Save {counted(len(changes), 'change')}", save, "The list is saved.", "staff-save", type="primary")
