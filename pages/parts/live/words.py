"""A vehicle's state in a manager's words. `vehicle` is a row of `live_fleet`."""

import math
from typing import Any

from drivelens.behaviours.registry import BEHAVIOUR_OF
from drivelens.live.under_way import Findings, as_event_row
from drivelens.services.devices import ago
from drivelens.services.live.fleet import MOVING, PARKED, PAUSED, PRIVATE, SILENT
from drivelens.wording import Units
from pages.parts.theme import NEUTRAL, PRIMARY

STATE_COLOURS = {MOVING: PRIMARY, PARKED: "#5f6b78", SILENT: "#cc79a7", PAUSED: NEUTRAL, PRIVATE: NEUTRAL}
STATE_NAMES = {MOVING: "Moving", PARKED: "Parked", SILENT: "Silent", PAUSED: "Paused", PRIVATE: "Private time"}
ROAD_HOLDS_S = 30.0  # after this, the road that was last matched may no longer be the one that it is on


def last_report(vehicle: Any, now: float) -> str:
    """The age of the position where there is one, since a report may bring an old fix or none."""
    if vehicle.state in (PAUSED, PRIVATE):  # most phones report only while they move
        return "Not shown"
    if math.isnan(vehicle.heard_at):
        return "No report yet"
    return ago(now - (vehicle.heard_at if math.isnan(vehicle.fix_at) else vehicle.fix_at))


def speed_or_state(vehicle: Any, trip: Findings | None, units: Units) -> str:
    if vehicle.state != MOVING or math.isnan(vehicle.speed):
        return STATE_NAMES[vehicle.state]
    return f"{'' if trip and trip.speed_reported else 'about '}{units.speed(vehicle.speed)}"


def road_of(vehicle: Any, trip: Findings | None) -> Findings:
    """The findings, if their street and limit still hold."""
    return trip if trip and trip.trail and vehicle.fix_at - trip.trail[-1][0] <= ROAD_HOLDS_S else Findings()


def limit_words(road: Findings, units: Units) -> str:
    if road.limit is None:
        return "limit unknown"
    if math.isinf(road.limit):
        return "no limit"
    return f"limit {'about ' * (road.limit_source == 'estimated')}{units.speed(road.limit)}"


def is_over(vehicle: Any, road: Findings, units: Units) -> bool:
    """By the figures as they are shown, and never by an estimated speed or limit."""
    if vehicle.state != MOVING or not road.speed_reported or road.limit is None or road.limit_source == "estimated":
        return False
    return bool(vehicle.speed - road.limit >= units.metres_per_s)


def event_words(event: dict[str, Any], units: Units) -> str:
    what = BEHAVIOUR_OF[event["kind"]].describe(as_event_row(event), units)
    return f"{event['severity'].capitalize()} · {what}" if "severity" in event else what
