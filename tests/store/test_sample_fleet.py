from dataclasses import replace
from unittest.mock import ANY

import numpy as np
import pytest

from drivelens.ingest import read_file
from drivelens.paths import BUNDLE
from drivelens.pipeline import analyze_trip
from drivelens.roster import Roster
from drivelens.scoring.packing import CANDIDATE
from drivelens.services import manage, retention
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.deleting import undo_import
from drivelens.services.demo_fleet import has_sample_fleet, load_sample_fleet, remove_sample_fleet
from drivelens.services.importing.one_file import import_file, list_imports
from drivelens.services.learning.destinations import model_in_use
from drivelens.services.reanalysis import reanalyze
from drivelens.services.staff import people
from drivelens.services.staff.rosters import list_rosters, set_roster
from drivelens.services.vehicles import vehicle_states
from drivelens.store import LOCAL_MANAGER, schema
from drivelens.store.demo_rows import shipped_rows, simulated_trips
from drivelens.store.rows import rows_of
from drivelens.store.trips import list_trips, load_trip
from tests.store.stories import add, contents, drive, log_file, rows

SAMPLES = BUNDLE / "sample_data"
TRACKER_TRIP = SAMPLES / "tracker_trip.gpx"


def test_the_sample_fleet_comes_and_goes_without_touching_real_data(store):
    add(store, drive(north=1), driver="Driver 01", vehicle="Van 101")
    before = contents(store) | {"settings": ANY}

    load_sample_fleet(store, LOCAL_MANAGER)
    load_sample_fleet(store, LOCAL_MANAGER)

    listed = list_trips(store, LOCAL_MANAGER)
    assert (listed["simulated"].sum(), listed["driver"].nunique()) == (len(shipped_rows()), 13)
    assert model_in_use(store, LOCAL_MANAGER).file is not None
    newest = load_trip(store, LOCAL_MANAGER, int(listed["id"][0]))
    assert newest.trip.moment(newest.trip.start_s).timestamp() == pytest.approx(newest.started_at, abs=0.01)
    assert retention.preview_retention(store, LOCAL_MANAGER, 1).trips == 1

    remove_sample_fleet(store, LOCAL_MANAGER)

    assert not has_sample_fleet(store)
    assert contents(store) == before


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_sample_driver_who_was_given_a_real_trip_stays_also_after_a_backup(store, tmp_path):
    load_sample_fleet(store, LOCAL_MANAGER)
    manage.reassign(store, LOCAL_MANAGER, add(store, drive()).new_trips, driver=3)
    back_up(store, LOCAL_MANAGER, tmp_path / "fleet.zip")
    restore(store, LOCAL_MANAGER, tmp_path / "fleet.zip", replace=True)
    assert load_trip(store, LOCAL_MANAGER, 1).simulated

    remove_sample_fleet(store, LOCAL_MANAGER)

    assert people.list_drivers(store, LOCAL_MANAGER)[["name", "simulated"]].values.tolist() == [["Driver 03", False]]
    assert [trip.driver_id for trip in rows(store, schema.trips)] == [3]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_sample_driver_on_a_real_vehicles_roster_stays(store):
    load_sample_fleet(store, LOCAL_MANAGER)
    own = people.add_vehicle(store, LOCAL_MANAGER, "Own van")
    set_roster(store, LOCAL_MANAGER, own, Roster("Driver 03"))
    set_roster(store, LOCAL_MANAGER, 1, Roster("Driver 04"))

    remove_sample_fleet(store, LOCAL_MANAGER)

    assert people.list_drivers(store, LOCAL_MANAGER)["name"].tolist() == ["Driver 03"]
    assert list_rosters(store, LOCAL_MANAGER)[own].usual == "Driver 03"


def test_the_shipped_rows_are_what_the_pipeline_gives():
    """After a change to the analyses, the simulator or a shipped model, run `drivelens rebuild-sample-fleet`."""

    def peaks(trip_rows):
        found = np.frombuffer(trip_rows.measures["candidates"], CANDIDATE)
        return found["peak_g"][found["real"]].max(initial=0, where=np.isfinite(found["peak_g"][found["real"]]))

    for plan, shipped in list(shipped_rows().items())[::40]:
        (fresh,) = rows_of([analyze_trip(trip) for trip in simulated_trips(plan)])
        assert fresh.trip["distance_m"] == pytest.approx(shipped.trip["distance_m"], rel=1e-3)
        assert peaks(fresh) == pytest.approx(peaks(shipped), abs=2e-3)
        assert len(fresh.route["maneuvers"]) == pytest.approx(len(shipped.route["maneuvers"]), rel=0.2)


def marks(store):
    return [trip.simulated for trip in rows(store, schema.trips)]


def test_every_sample_trip_log_is_marked_as_simulated_and_can_be_undone(store):
    """After writing the files anew, add their fingerprints to store/sample_trips.py."""
    logs = [*SAMPLES.glob("*.*"), *SAMPLES.glob("labelled/*/trip_*")]
    retention.set_retention(store, LOCAL_MANAGER, 1)
    for path in logs:
        import_file(store, LOCAL_MANAGER, path)
    assert marks(store) == [True] * len(logs)
    assert not has_sample_fleet(store)
    for import_id in list_imports(store, LOCAL_MANAGER)["id"]:
        undo_import(store, LOCAL_MANAGER, import_id)
    assert marks(store) == []


def test_a_sample_trip_is_known_by_its_samples_and_not_by_its_name_or_place(store):
    add(store, read_file(TRACKER_TRIP).recordings)
    assert import_file(store, LOCAL_MANAGER, TRACKER_TRIP).known_trips == 1
    import_file(store, LOCAL_MANAGER, log_file(store, drive(), "phone_trip.csv"))
    assert marks(store) == [True, False]


def test_a_sample_trip_that_another_file_adds_to_is_real_until_that_is_undone(store):
    (sample,) = read_file(TRACKER_TRIP).recordings
    import_file(store, LOCAL_MANAGER, TRACKER_TRIP, vehicle="Van 1")
    back = replace(sample.fixes, latitude=sample.fixes.latitude[::-1], longitude=sample.fixes.longitude[::-1])
    more = add(store, replace(sample, origin=sample.moment(sample.end_s + 1), fixes=back), vehicle="Van 1")
    assert marks(store) == [False]
    undo_import(store, LOCAL_MANAGER, more.import_id)
    assert marks(store) == [True]


def test_a_sample_trip_that_an_older_version_imported_is_marked_when_it_is_analysed_again(store):
    import_file(store, LOCAL_MANAGER, TRACKER_TRIP)
    with store.writing() as connection:
        connection.execute(schema.trips.update().values(simulated=False, analysis_version=0))
    reanalyze(store, LOCAL_MANAGER, only_outdated=True)
    assert marks(store) == [True]


def test_a_sample_trips_date_makes_no_real_vehicle_look_quiet(store):
    add(store, drive(), vehicle="Van 1")
    import_file(store, LOCAL_MANAGER, TRACKER_TRIP, vehicle="Van 2")
    assert not vehicle_states(store, LOCAL_MANAGER)["quiet"].any()
