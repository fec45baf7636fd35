"""Events that are worth telling before their trip has ended, as the Live screen would show them to a manager."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from drivelens.alerts.topics import EVENT_TOPICS
from drivelens.services.live.closing import SILENT_S
from drivelens.services.live.fleet import live_fleet, open_trips
from drivelens.services.live.long_driving import driving_too_long
from drivelens.store import Store, Viewer

LINK = "live?device="


class OnTheWay(NamedTuple):
    device_id: int
    vehicle: Any  # a row of `live_fleet`
    event: dict[str, Any]  # of `Findings`


def events_on_the_way(store: Store, viewer: Viewer, now: float) -> Iterator[OnTheWay]:
    """Old reports are left out, since their trip is stored within seconds."""
    fleet = live_fleet(store, viewer, now)
    fleet = fleet[~fleet["simulated"] & (now - fleet["fix_at"] < SILENT_S)]
    too_long = driving_too_long(store, viewer, fleet)
    fleet = fleet[fleet["event_at"].notna() | fleet.index.isin(too_long)]
    vehicles: dict[Any, Any] = dict(zip(fleet.index, fleet.itertuples(), strict=True))
    for device_id, trip in open_trips(store, fleet).items():
        if trip.doubted:
            continue
        vehicle = vehicles[device_id]
        if device_id in too_long:
            yield OnTheWay(device_id, vehicle, too_long[device_id])
        known_until = now if vehicle.analysed_until == vehicle.heard_at else vehicle.analysed_until
        for event in trip.events:
            topic = EVENT_TOPICS.get(event["kind"])
            if topic is None or topic.sure_after_s is None or topic.severity not in (None, event["severity"]):
                continue
            if topic.sure_after_s == 0 or event["peak_s"] + topic.sure_after_s <= known_until:
                yield OnTheWay(device_id, vehicle, event)
