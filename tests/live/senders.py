"""Requests shaped as each app sends them, and drives to send."""

import json
import math
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from drivelens.live.protocols import PROTOCOLS, Message
from drivelens.live.reports import Refused
from drivelens.recording import Fixes
from drivelens.services.live.closing import close_trips
from drivelens.services.live.intake import Allowances, Arrival, take_in
from drivelens.simulate import PHONE, TRACKER, around_the_block, brake, cruise, simulate, stop
from drivelens.units import KMH, KNOT

MONDAY = datetime(2025, 5, 5, 8, tzinfo=UTC)
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


class Sent(NamedTuple):
    protocol: str
    query: str = ""
    body: str = ""
    content_type: str = JSON
    bearer: str = ""


@cache
def _drive(phone):
    steps = (around_the_block(), cruise(kmh=70, seconds=40), brake(g=0.55, seconds=3), cruise(kmh=50, seconds=30))
    return simulate(*steps, stop(), device=replace(PHONE, sensor_hz=10) if phone else TRACKER, start=MONDAY).recording


def drive(start=MONDAY, phone=False):
    """A few minutes with one harsh brake."""
    return as_sent(replace(_drive(phone), origin=start))


def parked(recording, seconds, hop=0.0):
    """A fix every ten seconds where the drive ended."""
    time = recording.fixes.time[-1] + np.arange(10, seconds, 10.0)
    north = recording.fixes.latitude[-1] + hop * (time > time[len(time) // 2])
    return replace(recording, fixes=Fixes(time, north, np.full(len(time), recording.fixes.longitude[-1]), 0 * time))


def as_sent(recording):
    """With what every protocol can carry: one fix for each whole second, and speeds in whole km/h."""
    fixes, origin = recording.fixes, recording.origin.replace(microsecond=0)
    fixes = fixes[np.isfinite(fixes.latitude + fixes.speed)]
    fixes = fixes[np.unique(fixes.time.round(), return_index=True)[1]]
    unknown = np.full(len(fixes), np.nan)
    fixes = replace(fixes, time=fixes.time.round(), speed=(fixes.speed / KMH).round() * KMH, accuracy=unknown)
    return replace(recording, origin=origin, fixes=replace(fixes, heading=unknown), labels=(), trip_id=None)


def _fixes(recording):
    fixes = recording.fixes
    times = (fixes.time + recording.origin.timestamp()).astype(int)
    return zip(times.tolist(), fixes.latitude.tolist(), fixes.longitude.tolist(), fixes.speed.tolist(), strict=True)


def _iso(seconds, zone="Z"):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}.000{zone}"


def osmand(recording, token):
    """OsmAnd's online tracking: a query in m/s and milliseconds."""
    fields = ({"lat": y, "lon": x, "timestamp": t * 1000, "hdop": 4, "speed": v} for t, y, x, v in _fixes(recording))
    return [Sent("osmand", urlencode({"id": token} | each)) for each in fields]


def gpslogger(recording, token):
    """A custom URL with %TIME and %SPD, which is in m/s."""
    fields = ({"lat": y, "lon": x, "timestamp": _iso(t), "speed": v} for t, y, x, v in _fixes(recording))
    return [Sent("osmand", urlencode({"id": token} | each)) for each in fields]


def traccar_client_form(recording, token):
    """Traccar Client's own SDK: a form in knots and seconds."""
    fields = ({"lat": y, "lon": x, "timestamp": t, "speed": v / KNOT, "batt": 80} for t, y, x, v in _fixes(recording))
    return [Sent("osmand", "", urlencode({"id": token} | each), FORM) for each in fields]


def traccar_client_json(recording, token):
    """Traccar Client 9: JSON in m/s, with -1 for unknown."""

    def location(t, y, x, v):
        coords = {"latitude": y, "longitude": x, "speed": v, "heading": -1, "altitude": 5}
        return {"timestamp": _iso(t), "coords": coords, "is_moving": True, "_": f"&id={token}&lat={y}&lon={x}&"}

    return [Sent("osmand", "", json.dumps({"location": location(*f), "device_id": token})) for f in _fixes(recording)]


def owntracks(recording, token):
    fields = ({"tst": t, "lat": y, "lon": x, "vel": round(v / KMH), "tid": "v1"} for t, y, x, v in _fixes(recording))
    return [Sent("owntracks", f"id={token}", json.dumps({"_type": "location"} | each)) for each in fields]


def traccar_server(recording, token, tracker="356307042441013", name="Van"):
    def forwarded(t, y, x, v):
        position = {"fixTime": _iso(t, "+00:00"), "latitude": y, "longitude": x, "speed": v / KNOT, "accuracy": 0.0}
        position |= {"valid": True, "outdated": False, "protocol": "teltonika", "deviceId": 1, "attributes": {}}
        return json.dumps({"position": position, "device": {"id": 1, "name": name, "uniqueId": tracker}})

    return [Sent("traccar", "", forwarded(*fix), bearer=token) for fix in _fixes(recording)]


def sensor_logger(recording, token, iphone=False):
    """A batch for each second. An iPhone has no total acceleration, and its readings have the opposite sign."""
    samples, origin_ns = [], round(recording.origin.timestamp()) * 10**9
    for t, y, x, v in _fixes(recording):
        samples.append(("location", t * 10**9, {"latitude": y, "longitude": x, "speed": v, "bearing": -1}))
    for sensor, theirs in ("accel", "totalacceleration"), ("gyro", "gyroscope"), ("mag", "magnetometer"):
        if one := getattr(recording, sensor):
            gravity = np.broadcast_to(one.xyz.mean(axis=0), one.xyz.shape)
            apart = {"accelerometer": gravity - one.xyz, "gravity": -gravity}
            for name, xyz in (apart if iphone and sensor == "accel" else {theirs: one.xyz}).items():
                for t, values in zip(one.time.tolist(), xyz.tolist(), strict=True):
                    samples.append((name, origin_ns + round(t * 10**9), dict(zip("xyz", values, strict=True))))
    batches = {}
    for name, time, values in samples:
        batches.setdefault(time // 10**9, []).append({"name": name, "time": time, "values": values})
    pushes = ({"messageId": n, "sessionId": "s", "deviceId": "d", "payload": batches[n]} for n in sorted(batches))
    return [Sent("sensorlogger", f"id={token}", json.dumps(push)) for push in pushes]


def over_http(connection: HTTPConnection, sent):
    headers = {"Content-Type": sent.content_type} | ({"Authorization": f"Bearer {sent.bearer}"} if sent.bearer else {})
    connection.request("POST" if sent.body else "GET", f"/ingest/{sent.protocol}?{sent.query}", sent.body, headers)
    answer = connection.getresponse()
    answer.text = answer.read().decode()
    return answer


def send_to(server, recording, token):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        assert {over_http(connection, sent).status for sent in traccar_client_form(recording, token)} == {200}


def deliver(store, requests, now):
    """Without a server."""
    arrivals = []
    for sent in requests:
        message = Message(sent.query, sent.body.encode(), now)
        try:
            report = PROTOCOLS[sent.protocol].read(message)
        except Refused as refusal:
            report = refusal
        arrivals.append(Arrival(sent.bearer or message.token(), report, now))
    return take_in(store, arrivals, Allowances())


def ended_at(recording):
    return math.ceil(recording.origin.timestamp() + recording.end_s)


def deliver_and_close(store, requests, now):
    deliver(store, requests, now)
    while close_trips(store, now + 400):
        pass
