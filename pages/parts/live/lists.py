"""Beside and under the live map: the vehicles, the chosen one, and what has just happened."""

from typing import Any

import pandas as pd
import streamlit as st

from drivelens.behaviours.registry import LABELS
from drivelens.live.under_way import Findings
from drivelens.services.devices import ago
from drivelens.services.live.destinations import Destination
from drivelens.services.live.fleet import MOVING, PAUSED, PRIVATE, SILENT, STATES, just_ended
from drivelens.wording import distinct_names
from pages.parts.context import current_store, current_viewer
from pages.parts.formats import Formats, current_formats, duration
from pages.parts.links import link_to, url_of
from pages.parts.live.live_map import MAP_PX
from pages.parts.live.words import (
    STATE_COLOURS,
    event_words,
    is_over,
    last_report,
    limit_words,
    road_of,
    speed_or_state,
)
from pages.parts.panels import show_panel
from pages.parts.text import plain
from pages.parts.theme import COLOURS, NEUTRAL

MAX_LINES = 12
ENDED_WITHIN_S = 12 * 3600
NO_TRIP = {
    SILENT: "Its device is not reporting a position, so DriveLens cannot tell whether it is being driven.",
    PAUSED: "Tracking is paused.",
    PRIVATE: "It is outside its working hours, or its last trip was private.",
}


def listed_first(fleet: pd.DataFrame, search: str) -> pd.DataFrame:
    """By state and then by name, so that the list holds still."""
    names = (fleet["vehicle"] + " " + fleet["driver"].fillna("")).str.casefold()
    ranked = fleet.assign(rank=fleet["state"].map(STATES.index), key=names)
    return ranked[names.str.contains(search.strip().casefold(), regex=False)].sort_values(["rank", "key"])


def _line(vehicle: Any, trip: Findings | None, likely: list[Destination], units: Formats, now: float) -> dict[str, Any]:
    road, moving = road_of(vehicle, trip), vehicle.state == MOVING
    name, *driver = distinct_names(vehicle.vehicle, vehicle.driver)
    toward = f"likely to {likely[0].name}" if likely and moving else ""
    return {
        "link": url_of("live", device=vehicle.Index),
        "name": name,
        "colour": STATE_COLOURS[vehicle.state],
        "facts": " · ".join(filter(None, [*driver, road.street, toward])),
        "figure": speed_or_state(vehicle, trip, units),
        "over": is_over(vehicle, road, units),
        "note": " · ".join([*[limit_words(road, units)] * moving, last_report(vehicle, now)]),
    }


def show_vehicles(
    listed: pd.DataFrame, total: int, trips: dict[int, Findings], likely: dict[int, list[Destination]], now: float
) -> None:
    units = current_formats()
    rows = zip(listed.index, listed.itertuples(), strict=True)
    lines = [_line(vehicle, trips.get(key), likely.get(key, []), units, now) for key, vehicle in rows]
    show_panel("live.lines", lines, MAP_PX, key="live-vehicles")
    if total != len(listed) or not total:
        st.caption(f"The first {len(listed)} of {total:,}. Search to find another." if total else "No vehicle matches.")


def show_vehicle(
    fleet: pd.DataFrame,
    chosen: int,
    trips: dict[int, Findings],
    likely: dict[int, list[Destination]] | None,
    too_long: dict[str, Any] | None,
    now: float,
) -> None:
    """`likely` is None without a destination model. `too_long` is its driver's long driving, if any."""
    st.button("All vehicles", icon=":material/arrow_back:", type="tertiary", on_click=st.query_params.clear)
    vehicle: Any = next(fleet.loc[[chosen]].itertuples())
    show_panel(
        "live.lines", [_line(vehicle, trips.get(chosen), [], current_formats(), now)], MAP_PX, key="live-vehicle"
    )
    if chosen not in trips:
        st.caption(NO_TRIP.get(vehicle.state, "No trip is under way."))
        return
    st.caption(f"Under way for {duration(vehicle.fix_at - vehicle.started_at)}.")
    if too_long:
        st.warning(f"**Time for a break:** {event_words(too_long, current_formats())}.", icon=":material/coffee:")
    if not current_viewer().manager:
        return
    st.markdown("**Likely destinations**")
    if likely is None:
        link_to("destinations", "Train a destination model to see them")
    elif not likely.get(chosen):
        st.caption("No prediction. This driver has too few past trips, or the trip began somewhere new.")
    for place in (likely or {}).get(chosen, []):
        st.progress(place.probability, f"{plain(place.name)}: **{place.probability:.0%}**")


def show_feed(
    fleet: pd.DataFrame, trips: dict[int, Findings], too_long: dict[int, dict[str, Any]], chosen: int | None, now: float
) -> None:
    units, lines = current_formats(), []
    events = [(event, key) for key, trip in trips.items() for event in trip.events]
    events += [(event, key) for key, event in too_long.items() if key in trips]
    for event, key in sorted(events, key=_end, reverse=True)[:MAX_LINES]:
        facts = f"{fleet.at[key, 'vehicle']!s} · {event_words(event, units)}"
        line = {"name": LABELS[event["kind"]], "colour": COLOURS[event["kind"]], "facts": facts}
        lines.append(line | {"link": url_of("live", device=key), "note": ago(now - event["end_s"])})
    stored = just_ended(current_store(), current_viewer(), now - ENDED_WITHIN_S, MAX_LINES, chosen)
    ended = [
        {"name": trip["vehicle"], "colour": NEUTRAL, "link": url_of("trips", trip=trip["id"])}
        | {"facts": units.distance(trip["distance_m"]) if trip["distance_m"] >= 0 else "No GPS"}
        | {"note": ago(now - trip["ended_at"])}
        for trip in stored.to_dict("records")
    ]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        st.subheader("Events on trips under way", anchor=False, help="They are checked again when the trip ends.")
        if lines:
            show_panel("live.lines", lines, MAP_PX, key="live-events")
        st.caption(
            f"{'' if lines else 'None found so far. '}Harsh events can only be seen if a device reports "
            "about every second, or has motion sensors."
        )
    with right:
        st.subheader("Trips that have ended", anchor=False)
        if ended:
            show_panel("live.lines", ended, MAP_PX, key="live-ended")
        else:
            st.caption("None in the last 12 hours. A trip ends when its vehicle has stood for 3 minutes.")


def _end(found: tuple[dict[str, Any], int]) -> float:
    return float(found[0]["end_s"])
