"""The home page: who to coach, and about what."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.handouts import exports
from drivelens.handouts.fleet_report import fleet_report, latest_month, months_driven
from drivelens.handouts.tables import MAX_EXCEL_ROWS
from drivelens.scoring.display import units_of
from drivelens.scoring.driving import NOBODY
from drivelens.scoring.listing import moments
from drivelens.scoring.patterns import step_days
from drivelens.scoring.rankings import FULL, RANKINGS
from drivelens.scoring.standings import NO_TRIPS, RANKED
from drivelens.services.coaching import last_coached
from drivelens.services.other_days import other_days
from drivelens.services.overview import fleet_headlines, fleet_patterns, fleet_weeks
from drivelens.services.people import list_groups, list_vehicles
from drivelens.services.scores import Fleet, Selection, fleet_scores
from drivelens.services.trips import has_trips
from drivelens.wording import counted
from pages.parts.charts import show_chart
from pages.parts.context import current_store, current_viewer
from pages.parts.downloads import download_file, download_table
from pages.parts.filters import days_in_address, header, names_by_id, pick, pick_days, wanted_selection
from pages.parts.fleet import score_charts
from pages.parts.fleet.elsewhere import lead_elsewhere, show_other_days
from pages.parts.fleet.hot_spot_map import show_hot_spots
from pages.parts.fleet.notices import show_collisions, show_outdated, show_quiet, show_requests
from pages.parts.fleet.summary import pick_ranking, show_headlines, show_priorities
from pages.parts.layout import empty_state, heading
from pages.parts.links import link_to, url_of
from pages.parts.panels import paged, rows_of, show_panel
from pages.parts.roads.notices import show_limits_of
from pages.parts.sample_fleet import offer_sample_fleet

PAGE_ROWS = 15
ORDERS = ("Safest first", "Riskiest first")


def show() -> None:
    store, viewer = current_store(), current_viewer()
    if not has_trips(store, viewer):
        heading("Fleet", "Who to coach, and about what.")
        offer_sample_fleet()
        return
    selection = replace(wanted_selection(), driver_id=None)
    fleet = fleet_scores(store, viewer, selection)
    _show_header(fleet, selection)
    show_collisions(fleet)
    show_outdated()
    show_requests(fleet)
    show_quiet(fleet.period, selection.vehicle_id)
    if not fleet_headlines(fleet).trips:
        _show_no_trips(fleet, selection)
        return
    show_other_days(selection, fleet.period)
    coached = np.asarray(last_coached(store, viewer).reindex(fleet.drivers.index), float)
    simulated = fleet.drivers["simulated"] | (fleet.drivers["simulated_trips"] > 0)
    drivers = fleet.drivers.assign(
        coached=moments(coached).tz_convert(fleet.period.zone),
        weeks=fleet_weeks(fleet),
        marked_simulated=simulated & (not simulated.all()),  # else the heading says so
    )
    if selection.vehicle_id is not None:
        drivers = drivers[drivers["standing"] != NO_TRIPS]
    show_headlines(fleet)
    show_limits_of(fleet.in_period, fleet_headlines(fleet).overall)
    share = pick_ranking(fleet)
    show_priorities(fleet, share, drivers)
    _show_ranking(fleet, drivers[(drivers["standing"] == RANKED) & (drivers["ranking"] == share.ranking.name)])
    _show_unranked(fleet, drivers[drivers["standing"] != RANKED])
    _show_patterns(fleet)
    if fleet_headlines(fleet).measurable_m and fleet_headlines(fleet).trips > 1:
        with st.card("Hot spots", caption="Places with more harsh events per distance driven than chance explains"):
            show_hot_spots(fleet)
    score_charts.show_method(fleet.driving.policy)


def _show_no_trips(fleet: Fleet, selection: Selection) -> None:
    if other := other_days(current_store(), current_viewer(), selection, fleet.period):
        lead_elsewhere(other)
        return
    advice = "Choose other dates, or clear the group and vehicle. Private and passenger trips never count."
    with empty_state("No trips count here", advice, "event_busy"):
        link_to("fleet", "Show the newest trips")


def _show_header(fleet: Fleet, selection: Selection) -> None:
    store, viewer = current_store(), current_viewer()
    simulated = fleet.driving.trips["simulated"][fleet.in_period.chosen]
    mark = " :violet-badge[Simulated]" if simulated.all() else " :violet-badge[Includes simulated trips]"
    with header("Fleet", f"{fleet.period} · {counted(len(simulated), 'trip')}{mark if simulated.any() else ''}"):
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
        days = choices[st.selectbox("Report on", choices, months.index(latest_month(months)), key="report-days")]
        st.caption("One document for the boss or the insurer. Open it in a browser to print it or save it as a PDF.")
        make = partial(fleet_report, store, viewer, replace(fleet.key[1], first=days.first, last=days.last))
        download_file("Download the report", f"fleet-report-{days.first}-to-{days.last}.html", make, "fleet-report")


def _offer_exports(fleet: Fleet) -> None:
    store, viewer = current_store(), current_viewer()
    afresh = partial(fleet_scores, store, viewer, fleet.key[1])  # a trip may turn private while this screen is open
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
            st.caption(f"For Excel, choose at most {MAX_EXCEL_ROWS:,} rows.")


def _show_ranking(fleet: Fleet, ranked: pd.DataFrame) -> None:
    if ranked.empty:
        return
    trend = f" Trend: {fleet.comparison.label.lower()}. A grey change could be chance." if fleet.comparison else ""
    ranking = RANKINGS[ranked["ranking"].iloc[0]]
    title = "Ranking" if ranking is FULL else f"Ranking: {ranking.label.lower()}"
    card = st.card(title, caption=f"Where likely ranges overlap, the order is unsure.{trend}")
    if len(ranked) > PAGE_ROWS:
        with card, st.container(horizontal=True):
            ranked = _searched(ranked, "ranked")
            order = st.segmented_control(
                "Order", ORDERS, default=ORDERS[0], required=True, label_visibility="collapsed"
            )
        ranked = ranked if order == ORDERS[0] else ranked[::-1]
    with card:
        _show_drivers("ranking", fleet, ranked)


def _show_unranked(fleet: Fleet, drivers: pd.DataFrame) -> None:
    trips = fleet.driving.trips[fleet.in_period.chosen]
    if unassigned := int((trips["driver_id"] == NOBODY).sum()):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            words = f"**{counted(unassigned, 'trip')} with no driver**, in the fleet's figures but in nobody's score."
            st.markdown(words, width="stretch")
            link_to("manage", "Assign drivers")
    if len(drivers):
        with st.card("Not ranked", caption="They drove too little, or their logs show too little, for a fair rank."):
            _show_drivers("apart", fleet, _searched(drivers, "unranked") if len(drivers) > PAGE_ROWS else drivers)


def _searched(drivers: pd.DataFrame, key: str) -> pd.DataFrame:
    text = st.text_input(
        "Find a driver",
        key=f"find-{key}",
        placeholder="Find a driver",
        label_visibility="collapsed",
        icon=":material/search:",
        width=260,
    )
    return drivers[drivers["name"].str.contains(text.strip(), case=False, regex=False)]


def _show_drivers(macro: str, fleet: Fleet, drivers: pd.DataFrame) -> None:
    units, link = units_of(fleet.driving.policy), partial(url_of, "driver", **days_in_address())
    with paged(len(drivers), PAGE_ROWS, macro) as rows:
        show_panel(f"fleet.{macro}", rows_of(drivers[rows]), units, link, drivers["score"].notna().any())


def _show_patterns(fleet: Fleet) -> None:
    patterns, units, days = fleet_patterns(fleet), units_of(fleet.driving.policy), step_days(fleet.period)
    steps, measurable = patterns.over_time, fleet_headlines(fleet).mostly_measurable
    charts = score_charts.charts_over_time(steps, units, measurable)
    charts["Distance"] = partial(score_charts.distances, steps, units)
    week = score_charts.week_grid(patterns.events_by_hour, patterns.metres_by_hour, units)
    if (steps["distance_m"] > 0).sum() < 2 and week is None:
        return
    with st.grid(2 if week else 1, min_column_width=340):
        card = st.card("Over time", caption="By day" if days == 1 else f"In steps of {days} days")
        score_charts.show_one_of(card, charts, "over-time", 260)
        if week:
            caption = f"Harsh events per 100 {units.distance_unit}. Grey: too little driving."
            with st.card("By weekday and hour", caption=caption, help=f"The hours are those of {fleet.period.zone}."):
                show_chart(week, "week", 260)
