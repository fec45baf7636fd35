"""Turning devices' waiting reports into stored trips, through the same import that files take.

The reports are deleted in the transaction that stores their samples, so a kill at any moment loses and doubles nothing.
"""

import logging
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, select, update

from drivelens.errors import DriveLensError
from drivelens.live.assembling import Assembled, assemble
from drivelens.live.whereabouts import STOP_S
from drivelens.recording import ROLLING_SPEED
from drivelens.services.devices import NAMES, WITH_NAMES
from drivelens.services.importing.committing import Importer, commit_together
from drivelens.services.importing.one_file import DEVICE
from drivelens.services.importing.staging import Intake, StagedFile, stage_recordings
from drivelens.store.database import Store
from drivelens.store.reports import mark_idle
from drivelens.store.sample_folder import settle
from drivelens.store.schema import devices, reports, trips_under_way

QUIET_S = 15.0  # with nothing more for the trip, so that a buffer which is still being sent is taken whole
STOPPED_S = STOP_S + 15
SILENT_S = 330.0  # for a vehicle that was last seen moving: longer than trackers wait between fixes
LONGEST_WAIT_S = 6 * 3600.0  # for the samples of a vehicle that stays parked, or never stops
DEVICES_AT_ONCE = 50
BYTES_AT_ONCE = 64 * 2**20
LEFT_OUT = (
    "A trip was not stored, because it overlaps a stored trip that it cannot be joined to. That trip has another "
    "driver, is marked as private or as not driven, or is damaged."
)


class _Overtaken(DriveLensError):
    """The reports were deleted, or stored by another process, while they were being analysed."""


@dataclass(frozen=True)
class _Waiting:
    device: Any  # its row, with the names of its vehicle and driver
    last_id: int
    count: int
    size: int
    until_at: float
    assembled: Assembled
    before_at: float  # reports that end from then on were left

    @property
    def is_all(self) -> bool:
        return self.size < BYTES_AT_ONCE and self.before_at == math.inf


def has_ended(now: float) -> ColumnElement[bool]:
    """Devices whose open trip is over, because the vehicle has stood or been silent for long enough."""
    patience_s = case((devices.c.speed > ROLLING_SPEED, SILENT_S), else_=STOPPED_S)
    has_stood = devices.c.moved_at + STOPPED_S <= devices.c.fix_at
    return (devices.c.stirred_at <= now - QUIET_S) & (has_stood | (devices.c.moved_at + patience_s <= now))


def close_trips(store: Store, now: float) -> int:
    """Deals with some of the devices that are due, and returns how many."""
    due = select(devices.c.id).where(has_ended(now) | (devices.c.waiting_since <= now - LONGEST_WAIT_S))
    with store.reading() as connection:
        device_ids = list(connection.scalars(due.order_by(devices.c.waiting_since).limit(DEVICES_AT_ONCE)))
    try:
        _store(store, device_ids, now)
    except Exception:  # one device's fault must not hold up the others
        for device_id in device_ids:
            _store_or_put_off(store, device_id, now)
    return len(device_ids)


def store_now(store: Store, device_ids: Sequence[int], now: float) -> None:
    """All that these devices have sent, whether or not their trips have ended."""
    for device_id in device_ids:
        more = True
        while more:
            try:
                more = not all(waiting.is_all for waiting in _store(store, [device_id], now, everything=True))
            except _Overtaken:
                continue


def store_earlier_trips(store: Store, device_id: int, set_out_at: float, now: float) -> None:
    """Those before the trip that began at `set_out_at`. A short stop ends a trip, and may be over before it closes."""
    with suppress(_Overtaken):
        _store(store, [device_id], now, before_at=set_out_at)


def _store_or_put_off(store: Store, device_id: int, now: float) -> None:
    try:
        _store(store, [device_id], now)
    except _Overtaken:
        pass
    except Exception as error:
        logging.getLogger(__name__).exception("The reports of device %d could not be stored.", device_id)
        cause = str(error) if isinstance(error, DriveLensError) else "The server's log has the details."
        later = {"stirred_at": now + SILENT_S, "waiting_since": now, "problem_at": now}
        problem = f"Its reports are kept, but could not be made into a trip yet. {cause}"
        with store.writing(changes=False) as connection:
            connection.execute(update(devices).where(devices.c.id == device_id).values(problem=problem, **later))


def _store(
    store: Store, device_ids: Sequence[int], now: float, everything: bool = False, before_at: float = math.inf
) -> list[_Waiting]:
    if not device_ids:
        return []
    intake, loaded, staged, size = Intake.of(store), list[_Waiting](), dict[int, StagedFile](), 0
    try:
        for device_id in device_ids:
            if size < BYTES_AT_ONCE and (waiting := _load(store, device_id, before_at)):
                loaded.append(waiting)
                size += waiting.size
                # A sample drive is dropped: dated today, it would move every screen away from the sample fleet's month.
                if not waiting.device.simulated and (everything or _is_worth_storing(waiting, now)):
                    recording, receipt = waiting.assembled.recording, waiting.assembled.receipt
                    named = {"vehicle": waiting.device.vehicle, "driver": waiting.device.driver, "device_id": device_id}
                    staged[device_id] = stage_recordings(intake, [replace(recording, **named)], receipt)
        take_off = partial(_take_off_the_list, loaded, set(staged), now)
        outcomes = commit_together(Importer(store, DEVICE), list(staged.values()), alongside=take_off)
    except BaseException:
        settle(store, intake.folder.own_pending())
        raise
    if left_out := [device_id for device_id, outcome in zip(staged, outcomes, strict=True) if outcome.left_out_trips]:
        with store.writing(changes=False) as connection:
            connection.execute(
                update(devices).where(devices.c.id.in_(left_out)).values(problem=LEFT_OUT, problem_at=now)
            )
    return loaded


def _reports_before(device_id: int, before_at: float) -> ColumnElement[bool]:
    return (reports.c.device_id == device_id) & (reports.c.ended_at < before_at)


def _load(store: Store, device_id: int, before_at: float) -> _Waiting | None:
    rows, size = [], 0
    with store.reading() as connection:
        named = select(devices, *NAMES).select_from(WITH_NAMES).where(devices.c.id == device_id)
        device = connection.execute(named).first()
        own = select(reports).where(_reports_before(device_id, before_at)).order_by(reports.c.id)
        with connection.execute(own.execution_options(yield_per=1000)) as result:
            for row in result:
                rows.append(row)
                if (size := size + len(row.fixes) + len(row.motion)) >= BYTES_AT_ONCE:
                    break
    if not (device and rows):
        with store.writing(changes=False) as connection:
            mark_idle(connection, devices.c.id == device_id)
        return None
    until_at = max(row.ended_at for row in rows)
    return _Waiting(device, rows[-1].id, len(rows), size, until_at, assemble(rows, device), before_at)


def _is_worth_storing(waiting: _Waiting, now: float) -> bool:
    """A parked receiver that hops about makes no import each time: its samples wait for the next trip."""
    from drivelens.motion import find_trips

    device, recording = waiting.device, waiting.assembled.recording
    if waiting.before_at < math.inf:  # motion from before the first fix belongs to the trip under way
        return any(trip.fixes for trip in find_trips(recording)[0])
    if not waiting.is_all or device.waiting_since <= now - LONGEST_WAIT_S:
        return True
    stored_until = device.stored_until or 0
    late = device.moved_at <= stored_until + STOP_S or recording.origin.timestamp() < stored_until - STOP_S
    return bool(late or (recording.fixes.speed > ROLLING_SPEED).any() or find_trips(recording)[0])


def _take_off_the_list(loaded: Sequence[_Waiting], stored: set[int], now: float, connection: Connection) -> None:
    for waiting in loaded:
        device, assembled = waiting.device, waiting.assembled
        if waiting.before_at < math.inf and device.id not in stored:
            continue
        its, changes = devices.c.id == device.id, assembled.habits._asdict()
        if device.id in stored or device.simulated:
            taken = delete(reports).where(
                _reports_before(device.id, waiting.before_at), reports.c.id <= waiting.last_id
            )
            if connection.execute(taken).rowcount != waiting.count:
                raise _Overtaken
            changes["stored_until"] = max(device.stored_until or 0, waiting.until_at)
            changes |= {"waiting_since": now} if waiting.is_all else {}
            changes |= {"problem": assembled.problem, "problem_at": now} if assembled.problem else {}
        connection.execute(update(devices).where(its).values(changes))
        # Unless more has come meanwhile, or it was stored in the middle of a long drive.
        over = its & (devices.c.stirred_at == device.stirred_at) & has_ended(now)
        if waiting.is_all and connection.execute(update(devices).where(over).values(stirred_at=None)).rowcount:
            connection.execute(delete(trips_under_way).where(trips_under_way.c.device_id == device.id))
        mark_idle(connection, its)
