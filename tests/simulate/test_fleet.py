from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from scipy.stats import spearmanr

from drivelens.geodesy import to_local
from drivelens.paths import BUNDLE
from drivelens.pipeline import analyze_file
from drivelens.roads.scenery import scenery_in
from drivelens.simulate.fleet import DRIVERS, FIRST_MONDAY, HARSH_G, planned_trips
from drivelens.simulate.samples import write_samples
from drivelens.simulate.town_map import town_atlas
from drivelens.simulate.trace import HOME


@pytest.fixture(scope="module")
def drives():
    plans = sorted(planned_trips(), key=lambda plan: plan.start)
    return {driver: [plan.drive() for plan in plans if plan.driver == driver] for driver in DRIVERS}


def km_of(drives):
    return sum(drive.trace.distance[-1] for drive in drives) / 1000


def events_per_km(driver, drives):
    return sum(len(drive.events_above(HARSH_G[driver.vehicle_class])) for drive in drives) / km_of(drives)


def test_everyone_drives_enough_to_be_ranked_and_is_in_one_place_at_a_time(drives):
    for own in drives.values():
        assert km_of(own) > 120
        recordings = [drive.recording for drive in own]
        assert all(first.moment(first.end_s) < second.origin for first, second in pairwise(recordings))


def test_the_drivers_are_listed_from_safest_to_riskiest(drives):
    assert spearmanr([events_per_km(*own) for own in drives.items()], range(len(DRIVERS))).statistic > 0.9


def test_one_driver_improves_and_one_gets_worse(drives):
    changes = []
    for driver in filter(lambda driver: driver.trend, DRIVERS):
        early = [drive for drive in drives[driver] if (drive.recording.origin - FIRST_MONDAY).days < 14]
        changes.append(events_per_km(driver, drives[driver][len(early) :]) / events_per_km(driver, early))
    assert changes[0] < 2 / 3 < 1.5 < changes[1]


def test_routes_keep_to_the_streets_that_the_map_draws(drives):
    with town_atlas() as atlas:
        paths = [np.array(street.path) for street in scenery_in(atlas.regions, atlas.regions[0].summary.box).streets]
    points = np.concatenate([np.linspace(*step, 200) for path in paths for step in pairwise(path)])
    streets = KDTree(np.column_stack(to_local(points[:, 1], points[:, 0], *HOME)))
    for drive in (own[0] for own in drives.values()):
        route = np.column_stack(to_local(drive.motion.latitude, drive.motion.longitude, *HOME))
        assert streets.query(route)[0].max() < 15


def test_where_a_day_begins_is_mostly_but_not_always_the_same():
    calls = {}
    for plan in planned_trips():
        if plan.origin == plan.driver.home:
            calls.setdefault((plan.driver, plan.start.weekday()), Counter())[plan.destination] += 1
    assert 0.65 < np.mean([max(places.values()) / places.total() for places in calls.values()]) < 0.9


def test_the_sample_files_are_what_their_command_writes(tmp_path):
    write_samples(tmp_path)
    for name in "phone_trip.csv", "tracker_trip.gpx":
        (fresh,), (shipped,) = (analyze_file(folder / name).trips for folder in (tmp_path, BUNDLE / "sample_data"))
        assert fresh.motion.speed == pytest.approx(shipped.motion.speed, abs=0.02)
        assert any(candidate.peak_g > 0.4 for candidate in shipped.candidates)
    for fresh in sorted(tmp_path.glob("labelled/*/*")):
        shipped = pd.read_csv(BUNDLE / "sample_data" / fresh.relative_to(tmp_path))
        pd.testing.assert_frame_equal(pd.read_csv(fresh), shipped, rtol=0, atol=0.02, obj=fresh.name)
