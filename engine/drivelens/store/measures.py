"""Reading trips' packed measures in bulk."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Connection, case, false, func, select

from drivelens.arrays import Bools
from drivelens.behaviours.measures import CANDIDATE, FACTS, STRETCH, VEHICLE_CLASSES, ByTrip, Records, TripMeasures
from drivelens.behaviours.speeding import CAP
from drivelens.scoring.driving import NOBODY
from drivelens.scoring.hot_spots import Traffic
from drivelens.scoring.packing import VISIT, measures_of, unpack
from drivelens.scoring.policy import Policy
from drivelens.store.database import ROWS_AT_A_TIME, frame_of
from drivelens.store.schema import measures, speeds, trips, vehicles
from drivelens.store.speeds import FAST, expand
from drivelens.units import KMH

TRIPS_A_BLOCK = 500


def read_measures(connection: Connection, scope: ColumnElement[bool], policy: Policy) -> TripMeasures:
    """Of the policy, they depend only on the cap. Judging also needs `with_classes`."""
    facts = (func.coalesce(trips.c[n], NOBODY).label(n) if n.endswith("_id") else trips.c[n] for n in FACTS)
    table = frame_of(connection, select(*facts).where(scope).order_by(trips.c.id))
    return measures_of(table, _candidates(connection, scope), read_speeds(connection, scope, policy, table["id"]))


def read_speeds(connection: Connection, scope: ColumnElement[bool], policy: Policy, ids: "pd.Series[int]") -> ByTrip:
    """The stretches that could be speeding, for the trips with those ids."""
    cap = policy.setting(CAP) * KMH
    whole = (trips.c.max_speed > cap) if cap < FAST else false()
    needed = case((whole, speeds.c.stretches), else_=speeds.c.fast)
    query = select(trips.c.id, whole, needed).join_from(trips, speeds)
    query = query.where(scope, (trips.c.max_speed > cap) | (trips.c.known_limit_m > 0)).order_by(trips.c.id)
    parts, known = [ByTrip(np.empty(0, STRETCH), np.empty(0, np.int64))], pd.Index(ids)
    for rows in connection.execute(query).partitions(ROWS_AT_A_TIME):
        records, counts = unpack([expand(blob) if packed else blob for _, packed, blob in rows], STRETCH)
        trip = known.get_indexer(pd.Index([row[0] for row in rows])).repeat(counts)
        parts.append(ByTrip(records, trip).where(_may_be_over(records, cap) & (trip >= 0)))
    read = ByTrip.joined(parts)
    return read if known.is_monotonic_increasing else read.take(read.trip.argsort(kind="stable"))


def with_classes(connection: Connection, measured: TripMeasures) -> TripMeasures:
    not_cars = select(vehicles.c.id, vehicles.c.vehicle_class).where(vehicles.c.vehicle_class != VEHICLE_CLASSES[0])
    classes = {vehicle: VEHICLE_CLASSES.index(name) for vehicle, name in connection.execute(not_cars)}
    vehicle_class = measured.trips["vehicle_id"].map(classes).fillna(0).astype(np.int8)
    return replace(measured, trips=measured.trips.assign(vehicle_class=vehicle_class))


def patched(old: TripMeasures, kept: Bools, new: TripMeasures) -> TripMeasures:
    """The kept trips of `old`, followed by those of `new`."""
    row = np.cumsum(kept) - 1

    def joined(before: ByTrip, after: ByTrip) -> ByTrip:
        records, trip = before.where(kept[before.trip])
        return ByTrip.joined([ByTrip(records, row[trip]), ByTrip(after.records, after.trip + kept.sum())])

    candidates = {name: joined(old.candidates[name], own) for name, own in new.candidates.items()}
    table = pd.concat([old.trips[kept], new.trips], ignore_index=True)
    return TripMeasures(table, np.r_[old.shows[kept], new.shows], candidates, joined(old.speeds, new.speeds))


def read_traffic(connection: Connection, scope: ColumnElement[bool]) -> Traffic:
    query = select(trips.c.id, measures.c.cells).join_from(trips, measures).where(scope).order_by(trips.c.id)
    ids, content, sizes = list[int](), bytearray(), list[int]()
    for rows in connection.execute(query).partitions(ROWS_AT_A_TIME):
        more, blobs = zip(*rows, strict=True)
        ids += more
        content += b"".join(blobs)
        sizes += map(len, blobs)
    counts = np.array(sizes, np.int64) // VISIT.itemsize
    return Traffic.of(np.frombuffer(content, VISIT), counts, np.array(ids, np.int64))


def _candidates(connection: Connection, scope: ColumnElement[bool]) -> Iterator[ByTrip]:
    """In blocks of trips, which are numbered in order of id."""
    query = select(measures.c.candidates).join_from(trips, measures).where(scope).order_by(trips.c.id)
    before = 0
    for blobs in connection.scalars(query).partitions(TRIPS_A_BLOCK):
        records, trip = ByTrip.of(*unpack(blobs, CANDIDATE))
        yield ByTrip(records, trip + before)
        before += len(blobs)


def _may_be_over(stretches: Records, cap: float) -> Bools:
    """Half-precision numbers that are not negative order as their bits do, which are many times quicker to compare."""
    first, last, limits = (stretches[name].view(np.uint16) for name in ("speed_from", "speed_to", "limit"))
    lowest = np.minimum(np.minimum(limits[:, 0], limits[:, 1]), np.float16(cap).view(np.uint16))
    return np.asarray(np.maximum(first, last) > lowest)
