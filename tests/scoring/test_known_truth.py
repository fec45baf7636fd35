"""The sample fleet, whose drivers' habits and bad junctions are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from drivelens.analysis import HARSH_BEHAVIOURS
from drivelens.geodesy import distance_m
from drivelens.motion import find_trips
from drivelens.pipeline import analyze_trip
from drivelens.scoring import Policy, score_trip
from drivelens.scoring.standings import GPS_ONLY_FINDS
from drivelens.services.demo_fleet import load_sample_fleet
from drivelens.services.scoring.overview import fleet_hot_spots
from drivelens.services.scoring.scores import fleet_scores
from drivelens.simulate import town
from drivelens.simulate.fleet import DRIVERS, SLOW_PHONE, planned_trips
from drivelens.store import LOCAL_MANAGER, open_store


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("sample"))
    load_sample_fleet(store, LOCAL_MANAGER)
    return fleet_scores(store, LOCAL_MANAGER)


def test_the_ranking_recovers_the_true_order_of_risk(fleet):
    ranks = fleet.drivers.set_index("name")["rank"][[driver.name for driver in DRIVERS]]
    agreement = spearmanr(ranks.to_numpy(float), range(len(DRIVERS))).statistic
    print(f"Spearman {agreement:.3f}")
    assert agreement >= 0.9


def test_every_claim_of_change_is_true(fleet):
    true = {driver.name: -np.sign(driver.trend) for driver in DRIVERS}
    claims = fleet.drivers.set_index("name")["trend"].loc[lambda trend: trend != 0].to_dict()
    print("Changes claimed:", claims)
    assert claims
    assert claims.items() <= true.items()


def test_the_worst_place_on_the_map_is_a_bad_junction(fleet):
    places = fleet_hot_spots(fleet).query("cause == 'place'")
    junctions = np.column_stack(town.coordinates(np.array(town.BAD_JUNCTIONS, float)))
    apart = distance_m(places[["latitude"]].to_numpy(), places[["longitude"]].to_numpy(), *junctions.T)
    print(f"{(apart.min(axis=0) < 150).sum()} of {len(junctions)} bad junctions among {len(places)} places")
    assert apart[0].min() < 150


def test_the_allowance_for_gps_alone_matches_what_it_misses():
    found = np.zeros((2, len(HARSH_BEHAVIOURS)))
    for plan in planned_trips()[len(planned_trips()) // 2 :: 2]:
        phone = replace(plan, driver=replace(plan.driver, device=SLOW_PHONE)).drive().recording
        for total, recording in zip(found, (phone, replace(phone, accel=None, gyro=None)), strict=True):
            for trip in find_trips(recording)[0]:
                rates = score_trip(analyze_trip(trip), Policy(), plan.driver.vehicle_class).rates
                total += [rates.get(name, 0) for name in HARSH_BEHAVIOURS]
    print("GPS alone finds", (found[1] / found[0]).round(2))
    assert found[1] / found[0] == pytest.approx(GPS_ONLY_FINDS[:3], abs=0.06)
