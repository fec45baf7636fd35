"""One event in full: where it happened, what the sensors read, and what it costs its driver."""

from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from drivelens.behaviours.registry import BEHAVIOUR_OF, LABELS
from drivelens.scoring.periods import Period
from drivelens.services.scoring.reviews import judge_trip
from drivelens.services.scoring.scores import score_at_stake
from drivelens.services.trips import StoredTrip
from drivelens.wording import distinct_names
from pages.parts.attention.on_trip import Watched
from pages.parts.charts import show_chart
from pages.parts.context import current_policy, current_store, current_viewer
from pages.parts.filters import days_in_address
from pages.parts.formats import Formats, current_formats
from pages.parts.links import link_to
from pages.parts.maps import show_map
from pages.parts.roads.corrections import offer_correction
from pages.parts.roads.on_trip import along_roads, episode_layer
from pages.parts.text import listed, plain
from pages.parts.theme import COLOURS, dot
from pages.parts.trips import trip_charts, trip_map
from pages.parts.trips.event_review import show_verdict
from pages.parts.trips.open_trip import motion_of, open_trip

EVIDENCE_PX, JOLTS_PX = 320, 100
FELT_AS_JOLTS = ("collision", "phone_handling")
MOMENTS = {"five seconds before": -5.0, "one second before": -1.0, "five seconds after": 5.0}
AROUND_S = 12.0
AROUND_EPISODE_S = 60.0


def show_event(event: Any, period: Period) -> DeltaGenerator:
    """`event` is a row of an event table. Returns the room for buttons at its foot."""
    stored, formats = open_trip(event["trip_id"]), current_formats()
    who = map(plain, distinct_names(stored.driver or "No driver", stored.vehicle))
    when = formats.moment(event["time"], period.zone, stored.time_zone)
    caption = " · ".join([*who, when, *["simulated"] * stored.simulated])
    title = f"{dot(COLOURS[event['kind']])} {LABELS[event['kind']]}"
    title += "" if BEHAVIOUR_OF[event["kind"]].urgent else f", {event['severity']}"
    with st.card(title, caption=caption, height="content"):
        with st.container():  # one element, so that the map below keeps its place and need not start again
            _show_summary(event, stored, period, formats)
        _show_evidence(event, stored, period, formats)
        show_verdict(event["id"], after=lambda: st.query_params.update(event=str(event["id"])))
        with st.container(horizontal=True, vertical_alignment="center"):
            link_to("trips", "See the whole trip", trip=stored.id, event=int(event["id"]))
            if stored.driver_id is not None:
                link_to("driver", plain(stored.driver), driver=stored.driver_id, **days_in_address())
            offer_correction(event)
            return st.container(horizontal_alignment="right")


def _show_summary(event: Any, stored: StoredTrip, period: Period, formats: Formats) -> None:
    behaviour = BEHAVIOUR_OF[event["kind"]]
    st.markdown(plain(behaviour.describe(event, formats)))
    if behaviour.urgent:
        _say_speeds_around(event, stored, formats)
    if doubt := behaviour.doubt(event):
        st.info(doubt, icon=":material/help:")
    _show_figures(event, stored.driver_id, period, formats)


def _say_speeds_around(event: Any, stored: StoredTrip, formats: Formats) -> None:
    motion, at_s = motion_of(stored), stored.trip.start_s + event["peak_s"]
    speeds = np.interp(at_s + np.array(list(MOMENTS.values())), motion.time, motion.speed, np.nan, np.nan)
    known = [f"{formats.speed(speed)} {name}" for name, speed in zip(MOMENTS, speeds, strict=True) if speed >= 0]
    if known:
        st.markdown(f"The speed was {listed(known)}.")


def _show_figures(event: Any, driver_id: int | None, period: Period, formats: Formats) -> None:
    facts = BEHAVIOUR_OF[event["kind"]].facts(event, formats)
    with st.grid(4, min_column_width=120):
        for name, value in facts.items():
            st.metric(name, value)
        if driver_id is not None:
            _show_stake(event, period)


def _show_stake(event: Any, period: Period) -> None:
    counting, without = score_at_stake(current_store(), current_viewer(), event, period)
    if not np.isnan(counting) and current_policy().weight(BEHAVIOUR_OF[event["kind"]].id):
        dismissed = event["verdict"] == "dismissed"
        st.metric(
            "Driver's score",
            f"{without if dismissed else counting:.1f}",
            f"up from {counting:.1f}" if dismissed else f"{without:.1f} if dismissed",
            "green" if dismissed else "off",
            delta_arrow="off",
            help=str(period),
        )


def _show_evidence(event: Any, stored: StoredTrip, period: Period, formats: Formats) -> None:
    motion = motion_of(stored)
    policy, start_s = current_policy(), stored.trip.start_s
    events = judge_trip(current_store(), current_viewer(), stored.id, start_s).events
    first_s, last_s = start_s + event[["start_s", "end_s"]].to_numpy(float)
    around_s = AROUND_EPISODE_S if BEHAVIOUR_OF[event["kind"]].unit.timed else AROUND_S
    rows = trip_charts.rows_between(motion, first_s - around_s, last_s + around_s)
    local_peak_ms = event["time"].tz_convert(period.zone).tz_localize(None).timestamp() * 1000

    def clock(seconds: Any) -> Any:
        return local_peak_ms + 1000 * (seconds - start_s - event["peak_s"])

    limits = trip_charts.Limits.of(policy, stored)
    sensor = stored.trip.accel if event["kind"] in FELT_AS_JOLTS else None
    figure = trip_charts.timeline(motion, rows, events, [], clock, formats, limits, sensor)
    shade = trip_charts.highlight(clock(first_s - 0.1), clock(last_s + 0.1), COLOURS[event["kind"]])
    figure["layout"]["shapes"].append(shade)
    motion = along_roads(stored, motion)
    rows = trip_charts.rows_between(motion, first_s - around_s, last_s + around_s)
    place = motion.latitude[rows], motion.longitude[rows]
    watched = Watched.on(stored)
    watched.add_lane(figure, clock)
    with st.container():
        watched.show_before(first_s)
    chart, where = st.columns([3, 2])
    with chart:
        show_chart(figure, f"event-trace-{event['id']}", EVIDENCE_PX + (JOLTS_PX if sensor else 0))
        watched.show_legend()
    with where:
        if np.isnan(place[0]).all():
            st.caption("There is no GPS position for this event.")
            return
        near = events[events["peak_s"].between(first_s - around_s, last_s + around_s)]
        route = [episode_layer(motion, events), *trip_map.speed_route(motion, formats, rows)]
        layers = [*route, trip_map.event_markers(near, formats, event["id"])]
        show_map(layers, place, "event-map", EVIDENCE_PX, stored.simulated)
