"""Setting the sample fleet driving. Each vehicle reports to the server's real route, as Traccar Client would."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import delete, select

from drivelens.errors import DriveLensError
from drivelens.jobs.runner import Job, Workspace, cancel_job, latest_job, start_job
from drivelens.live.apps import INGEST_PATH, OTHER
from drivelens.progress import part_of
from drivelens.recording import Fixes
from drivelens.services.api_tokens import hash_of_secret, new_secret
from drivelens.services.demo_fleet import load_sample_fleet
from drivelens.services.devices import insert_device
from drivelens.store import Store, Viewer
from drivelens.store.samples import SIMULATOR
from drivelens.store.schema import devices, trip_parts, trips, vehicles

JOB_KIND = "sample_drive"
HEAD_START_S = 90.0  # of each trip is sent at once, so that there is something to see
DRIVE_S = 900.0  # at most


class Server(NamedTuple):
    address: str
    port: int
    host: str  # as the Host header must have it
    base_path: str


class _Vehicle(NamedTuple):
    token: str
    fixes: Fixes


def start_sample_drive(store: Store, viewer: Viewer, server: Server) -> Job:
    """It loads the sample fleet first, if need be."""
    viewer.require_manager()
    return start_job(store, viewer, JOB_KIND, "Driving the sample fleet", partial(_drive, server))


def end_sample_drive(store: Store, viewer: Viewer) -> None:
    """Takes its vehicles off the map."""
    viewer.require_manager()
    if job := latest_job(store, viewer, JOB_KIND):
        cancel_job(store, viewer, job.id)
    with store.writing(changes=False) as connection:
        connection.execute(delete(devices).where(devices.c.simulated))


def _drive(server: Server, workspace: Workspace) -> None:
    load_sample_fleet(workspace.store, workspace.viewer, part_of(workspace.progress, 0, 0.05))
    fleet, connection = _connect(workspace.store, workspace.viewer), HTTPConnection(server.address, server.port, 60)
    began_at, sent_s = round(time.time()) - HEAD_START_S, -np.inf
    last_s = min(max((vehicle.fixes.time[-1] for vehicle in fleet), default=0), DRIVE_S)
    while sent_s < last_s:
        now_s = time.time() - began_at
        workspace.progress(now_s / last_s, "The vehicles are reporting")
        for token, fixes in fleet:
            if len(due := fixes[(fixes.time > sent_s) & (fixes.time <= now_s) & np.isfinite(fixes.latitude)]):
                _send(connection, server, {"device_id": token, "location": list(_locations(due, began_at))})
        sent_s = now_s
        time.sleep(1)


def _connect(store: Store, viewer: Viewer) -> list[_Vehicle]:
    """A device in each sample vehicle, and one of its planned trips that began at about this time of the week."""
    from drivelens.simulate.fleet import planned_trips

    week_s, now, chosen, tokens = 7 * 86_400, time.time(), dict[int, Any](), dict[int, str]()
    stored = select(trips.c.vehicle_id, trips.c.driver_id, vehicles.c.name, trips.c.started_at, trip_parts.c.sample_row)
    stored = stored.select_from(trips.join(vehicles, vehicles.c.id == trips.c.vehicle_id))
    stored = stored.join(trip_parts, trip_parts.c.trip_id == trips.c.id)
    stored = stored.where(trip_parts.c.sample_file == SIMULATOR, vehicles.c.simulated)
    with store.writing(changes=False) as connection:
        connection.execute(delete(devices).where(devices.c.simulated))
        for trip in sorted(connection.execute(stored), key=lambda trip: (trip.started_at - now) % week_s):
            chosen.setdefault(trip.vehicle_id, trip)
        for trip in chosen.values():
            tokens[trip.sample_row] = new_secret()
            owners = {"vehicle_id": trip.vehicle_id, "driver_id": trip.driver_id, "simulated": True}
            name, token_hash = f"{trip.name} (simulated tracker)", hash_of_secret(tokens[trip.sample_row])
            insert_device(connection, viewer.name, name=name, app=OTHER, token_hash=token_hash, **owners)
    return [_Vehicle(token, planned_trips()[plan].drive().recording.fixes) for plan, token in tokens.items()]


def _locations(fixes: Fixes, began_at: float) -> Iterator[dict[str, object]]:
    for seconds, latitude, longitude, speed in zip(
        fixes.time, fixes.latitude, fixes.longitude, fixes.speed, strict=True
    ):
        coordinates = {"latitude": latitude, "longitude": longitude, "speed": np.nan_to_num(speed, nan=-1)}
        yield {"timestamp": datetime.fromtimestamp(began_at + seconds, UTC).isoformat(), "coords": coordinates}


def _send(connection: HTTPConnection, server: Server, report: dict[str, object]) -> None:
    headers = {"Host": server.host, "Content-Type": "application/json"}
    for _ in range(2):  # the server closes a connection that has been idle
        with suppress(OSError, HTTPException):
            connection.request("POST", f"{server.base_path}{INGEST_PATH}/osmand", json.dumps(report), headers)
            answer = connection.getresponse()
            if not (text := answer.read().decode()) or answer.status == 401:  # that vehicle was deleted
                return
            raise DriveLensError(f"The server did not take a sample report: {text}")
        connection.close()
    raise DriveLensError("The sample fleet stopped, since the dashboard no longer answers.")
