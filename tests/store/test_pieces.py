"""One drive in many files gives the trips that one file of it gives, and all that was read is kept with them."""

import os
import zipfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from drivelens import pipeline
from drivelens.handouts.routes import trip_as_geojson, trip_as_gpx
from drivelens.ingest.receipt import Receipt
from drivelens.motion import find_trips
from drivelens.recording import Fixes
from drivelens.services import manage, retention
from drivelens.services.deleting import delete_driver, undo_import
from drivelens.services.drives import deriving
from drivelens.services.importing import linking, planning, staging
from drivelens.services.importing.bulk import import_files
from drivelens.services.importing.committing import commit
from drivelens.services.importing.one_file import import_file
from drivelens.services.importing.staging import Intake, stage_recordings
from drivelens.services.reanalysis import outdated_trips, reanalyze
from drivelens.services.scoring.reviews import dismiss_event
from drivelens.services.staff import people
from drivelens.simulate import trip_table
from drivelens.store import LOCAL_MANAGER, schema
from drivelens.store.atlas import outdate
from drivelens.store.database import connect
from drivelens.store.joining import join
from drivelens.store.samples import samples_in
from drivelens.store.trips import load_trip
from tests.motion.test_trips import eastward
from tests.store.stories import MONDAY, add, drive, events_of, kept_on_disk, log_file, part, rows, signed_in

sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@cache
def two_trips():
    """With ten minutes of parked fixes between them and after them."""
    one = drive()
    last = one.fixes[np.full(600, len(one.fixes) - 1)]
    stop = replace(last, time=last.time + np.arange(1, 601), speed=np.zeros(600))
    day = join([one, replace(one, fixes=stop)])
    north, east = (getattr(last, name)[0] - getattr(one.fixes, name)[0] for name in ("latitude", "longitude"))
    onward = replace(day.fixes, latitude=day.fixes.latitude + north, longitude=day.fixes.longitude + east)
    return join([day, replace(day, fixes=replace(onward, time=onward.time + day.end_s + 1))])


def clips(recording, cuts_s, **names):
    edges = recording.origin.timestamp() + np.r_[-1, np.asarray(cuts_s) + 0.01, np.inf]
    return [replace(samples_in(recording, [window]), **names) for window in pairwise(edges)]


def send(store, recording, viewer=LOCAL_MANAGER):
    staged = stage_recordings(Intake.of(store), [recording], Receipt(file="A device", format="device"))
    return commit(store, viewer, staged, None, None)


def figures(store):
    found = sorted((trip.started_at, trip.seconds, trip.distance_m) for trip in _trips(store))
    return [pytest.approx((start - MONDAY.timestamp(), seconds, metres), abs=0.01) for start, seconds, metres in found]


def _trips(store):
    query = schema.trips.select().add_columns((schema.trips.c.ended_at - schema.trips.c.started_at).label("seconds"))
    return store.frame(query).itertuples()


def figures_of(recording, tmp_path):
    whole = connect(tmp_path / f"whole-{len(list(tmp_path.iterdir()))}")
    send(whole, recording)
    return [one.expected for one in figures(whole)]


@pytest.fixture
def analysed(monkeypatch):
    """The trips that the pipeline is given."""
    seen, estimate = [], pipeline.estimate_motions
    monkeypatch.setattr(pipeline, "estimate_motions", lambda trips: seen.extend(trips) or estimate(trips))
    return seen


@sqlite_only
@pytest.mark.parametrize("names", [{"vehicle": "Van 1"}, {"driver": "A"}, {}], ids=["vehicle", "driver", "no one"])
@pytest.mark.parametrize("seed", range(3))
def test_pieces_of_any_length_in_any_order_give_the_trips_of_the_whole(store, tmp_path, names, seed):
    rng, whole = np.random.default_rng(seed), two_trips()
    cuts = rng.choice(int(whole.end_s) - 5, 9, replace=False)
    pieces = clips(whole, np.unique(np.r_[cuts, cuts[:2] + 2, 100, 104]), **names)

    for index in rng.permutation(len(pieces)):
        send(store, pieces[index])

    assert figures_of(whole, tmp_path) == figures(store)
    assert len(figures(store)) == 2
    assert sum(len(one.fixes) for one in kept_on_disk(store)) == len(whole.fixes)


@sqlite_only
def test_clips_with_no_name_are_joined_across_a_short_stop_that_was_not_logged(store):
    whole = two_trips()
    before, _, after = clips(whole, [drive().end_s, whole.end_s / 2])
    send(store, before)
    send(store, replace(after, origin=after.origin - timedelta(seconds=540)))

    assert len(figures(store)) == 1


def test_a_folder_of_clips_is_one_trip_that_is_analysed_once(store, tmp_path, analysed):
    files = [log_file(store, clip) for clip in clips(drive(phone=True), range(30, 360, 30), vehicle="Van 1")]

    outcomes = [outcome for _, outcome in import_files(store, LOCAL_MANAGER, files)]

    assert len(analysed) == 1
    assert [outcome.new_trips + outcome.extended_trips for outcome in outcomes] == [[1]] * len(files)
    assert events_of(store, 1)["kind"].tolist() == ["braking", "braking"]


@sqlite_only
@pytest.mark.parametrize("names", [{"vehicle": "Van 1"}, {}], ids=["vehicle", "no one"])
def test_clips_in_one_zip_are_one_trip_whether_stored_or_only_analysed(store, tmp_path, names):
    with zipfile.ZipFile(path := tmp_path / "clips.zip", "w") as archive:
        for clip in clips(drive(), [4, 60, 120, 240], **names):
            archive.write(file := log_file(store, clip), file.name)

    (analysis,) = pipeline.analyze_file(path).trips
    import_file(store, LOCAL_MANAGER, path)

    (trip,) = rows(store, schema.trips)
    assert trip.distance_m == analysis.exposure.distance_m == pytest.approx(figures_of(drive(), tmp_path)[0][2], abs=1)


def test_an_extended_trip_is_analysed_once_while_others_can_write(store, monkeypatch, analysed):
    first, second = clips(drive(), [200], vehicle="Van 1")
    add(store, first)
    analysed.clear()
    analyze = planning.analyze_derived
    monkeypatch.setattr(
        planning, "analyze_derived", lambda *all: (analyze(*all), people.add_group(store, LOCAL_MANAGER, "N"))
    )

    assert add(store, second).extended_trips == [1]

    assert len(analysed) == 1


def test_a_piece_that_arrives_while_another_is_analysed_is_not_missed(store, tmp_path, monkeypatch):
    pieces, analyze = clips(drive(), [120, 240], vehicle="Van 1"), planning.analyze_derived
    send(store, pieces[0])

    def interrupted(*arguments):
        monkeypatch.setattr(planning, "analyze_derived", analyze)
        send(store, pieces[2])
        analyze(*arguments)

    monkeypatch.setattr(planning, "analyze_derived", interrupted)
    send(store, pieces[1])

    assert figures_of(drive(), tmp_path) == figures(store)


@sqlite_only
def test_late_and_repeated_samples_give_the_trip_of_the_whole(store, tmp_path):
    whole = drive(vehicle="Van 1")
    late = np.isin(np.arange(len(whole.fixes)), [50, *range(100, 140)])
    send(store, replace(whole, fixes=whole.fixes[~late]))

    for rows_sent in (slice(50, 51), slice(90, 120), slice(110, 150), slice(110, 150)):
        send(store, replace(whole, fixes=whole.fixes[rows_sent]))

    assert figures_of(whole, tmp_path) == figures(store)
    np.testing.assert_array_equal(
        load_trip(store, LOCAL_MANAGER, 1).trip.fixes.speed, find_trips(whole)[0][0].fixes.speed
    )


@sqlite_only
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"vehicle": "Van 1"}, {"vehicle": "Van 2"}),
        ({"vehicle": "Van 1", "driver": "A"}, {"vehicle": "Van 1", "driver": "B"}),
        ({"vehicle": "Van 1", "trip_id": "7"}, {"vehicle": "Van 1", "trip_id": "8"}),
        ({}, {"north": 0.003}),
    ],
    ids=["vehicles", "drivers", "trip ids", "places"],
)
def test_pieces_that_differ_stay_apart(store, first, second):
    send(store, clips(drive(**first), [200])[0])
    send(store, clips(drive(**second), [200])[1])

    assert len(figures(store)) == 2


@sqlite_only
def test_a_piece_with_no_name_that_could_continue_either_of_two_vehicles_continues_neither(store):
    for vehicle in ("Van 1", "Van 2"):
        send(store, clips(drive(vehicle=vehicle), [200])[0])

    assert send(store, clips(drive(), [200])[1]).new_trips == [3]


@sqlite_only
def test_a_driver_s_upload_continues_no_one_else_s_trip(store):
    first, second = clips(drive(vehicle="Van 1"), [200])
    send(store, first)

    assert send(store, second, signed_in(store, "Driver B")).new_trips == [2]
    assert [trip.driver_id for trip in rows(store, schema.trips)] == [None, 1]


@sqlite_only
def test_a_private_trip_stays_private_as_it_grows_and_the_next_one_does_not_become_so(store):
    first, rest = clips(two_trips(), [200], vehicle="Van 1")
    manage.set_private(store, LOCAL_MANAGER, send(store, first).new_trips, True)

    send(store, rest)

    assert [trip.private for trip in rows(store, schema.trips)] == [True, False]


@sqlite_only
def test_a_deleted_private_trip_comes_back_private_from_clips_of_it(store):
    imported = add(store, drive(vehicle="Van 1"))
    manage.set_private(store, LOCAL_MANAGER, imported.new_trips, True)
    undo_import(store, LOCAL_MANAGER, imported.import_id)

    for clip in clips(drive(), [60, 170, 280], vehicle="Lorry"):
        add(store, clip)

    assert [trip.private for trip in rows(store, schema.trips)] == [True]


@sqlite_only
def test_what_cleaning_drops_is_kept_with_accuracy_and_heading(store):
    read = two_trips().fixes
    read = replace(read, accuracy=np.where(read.time == read.time[80], 900.0, 4.0), heading=read.time % 360)

    send(store, replace(two_trips(), fixes=read))

    (kept,) = kept_on_disk(store)
    for name in ("time", "latitude", "speed", "accuracy", "heading"):
        np.testing.assert_array_equal(getattr(kept.fixes, name), getattr(read, name))
    assert read.time[80] not in load_trip(store, LOCAL_MANAGER, 1).trip.fixes.time


def test_a_deleted_driver_leaves_no_fix_of_their_trips_or_of_where_they_parked(store):
    whole = two_trips()
    for clip in clips(whole, [500, 700, 1100], vehicle="Van 1"):
        send(store, clip)
    send(store, replace(clips(whole, [1500])[1], origin=whole.origin + timedelta(hours=9), vehicle="Van 1"))
    leaver, stayer = (people.add_driver(store, LOCAL_MANAGER, name) for name in ("Leaver", "Stayer"))
    manage.reassign(store, LOCAL_MANAGER, [1], leaver)
    manage.reassign(store, LOCAL_MANAGER, [2], stayer)
    first, second = (load_trip(store, LOCAL_MANAGER, trip_id).trip for trip_id in (1, 2))

    delete_driver(store, LOCAL_MANAGER, leaver)

    kept = join(kept_on_disk(store))
    assert (kept.start_s > first.end_s + 300, kept.end_s) == (True, whole.end_s)
    np.testing.assert_array_equal(load_trip(store, LOCAL_MANAGER, 2).trip.fixes.time, second.fixes.time)


def test_undoing_each_file_leaves_nothing_even_of_those_that_made_no_trip(store):
    outcomes = [send(store, clip) for clip in clips(drive(), [3, 200], vehicle="Van 1")]
    assert "may complete a trip" in outcomes[0].receipt.notes[-1]

    for outcome in reversed(outcomes):
        undo_import(store, LOCAL_MANAGER, outcome.import_id)

    assert (kept_on_disk(store), rows(store, schema.trip_parts), rows(store, schema.vehicles)) == ([], [], [])


def test_undoing_the_file_that_held_two_trips_together_parts_them_with_their_reviews(store):
    first, stop, second = clips(two_trips(), [300, 1000], vehicle="Van 1")
    for piece in (first, replace(second, origin=second.origin + timedelta(hours=2))):
        send(store, piece)
    dismiss_event(store, LOCAL_MANAGER, int(events_of(store, 2)["id"][0]), "Pothole")
    apart, crawl = figures(store), np.linspace(0, 1, 800)
    ends = [
        getattr(one.fixes, name)[at] for name in ("latitude", "longitude") for one, at in ((first, -1), (second, 0))
    ]
    latitude, longitude = np.interp(crawl, [0, 1], ends[:2]), np.interp(crawl, [0, 1], ends[2:])
    detour = Fixes(
        np.linspace(301, 8200, 800), latitude + np.minimum(crawl, 1 - crawl) / 2, longitude, np.full(800, np.nan)
    )
    bridge = send(store, replace(stop, fixes=detour))
    assert len(figures(store)) == 1

    undo_import(store, LOCAL_MANAGER, bridge.import_id)

    assert [one.expected for one in figures(store)] == apart
    assert events_of(store, rows(store, schema.trips)[1].id)["verdict"][0] == "dismissed"


def test_retention_takes_old_parked_samples_too(store):
    now, parked = datetime.now(UTC), drive().fixes[np.zeros(40, int)]
    parked = replace(parked, time=(np.arange(40.0) - 40.5) * 86_400, speed=np.zeros(40))
    waited = join([replace(drive(), fixes=parked), drive()])
    send(store, replace(waited, origin=now - timedelta(days=1), vehicle="Van 1"))
    send(store, replace(waited, fixes=parked, origin=now, vehicle="Van 2"))

    retention.set_retention(store, LOCAL_MANAGER, 10)

    assert [9 < (now - one.moment(one.start_s)) / timedelta(days=1) < 10 for one in kept_on_disk(store)] == [True, True]
    assert len(load_trip(store, LOCAL_MANAGER, 1).trip.fixes) > 300


def test_expired_trips_are_never_added_and_their_files_are_read_once_until_more_is_kept(store, monkeypatch, analysed):
    today = (datetime.now(UTC) - MONDAY).days
    files = [log_file(store, [drive(today - age, vehicle="Van 1") for age in ages]) for ages in ((50, 45), (40, 5))]
    retention.set_retention(store, LOCAL_MANAGER, 30)
    first = [outcome for _, outcome in import_files(store, LOCAL_MANAGER, files)]
    assert ([(one.expired_trips, one.new_trips) for one in first], len(analysed)) == ([(2, []), (1, [1])], 1)

    with monkeypatch.context() as unread:
        unread.setattr(staging, "read_file", None)
        retention.enforce_retention(store)
        assert [one.import_id for _, one in import_files(store, LOCAL_MANAGER, files)] == [None, None]

    retention.set_retention(store, LOCAL_MANAGER, None)
    assert [len(one.new_trips) for _, one in import_files(store, LOCAL_MANAGER, files)] == [2, 1]


@sqlite_only
def test_trips_at_one_time_with_no_names_are_told_apart_without_comparing_their_samples(store, monkeypatch):
    monkeypatch.setattr(linking, "metres_apart", None)
    files = [log_file(store, drive(north=number / 100)) for number in range(5)]

    assert [import_file(store, LOCAL_MANAGER, path).new_trips for path in files] == [[1], [2], [3], [4], [5]]


@sqlite_only
def test_a_file_whose_name_is_not_utf_8_is_imported_and_known_again(store):
    path = log_file(store, drive())
    path = path.rename(path.with_name(os.fsdecode(b"caf\xe9.csv")))

    outcomes = [outcome for _ in range(2) for _, outcome in import_files(store, LOCAL_MANAGER, [path])]

    assert [(outcome.new_trips, outcome.known_trips) for outcome in outcomes] == [([1], 0), ([], 1)]


@sqlite_only
def test_the_export_of_a_trip_with_no_date_is_known_as_that_trip(store, tmp_path):
    table = trip_table(drive(phone=True))
    table.assign(time=(table["time"] - table["time"][0]).round(3)).to_csv(tmp_path / "a.csv", index=False)
    (trip_id,) = import_file(store, LOCAL_MANAGER, tmp_path / "a.csv").new_trips

    for name, export in (("a.gpx", trip_as_gpx), ("a.geojson", trip_as_geojson)):
        (tmp_path / name).write_bytes(export(store, LOCAL_MANAGER, trip_id))
        again = import_file(store, LOCAL_MANAGER, tmp_path / name)
        assert (again.new_trips, again.known_trips) == ([], 1)


@pytest.fixture
def other_cutting(monkeypatch):
    """Calling it makes trips end at stops of that many seconds, as another release might."""
    return lambda seconds: monkeypatch.setattr("drivelens.motion.trips.MIN_STOP_S", seconds)


@sqlite_only
def test_samples_are_known_again_after_a_change_to_cutting_even_under_other_names(store, other_cutting):
    add(store, two_trips(), vehicle="Van 1", driver="Driver A")
    other_cutting(900.0)

    again = import_file(store, LOCAL_MANAGER, log_file(store, two_trips(), "again.csv.gz"), vehicle="Van 2", driver="B")

    assert (again.new_trips, len(rows(store, schema.vehicles))) == ([], 1)


def test_analysing_again_brings_a_change_of_cutting_to_stored_trips_with_their_reviews(store, tmp_path, other_cutting):
    other_cutting(900.0)
    (trip_id,) = send(store, two_trips()).new_trips
    dismiss_event(store, LOCAL_MANAGER, int(events_of(store, trip_id)["id"].iloc[-1]), "Pothole")
    other_cutting(180.0)

    assert reanalyze(store, LOCAL_MANAGER) == 2

    assert figures_of(two_trips(), tmp_path)[0] == figures(store)[0]
    assert ["dismissed" in events_of(store, one)["verdict"].tolist() for one in (1, 2)] == [False, True]
    assert len(kept_on_disk(store)[0].fixes) == len(two_trips().fixes)


@sqlite_only
def test_analysing_again_compares_each_trip_of_a_long_log_with_its_neighbours_only(store, monkeypatch):
    count, slices = 100, []
    assert len(send(store, eastward(*[(600, 10), (600, 0)] * count, every_s=60, noise_m=3)).new_trips) == count
    monkeypatch.setattr(deriving, "samples_in", lambda *args: slices.append(args) or samples_in(*args))

    assert reanalyze(store, LOCAL_MANAGER) == count
    assert count < len(slices) < 5 * count


@pytest.mark.parametrize(("upgraded", "trips"), [(False, 1), (True, 2)])
def test_a_change_of_roads_cuts_trips_again_only_if_an_upgrade_awaits_them_too(store, other_cutting, upgraded, trips):
    other_cutting(900.0)
    (trip_id,) = send(store, two_trips()).new_trips
    other_cutting(180.0)
    with store.writing() as connection:
        if upgraded:
            connection.execute(schema.trips.update().values(analysis_version=1))
        for _ in range(2):
            outdate(connection, [trip_id])

    assert outdated_trips(store) == 1
    reanalyze(store, LOCAL_MANAGER, only_outdated=True)

    assert (len(rows(store, schema.trips)), outdated_trips(store)) == (trips, 0)


@sqlite_only
def test_an_export_that_overlaps_a_parked_stretch_changes_no_trip(store):
    whole = replace(two_trips(), vehicle="Van 1")
    send(store, part(whole, 0, 0.4))

    later = send(store, part(whole, 0.3, 1))

    assert (later.new_trips, later.extended_trips) == ([2], [])
