"""What a trip shows before it has ended. Only its last minutes are analysed, so its events are provisional."""

import json
import math
from collections import defaultdict
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from drivelens.recording import Fixes
from drivelens.scoring.formula import SEVERITIES

TRAIL_POINTS = 200
SETTLED_S = 60.0  # an event this near the start of the analysed minutes was seen better by an earlier look


class Findings(BaseModel):
    """Times are seconds since 1970."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    trail: list[tuple[float, float, float]] = []  # time, latitude and longitude, from where the trip began
    events: list[dict[str, Any]] = []  # rows of an event table, oldest first, with None for what is unknown
    street: str = ""
    limit: float | None = None  # m/s, at the last point of the trail; infinite where the road has none
    limit_source: str = "unknown"
    doubted: bool = False  # its last minutes may not have been driven, as on a train
    speed_reported: bool = False  # if not, the speed shown is only the distance between fixes over their time

    @property
    def started_at(self) -> float | None:
        return self.trail[0][0] if self.trail else None

    def as_columns(self) -> dict[str, Any]:
        event_at = max((event["peak_s"] for event in self.events), default=None)
        return {"findings": json.loads(self.model_dump_json()), "started_at": self.started_at, "event_at": event_at}


def longer_trail(earlier: Findings, fixes: Fixes, origin_at: float) -> list[tuple[float, float, float]]:
    """Thinned evenly in time. These fixes replace what the earlier trail had from their first on."""
    track = fixes[np.isfinite(fixes.latitude)]
    fresh = np.column_stack([track.time + origin_at, track.latitude.round(6), track.longitude.round(6)])
    if not len(fresh):
        return earlier.trail
    points = np.vstack([*(point for point in earlier.trail if point[0] < fresh[0, 0]), fresh])
    kept = np.unique(points[:, 0].searchsorted(np.linspace(points[0, 0], points[-1, 0], TRAIL_POINTS)))
    return [(time, latitude, longitude) for time, latitude, longitude in points[kept].tolist()]


def with_earlier_events(earlier: Findings, fresh: list[dict[str, Any]], from_at: float) -> list[dict[str, Any]]:
    """`fresh` are the events of the minutes that begin at `from_at`, which is -inf if those are the whole trip."""
    edge_at = from_at + SETTLED_S
    old = [dict(event) for event in earlier.events if event["start_s"] < edge_at]
    events = list(old)
    for event in fresh:
        same = [one for one in old if one["kind"] == event["kind"] and one["end_s"] >= event["start_s"] - 1]
        known = {name: None if _is_unknown(value) else value for name, value in event.items()}
        if same:  # an episode that goes on, and may have got worse
            start_s, end_s = same[-1]["start_s"], max(same[-1]["end_s"], event["end_s"])
            same[-1] |= max(same[-1], known, key=_badness)
            same[-1] |= {"start_s": start_s, "end_s": end_s, "seconds": end_s - start_s}
        else:
            events.append(known)
    return events


def as_event_row(event: dict[str, Any]) -> dict[str, Any]:
    """With NaN for what is unknown, as a behaviour expects it."""
    return defaultdict(lambda: math.nan, {name: value for name, value in event.items() if value is not None})


def _badness(event: dict[str, Any]) -> tuple[int, float]:
    return SEVERITIES.index(event["severity"]), event["peak_g"] or event["speed"] or 0


def _is_unknown(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
