"""Whose a device's samples are: its own vehicle's and driver's, unless they are more of a trip that was reassigned."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import exists, select

from drivelens.recording import Recording
from drivelens.services.devices import NAMES
from drivelens.services.drives.deriving import NO_STOP_S
from drivelens.services.drives.entries import entries_of, find_stored
from drivelens.services.importing.linking import reach_s
from drivelens.store.database import Store
from drivelens.store.fingerprints import source_of
from drivelens.store.joining import join
from drivelens.store.parts import JUST_S, Period, period_of
from drivelens.store.samples import SampleReader, sample_count, samples_in
from drivelens.store.schema import drivers, trip_parts, trips, vehicles


def named_stretches(store: Store, device: Any, recording: Recording) -> list[Recording]:
    """All of its samples, in order of time. `device` is its row, with the names of its vehicle and driver."""
    own = replace(recording, vehicle=device.vehicle, driver=device.driver, device_id=device.id)
    if not sample_count(own):
        return [own]
    stored, stretches, from_at = _its_trips_near(store, own), list[Recording](), -math.inf
    next_starts = [*(trip.started_at for trip in stored[1:]), math.inf]
    for trip, before, next_at in zip(stored, [None, *stored], next_starts, strict=False):
        # A device with no driver can add to anyone's trip.
        if trip.vehicle == own.vehicle and own.driver in (None, trip.driver):
            continue
        free = max(from_at, before.ended_at + JUST_S if before else -math.inf), next_at - JUST_S
        grown = _grown(store, trip, samples_in(own, [free]))
        edge_at, until_at = max(from_at, grown.started_at - JUST_S), max(from_at, grown.ended_at + JUST_S)
        theirs = replace(own, vehicle=trip.vehicle, driver=trip.driver)
        stretches += samples_in(own, [(from_at, edge_at)]), samples_in(theirs, [(edge_at, until_at)])
        from_at = until_at
    return list(filter(sample_count, [*stretches, samples_in(own, [(from_at, math.inf)])]))


def _its_trips_near(store: Store, own: Recording) -> Sequence[Any]:
    """Those that came under the same names, with the names that they have now, in order of time."""
    (started_at, ended_at), part = period_of(own), trip_parts.c
    near = select(part.trip_id).where(part.ended_at >= started_at - reach_s(), part.started_at <= ended_at + reach_s())
    its = exists().where(part.trip_id == trips.c.id, part.source == source_of(own))
    query = select(*trips.c["id", "started_at", "ended_at"], *NAMES).join_from(trips, vehicles)
    query = query.outerjoin(drivers, drivers.c.id == trips.c.driver_id).where(trips.c.id.in_(near), its)
    with store.reading() as connection:
        return connection.execute(query.order_by(trips.c.started_at)).all()


def _grown(store: Store, trip: Any, new: Recording) -> Period:
    """The time that a stored trip covers once it has the new samples."""
    from drivelens.motion import find_trips

    reader, periods = SampleReader(store.samples), [core := Period(trip.started_at, trip.ended_at)]
    with store.reading() as connection:
        entries = entries_of(find_stored(connection, trips.c.id == trip.id))
    for entry in entries:
        if sample_count(new) and entry.is_sound(reader):
            stored = entry.samples(reader)
            found, within_s = map(period_of, find_trips(join([stored, new]))[0]), 0 if len(stored.fixes) else NO_STOP_S
            periods += (period for period in found if period.shared_s(core) >= -within_s)
    return Period(min(period.started_at for period in periods), max(period.ended_at for period in periods))
