"""What was made of an imported file, and reading it again in another way."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from drivelens.ingest.logs.speed_units import USUAL_UNITS
from drivelens.ingest.options import CODE_PAGES
from drivelens.ingest.receipt import Receipt
from drivelens.ingest.time.spellings import ORDERS
from drivelens.services.import_outcome import Imported
from drivelens.services.importing.uploads import can_read_again, first_trip, read_again
from drivelens.services.upload_tray import Upload
from pages.parts.actions import act, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.formats import current_formats, local_time
from pages.parts.links import link_to
from pages.parts.text import counted, listed, plain
from pages.parts.uploads import zone_names

IN_PART = "only part of the file could be read"


def outcome_of(imports: Sequence[Imported]) -> str:
    added = {trip for each in imports for trip in each.new_trips}
    new, extended = len(added), len({trip for each in imports for trip in each.extended_trips} - added)
    mended, expired = sum(each.mended_trips for each in imports), sum(each.expired_trips for each in imports)
    known, left_out = sum(each.known_trips for each in imports) - mended, sum(each.left_out_trips for each in imports)
    parts = [
        counted(new, "new trip") if new else "",
        f"{counted(extended, 'trip')} extended" if extended else "",
        f"{counted(mended, 'trip')} repaired" if mended else "",
        f"{counted(known, 'trip')} already stored" if known > 0 else "",
        f"{counted(expired, 'trip')} too old to keep" if expired else "",
        f"{counted(left_out, 'trip')} left out" if left_out else "",
    ]
    return listed([part for part in parts if part]) or "no trip found"


def needs_a_look(imported: Imported) -> bool:
    return imported.receipt.incomplete or bool(imported.left_out_trips)


def show_imported(upload: Upload, imported: Imported, expanded: bool, linked: bool) -> None:
    trips, worrying = [*imported.new_trips, *imported.extended_trips], needs_a_look(imported)
    icon = "warning" if worrying else "check_circle" if trips else "done_all" if imported.known_trips else "info"
    label = f"**{plain(imported.receipt.file)}** · {outcome_of([imported])}"
    label += f" · :orange[{IN_PART}]" * imported.receipt.incomplete
    with st.expander(label, expanded or worrying, icon=f":material/{icon}:"):
        if not (trips or imported.known_trips or imported.left_out_trips or imported.expired_trips):
            st.markdown(_why_no_trip(imported.receipt))
        show_receipt(imported.receipt, imported.import_id)
        with st.container(horizontal=True, vertical_alignment="center"):
            if linked and len(trips) == 1:
                link_to("trips", "Open the trip", trip=trips[0])
            offer_reading_again(upload)


def _why_no_trip(receipt: Receipt) -> str:
    if {"GPS", "accelerometer"} & receipt.sample_rate_hz.keys():
        return "The file was read, but holds no drive: the device hardly moved, or the recording is too short."
    return "The file was read, but a trip needs GPS positions or accelerometer readings, and it has none to use."


def offer_reading_again(upload: Upload) -> None:
    if can_read_again(upload) and st.button("Read it another way", key=f"again-{upload.id}", icon=":material/tune:"):
        _ask_how(upload)


@st.dialog("Read the file another way")
def _ask_how(upload: Upload) -> None:
    reading = upload.read_as.options() if upload.read_as else upload.order.reading
    with st.form(fresh(f"how-{upload.id}", "import"), border=False):
        st.markdown(f"**{plain(upload.name)}**")
        unit = _choose("Speed unit", {unit: unit for unit in USUAL_UNITS}, reading.units.get("speed"))
        zone = _choose(
            "Time zone", {zone: zone for zone in zone_names()}, reading.zone, "Used only if the times have no zone."
        )
        order = _choose("Date order", ORDERS, reading.date_order, "For dates such as 03/04/2025.")
        date = st.date_input("Date, if missing", reading.date, "1980-01-06", format="YYYY-MM-DD")
        encodings = {"utf_8": "Unicode (UTF-8)", **CODE_PAGES}
        encoding = _choose("Text encoding", encodings, reading.encoding, "Change this if letters in names look wrong.")
        if upload.imported and upload.imported.import_id:
            st.caption("This replaces the trips that came from this file. If it fails, they are not changed.")
        if st.form_submit_button("Read again", type="primary"):
            units = {name: each for name, each in {**reading.units, "speed": unit}.items() if each}
            reading = replace(reading, units=units, zone=zone, date_order=order, date=date, encoding=encoding)
            act(partial(read_again, upload_id=upload.id, reading=reading), scope="import")


def _choose(label: str, choices: Mapping[str, str], chosen: str | None, help: str | None = None) -> Any:
    shown = {"": "Automatic", **choices}
    place = list(shown).index(chosen) if chosen in shown else 0
    return st.selectbox(label, list(shown), place, shown.__getitem__, help=help) or None


def _first_trip_lines(import_id: int | None, dated: bool) -> list[str]:
    trip = first_trip(current_store(), current_viewer(), import_id) if import_id else None
    if trip is None:
        return []
    formats, zone = current_formats(), trip.time_zone or "UTC"
    lines = [formats.day(trip.started_at, zone), f"{local_time(trip.started_at, zone):%H:%M %Z}"] if dated else []
    return [*lines, f"Top speed {formats.speed(trip.max_speed)}"] if trip.max_speed else lines


def show_receipt(receipt: Receipt, import_id: int | None) -> None:
    facts = {"First trip": lines} if (lines := _first_trip_lines(import_id, not receipt.date_assumed)) else {}
    facts |= {
        "File": [receipt.format, counted(receipt.rows, "row"), f"Time zone: {receipt.time_zone}"],
        "Units": [f"{quantity.capitalize()} in {unit}" for quantity, unit in receipt.units.items()],
        "Readings": [_sentence(f"{sensor}: {_rate(hz)}") for sensor, hz in receipt.sample_rate_hz.items()],
        "Rows left out": [_sentence(f"{reason}: {rows:,}") for reason, rows in receipt.dropped.items() if rows],
    }
    if not receipt.units:
        del facts["Units"]
    with st.grid(len(facts), min_column_width=140):
        for title, lines in facts.items():
            st.markdown("  \n".join([f":gray[:small[{title}]]", *map(plain, lines or ["None"])]))
    for note in receipt.notes:
        st.caption(f":material/info: {plain(note)}")


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _rate(hz: float) -> str:
    return f"{hz:.0f} a second" if hz > 0.9 else f"every {1 / hz:,.0f} s"
