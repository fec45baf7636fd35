"""One trip: its score, map, events and charts. Choosing an event focuses all of them on it."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import streamlit as st

from drivelens.analysis import Motion
from drivelens.arrays import Floats
from drivelens.errors import DriveLensError
from drivelens.scoring.listing import find_event
from drivelens.services import NotAllowed
from drivelens.services.scoring.policies import fleet_zone
from drivelens.services.scoring.reviews import judge_trip
from drivelens.services.trips import StoredTrip
from drivelens.spans import Span
from pages.parts.attention.on_trip import Watched
from pages.parts.charts import show_chart
from pages.parts.context import current_policy, current_store, current_viewer, on_a_phone
from pages.parts.errors import show_error
from pages.parts.filters import filters_in_address
from pages.parts.formats import Formats, current_formats, local_time
from pages.parts.layout import show_folded
from pages.parts.links import link_to, url_of, wanted_id
from pages.parts.maps import show_map
from pages.parts.panels import show_panel
from pages.parts.roads.notices import show_matching
from pages.parts.roads.on_trip import along_roads, episode_layer, show_roads_taken
from pages.parts.theme import COLOURS
from pages.parts.trips import trip_charts, trip_map
from pages.parts.trips.event_review import show_lapsed, show_verdict
from pages.parts.trips.event_words import event_colour, event_facts, event_name
from pages.parts.trips.maneuver_list import choose_maneuver
from pages.parts.trips.open_trip import motion_of, open_trip
from pages.parts.trips.replay import show_replay
from pages.parts.trips.trip_actions import link_back, show_actions, show_hidden_trip, show_questions
from pages.parts.trips.trip_summary import (
    show_figures,
    show_hardest,
    show_limits,
    show_points,
    show_recording,
    show_title,
    unseen_in_words,
)

AROUND_EVENT_S = 15.0
SOME_MIDNIGHT_S = 86_400  # not zero: a date axis reads a number of up to four digits as a year
MAP_HEIGHT_PX = 440


@dataclass(frozen=True)
class _View:
    stored: StoredTrip
    motion: Motion
    events: pd.DataFrame
    chosen: Any  # a row of `events`, or None
    formats: Formats
    zone: ZoneInfo
    watched: Watched
    maneuver: Span | None = None  # the one jumped to; a chosen event comes first
    passing: Span | None = None  # that a search by place led to

    @property
    def rows(self) -> slice:
        """Of the motion: all, or those around the chosen event, maneuver or passing."""
        if (focus := self.chosen or self.maneuver or self.passing) is None:
            return trip_map.WHOLE_TRIP
        around = focus.start_s - AROUND_EVENT_S, focus.end_s + AROUND_EVENT_S
        return trip_charts.rows_between(self.motion, *around)

    @property
    def chosen_id(self) -> int | None:
        return None if self.chosen is None else int(self.chosen.id)

    def in_view(self) -> tuple[Floats, Floats]:
        """The positions that the map must hold. With their mirror images, the chosen event lies in the middle."""
        latitude, longitude = self.motion.latitude[self.rows], self.motion.longitude[self.rows]
        if self.chosen is None:
            return latitude, longitude
        return np.r_[latitude, 2 * self.chosen.latitude - latitude], np.r_[
            longitude, 2 * self.chosen.longitude - longitude
        ]

    def key(self, part: str) -> str:
        """New with each focus, so that a chart forgets how it was zoomed and what was clicked."""
        return f"trip-{part}-{self.stored.id}-{self.chosen_id}-{self.rows.start}"

    def clock(self, seconds: Any) -> Any:
        """Local time as a chart's date axis takes it. A log with no date has no time of day, so it starts at zero."""
        start = local_time(self.stored.started_at, self.zone).replace(tzinfo=UTC).timestamp()
        return 1000 * (seconds - self.stored.trip.start_s + (SOME_MIDNIGHT_S if self.stored.date_assumed else start))

    def time_at(self, seconds: Any) -> str:
        return f"{datetime.fromtimestamp(self.clock(seconds) / 1000, UTC):%H:%M:%S}"


def show_trip(trip_id: int, event_id: int | None) -> None:
    try:
        stored = open_trip(trip_id)
    except DriveLensError as error:
        if isinstance(error, NotAllowed):
            show_hidden_trip(trip_id)
        else:
            show_error(error)
        link_back()
        return
    store, policy, formats = current_store(), current_policy(), current_formats()
    zone = fleet_zone(store, policy)
    with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="distribute"):
        show_title(stored, formats, zone)
        show_actions(stored)
    judged = judge_trip(store, current_viewer(), trip_id, stored.trip.start_s)
    chosen = None if event_id is None else next(find_event(judged.events, event_id).itertuples(), None)
    show_figures(stored, judged, formats)
    with st.container(gap="xsmall"):  # one place for whatever is said here, or the map would move and start again
        show_matching()
        show_questions(stored)
        motion, limits = motion_of(stored), trip_charts.Limits.of(policy, stored)
        view = _View(stored, motion, judged.events, chosen, formats, zone, Watched.on(stored))
        show_limits(judged.breakdown, motion)
        show_roads_taken(stored, judged.breakdown)
        if event_id is not None and chosen is None:
            st.info("That event no longer counts under the current policy, so the whole trip is shown.")
        if chosen is None:
            view = _at_wanted_passing(view)
    scored = judged.breakdown.score is not None
    if scored or len(judged.events):
        left, right = st.columns([2, 1.1])
        with left:
            view = _show_route(view)
        with right:
            _show_events(view, limits)
    else:
        view = _show_route(view)
    _show_timeline(view, limits)
    show_lapsed(trip_id, stored.started_at)
    with st.grid(1 + scored, min_column_width=290):
        if scored:
            show_points(judged.breakdown)
        show_recording(stored, motion, zone)
    if motion.dense and motion.measurable.any():
        show_folded("Braking and cornering forces", partial(_show_forces, view, limits), "trip-forces")


def _at_wanted_passing(view: _View) -> _View:
    """The address may give its start and end, in seconds from the trip's start."""
    since_s, until_s, trip = wanted_id("since_s"), wanted_id("until_s"), view.stored.trip
    if since_s is None or until_s is None or not since_s <= min(until_s, trip.end_s - trip.start_s):
        return view
    start_s, end_s = trip.start_s + since_s, min(trip.start_s + until_s, trip.end_s)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"Showing **{view.time_at(start_s)} to {view.time_at(end_s)}**, when the vehicle passed the place.")
        link_to("trips", "Whole trip", "zoom_out_map", trip=view.stored.id)
    return replace(view, passing=Span("passing", start_s, end_s))


def _focus(event_id: int | None) -> None:
    if event_id:
        st.query_params["event"] = str(event_id)
    else:
        st.query_params.pop("event", None)


def _show_route(view: _View) -> _View:
    """Returns the view, focused on a maneuver if one is chosen here."""
    card, maneuvers = st.card("Route"), view.stored.maneuvers
    modes = ["Speed", "Maneuvers", "Replay"] if view.motion.dense else ["Speed", "Replay"]
    mode = "Maneuvers"  # with no map, a maneuver can still be shown on the timeline
    if np.isfinite(view.motion.latitude).any():
        mode = card.header_extras.segmented_control(
            "Show", modes, default="Speed", required=True, label_visibility="collapsed"
        )
    with card:
        with st.container(horizontal=True, vertical_alignment="center"):
            if mode == "Speed":
                st.markdown(f":small[{trip_map.speed_legend(view.motion, view.formats)}]")
            elif mode == "Maneuvers":
                if view.rows == trip_map.WHOLE_TRIP:
                    maneuver = choose_maneuver(maneuvers, view.motion, view.time_at, f"maneuver-{view.stored.id}")
                    view = replace(view, maneuver=maneuver)
                legend = trip_map.maneuver_legend(maneuvers, view.motion) or unseen_in_words(view.motion)
                st.markdown(f":small[{legend}]")
        _show_map(replace(view, motion=along_roads(view.stored, view.motion)), mode)
    return view


def _show_map(view: _View, mode: str) -> None:
    motion, rows, simulated = view.motion, view.rows, view.stored.simulated
    if np.isnan(motion.latitude[rows]).all():
        st.info("The log has no GPS position here, so there is no route to draw.", icon=":material/location_off:")
        return
    if mode == "Replay":
        key, clock = view.key("replay"), None if view.stored.date_assumed else view.clock
        maneuvers = view.stored.maneuvers
        show_replay(motion, rows, view.events, maneuvers, view.formats, MAP_HEIGHT_PX, simulated, key, clock)
        return
    if mode == "Speed":
        route = [episode_layer(motion, view.events), *trip_map.speed_route(motion, view.formats, rows)]
    else:
        route = trip_map.maneuver_route(motion, view.stored.maneuvers, rows)
    marks = [trip_map.landmarks(motion)]
    if mode == "Speed" or view.chosen is not None:  # events would cover the turns and stops that they lie on
        marks.append(trip_map.event_markers(view.events, view.formats, view.chosen_id))
    layers = [*route, *marks, *trip_map.end_labels(motion)]
    show_map(layers, view.in_view(), f"trip-map-{view.stored.id}", MAP_HEIGHT_PX, simulated, _focus)


def _show_events(view: _View, limits: trip_charts.Limits) -> None:
    events = view.events
    if events.empty:
        with st.card("Events"):
            st.success("No harsh events on this trip.", icon=":material/check_circle:")
            show_hardest(view.motion, limits.thresholds_g)
        return
    link = partial(url_of, "trips", trip=view.stored.id, **filters_in_address())
    lines = [
        {
            "name": event_name(event),
            "colour": event_colour(event),
            "facts": event_facts(event, view.formats),
            "time": view.time_at(event.peak_s),
            "chosen": event.id == view.chosen_id,
            "link": link(event=str(event.id)),
        }
        for event in events.itertuples()
    ]
    card = st.card(f"Events ({len(events):,})", caption="Click one to see it on the map and the chart.")
    with card:
        show_panel("trips.events", lines, MAP_HEIGHT_PX + 20 if view.chosen is None else MAP_HEIGHT_PX // 2)
        if view.chosen_id is not None:
            card.header_extras.button("Whole trip", icon=":material/zoom_out_map:", on_click=_focus, args=[None])
            view.watched.show_before(view.stored.trip.start_s + view.chosen.start_s)
            show_verdict(view.chosen_id)


def _show_timeline(view: _View, limits: trip_charts.Limits) -> None:
    maneuvers, key = view.stored.maneuvers, view.key("timeline")
    figure = trip_charts.timeline(view.motion, view.rows, view.events, maneuvers, view.clock, view.formats, limits)
    if not figure["data"]:
        return
    hints = ["Dotted lines are the policy's limits."] if figure["layout"]["shapes"] else []
    view.watched.add_lane(figure, view.clock)
    if view.chosen is not None:
        start, end = view.clock(view.chosen.start_s - 0.1), view.clock(view.chosen.end_s + 0.1)
        figure["layout"]["shapes"].append(trip_charts.highlight(start, end, event_colour(view.chosen)))
    if view.maneuver:
        start, end = view.clock(view.maneuver.start_s), view.clock(view.maneuver.end_s)
        figure["layout"]["shapes"].append(trip_charts.highlight(start, end, COLOURS[view.maneuver.kind]))

    def focus_on_click() -> None:
        marks = [point["customdata"] for point in st.session_state[key]["selection"]["points"] if "customdata" in point]
        if marks:
            _focus(int(marks[0][0]))

    on_select = None
    if not on_a_phone():  # Streamlit lets a chart that takes clicks also take the swipes that should scroll
        hints, on_select = ["Drag to zoom in, and double-click to zoom out.", *hints], focus_on_click
    with st.card("Over time", caption=" ".join(hints) or None):
        show_chart(figure, key, 420 if view.motion.dense else 240, on_select or "ignore")
        view.watched.show_legend()
        if maneuvers:
            st.markdown(f":small[**Maneuvers** &nbsp; {trip_map.maneuver_legend(maneuvers, view.motion)}]")
        if view.motion.dense and (unseen := unseen_in_words(view.motion)):
            st.caption(unseen)


def _show_forces(view: _View, limits: trip_charts.Limits) -> None:
    if forces := trip_charts.gg_plot(view.motion, view.rows, view.events, view.formats, limits.thresholds_g):
        st.caption(
            "This g-g plot shows how hard the vehicle braked, accelerated and turned. Smooth driving stays inside "
            "the dotted box. The stronger the colour, the more time was spent there."
        )
        show_chart(forces, view.key("gg"), height=380)
    else:
        st.caption("The log does not show these forces for this part of the trip.")
