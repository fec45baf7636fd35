"""What is said about a trip in words: its title, headline figures, and what its data could and could not show."""

from datetime import tzinfo

import numpy as np
import streamlit as st

from drivelens.analysis import MANEUVERS, MOTION_RATE_HZ, Motion
from drivelens.arrays import runs
from drivelens.behaviours.registry import HARSH_KINDS, LABELS, ON_TRIPS
from drivelens.maneuvers import unseen_maneuvers
from drivelens.scoring.trips import TripScore
from drivelens.services.scoring.reviews import JudgedTrip
from drivelens.services.trips import StoredTrip
from drivelens.wording import distinct_names
from pages.parts.context import current_policy, current_viewer
from pages.parts.formats import Formats, clock_name, current_formats, duration
from pages.parts.layout import Figure, figures, heading
from pages.parts.links import link_to
from pages.parts.panels import show_panel
from pages.parts.text import counted, label, listed, plain
from pages.parts.trips.trip_charts import Thresholds, felt_g

UNKNOWN = "–"
SENSORS = {"gps": "GPS", "accel": "accelerometer", "gyro": "gyroscope", "mag": "compass"}
FULL_COVER = 0.9  # below this share of the trip, the gap in what could be measured is worth a notice


def show_title(stored: StoredTrip, formats: Formats, zone: tzinfo) -> None:
    flags = {
        ":violet-badge[Simulated]": stored.simulated,
        ":gray-badge[:material/lock: Private]": stored.private,
        ":gray-badge[Not driven: left out of scores]": stored.passenger,
        ":orange-badge[Date unknown]": stored.date_assumed,
    }
    names = " · ".join(map(plain, distinct_names(stored.driver or "No driver assigned", stored.vehicle)))
    with st.container(width="content"):
        start = formats.moment(stored.started_at, zone, stored.time_zone)
        if stored.date_assumed:
            start = formats.day(stored.started_at, zone)
        elif stored.time_zone and _on_another_clock(stored, zone):
            names += f" · {formats.moment(stored.started_at, stored.time_zone)} where it was driven"
        heading(start, names, " ".join(filter(flags.get, flags)))


def _on_another_clock(stored: StoredTrip, zone: tzinfo) -> bool:
    """Whether the fleet's clock differs from that of the place where it was driven."""
    start = stored.started_at
    return not stored.date_assumed and Formats.moment(start, zone, stored.time_zone) != Formats.moment(start, zone)


def show_figures(stored: StoredTrip, judged: JudgedTrip, formats: Formats) -> None:
    score, events = judged.breakdown.score, judged.events
    harsh = (events["kind"].isin(HARSH_KINDS) & (events["verdict"] != "dismissed")).sum()
    scored = (
        Figure("Score", f"{score or 0:.0f}", "From 0 to 100, and higher is safer. Each event costs points."),
        Figure("Harsh events", f"{harsh:,}"),
    )
    figures(
        *(() if score is None else scored),
        Figure("Distance", UNKNOWN if stored.distance_m is None else formats.distance(stored.distance_m)),
        Figure("Duration", duration(stored.ended_at - stored.started_at)),
        Figure("Top speed", UNKNOWN if stored.max_speed is None else formats.speed(stored.max_speed)),
    )


def show_limits(breakdown: TripScore, motion: Motion) -> None:
    """What the data could not show is said plainly, so that no one takes it for clean driving."""
    if unseen := list(filter(current_policy().weight, breakdown.not_measurable)):
        names = listed([LABELS[name].lower() for name in unseen])
        effect = "The score covers only what could be measured."
        if breakdown.score is None:
            effect = "The trip gets no score, so that it is not mistaken for a safe one."
        st.warning(f"**Not measurable: {names}.** {_cause(motion)} {effect}", icon=":material/sensors_off:")
    elif (share := motion.measurable.mean()) < FULL_COVER:
        sentence = f"Harsh events were **not measurable** for {1 - share:.0%} of this trip."
        st.warning(f"{sentence} The score covers the other {share:.0%}.", icon=":material/sensors_off:")


def _cause(motion: Motion) -> str:
    if "gps" not in motion.sensors:
        return "This log has no GPS."
    if not motion.dense:
        interval = duration(float(np.median(np.diff(motion.time))))
        return f"This log has a position only every {interval}, and a harsh brake lasts about two seconds."
    return "This log has too few readings to show that."


def show_points(breakdown: TripScore) -> None:
    with st.card("Where the points went", caption="A trip starts at 100 points. Harder events cost more."):
        weighed = list(filter(current_policy().weight, ON_TRIPS))
        show_panel("trips.points_lost", weighed, breakdown.points_lost, breakdown.limit_checked > 0)
        st.caption("A short trip is scored as if it were longer, so that one hard brake cannot ruin its score.")


def show_hardest(motion: Motion, thresholds: Thresholds) -> None:
    """How near a trip with no events came to having one."""
    forward, left = (felt_g(axis)[motion.measurable] for axis in (motion.accel_forward, motion.accel_left))
    for behaviour, felt in {"braking": -forward, "acceleration": forward, "cornering": np.abs(left)}.items():
        hardest, limit = float(np.nanmax(felt, initial=0)), thresholds[behaviour]
        if 0 < hardest <= limit:  # anything harder was judged to be a pothole or a glitch
            st.progress(
                hardest / limit, f"Hardest {behaviour}: **{hardest:.2f} g** :gray[(harsh is {limit:.2f} g or more)]"
            )


def unseen_in_words(motion: Motion) -> str:
    unseen = unseen_maneuvers(motion)
    if len(unseen) >= len(MANEUVERS):
        return "This log cannot show maneuvers."
    return f"This log cannot show these maneuvers: {', '.join(map(label, unseen))}." if unseen else ""


def show_recording(stored: StoredTrip, motion: Motion, zone: tzinfo) -> None:
    handled, _ = runs(motion.handled)
    handled_for = duration(motion.handled.sum() / MOTION_RATE_HZ)
    handling = f"{counted(len(handled), 'time')}, {handled_for} in all" if len(handled) else "never"
    facts = {
        "Sensors": listed([name for sensor, name in SENSORS.items() if sensor in motion.sensors]),
        "Harsh events measurable": f"{motion.measurable.mean():.0%} of the time" if motion.measurable.any() else None,
        "Distance with no GPS signal": current_formats().distance(stored.unseen_m) if stored.unseen_m else None,
        "Phone handled": handling if "accel" in motion.sensors else None,
        "GPS delay (corrected)": None if motion.gps_delay_s is None else f"{motion.gps_delay_s:.1f} s",
        "Vehicle type": stored.vehicle_class,
        "Times shown": "counted from the start of the trip" if stored.date_assumed else plain(clock_name(zone)),
    }
    with st.card("The recording", caption="What the device measured on this trip"):
        st.markdown("  \n".join(f":gray[{name}:] {value}" for name, value in facts.items() if value))
        if motion.dense and "accel" not in motion.sensors:
            st.caption("This log has only GPS, so short events look milder than they were, and some are missed.")
        if len(handled):
            st.caption("Braking and cornering are not measured while the phone is being handled.")
        if current_viewer().manager and _on_another_clock(stored, zone):
            link_to("policy", "Change the fleet's time zone", "schedule")
