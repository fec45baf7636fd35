"""One driver: their score, what cost them points, and what to do about it. A driver sees only their own."""

from datetime import datetime, time
from functools import partial

import pandas as pd
import streamlit as st

from drivelens.behaviours.registry import BEHAVIOURS, LABELS
from drivelens.handouts.driver_report import LISTED, DriverReport, driver_report, printable
from drivelens.scoring.listing import trip_of_event
from drivelens.scoring.rankings import FULL
from drivelens.services.attention.sessions import list_sessions
from drivelens.services.manage import privacy_requests
from drivelens.services.scoring import coaching
from drivelens.services.scoring.other_days import other_days
from drivelens.services.scoring.reviews import MAX_REASON_LENGTH, review_log
from drivelens.services.scoring.scores import Selection, fleet_scores
from drivelens.services.staff.people import list_drivers
from drivelens.services.trips import has_trips
from pages.parts.actions import act, action_button, fresh
from pages.parts.context import current_store, current_viewer
from pages.parts.downloads import download_file
from pages.parts.filters import EARLIEST, days_in_address, header, names_by_id, pick, pick_days, wanted_selection
from pages.parts.fleet.elsewhere import lead_elsewhere
from pages.parts.fleet.method import show_method
from pages.parts.fleet.score_charts import charts_over_time, score_history, show_one_of
from pages.parts.formats import Formats
from pages.parts.layout import empty_state, heading
from pages.parts.links import link_to, url_of
from pages.parts.panels import rows_of, show_panel
from pages.parts.roads.notices import show_limits_of, show_matching
from pages.parts.sample_fleet import offer_sample_fleet
from pages.parts.text import plain
from pages.parts.trips.event_review import show_reviews


def show() -> None:
    store, viewer, wanted = current_store(), current_viewer(), wanted_selection()
    names = names_by_id(list_drivers(store, viewer))
    if not names or not (viewer.manager or has_trips(store, viewer)):
        _show_nobody()
        return
    driver_id = wanted.driver_id or viewer.driver_id or _first_who_drove(names, wanted)
    if driver_id not in names:
        _show_unknown(names)
        return
    report = driver_report(store, viewer, driver_id, Selection(wanted.first, wanted.last))
    _show_header(report, names)
    show_matching()
    show_limits_of(report.scored.in_period, report.scored.in_period.overall())
    if report.driver["trips"]:
        _show_score(report)
    else:
        _show_no_trips(report)
    with st.grid(2, min_column_width=340):
        if report.driver["trips"] and (report.advice or len(report.history) > 1):
            _show_advice(report)
            _show_history(report)
        if report.events:
            _show_worst(report)
    _show_coaching(report)
    _show_sessions(report)
    if not viewer.manager:
        _show_requests(report)
    show_method(report.scored.driving.policy, partial(_show_statistics, report))


def _first_who_drove(names: dict[int, str], wanted: Selection) -> int:
    """Or the screen could open on someone who has left."""
    trips = fleet_scores(current_store(), current_viewer(), Selection(wanted.first, wanted.last)).drivers["trips"]
    return max(names, key=lambda driver_id: bool(trips.get(driver_id)))


def _show_score(report: DriverReport) -> None:
    left, right = st.columns([1, 2])
    with left, st.card(report.scored.driving.ranking.score_label):
        show_panel("figures.driver_summary", report)
    with right, st.card("Where the points went" if pd.notna(report.driver["score"]) else "What the data shows"):
        show_panel("figures.behaviours", report)


def _show_statistics(report: DriverReport) -> None:
    if pd.notna(report.driver["score"]):
        show_panel("driver.statistics", report)


def _show_no_trips(report: DriverReport) -> None:
    theirs = Selection(driver_id=report.driver["id"])
    if other := other_days(current_store(), current_viewer(), theirs, report.scored.period):
        lead_elsewhere(other)
    else:
        advice = "Import some trips to get a score. Private trips and those marked as not driven are never scored."
        with empty_state("No trips to score yet", advice, "event_busy"):
            link_to("import", "Import trips")


def _show_nobody() -> None:
    heading("Driver" if current_viewer().manager else "My score", "One driver's score, and what to work on.")
    if has_trips(current_store(), current_viewer()):
        with empty_state("No drivers yet", "Give your trips a driver, and their score will show here.", "person"):
            link_to("manage", "Assign trips")
    else:
        offer_sample_fleet()


def _show_unknown(names: dict[int, str]) -> None:
    manager = current_viewer().manager
    with header("Driver" if manager else "My score", "One driver's score, and what to work on."):
        if manager:
            pick("driver", names, wanted_selection().driver_id)
    with empty_state("There is no such driver", "They have been deleted, or you may not see them.", "person_off"):
        link_to(*(("fleet", "See all drivers") if manager else ("driver", "See your own score")))


def _show_header(report: DriverReport, names: dict[int, str]) -> None:
    driver, period = report.driver, report.scored.period
    days = Selection(period.first, period.last)
    afresh = partial(driver_report, current_store(), current_viewer(), driver["id"], days)  # a trip may turn private
    group = f" · {plain(driver['group'])}" if isinstance(driver["group"], str) else ""
    mark = f" :violet-badge[{report.simulated}]" if report.simulated else ""
    with header(plain(driver["name"]), f"{period}{group}{mark}"):
        if current_viewer().manager:
            pick("driver", names, driver["id"])
        pick_days(period)
        download_file(
            "Printable report", f"driver-{driver['id']}-{period.last}.html", lambda: printable(afresh()), "report"
        )


def _event_link(event_id: int) -> str:
    if current_viewer().manager:
        return url_of("review", event=event_id, **days_in_address())
    return url_of("trips", trip=trip_of_event(event_id), event=event_id)


def _show_advice(report: DriverReport) -> None:
    with st.card("What to work on"):
        if report.advice:
            show_panel("driver.advice", report.advice, _event_link)
        else:
            st.caption("Nothing cost enough points to need advice.")


def _show_history(report: DriverReport) -> None:
    card, weeks = (
        st.card("Week by week", help="The shaded band shows how far luck could have moved each week's score."),
        report.history,
    )
    if len(weeks):
        charts = {"Score": partial(score_history, weeks, [note.day for note in report.notes])}
        harsh = report.scored.driving.ranking is FULL
        show_one_of(card, {**charts, **charts_over_time(weeks, report.units, harsh)}, "history", 300)


def _show_worst(report: DriverReport) -> None:
    manager, driver_id = current_viewer().manager, report.driver["id"]
    with st.card(
        "Worst events", caption="Open one to review it" if manager else "Open one to see it, or to dispute it"
    ):
        show_panel("driver.events", report.events, report.units, _event_link)
        if manager:
            link_to("review", "Review all their events", driver=driver_id, status="open", **days_in_address())
    if not report.trips:
        return
    order = "lowest scores" if report.scored.driving.ranking is FULL else "most speeding"
    with st.card("Worst trips", caption=f"Those with the {order}"):
        show_panel("driver.trips", report.trips, report.units, partial(url_of, "trips"))
        link_to("trips", "All trips", driver=driver_id, **days_in_address())


def _show_coaching(report: DriverReport) -> None:
    manager = current_viewer().manager
    meaning = (
        "Each note compares up to four weeks before the conversation with up to four weeks after it. People are "
        "coached after a bad spell, and bad spells also end by themselves, so a fall does not prove that it helped."
    )
    card = st.card("Coaching", caption="Each conversation, and what changed after it", help=meaning)
    with card:
        for note in report.notes:
            with st.container(horizontal=True, wrap=False):
                show_panel("figures.coaching_note", note, report.units, key=f"coaching-{note.id}")
                if manager:
                    with st.popover("Delete", type="tertiary"):
                        delete = partial(coaching.delete_coaching, note_id=note.id)
                        action_button("Delete this note", delete, key=f"delete-{note.id}")
        if not report.notes:
            st.caption(
                "No coaching yet." + " Add a note after you talk, to see whether their driving changes." * manager
            )
    if manager:
        with card.header_extras, st.popover("Add a note", icon=":material/add:", key=_note_key(report)):
            _ask_for_note(report)


def _ask_for_note(report: DriverReport) -> None:
    """The form is that driver's own, so a draft never follows to another."""
    now, driver_id = datetime.now(report.scored.period.zone), report.driver["id"]
    about, key = list(dict.fromkeys([*(one.behaviour for one in report.advice), *BEHAVIOURS])), _note_key(report)
    with st.form(f"{key}-form", border=False, width=320):
        behaviour = st.selectbox("About", about, format_func=LABELS.__getitem__, key=f"{key}-about")
        day = st.date_input("Coached on", now.date(), EARLIEST, now.date(), format="YYYY-MM-DD", key=f"{key}-day")
        note = st.text_area("Note", max_chars=MAX_REASON_LENGTH, help="The driver can read this.", key=f"{key}-text")
        if st.form_submit_button("Save note", type="primary"):
            when = (now if day == now.date() else datetime.combine(day, time(12), now.tzinfo)).timestamp()
            save = partial(coaching.add_coaching, driver_id=driver_id, behaviour=behaviour, note=note, coached_at=when)
            act(save, "Note saved.", "note")


def _note_key(report: DriverReport) -> str:
    return fresh(f"note-{report.driver['id']}", "note")


def _show_sessions(report: DriverReport) -> None:
    sessions = list_sessions(current_store(), current_viewer(), report.driver["id"])
    counts = report.scored.driving.policy.weight("attention") > 0
    if sessions.empty and not counts:
        return
    with st.card("Attention sessions", caption="These count in the score" if counts else "These are not in the score"):
        if sessions.empty:
            st.caption("No camera sessions yet.")
            link_to("attention", "Start one")
            return
        sessions = sessions.nlargest(LISTED, "started_at")
        when = [Formats.moment(moment, report.scored.period.zone) for moment in sessions["started_at"]]
        show_panel("driver.sessions", rows_of(sessions.assign(when=when)), partial(url_of, "attention"))


def _show_requests(report: DriverReport) -> None:
    """A driver's own disputes and privacy requests with their answers, whatever the chosen days."""
    store, viewer, zone = current_store(), current_viewer(), report.scored.period.zone
    asked, requests = review_log(store, viewer, disputes_only=True), privacy_requests(store, viewer)
    log = pd.concat([asked, review_log(store, viewer, 2 * LISTED)]).drop_duplicates("id")
    if len(log) or len(requests):
        with st.card("Disputes and decisions", caption="Open one to see it, or to withdraw what you asked"):
            if len(requests):
                when = [Formats.moment(moment, zone) for moment in requests["started_at"]]
                show_panel("driver.requests", rows_of(requests.assign(when=when)), partial(url_of, "trips"))
            show_reviews(log.sort_values("id", ascending=False), zone, _event_link)
