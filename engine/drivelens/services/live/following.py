"""Analysing the trips that are under way, the one that has waited longest first."""

import logging
import math
import time
from typing import Any

import numpy as np
from sqlalchemy import delete, func, insert, select, update

from drivelens.analysis import LIMIT_SOURCES
from drivelens.live.assembling import Habits, assemble
from drivelens.live.under_way import Findings, longer_trail, with_earlier_events
from drivelens.live.whereabouts import STOP_S
from drivelens.motion import find_trips
from drivelens.pipeline import analyze_trip
from drivelens.roads.atlas import Atlas
from drivelens.route import CAR, LORRY
from drivelens.scoring import Policy
from drivelens.scoring.trips import score_trip
from drivelens.services.live.closing import store_earlier_trips
from drivelens.services.scoring.policies import current_policy
from drivelens.store.atlas import stored_atlas
from drivelens.store.database import Store
from drivelens.store.schema import devices, reports, trips_under_way, vehicles

WINDOW_S = 300.0  # enough to find how a phone is mounted
FIRST_LOOK_S = 3600.0  # the trip may have arrived from a buffer
DEVICES_AT_ONCE = 200
_NOT_OF_OPEN_TRIPS = ("id", "trip_id", "driver_id", "vehicle_id", "simulated", "time")


def follow_trips(store: Store, budget_s: float = math.inf) -> int:
    """Looks at open trips that have new reports until the time is used up, and returns at how many."""
    looked_at = func.coalesce(trips_under_way.c.heard_at, 0)
    facts = devices.c["id", "app", "heard_at", "moved_at", "speed_unit", "accel_reversed"]
    query = select(*facts, vehicles.c.vehicle_class, trips_under_way.c.findings)
    query = query.select_from(devices.join(vehicles).outerjoin(trips_under_way))
    query = query.where(devices.c.stirred_at.is_not(None), devices.c.heard_at != looked_at)
    with store.reading() as connection:
        waiting = connection.execute(query.order_by(looked_at).limit(DEVICES_AT_ONCE)).all()
    if not waiting:
        return 0
    policy, atlas, deadline, looks = current_policy(store), stored_atlas(store), time.monotonic() + budget_s, []
    for device in waiting:
        earlier, habits = Findings(**device.findings or {}), Habits(device.speed_unit, device.accel_reversed)
        found = earlier
        try:
            found, habits = _look(store, device, earlier, habits, policy, atlas)
            if found.started_at and found.started_at > (earlier.started_at or 0) + STOP_S:
                store_earlier_trips(store, device.id, found.started_at, device.heard_at)
        except Exception:  # one device's fault must not hold up the others
            logging.getLogger(__name__).exception("The open trip of device %d could not be analysed.", device.id)
        looks.append((device, found, habits))
        if time.monotonic() > deadline:
            break
    _keep(store, looks)
    return len(looks)


def _look(
    store: Store, device: Any, earlier: Findings, habits: Habits, policy: Policy, atlas: Atlas
) -> tuple[Findings, Habits]:
    """The last minutes, or everything since the earlier look if that was longer ago."""
    unseen_s = FIRST_LOOK_S if device.findings is None else 0
    seen_until = earlier.trail[-1][0] if earlier.trail else device.moved_at - unseen_s
    from_at = min(seen_until, device.moved_at) - WINDOW_S
    query = select(reports.c.fixes, reports.c.motion).where(reports.c.device_id == device.id)
    with store.reading() as connection:
        rows = connection.execute(query.where(reports.c.ended_at >= from_at)).all()
    if not rows:
        return earlier, habits
    assembled = assemble(rows, device)
    if not (found := find_trips(assembled.recording)[0]):
        return earlier, assembled.habits
    trip, origin_at = found[-1], assembled.recording.origin.timestamp()
    if not earlier.trail or origin_at + trip.start_s > max(earlier.trail[-1][0], earlier.trail[0][0] + 1):
        earlier = Findings()  # it has set out again
    analysis = analyze_trip(trip, atlas)
    events = [_dated(event._asdict(), origin_at) for event in score_trip(analysis, policy, device.vehicle_class).events]
    is_whole = (earlier.started_at or math.inf) >= from_at
    findings = Findings(
        trail=longer_trail(earlier, trip.fixes, origin_at),
        events=with_earlier_events(earlier, events, -math.inf if is_whole else from_at),
        doubted=analysis.not_driven is not None,
        speed_reported=assembled.speed_reported,
    )
    if analysis.route:
        road, vehicle = analysis.route.roads[-1], LORRY if device.vehicle_class == "truck" else CAR
        findings.street, findings.limit_source = road["name"], LIMIT_SOURCES[road["source"][vehicle]]
        findings.limit = None if np.isnan(limit := road["limit"][vehicle]) else float(limit)
    return findings, assembled.habits


def _dated(event: dict[str, Any], origin_at: float) -> dict[str, Any]:
    kept = {name: value for name, value in event.items() if name not in _NOT_OF_OPEN_TRIPS}
    return kept | {name: event[name] + origin_at for name in ("start_s", "end_s", "peak_s")}


def _keep(store: Store, looks: list[tuple[Any, Findings, Habits]]) -> None:
    ids = [device.id for device, *_ in looks]
    rows = [{"device_id": device.id, "heard_at": device.heard_at, **found.as_columns()} for device, found, _ in looks]
    with store.writing(changes=False) as connection:
        still_open = select(devices.c.id).where(devices.c.id.in_(ids), devices.c.stirred_at.is_not(None))
        open_ids = set(connection.scalars(still_open))
        connection.execute(delete(trips_under_way).where(trips_under_way.c.device_id.in_(ids)))
        if kept := [row for row in rows if row["device_id"] in open_ids]:
            connection.execute(insert(trips_under_way), kept)
        for device, _, habits in looks:
            if habits != (device.speed_unit, device.accel_reversed):
                connection.execute(update(devices).where(devices.c.id == device.id).values(habits._asdict()))
