"""Import: drop logs, say whose they are, and see what was made of each."""

from collections import defaultdict
from functools import partial

import streamlit as st

from drivelens.ingest import ReadOptions
from drivelens.ingest.answers import topic_of
from drivelens.ingest.questions import Question
from drivelens.ingest.receipt import Receipt
from drivelens.services.importing.one_file import list_imports
from drivelens.services.importing.uploads import (
    answer_import,
    clear_uploads,
    forget_answers,
    import_job,
    list_uploads,
    remembered_answers,
    resume_import,
    skip_uploads,
    start_import,
)
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.staff.people import list_drivers, list_vehicles
from drivelens.services.upload_tray import Order, Upload
from pages.parts.actions import act, action_button, fresh
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.formats import Formats
from pages.parts.jobs import show_job
from pages.parts.layout import heading, show_folded
from pages.parts.links import go_to, link_to
from pages.parts.receipts import IN_PART, needs_a_look, offer_reading_again, outcome_of, show_imported, show_receipt
from pages.parts.text import counted, listed, plain
from pages.parts.trips.open_trip import prepare_trip
from pages.parts.uploads import ask, choose_files, zone_names

MAX_SHOWN = 25  # of a batch's refusals, and of its receipts
MAX_OPEN = 3  # receipts that open by themselves
MAX_QUESTIONS = 5  # at a time
MAX_NAMED = 5  # files in one sentence
EARLIER_IMPORTS = 10
FORMATS = (
    "**Phone apps:** Sensor Logger, phyphox, SensorLog, AndroSensor, Torque Pro, RaceChrono, GPSLogger, OwnTracks and "
    "Google's location history.\n\n**Trackers:** Traccar and Geotab.\n\n**Route files:** GPX, KML, GeoJSON, TCX, FIT "
    "and NMEA.\n\n**Tables:** any CSV, Excel or Parquet file with times and positions."
)
HOW_TO_RECORD = """
1. Install **Sensor Logger** (free, for Android and iPhone).
2. Turn on **Location**, **Accelerometer**, **Gravity** and **Gyroscope**.
3. Put the phone in a holder, any way up. Start recording before you set off, and stop once you have parked.
4. Export the recording as **CSV in a zip file**, and drop that file here.
"""


def show() -> None:
    heading("Import", "Add trips from the files that a phone or tracker exports.")
    job = import_job(current_store(), current_viewer())
    busy = bool(job and job.running)
    _show_form(busy)
    show_job(job)
    uploads = list_uploads(current_store(), current_viewer())
    if uploads and not busy:
        _show_uploads(uploads)
    _show_earlier({each.imported.import_id for each in uploads if each.imported}, nothing_else=not uploads)
    if not busy and len(trips := _trips_of(uploads)) == 1:
        prepare_trip(trips[0])


def _trips_of(uploads: list[Upload]) -> list[int]:
    """Those that are new or longer."""
    imported = [upload.imported for upload in uploads if upload.imported]
    return list({trip for each in imported for trip in (*each.new_trips, *each.extended_trips)})


def _show_form(busy: bool) -> None:
    store, viewer = current_store(), current_viewer()
    with st.container(border=True):
        files = choose_files("Trip logs", fresh("import-files", "upload"))
        st.caption(
            "Drop CSV, Excel, GPX or zip files here, without editing them. Many other formats work too.", help=FORMATS
        )
        with st.grid(4, min_column_width=150):
            drivers = list_drivers(store, viewer)["name"].tolist()
            if viewer.manager:
                driver = _choose_name("Driver", drivers)
            else:
                driver = st.selectbox("Driver", drivers, disabled=True, help="What you import is always your own.")
            vehicle = _choose_name("Vehicle", list_vehicles(store, viewer)["name"].tolist())
            date = st.date_input(
                "Date, if missing",
                None,
                "1980-01-06",
                format="YYYY-MM-DD",
                help="Used only for a file that has no date. If you leave this empty, its trips are dated today.",
            )
            zone_help = (
                "Used only if the file's times have no zone. If you leave this empty, it is found from the route."
            )
            zone = st.selectbox("Time zone", zone_names(), None, placeholder="From the route", help=zone_help)
        label = f"Import {counted(len(files), 'file')}" if files else "Import"
        if st.button(
            label, key=fresh("start", "upload"), type="primary", icon=":material/upload:", disabled=busy or not files
        ):
            order = Order(ReadOptions(zone=zone, date=date), driver, vehicle)
            act(partial(start_import, order=order, files=[(f.name, f.getbuffer()) for f in files]), scope="upload")


def _choose_name(what: str, names: list[str]) -> str | None:
    advice = f"Pick one, or type a new name. If a file names several {what.lower()}s, those names are used instead."
    chosen: str | None = st.selectbox(
        what, names, None, placeholder="As in the file", help=advice, accept_new_options=True, key=f"import-{what}"
    )
    return chosen


def _show_uploads(uploads: list[Upload]) -> None:
    imported = [(upload, upload.imported) for upload in uploads if upload.imported]
    refused = [upload for upload in uploads if upload.refusal]
    trips = _trips_of(uploads)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(_summary(uploads), anchor=False)
        if len(trips) == 1:
            if st.button("Open the trip", type="primary", icon=":material/route:"):
                go_to("trips", trip=trips[0])
        elif trips or any(each.known_trips for _, each in imported):
            link_to("trips", "See the trips")
        if not all(upload.to_do for upload in uploads):
            stays = "Removes the finished files from this list. Their trips are kept."
            action_button("Clear", clear_uploads, scope="import", type="tertiary", icon=":material/close:", help=stays)
    _offer_the_rest([upload for upload in uploads if upload.to_do and not upload.question])
    _ask_questions(uploads)
    for upload in refused[:MAX_SHOWN]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.error(plain(_result(upload)), icon=":material/error:")
            if not upload.imported:
                offer_reading_again(upload)
    for upload, each in sorted(imported, key=lambda pair: not needs_a_look(pair[1]))[:MAX_SHOWN]:
        show_imported(upload, each, expanded=len(imported) <= MAX_OPEN, linked=len(trips) > 1)
    if len(uploads) > MAX_SHOWN or sum(upload.to_do for upload in uploads) > MAX_NAMED:
        rows = [{"File": upload.name, "Result": _result(upload)} for upload in uploads]
        st.dataframe(rows, hide_index=True, key="import-results")


def _summary(uploads: list[Upload]) -> str:
    imported = [upload.imported for upload in uploads if upload.imported]
    counts = {
        "read only in part": sum(each.receipt.incomplete for each in imported),
        "waiting for an answer": sum(bool(each.question) for each in uploads),
        "not imported yet": sum(each.to_do and not each.question and not each.imported for each in uploads),
        "not read": sum(bool(each.refusal) and not each.imported for each in uploads),
    }
    parts = [f"{counted(count, 'file')} {what}" for what, count in counts.items() if count]
    return " · ".join([outcome_of(imported), *parts] if imported else parts).capitalize()


def _result(upload: Upload) -> str:
    if upload.refusal and upload.imported:
        return f"{upload.name} could not be read again, so its trips are unchanged. {upload.refusal}"
    return upload.refusal or _summary([upload])


def _offer_the_rest(unfinished: list[Upload]) -> None:
    """After a job was cancelled, or failed."""
    if not unfinished:
        return
    names = [plain(upload.name) for upload in unfinished[:MAX_NAMED]]
    more = [f"{len(unfinished) - MAX_NAMED:,} more"] if len(unfinished) > MAX_NAMED else []
    with st.container(border=True):
        st.warning(f"The import stopped before it had finished {listed(names + more)}.", icon=":material/pause_circle:")
        with st.container(horizontal=True):
            action_button("Continue importing", resume_import, scope="import", type="primary")
            _offer_skipping(unfinished)


def _offer_skipping(uploads: list[Upload]) -> None:
    label = "Skip this file" if len(uploads) == 1 else f"Skip these {len(uploads):,} files"
    skip = partial(skip_uploads, upload_ids={upload.id for upload in uploads})
    action_button(label, skip, key=f"skip-{uploads[0].id}", scope="import")


def _ask_questions(uploads: list[Upload]) -> None:
    """Each once, for all the files that have the same header."""
    waiting = defaultdict[str, list[tuple[Question, Upload]]](list)
    for upload in uploads:
        if upload.question:
            waiting[topic_of(upload.question)].append((upload.question, upload))
    for alike in list(waiting.values())[:MAX_QUESTIONS]:
        remark = f"The same goes for {counted(len(alike) - 1, 'other file')}." if len(alike) > 1 else ""
        if answers := ask(alike[0][0], "import", remark, partial(_offer_skipping, [upload for _, upload in alike])):
            act(partial(answer_import, answers=answers), scope="import")
    if waiting:
        st.caption("A file that is waiting for an answer is kept for one day.")


def _show_earlier(shown: set[int | None], nothing_else: bool) -> None:
    store, viewer = current_store(), current_viewer()
    earlier = list_imports(store, viewer, EARLIER_IMPORTS + len(shown))
    earlier = earlier[~earlier["id"].isin(shown)].head(EARLIER_IMPORTS)
    if len(earlier):
        st.subheader("Earlier imports", anchor=False)
        zone = fleet_zone(store, current_policy())
        for row in earlier.to_dict("records"):
            when = Formats.moment(row["imported_at"], zone)
            receipt = Receipt.model_validate(row["receipt"])
            label = f"**{plain(row['file_name'])}** · {counted(row['trips'], 'trip')} · :gray[{when}]"
            label += f" · :orange[{IN_PART}]" * receipt.incomplete
            show_folded(label, partial(show_receipt, receipt, row["id"]), f"earlier-{row['id']}")
    elif nothing_else:
        with st.card("No logs yet? Record a drive with your phone"):
            st.markdown(HOW_TO_RECORD)
    with st.container(horizontal=True, vertical_alignment="center"):
        if viewer.manager and (len(earlier) or shown - {None}):
            link_to("manage", "Undo an import", section="Imports")
        if answers := remembered_answers(store, viewer):
            label = f"Forget {counted(len(answers), 'remembered answer')}"
            action_button(label, forget_answers, scope="answers", type="tertiary", icon=":material/restart_alt:")
