"""One trip's route and events as GPX 1.1 and GeoJSON."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from drivelens.errors import DriveLensError
from drivelens.handouts.rendering import render
from drivelens.recording import Fixes
from drivelens.scoring.listing import moments
from drivelens.services.scoring.reviews import judge_trip
from drivelens.store import Store, Viewer
from drivelens.store.trips import StoredTrip, load_trip
from drivelens.wording import distinct_names

DECIMALS = 6  # of a degree: about 10 cm
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class _Route:
    name: str
    dated: bool  # if not, times are seconds from the start: a date would be an invention
    points: list[tuple[float, float, str | float, float | None]]  # latitude, longitude, time and logged speed
    events: list[dict[str, Any]]


def trip_as_gpx(store: Store, viewer: Viewer, trip_id: int) -> bytes:
    return _NOT_IN_XML.sub("", render("route.gpx", route=_route(store, viewer, trip_id))).encode()


def trip_as_geojson(store: Store, viewer: Viewer, trip_id: int) -> bytes:
    route = _route(store, viewer, trip_id)
    latitudes, longitudes, times, speeds = zip(*route.points, strict=True)
    properties = {"name": route.name, "coordTimes": times, "coordinateProperties": {"speeds": speeds}}
    features = [_feature("LineString", list(zip(longitudes, latitudes, strict=True)), properties)]
    features += [_feature("Point", [event.pop("longitude"), event.pop("latitude")], event) for event in route.events]
    return json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False).encode()


def _feature(shape: str, coordinates: list[Any], properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "geometry": {"type": shape, "coordinates": coordinates}, "properties": properties}


def _route(store: Store, viewer: Viewer, trip_id: int) -> _Route:
    stored = load_trip(store, viewer, trip_id)
    if stored.private:
        raise DriveLensError("A private trip is left out of exports.")
    fixes: Fixes = stored.trip.fixes[np.isfinite(stored.trip.fixes.latitude)]
    if len(fixes) < 2:
        raise DriveLensError("This trip has no GPS route.")
    times = _times(stored, pd.Series(moments(stored.started_at + fixes.time - stored.trip.start_s)))
    speeds = [None if math.isnan(speed) else speed for speed in fixes.speed.round(3).tolist()]
    place = (part.round(DECIMALS).tolist() for part in (fixes.latitude, fixes.longitude))
    events = judge_trip(store, viewer, trip_id, start_s=stored.trip.start_s).events.dropna(subset="latitude")
    events = events[["kind", "severity", "verdict", "street"]].assign(
        time=_times(stored, events["time"]),
        **events[["peak_g", "speed"]].round(2),
        **events[["latitude", "longitude"]].round(DECIMALS),
    )
    name = " · ".join(distinct_names(stored.driver, stored.vehicle, None if stored.date_assumed else times[0][:10]))
    points = list(zip(*place, times, speeds, strict=True))
    return _Route(name, not stored.date_assumed, points, json.loads(events.to_json(orient="records")))


def _times(stored: StoredTrip, times: "pd.Series[Any]") -> list[Any]:
    if stored.date_assumed:
        return list((times - pd.Timestamp(stored.started_at, unit="s", tz="UTC")).dt.total_seconds().round(3))
    return list(np.datetime_as_string(times.dt.tz_convert(None).to_numpy(), "ms", "UTC"))
