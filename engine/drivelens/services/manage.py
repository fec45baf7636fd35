"""Changing what is known about trips: who drove, whether they drove at all, and who may look."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from sqlalchemy import ColumnElement, Connection, Table, case, exists, func, select, true, update

from drivelens.roster import Roster
from drivelens.services.learning.destinations import retire_models
from drivelens.services.staff.people import add_named, find_or_add, ids_by_key, name_key, require_row
from drivelens.services.trips import IN_QUEUE, Queue
from drivelens.services.upload_tray import drop_withdrawn_uploads
from drivelens.store.database import Store, batches
from drivelens.store.rosters import read_rosters, write_roster
from drivelens.store.schema import NO_ADDRESS, drivers, sessions, trips, vehicles
from drivelens.store.viewer import LOCAL_MANAGER, NotAllowed, Viewer, owned, visible

UNASSIGNED = IN_QUEUE[Queue.UNASSIGNED]

_UNASKED: dict[str, Any] = {"privacy_requested": False, "privacy_declined": False}


def reassign(
    store: Store,
    viewer: Viewer,
    trip_ids: Sequence[int],
    driver: int | str | None = None,
    vehicle: int | str | None = None,
) -> int:
    """Gives trips to a driver, a vehicle or both, each by id or by a name that may be new. Returns how many.

    A private trip stays as it is, since reassigning would show it to someone else.
    """
    viewer.require_manager()
    with store.writing() as connection:
        driver_id, vehicle_id = _id_of(connection, drivers, driver), _id_of(connection, vehicles, vehicle)
        given: dict[str, Any] = {
            "driver_id": driver_id or trips.c.driver_id,
            "vehicle_id": vehicle_id or trips.c.vehicle_id,
        }
        if driver_id:  # a request for privacy was the former driver's
            given |= {flag: trips.c[flag] & trips.c.driver_id.is_not_distinct_from(driver_id) for flag in _UNASKED}
        changed = _change(connection, trip_ids, ~trips.c.private, "A private trip cannot be reassigned.", **given)
        # A session stays with the person whom it watched, and must not be hidden or deleted with another's trip.
        on_others_trip = exists().where(trips.c.id == sessions.c.trip_id, trips.c.driver_id != sessions.c.driver_id)
        connection.execute(update(sessions).where(on_others_trip).values(trip_id=None))
        return changed


def _id_of(connection: Connection, table: Table, wanted: int | str | None) -> int | None:
    if isinstance(wanted, str):
        return find_or_add(connection, table, wanted)
    require_row(connection, table, wanted)
    return wanted


def assign_by_vehicle(store: Store, viewer: Viewer) -> int:
    """Gives each unassigned trip a driver named after its vehicle, for fleets whose trackers name no one.

    They become its usual driver if it has none and no shifts, so that later files need no assigning.
    """
    viewer.require_manager()
    with store.writing() as connection:
        driven = connection.execute(select(vehicles.c.id, vehicles.c.name).join(trips).where(UNASSIGNED).distinct())
        known, rosters, assigned = ids_by_key(connection, drivers), read_rosters(connection), 0
        for vehicle_id, name in sorted(map(tuple, driven)):
            driver_id = known.get(name_key(name)) or add_named(connection, drivers, name)
            change = update(trips).where(UNASSIGNED, trips.c.vehicle_id == vehicle_id).values(driver_id=driver_id)
            assigned += connection.execute(change).rowcount
            if vehicle_id not in rosters:
                write_roster(connection, vehicle_id, Roster(driver_id))
        return assigned


def set_passenger(store: Store, viewer: Viewer, trip_ids: Sequence[int], passenger: bool) -> int:
    """Either answer settles a suggestion that the trip was not driven. Returns how many trips were open to it."""
    viewer.require_manager()
    with store.writing() as connection:
        return _change(connection, trip_ids, visible(viewer), passenger=passenger, mode_reviewed=True)


def request_privacy(store: Store, viewer: Viewer, trip_id: int) -> None:
    """A driver asks, and a manager decides: otherwise a bad trip could be taken out of a score unseen."""
    with store.writing() as connection:
        _change(connection, [trip_id], owned(viewer, trips.c.driver_id), privacy_requested=True, privacy_declined=False)


def withdraw_privacy_request(store: Store, viewer: Viewer, trip_id: int) -> None:
    """Also clears the notice that it was declined."""
    with store.writing() as connection:
        _change(connection, [trip_id], owned(viewer, trips.c.driver_id), **_UNASKED)


def privacy_requests(store: Store, viewer: Viewer) -> pd.DataFrame:
    """The viewer's own that wait or were declined, newest first: the trip's id, started_at and privacy_declined."""
    asked = (trips.c.privacy_requested | trips.c.privacy_declined) & ~trips.c.private
    query = select(*trips.c["id", "started_at", "privacy_declined"]).where(owned(viewer, trips.c.driver_id), asked)
    return store.frame(query.order_by(trips.c.started_at.desc()))


def decline_privacy(store: Store, viewer: Viewer, trip_ids: Sequence[int]) -> int:
    viewer.require_manager()
    with store.writing() as connection:
        declined = trips.c.privacy_requested | trips.c.privacy_declined
        return _change(connection, trip_ids, true(), privacy_requested=False, privacy_declined=declined)


def set_private(store: Store, viewer: Viewer, trip_ids: Sequence[int], private: bool) -> int:
    """Returns how many of the trips the viewer could change."""
    if not private:
        with store.writing() as connection:
            refusal = "Only its driver can make a private trip visible again."
            opened = {"private": False, "private_to": None, **_UNASKED}
            return _change(connection, trip_ids, _may_unhide(viewer), refusal, **opened)
    viewer.require_manager()
    with store.writing() as connection:
        address = select(func.coalesce(drivers.c.identity, NO_ADDRESS)).where(drivers.c.id == trips.c.driver_id)
        # One that is private already keeps its address: marking it again must not pass it to a new one.
        private_to = case((trips.c.private, trips.c.private_to), else_=address.scalar_subquery())
        for batch in batches([int(trip_id) for trip_id in trip_ids]):
            retire_models(connection, batch, "A trip that it learned from became private.")
        changed = _change(connection, trip_ids, true(), private=True, private_to=private_to, **_UNASKED)
    drop_withdrawn_uploads(store)
    return changed


def may_unhide(store: Store, viewer: Viewer, trip_id: int) -> bool:
    with store.reading() as connection:
        return connection.scalar(select(trips.c.id).where(trips.c.id == trip_id, _may_unhide(viewer))) is not None


def _may_unhide(viewer: Viewer) -> ColumnElement[bool]:
    """Whoever can open it. A manager only where there is no driver to ask: without sign-in, or if it had none."""
    if viewer == LOCAL_MANAGER:
        return true()
    return visible(viewer) | trips.c.private_to.is_(None) if viewer.manager else visible(viewer)


def _change(
    connection: Connection,
    trip_ids: Sequence[int],
    allowed: ColumnElement[bool],
    refusal: str = "There is no such trip, or you may not change it.",
    **values: Any,
) -> int:
    """Changes those of the trips that are allowed, and returns how many. It is refused if there are none."""
    changed = sum(
        connection.execute(update(trips).where(trips.c.id.in_(batch), allowed).values(values)).rowcount
        for batch in batches(sorted({int(trip_id) for trip_id in trip_ids}))
    )
    if len(trip_ids) and not changed:
        raise NotAllowed(refusal)
    return changed
