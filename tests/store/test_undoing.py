"""Undoing an import leaves what the other files show, with the work that was done on it."""

from dataclasses import replace
from datetime import time
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from sqlalchemy import select

from drivelens.live.hours import WorkingHours
from drivelens.services import manage
from drivelens.services.deleting import undo_import
from drivelens.services.scoring.reviews import decide_events
from drivelens.services.working_hours import set_working_hours
from drivelens.store import LOCAL_MANAGER, schema
from tests.motion.test_trips import eastward
from tests.store.stories import add, drive, events_of, part, rows, save_session

VAN = {"vehicle": "Van 1", "driver": "Driver A"}
SHORT_STOP, LONG_STOP = (200, 0), (900, 0)  # a fix a minute shows only the long one


def thinned(recording, first=0, stop=None):
    return replace(recording, fixes=recording.fixes[::60][first:stop])


def trips_in(store):
    columns = schema.trips.c["started_at", "ended_at", "distance_m", "private", "passenger", "driver_id", "vehicle_id"]
    table = store.frame(select(*columns).order_by("started_at"))
    return table.round({"distance_m": -1}).to_dict("records")


def trip_ids(store):
    return store.frame(select(schema.trips.c.id).order_by(schema.trips.c.started_at))["id"].tolist()


def import_and_undo(store, recording, **names):
    """Returns the trips that there were in between."""
    imported = add(store, recording, **names)
    between = trips_in(store)
    undo_import(store, LOCAL_MANAGER, imported.import_id)
    return between


@pytest.mark.parametrize("file_edges", [(), (12,), (13,)])
def test_trips_join_again_where_only_the_dense_log_showed_a_stop(store, file_edges):
    dense = eastward((630, 10), SHORT_STOP, (630, 10))
    for first, stop in pairwise([0, *file_edges, None]):
        add(store, thinned(dense, first, stop), **VAN)
    before = trips_in(store)

    assert (len(before), len(import_and_undo(store, dense, **VAN))) == (1, 2)
    assert trips_in(store) == before


@pytest.mark.parametrize(
    "mark",
    [
        lambda store, ids: manage.set_private(store, LOCAL_MANAGER, ids, True),
        lambda store, ids: manage.set_passenger(store, LOCAL_MANAGER, ids, True),
        lambda store, ids: manage.reassign(store, LOCAL_MANAGER, ids, driver="Driver B"),
    ],
    ids=["private", "passenger", "reassigned"],
)
def test_marked_trips_and_their_neighbours_get_their_ends_back_and_keep_their_reviews(store, mark):
    dense = eastward(LONG_STOP, (630, 10), LONG_STOP, (70, 10), LONG_STOP, (630, 10), LONG_STOP)
    ids = add(store, thinned(dense), **VAN).new_trips
    decided = decide_events(store, LOCAL_MANAGER, events_of(store, ids[1])["id"].tolist(), "dismissed", "Night shift")
    mark(store, ids[1:2])
    before = trips_in(store)

    assert import_and_undo(store, dense, **VAN) != before
    assert (trips_in(store), trip_ids(store)) == (before, ids)
    assert [review.trip_id for review in rows(store, schema.reviews)] == [ids[1]] * len(decided) != []


@pytest.mark.parametrize("private", [False, True])
def test_a_trip_that_the_dense_log_showed_to_be_none_comes_back_beside_its_neighbour(store, private):
    log = eastward((120, 10), LONG_STOP, (630, 10))
    short, long = add(store, thinned(log), **VAN).new_trips
    manage.set_private(store, LOCAL_MANAGER, [short], private)
    before, moving = trips_in(store), log.fixes.time < 120
    standing = replace(
        log.fixes,
        longitude=np.where(moving, log.fixes.longitude[120], log.fixes.longitude),
        speed=np.where(moving, 0, log.fixes.speed),
    )
    manage.set_private(store, LOCAL_MANAGER, [long], private)  # trips that are marked differently are left alone
    second = add(store, replace(log, fixes=standing), **VAN)
    assert trip_ids(store) == [long]
    manage.set_private(store, LOCAL_MANAGER, [long], False)

    undo_import(store, LOCAL_MANAGER, second.import_id)

    assert (trips_in(store), trip_ids(store)[1]) == (before, long)


def test_what_is_linked_to_a_trip_follows_it_into_three_and_back(store):
    dense = eastward((630, 10), SHORT_STOP, (630, 10), SHORT_STOP, (630, 10))
    (whole,) = add(store, thinned(dense), **VAN).new_trips
    for start_s in (100, 1000, 2000):
        save_session(store, rows(store, schema.drivers)[0].id, whole, dense.origin.timestamp() + start_s)

    second = add(store, dense, **VAN)
    assert [session.trip_id for session in rows(store, schema.sessions)] == trip_ids(store)

    undo_import(store, LOCAL_MANAGER, second.import_id)
    assert [session.trip_id for session in rows(store, schema.sessions)] == [whole] * 3


@pytest.mark.parametrize("known", VAN)
def test_a_name_that_only_the_undone_file_gave_is_taken_back(store, known):
    add(store, part(drive(), 0, 0.6), **{known: VAN[known]})
    before = trips_in(store), rows(store, schema.drivers), rows(store, schema.vehicles)

    (named,) = import_and_undo(store, part(drive(), 0.4, 1), **VAN)

    assert None not in named.values()
    assert (trips_in(store), rows(store, schema.drivers), rows(store, schema.vehicles)) == before


def test_a_driver_whom_a_manager_chose_afterwards_stays(store):
    (trip_id,) = add(store, part(drive(), 0, 0.6), vehicle="Van 1").new_trips
    second = add(store, part(drive(), 0.4, 1), **VAN)
    manage.reassign(store, LOCAL_MANAGER, [trip_id], driver="Driver B")

    undo_import(store, LOCAL_MANAGER, second.import_id)

    assert [trip["driver_id"] for trip in trips_in(store)] == [row.id for row in rows(store, schema.drivers)]


def test_a_trip_that_now_begins_after_working_hours_is_private(store):
    first = add(store, part(drive(), 0, 0.5), **VAN)
    hours = WorkingHours(weekdays=frozenset(range(7)), start=time(1), end=time(8, 1), zone=ZoneInfo("UTC"))
    set_working_hours(store, LOCAL_MANAGER, [rows(store, schema.vehicles)[0].id], hours)
    add(store, part(drive(), 0.5, 1), **VAN)
    assert [trip["private"] for trip in trips_in(store)] == [False]

    undo_import(store, LOCAL_MANAGER, first.import_id)

    assert [trip["private"] for trip in trips_in(store)] == [True]
