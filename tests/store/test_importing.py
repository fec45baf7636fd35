import gzip
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions
from drivelens.pipeline import analyze_file
from drivelens.scoring import Policy, score_trip
from drivelens.services.importing.one_file import import_file
from drivelens.services.reanalysis import reanalyze
from drivelens.services.scoring.reviews import dismiss_event, judge_trip
from drivelens.services.staff import people
from drivelens.simulate import trip_table
from drivelens.store import LOCAL_MANAGER, samples, schema
from drivelens.store.trips import list_trips, load_trip
from tests.store.stories import MONDAY, add, contents, drive, events_of, log_file, rows, run, trips_on_disk


def test_a_stored_trip_is_the_analysed_trip_to_the_last_digit(store):
    path = log_file(store, drive(phone=True))
    (analysis,) = analyze_file(path).trips

    (trip_id,) = import_file(store, LOCAL_MANAGER, path, driver="Driver A", vehicle="Van 1").new_trips

    stored = load_trip(store, LOCAL_MANAGER, trip_id)
    assert (stored.driver, stored.vehicle) == ("Driver A", "Van 1")
    assert stored.started_at == pytest.approx(MONDAY.timestamp(), abs=30)
    np.testing.assert_array_equal(stored.trip.accel.xyz, analysis.trip.accel.xyz)
    np.testing.assert_array_equal(stored.trip.fixes.latitude, analysis.trip.fixes.latitude)
    np.testing.assert_allclose(stored.motion().accel_forward, analysis.motion.accel_forward, atol=1e-6)
    assert [m.kind for m in stored.maneuvers] == [m.kind for m in analysis.maneuvers]
    score = judge_trip(store, LOCAL_MANAGER, trip_id).breakdown.score
    assert score == pytest.approx(score_trip(analysis, Policy()).score)
    assert score < 100


def test_importing_again_changes_nothing_even_packed_or_under_another_name(store):
    path = log_file(store, [drive(day=0, vehicle="Van 1"), drive(day=1, vehicle="Van 1")])
    import_file(store, LOCAL_MANAGER, path)
    before, version = contents(store), store.version()
    packed = path.with_suffix(".csv.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))

    for again in (path, packed):
        imported = import_file(store, LOCAL_MANAGER, again, driver="Someone else")
        assert (imported.import_id, imported.new_trips, imported.known_trips) == (None, [], 2)

    assert (contents(store), store.version(), trips_on_disk(store)) == (before, version, 2)


def test_a_log_with_no_date_is_known_by_its_content(store, tmp_path):
    def undated(recording, name, day):
        table = trip_table(recording)
        table.assign(time=(table["time"] - table["time"][0]).round(3)).to_csv(tmp_path / name, index=False)
        return import_file(store, LOCAL_MANAGER, tmp_path / name, ReadOptions(date=day), vehicle="Van 1")

    (trip_id,) = undated(drive(), "a.csv", date(2025, 3, 1)).new_trips
    assert undated(drive(), "a.csv.gz", date(2025, 3, 2)).known_trips == 1
    assert undated(drive(north=0.001), "another.csv", date(2025, 3, 1)).new_trips

    assert load_trip(store, LOCAL_MANAGER, trip_id).date_assumed
    assert set(list_trips(store, LOCAL_MANAGER)["date"]) == {date(2025, 3, 1)}


def test_a_chosen_name_applies_unless_the_file_tells_several_apart(store):
    add(store, drive(vehicle="tracker-77"), vehicle="Van 1", driver="Driver A")
    several = add(
        store, [drive(day=1, vehicle="Van 2"), drive(day=1, vehicle="Van 3")], vehicle="Van 1", driver="driver  a"
    )

    listed = list_trips(store, LOCAL_MANAGER)
    assert sorted(listed["vehicle"]) == ["Van 1", "Van 2", "Van 3"]
    assert people.list_drivers(store, LOCAL_MANAGER)["name"].tolist() == ["Driver A"]
    assert "several vehicles" in several.receipt.notes[-1]


def test_a_file_that_fails_half_way_leaves_nothing(store):
    before = contents(store)

    with pytest.raises(DriveLensError, match="200 characters"):
        add(store, [drive(vehicle="Van 1", driver="A"), drive(day=1, vehicle="V" * 300, driver="B")])

    assert (contents(store), trips_on_disk(store)) == (before, 0)


def test_trips_share_files_and_each_comes_back_as_itself(store, monkeypatch):
    monkeypatch.setattr(samples, "SAMPLES_PER_FILE", 1000)
    ids = add(store, [drive(day, north=day / 10, vehicle="Van 1") for day in range(7)]).new_trips

    assert 1 < len({part.sample_file for part in rows(store, schema.trip_parts)}) < 7
    starts = np.array([load_trip(store, LOCAL_MANAGER, trip_id).trip.fixes.latitude[0] for trip_id in ids])
    np.testing.assert_allclose(starts - starts[0], np.arange(7) / 10, atol=1e-3)


def test_a_trip_without_gps_is_stored_with_no_place(store):
    recording = drive(phone=True)
    (trip_id,) = add(store, replace(recording, fixes=recording.fixes[:0])).new_trips

    stored = load_trip(store, LOCAL_MANAGER, trip_id)
    assert (stored.distance_m, stored.time_zone, len(stored.trip.fixes)) == (None, None, 0)


def test_analysing_again_repairs_the_measures_and_keeps_reviews(store):
    (trip_id,) = add(store, drive(), driver="Driver A").new_trips
    dismiss_event(store, LOCAL_MANAGER, int(events_of(store, trip_id)["id"][0]), "Pothole")
    before = contents(store)
    with store.writing() as connection:
        connection.execute(schema.measures.update().values(candidates=b""))
    assert events_of(store, trip_id).empty

    assert reanalyze(store, LOCAL_MANAGER) == 1

    assert contents(store) == before
    assert events_of(store, trip_id)["verdict"][0] == "dismissed"


def test_the_command_takes_a_folder_and_goes_on_past_a_bad_file(store):
    folder = log_file(store, drive(), "a.csv").parent
    (folder / "b.csv").touch()
    (folder / ".DS_Store").write_bytes(b"\0\1")
    (folder / "later").mkdir()
    log_file(store, drive(day=1), "later/c.csv")

    done = run("import", folder, "--driver", "Driver A")

    assert done.returncode == 1
    assert done.stderr.startswith("b.csv")
    assert len(done.stderr.splitlines()) == 1
    assert "c.csv: 1 trip added." in done.stdout
    assert list_trips(store, LOCAL_MANAGER)["driver"].tolist() == ["Driver A"] * 2
