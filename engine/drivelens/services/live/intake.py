"""Making devices' reports durable, many to one transaction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, select, update

from drivelens.live.apps import FORWARDED, TRACCAR_SERVER
from drivelens.live.reports import Refused, Report, Tracker, pack
from drivelens.live.whereabouts import FIELDS, Whereabouts
from drivelens.services.api_tokens import hash_of_secret
from drivelens.services.devices import insert_device
from drivelens.services.staff.people import add_named, ids_by_key, name_key
from drivelens.store.database import Store, count_change
from drivelens.store.rows import Row, insert_rows
from drivelens.store.schema import devices, reports, vehicles

# One device may send hours of its buffer at once, and then many times what any app sends. A hundred samples in one
# request count as one more report.
BURST_REPORTS = 20_000
REPORTS_PER_S = 20
SAMPLES_PER_REPORT = 100
MAX_TRACKERS = 20_000  # of one Traccar server

_FACTS = ("id", "app", "token_hash", "server_id", "forwarded_as", "pauses", "speed_unit")
_DEVICES = select(*devices.c[*_FACTS, *FIELDS])
_BY_TOKEN = _DEVICES.where(devices.c.token_hash.in_(bindparam("hashes", expanding=True)))
_FORWARDED = _DEVICES.where(devices.c.forwarded_as.in_(bindparam("identifiers", expanding=True)))
_UPDATE = update(devices).where(devices.c.id == bindparam("target"))


class Arrival(NamedTuple):
    token: str
    report: Report | Refused
    received_at: float


class Verdict(Enum):
    TAKEN = auto()
    UNKNOWN_TOKEN = auto()
    TOO_OFTEN = auto()


@dataclass(slots=True)
class _Device:
    id: int
    app: str
    token_hash: str | None
    server_id: int | None
    forwarded_as: str | None
    pauses: list[tuple[float, float | None]] | None
    speed_unit: str | None
    whereabouts: Whereabouts
    heard_at: float | None = None  # if it has been heard in this batch

    def is_tracking(self, time: float) -> bool:
        return not any(start <= time < (end or math.inf) for start, end in self.pauses or ())


def knows_token(store: Store, token: str) -> bool:
    with store.reading() as connection:
        return bool(connection.scalar(select(exists().where(devices.c.token_hash == hash_of_secret(token)))))


class Allowances:
    """How many more reports each device may send."""

    def __init__(self) -> None:
        self._left: dict[int, tuple[float, float]] = {}

    def spend(self, device_id: int, report: Report, now: float) -> bool:
        left, counted_at = self._left.get(device_id, (BURST_REPORTS, now))
        left = min(left + max(now - counted_at, 0) * REPORTS_PER_S, BURST_REPORTS)
        self._left[device_id] = left - (left >= 1) * (1 + len(report) / SAMPLES_PER_REPORT), now
        return left >= 1


def take_in(store: Store, arrivals: Sequence[Arrival], allowances: Allowances) -> list[Verdict | Refused]:
    """When this returns, each report that was taken is on disk."""
    with store.writing(changes=False) as connection:
        batch = _Batch(connection, arrivals, allowances)
        verdicts = [batch.take(arrival) for arrival in arrivals]
        batch.write()
    return verdicts


class _Batch:
    def __init__(self, connection: Connection, arrivals: Sequence[Arrival], allowances: Allowances) -> None:
        self.connection, self.allowances, self.rows = connection, allowances, list[Row]()
        tokens = {hash_of_secret(arrival.token): arrival.token for arrival in arrivals}
        self.by_token = {tokens[one.token_hash or ""]: one for one in self._load(_BY_TOKEN, hashes=list(tokens))}
        named = [
            report.tracker.identifier for _, report, _ in arrivals if isinstance(report, Report) and report.tracker
        ]
        trackers = self._load(_FORWARDED, identifiers=named) if named else []
        self.trackers = {(one.server_id, one.forwarded_as): one for one in trackers if one.server_id}

    def _load(self, query: Any, **values: object) -> list[_Device]:
        return [
            _Device(*row[: len(_FACTS)], Whereabouts(*row[len(_FACTS) :]))  # type: ignore[call-arg]
            for row in self.connection.execute(query, values)
        ]

    def take(self, arrival: Arrival) -> Verdict | Refused:
        token, report, now = arrival
        if (holder := self.by_token.get(token)) is None:
            return Verdict.UNKNOWN_TOKEN
        try:
            if isinstance(report, Refused):
                raise report
            device = self._sender(holder, report.tracker)
        except Refused as refusal:
            self.connection.execute(_UPDATE, {"target": holder.id, "problem": str(refusal), "problem_at": now})
            return refusal
        if not self.allowances.spend(device.id, report, now):
            return Verdict.TOO_OFTEN
        holder.heard_at = device.heard_at = now
        if report := report.only(device.is_tracking) if device.pauses else report:
            device.whereabouts.take(report, now, device.speed_unit)
            packed = {"fixes": pack(report.fixes), "motion": pack(report.motion)}
            self.rows.append({"device_id": device.id, "ended_at": max(report.times()), **packed})
        return Verdict.TAKEN

    def _sender(self, holder: _Device, tracker: Tracker | None) -> _Device:
        """Only a Traccar server's token speaks for several vehicles."""
        if holder.app == TRACCAR_SERVER:
            if tracker is None:
                raise Refused("This is a Traccar server's token, which works only at /ingest/traccar.")
            if (key := (holder.id, tracker.identifier)) not in self.trackers:
                self.trackers[key] = self._add_tracker(holder, tracker)
            return self.trackers[key]
        if tracker and holder.forwarded_as != tracker.identifier:
            if holder.forwarded_as:
                raise Refused(
                    "This token is for one tracker, and Traccar sent another's. Add a Traccar server instead."
                )
            holder.forwarded_as = tracker.identifier
            self.connection.execute(_UPDATE, {"target": holder.id, "forwarded_as": tracker.identifier})
        return holder

    def _add_tracker(self, server: _Device, tracker: Tracker) -> _Device:
        """In the vehicle of its name, unless another device reports from that one."""
        connection = self.connection
        if (
            connection.execute(select(func.count()).where(devices.c.server_id == server.id)).scalar_one()
            >= MAX_TRACKERS
        ):
            raise Refused(f"A Traccar server can bring at most {MAX_TRACKERS:,} trackers.")
        taken, vehicle_ids, name = ids_by_key(connection, devices), ids_by_key(connection, vehicles), tracker.name
        tracked = set(connection.scalars(select(devices.c.vehicle_id))) - {None}
        copy = 1
        while name_key(name) in taken or vehicle_ids.get(name_key(name)) in tracked:
            name = f"{tracker.name} ({(copy := copy + 1)})"
        vehicle_id = vehicle_ids.get(name_key(name)) or add_named(connection, vehicles, name)
        count_change(connection)
        source = {"server_id": server.id, "forwarded_as": tracker.identifier}
        device_id = insert_device(connection, "Traccar", name=name, app=FORWARDED, vehicle_id=vehicle_id, **source)
        return self._load(_DEVICES.where(devices.c.id == device_id))[0]

    def write(self) -> None:
        insert_rows(self.connection, reports, self.rows)
        changes = [
            {"target": one.id, "heard_at": one.heard_at, **{name: getattr(one.whereabouts, name) for name in FIELDS}}
            for one in (*self.by_token.values(), *self.trackers.values())
            if one.heard_at
        ]
        if changes:
            self.connection.execute(_UPDATE, changes)
