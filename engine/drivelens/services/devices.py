"""The phones, trackers and folders from which trips arrive. Only a hash of a token is stored, so it is shown once."""

import math
import time
from collections.abc import Container, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pandas as pd
from sqlalchemy import ColumnElement, Connection, case, func, insert, select, true, update

from drivelens.errors import DriveLensError
from drivelens.live.apps import APPS, FOLDER, OFFERED, OTHER, TRACCAR_SERVER
from drivelens.recording import ROLLING_SPEED
from drivelens.services.api_tokens import hash_of_secret, new_secret
from drivelens.services.scoring.policies import current_policy, fleet_zone
from drivelens.services.staff.people import checked_name, find_or_add, ids_by_key, name_key, require_row
from drivelens.store import LOCAL_MANAGER, NotAllowed, Store, Viewer
from drivelens.store.revoked import note_revoked
from drivelens.store.rosters import read_rosters
from drivelens.store.schema import devices, drivers, vehicles
from drivelens.store.settings import get_setting, set_setting
from drivelens.store.viewer import owned
from drivelens.units import DAY_S
from drivelens.wording import counted, duration

QUIET_DAYS = 3  # longer than a weekend, since a phone sends nothing while it lies still
ADDRESS = "devices_address"
PAUSES_KEPT = 100  # a phone's buffer never reaches further back

WITH_NAMES = devices.outerjoin(vehicles, vehicles.c.id == devices.c.vehicle_id).outerjoin(
    drivers, drivers.c.id == devices.c.driver_id
)
NAMES = vehicles.c.name.label("vehicle"), drivers.c.name.label("driver")
# When a device will have been silent for too long. One that was last seen moving has no reason to rest.
_PATIENCE_S = case((devices.c.speed > ROLLING_SPEED, DAY_S), else_=QUIET_DAYS * DAY_S)
SILENT_AT = (devices.c.heard_at + _PATIENCE_S).label("silent_at")


class NewDevice(NamedTuple):
    id: int
    token: str | None  # None for a watched folder


def drivers_on_duty(store: Store, now: float) -> dict[int, int]:
    """By vehicle, as the shifts and usual drivers have it."""
    with store.reading() as connection:
        rosters = read_rosters(connection)
    local = datetime.fromtimestamp(now, fleet_zone(store, current_policy(store))) if rosters else None
    return {vehicle: driver for vehicle, roster in rosters.items() if (driver := roster.driver_at(local))}


def used_by(store: Store, viewer: Viewer) -> ColumnElement[bool]:
    """Every device for a manager. For a driver their own, and those with no driver in a vehicle that is theirs now."""
    if viewer.manager:
        return true()
    driven = [vehicle for vehicle, driver in drivers_on_duty(store, time.time()).items() if driver == viewer.driver_id]
    return owned(viewer, devices.c.driver_id) | (devices.c.driver_id.is_(None) & devices.c.vehicle_id.in_(driven))


def add_device(
    store: Store,
    viewer: Viewer,
    name: str,
    app: str = OTHER,
    vehicle: str | None = None,
    driver: str | None = None,
    folder: Path | None = None,
) -> NewDevice:
    """The vehicle and driver are added if need be. A phone or tracker with no vehicle gets one of its own name."""
    viewer.require_manager()
    if app not in OFFERED:
        raise DriveLensError(f"“{app}” is not a kind of device: use {', '.join(OFFERED)}.")
    if app == TRACCAR_SERVER and (vehicle or driver):
        raise DriveLensError("A Traccar server brings many vehicles, so it has no vehicle or driver of its own.")
    name, token = checked_name(name), None if app == FOLDER else new_secret()
    watched = _checked_folder(store, viewer, folder) if app == FOLDER else None
    with store.writing() as connection:
        if name_key(name) in ids_by_key(connection, devices):
            raise DriveLensError(f"There is already a device called “{name}”.")
        vehicle = vehicle or (name if APPS[app].carried else None)
        device_id = insert_device(
            connection,
            viewer.name,
            name=name,
            app=app,
            token_hash=token and hash_of_secret(token),
            vehicle_id=find_or_add(connection, vehicles, vehicle) if vehicle else None,
            driver_id=find_or_add(connection, drivers, driver) if driver else None,
            folder=watched,
        )
    return NewDevice(device_id, token)


def insert_device(connection: Connection, author: str, **columns: Any) -> int:
    row = insert(devices).values(created_by=author, created_at=time.time(), **columns)
    return int(connection.execute(row.returning(devices.c.id)).scalar_one())


def _checked_folder(store: Store, viewer: Viewer, folder: Path | None) -> str:
    if viewer != LOCAL_MANAGER:  # a manager who signs in has no right to the server's files
        raise NotAllowed("A folder is added on the server, with: drivelens devices add NAME --folder PATH")
    if folder is None or not (path := folder.expanduser().resolve()).is_dir():
        raise DriveLensError(f"There is no folder {folder}." if folder else "Name the folder to watch.")
    if store.home.is_relative_to(path) or path.is_relative_to(store.home):
        raise DriveLensError("Choose a folder that neither holds DriveLens's data folder nor lies inside it.")
    with store.reading() as connection:
        for name, other in connection.execute(select(devices.c.name, devices.c.folder)):
            if other and (path.is_relative_to(other) or Path(other).is_relative_to(path)):
                raise DriveLensError(f"“{name}” already watches {other}, so some files would be imported twice.")
    return str(path)


def list_devices(store: Store, viewer: Viewer) -> pd.DataFrame:
    """By name, and for a driver their own. `heard_at` is when its last report came, and NaN before the first.

    It holds no position, so it reveals nothing of a private trip's route.
    """
    facts = devices.c["id", "name", "app", "vehicle_id", "driver_id", "folder", "simulated", "created_at", "heard_at"]
    state = *devices.c["problem", "problem_at", "speed_unit", "pauses"], devices.c.fix_at.is_not(None).label("has_fix")
    query = select(*facts, *state, SILENT_AT, *NAMES, devices.c.token_hash.is_not(None).label("has_token"))
    table = store.frame(query.select_from(WITH_NAMES).where(used_by(store, viewer)))
    table["paused"] = table.pop("pauses").map(is_paused).astype(bool)
    table["revoked"] = ~table.pop("has_token") & table["app"].isin([key for key, app in APPS.items() if app.setup])
    return table.sort_values("name", key=lambda names: names.str.casefold(), ignore_index=True)


def status_of(device: Mapping[Any, Any], now: float, hidden: Container[int] = ()) -> str:
    """A few words on a row of `list_devices`. Of the vehicles in `hidden`, they tell no hour."""
    if device["revoked"] or device["paused"]:
        return "Token revoked" if device["revoked"] else "Paused"
    thing = "file" if device["app"] == FOLDER else "report"
    if math.isnan(device["heard_at"]):
        return f"Waiting for its first {thing}"
    if device["vehicle_id"] in hidden and now - device["heard_at"] < 2 * DAY_S:
        return "Private time. It has reported in the last 2 days"
    unplaced = ", but no position yet" if APPS[device["app"]].carried and not device["has_fix"] else ""
    return f"Last {thing} {ago(now - device['heard_at'])}{unplaced}"


def ago(seconds: float) -> str:
    return f"{counted(seconds // DAY_S, 'day') if seconds >= 2 * DAY_S else duration(max(seconds, 0))} ago"


def last_reports(store: Store, viewer: Viewer) -> dict[int, float]:
    """When a device last reported from each vehicle, by the vehicle's id."""
    query = select(devices.c.vehicle_id, func.max(devices.c.heard_at)).group_by(devices.c.vehicle_id)
    heard = devices.c.vehicle_id.is_not(None), devices.c.heard_at.is_not(None)
    with store.reading() as connection:
        rows = connection.execute(query.where(*heard, used_by(store, viewer)))
        return {row[0]: row[1] for row in rows}


def device_named(store: Store, viewer: Viewer, name: str) -> int:
    viewer.require_manager()
    with store.reading() as connection:
        if (device_id := ids_by_key(connection, devices).get(name_key(name))) is None:
            raise DriveLensError(f"There is no device called “{name}”.")
    return device_id


def renew_token(store: Store, viewer: Viewer, device_id: int) -> str:
    """The earlier one stops working at once."""
    token = new_secret()
    _set_token(store, viewer, device_id, hash_of_secret(token))
    return token


def revoke_device(store: Store, viewer: Viewer, device_id: int) -> None:
    """What it has already sent is kept."""
    _set_token(store, viewer, device_id, None)


def _set_token(store: Store, viewer: Viewer, device_id: int, token_hash: str | None) -> None:
    viewer.require_manager()
    with store.writing(changes=False) as connection:
        require_row(connection, devices, device_id)
        its = devices.c.id == device_id
        if APPS[connection.execute(select(devices.c.app).where(its)).scalar_one()].setup is None:
            raise DriveLensError("That device has no token of its own. Remove it instead.")
        note_revoked(store, connection.scalars(select(devices.c.token_hash).where(its)))
        connection.execute(update(devices).where(its).values(token_hash=token_hash))


def is_paused(pauses: list[list[float | None]] | None) -> bool:
    return bool(pauses and pauses[-1][1] is None)


def set_paused(store: Store, viewer: Viewer, device_id: int, paused: bool) -> None:
    """For its driver or a manager. Samples taken during a pause are never stored, however late they arrive."""
    its = (devices.c.id == device_id) & used_by(store, viewer)
    with store.writing(changes=False) as connection:
        device = connection.execute(select(devices.c.pauses, devices.c.app).where(its)).first()
        if device is None or not APPS[device.app].carried:
            raise NotAllowed("There is no such phone or tracker, or it is not yours.")
        pauses = device.pauses or []
        if paused != is_paused(pauses):
            pauses = [*pauses, [time.time(), None]] if paused else [*pauses[:-1], [pauses[-1][0], time.time()]]
            connection.execute(update(devices).where(its).values(pauses=pauses[-PAUSES_KEPT:]))


def public_address(store: Store) -> str | None:
    """Where devices reach DriveLens, if a manager has said."""
    address: str | None = get_setting(store, ADDRESS)
    return address


def set_public_address(store: Store, viewer: Viewer, address: str) -> None:
    """An empty one stands for the dashboard's own."""
    address = address.strip().rstrip("/")
    try:
        parts = urlsplit(address)
        plain = parts.hostname and parts.port != 0 and not set(address) & set(" ?#&<>'\"{}") and address.isprintable()
    except ValueError:
        plain = False
    if address and not (plain and parts.scheme in ("http", "https")):
        raise DriveLensError("Give a plain address such as https://track.example.com, with no ? or # in it.")
    set_setting(store, viewer, ADDRESS, address or None)
