from unittest.mock import ANY

import numpy as np
import pytest

from drivelens.pipeline import analyze_trip
from drivelens.scoring.packing import CANDIDATE
from drivelens.services import manage, retention
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.demo_fleet import has_sample_fleet, load_sample_fleet, remove_sample_fleet
from drivelens.services.learning.destinations import model_in_use
from drivelens.services.staff import people
from drivelens.store import LOCAL_MANAGER, schema
from drivelens.store.demo_rows import shipped_rows, simulated_trips
from drivelens.store.rows import rows_of
from drivelens.store.trips import list_trips, load_trip
from tests.store.stories import add, contents, drive, rows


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
