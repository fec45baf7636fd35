"""The home page: who to coach, and about what."""

from dataclasses import replace
from functools import partial

import streamlit as st

from drivelens.handouts import exports
from drivelens.handouts.fleet_report import fleet_report, latest_month, months_driven
from drivelens.handouts.tables import MAX_EXCEL_ROWS
from drivelens.scoring.display import units_of
from drivelens.scoring.patterns import step_days
from drivelens.services.scoring.other_days import other_days
from drivelens.services.scoring.overview import fleet_board, fleet_headlines, fleet_patterns
from drivelens.services.scoring.scores import Fleet, Selection, fleet_scores
from drivelens.services.staff.people import list_groups, list_vehicles
from drivelens.services.trips import has_trips
from drivelens.wording import counted
from pages.parts.charts import show_chart
from pages.parts.context import current_store, current_viewer
from pages.parts.downloads import download_file, download_table
from pages.parts.filters import header, names_by_id, pick, pick_days, wanted_selection
from pages.parts.fleet import score_charts
from pages.parts.fleet.driver_lists import show_drivers
from pages.parts.fleet.elsewhere import lead_elsewhere, show_other_days
from pages.parts.fleet.hot_spot_map import show_hot_spots
from pages.parts.fleet.method import show_method
from pages.parts.fleet.notices import show_collisions, show_to_dos
from pages.parts.fleet.summary import pick_ranking, show_headlines, show_priorities
from pages.parts.layout import empty_state, heading, show_tabs
from pages.parts.links import link_to
from pages.parts.roads.notices import show_limits_of, show_matching
from pages.parts.sample_fleet import offer_sample_fleet

CHART_PX = 300


def show() -> None:
    store, viewer = current_store(), current_viewer()
    if not has_trips(store, viewer):
        heading("Fleet", "See how safely your fleet drives, and who needs coaching.")
        offer_sample_fleet()
        return
    selection = replace(wanted_selection(), driver_id=None)
    fleet = fleet_scores(store, viewer, selection)
    _show_header(fleet, selection)
    show_collisions(fleet)
    show_matching()
    show_to_dos(fleet)
    if not (figures := fleet_headlines(fleet)).trips:
        _show_no_trips(fleet, selection)
        return
    share = pick_ranking(fleet)
    board = fleet_board(fleet, share)
    if not board.ranked:  # the answer is probably in other days
        show_other_days(selection, fleet.period)
    show_priorities(fleet, share, board)
    show_limits_of(fleet.in_period, figures.overall)
    show_headlines(fleet)
    if board.ranked:
        show_other_days(selection, fleet.period)
    tabs = {
        "Drivers": (board.ranked or board.unranked, partial(show_drivers, fleet, share.ranking, board)),
        "Over time": (figures.trips > 1, partial(_show_patterns, fleet)),
        "Hot spots": (figures.trips > 1 and figures.measurable_m, partial(show_hot_spots, fleet)),
    }
    if shown := {title: show for title, (has_content, show) in tabs.items() if has_content}:
        show_tabs(shown, "view", bind="query-params")
    show_method(fleet.driving.policy)


def _show_no_trips(fleet: Fleet, selection: Selection) -> None:
    if other := other_days(current_store(), current_viewer(), selection, fleet.period):
        lead_elsewhere(other)
        return
    advice = "Choose other dates, or clear the group and vehicle. Trips that are private or not driven never count."
    with empty_state("No trips count here", advice, "event_busy"):
        link_to("fleet", "Show the newest trips")


def _show_header(fleet: Fleet, selection: Selection) -> None:
    store, viewer = current_store(), current_viewer()
    trips, simulated = fleet_headlines(fleet).trips, fleet_headlines(fleet).simulated
    mark = " :violet-badge[Simulated]" if simulated == trips else " :violet-badge[Includes simulated trips]"
    with header("Fleet", f"{fleet.period} · {counted(trips, 'trip')}{mark if simulated else ''}"):
        pick_days(fleet.period)
        pick("group", names_by_id(list_groups(store, viewer)), selection.group_id, "All groups")
        pick("vehicle", names_by_id(list_vehicles(store, viewer)), selection.vehicle_id, "All vehicles")
        _offer_report(fleet)
        _offer_exports(fleet)


def _offer_report(fleet: Fleet) -> None:
    store, viewer = current_store(), current_viewer()
    if not (months := months_driven(store, viewer)):
        return
    choices = {f"{month.first:%B %Y}": month for month in months} | {f"The days shown: {fleet.period}": fleet.period}
    with st.popover("Report", icon=":material/description:"), st.container(width=320):
        latest = months.index(latest_month(store, viewer, months))
        days = choices[st.selectbox("Report on", choices, latest, key="report-days")]
        st.caption(
            "A safety report for your management or insurer. Open it in a browser to print it or save it as a PDF."
        )
        make = partial(fleet_report, store, viewer, replace(fleet.selection, first=days.first, last=days.last))
        download_file("Download the report", f"fleet-report-{days.first}-to-{days.last}.html", make, "fleet-report")


def _offer_exports(fleet: Fleet) -> None:
    store, viewer = current_store(), current_viewer()
    afresh = partial(fleet_scores, store, viewer, fleet.selection)  # a trip may turn private while this screen is open
    tables = {
        "scores": (lambda: exports.scores_table(afresh()), len(fleet.drivers)),
        "trips": (lambda: exports.trips_table(store, viewer, afresh()), fleet_headlines(fleet).trips),
        "events": (lambda: exports.events_table(store, viewer, afresh()), fleet_headlines(fleet).events),
    }
    with st.popover("Export", icon=":material/download:"):
        for name, (table, rows) in tables.items():
            with st.container(horizontal=True, vertical_alignment="center", width=300):
                st.markdown(name.capitalize(), width="stretch")
                download_table(f"{name}-{fleet.period.last}", table, name, fits_excel=rows <= MAX_EXCEL_ROWS)
        if any(rows > MAX_EXCEL_ROWS for _, rows in tables.values()):
            st.caption(f"Excel files hold up to {MAX_EXCEL_ROWS:,} rows. Choose fewer days, or use CSV.")


def _show_patterns(fleet: Fleet) -> None:
    patterns, units, days = fleet_patterns(fleet), units_of(fleet.driving.policy), step_days(fleet.period)
    steps, measurable = patterns.over_time, fleet_headlines(fleet).mostly_measurable
    charts = score_charts.charts_over_time(steps, units, measurable)
    charts["Distance"] = partial(score_charts.distances, steps, units)
    week = score_charts.week_grid(patterns.events_by_hour, patterns.metres_by_hour, units)
    with st.grid(2 if week else 1, min_column_width=340):
        card = st.card("By day" if days == 1 else f"In steps of {days} days")
        score_charts.show_one_of(card, charts, "over-time", CHART_PX)
        if week:
            caption = f"Harsh events per 100 {units.distance_unit}. Grey squares have too little driving to tell."
            with st.card("By weekday and hour", caption=caption, help=f"The hours are those of {fleet.period.zone}."):
                show_chart(week, "week", CHART_PX)
