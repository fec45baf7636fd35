"""Exports that share some of a drive never count it twice, and never lose any of it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivelens.services import manage
from drivelens.services.deleting import undo_import
from drivelens.services.importing.one_file import import_file
from drivelens.services.scoring.reviews import dismiss_event, judge_trip
from drivelens.simulate import write_gpx
from drivelens.store import LOCAL_MANAGER, schema
from drivelens.store.joining import join
from drivelens.store.trips import list_trips
from tests.store.stories import add, drive, events_of, part, rows, signed_in, trips_on_disk


def distances(store):
    return sorted(list_trips(store, LOCAL_MANAGER)["distance_m"])


def whole_distance():
    from drivelens.motion import find_trips
    from drivelens.pipeline import analyze_trip

    return analyze_trip(find_trips(drive())[0][0]).exposure.distance_m


@pytest.mark.parametrize(
    "names", [{"vehicle": "Van 1"}, {"driver": "Driver A"}, {}], ids=["vehicle", "driver", "no one"]
)
def test_two_overlapping_halves_make_one_whole_trip(store, names):
    (trip_id,) = add(store, part(drive(), 0.4, 1), **names).new_trips

    second = add(store, part(drive(), 0, 0.6), **names)

    assert (second.new_trips, second.extended_trips) == ([], [trip_id])
    assert distances(store) == [pytest.approx(whole_distance(), rel=0.002)]
    assert events_of(store, trip_id)["kind"].tolist() == ["braking", "braking"]


def test_a_weekly_export_adds_only_the_new_day(store):
    add(store, [drive(day, vehicle="Van 1") for day in (0, 1)])

    later = add(store, [drive(day, vehicle="Van 1") for day in (1, 2)])

    assert (len(later.new_trips), later.known_trips, trips_on_disk(store)) == (1, 1, 3)


def test_the_same_drive_in_another_format_or_in_part_is_already_known(store, tmp_path):
    add(store, drive(), vehicle="Van 1")

    assert import_file(store, LOCAL_MANAGER, write_gpx(drive(), tmp_path / "a.gpx")).known_trips == 1
    assert add(store, part(drive(), 0.2, 0.7), vehicle="van 1").known_trips == 1
    assert trips_on_disk(store) == 1


def test_overlapping_recordings_inside_one_file_are_joined_too(store):
    halves = [part(drive(vehicle="Van 1", trip_id="a"), 0, 0.6), part(drive(vehicle="Van 1", trip_id="b"), 0.4, 1)]

    assert len(add(store, halves).new_trips) == 1
    assert distances(store) == [pytest.approx(whole_distance(), rel=0.002)]


def test_drives_at_the_same_time_stay_apart_when_they_are_other_vehicles_or_elsewhere(store):
    add(store, drive(vehicle="Van 1"))
    add(store, drive(vehicle="Van 2"))
    add(store, drive(north=0.01))
    add(store, drive(north=0.02))
    add(store, drive(north=1, vehicle="Van 1"))

    assert len(distances(store)) == 5


def test_a_phone_s_log_improves_on_a_tracker_s_sparse_one(store):
    sparse = replace(drive(), fixes=drive().fixes[::30])
    (trip_id,) = add(store, sparse, vehicle="Van 1").new_trips
    assert "braking" in judge_trip(store, LOCAL_MANAGER, trip_id).breakdown.not_measurable

    assert add(store, drive(phone=True), vehicle="Van 1").extended_trips == [trip_id]

    assert events_of(store, trip_id)["kind"].tolist() == ["braking", "braking"]


def test_a_longer_export_keeps_the_trip_private(store):
    ids = add(store, part(drive(), 0, 0.6), vehicle="Van 1").new_trips
    manage.set_private(store, LOCAL_MANAGER, ids, True)

    add(store, drive(), vehicle="Van 1")

    assert [trip.private for trip in rows(store, schema.trips)] == [True]


def test_a_bridging_export_joins_two_trips_with_their_reviews(store):
    add(store, part(drive(), 0, 0.3))
    (later,) = add(store, part(drive(), 0.4, 1)).new_trips
    dismiss_event(store, LOCAL_MANAGER, int(events_of(store, later)["id"][0]), "Pothole")

    bridge = add(store, part(drive(), 0.2, 0.5))
    assert distances(store) == [pytest.approx(whole_distance(), rel=0.002)]
    assert events_of(store, bridge.extended_trips[0])["verdict"][0] == "dismissed"


def test_undoing_the_first_export_leaves_what_the_second_held(store):
    first = add(store, part(drive(), 0, 0.5), vehicle="Van 1")
    add(store, drive(), vehicle="Van 1")

    undo_import(store, LOCAL_MANAGER, first.import_id)

    assert (distances(store), trips_on_disk(store)) == ([pytest.approx(whole_distance(), rel=0.002)], 1)


def test_a_driver_cannot_add_to_another_s_trip_or_upload_over_their_own_events(store):
    (trip_id,) = add(store, part(drive(), 0, 0.9), vehicle="Van 1", driver="Driver A").new_trips
    before = distances(store)

    other = add(store, drive(), signed_in(store, "Driver B"), vehicle="Van 1")
    assert (other.import_id, distances(store)) == (None, before)
    assert "left out" in other.receipt.notes[-1]

    fixes = drive().fixes
    smooth = replace(drive(), fixes=replace(fixes, speed=np.convolve(fixes.speed, np.ones(21) / 21, "same")))
    add(store, smooth, signed_in(store, "Driver A"), vehicle="Van 1")
    assert (events_of(store, trip_id)["kind"] == "braking").sum() >= 2


@given(st.lists(st.tuples(st.floats(0, 0.8), st.floats(0.05, 0.6)), min_size=1, max_size=4))
def test_joining_parts_gives_each_of_their_samples_once_and_in_order(cuts):
    parts = [part(drive(phone=True), start, start + length) for start, length in cuts]

    joined = join(parts)

    np.testing.assert_array_equal(joined.fixes.time, np.unique(np.concatenate([one.fixes.time for one in parts])))
    whole = drive(phone=True).accel
    np.testing.assert_array_equal(joined.accel.xyz, whole.xyz[np.searchsorted(whole.time, joined.accel.time)])
