import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivelens.destination import training, workflow
from drivelens.destination.calibration import Calibration
from drivelens.destination.evaluation import BASELINES
from drivelens.destination.guesses import Guesses
from drivelens.destination.methods import METHODS
from drivelens.destination.model import open_model
from drivelens.destination.reading import read_whole_trips
from drivelens.destination.space import length, to_degrees, to_points
from drivelens.destination.training import Split, train_model
from drivelens.errors import DriveLensError
from drivelens.geodesy import distance_m
from drivelens.ingest import NO_OPTIONS
from drivelens.simulate.journeys import commutes, fares

ON_THE_DATE_LINE = (-16.8, 180.0)


def ends_of(trips):
    first, last = trips.groupby("trip_id", sort=False).first(), trips.groupby("trip_id", sort=False).last()
    columns = {"driver_id": first.driver_id, "start_time": first.time}
    columns |= {f"origin_{name}": first[name] for name in ("latitude", "longitude")}
    columns |= {f"destination_{name}": last[name] for name in ("latitude", "longitude")}
    return pd.DataFrame(columns).reset_index()


def test_the_route_network_sharpens_along_the_trip_and_beats_the_baselines(taxi_models):
    scores = open_model(taxi_models["route"]).report.scores
    mean_km = [score.mean_km for score in scores["Route network"].values()]
    assert mean_km == sorted(mean_km, reverse=True)
    assert all(mean_km[2] < scores[baseline][50].mean_km for baseline in BASELINES)


def test_with_enough_trips_every_method_is_tried_and_the_one_that_misses_least_is_kept(saved, monkeypatch):
    monkeypatch.setattr(training, "MIN_NETWORK_TRIPS", 300)
    model = open_model(workflow.train([saved(fares(310))]))
    mean_km = {
        method.title: np.mean([score.mean_km for score in model.report.scores[method.title].values()])
        for method in METHODS.values()
    }
    assert METHODS[model.predictor.method].title == min(mean_km, key=mean_km.get)
    assert [curve.train[-1] < curve.train[0] for curve in model.card.losses.values()] == [True] * 4


def test_the_latest_trips_are_held_out_whatever_the_files_order(saved):
    split = Split.of(read_whole_trips([saved(fares(100).iloc[::-1])], NO_OPTIONS))
    assert split.train.start.max() <= split.validation.start.min()
    assert split.validation.start.max() <= split.test.start.min()
    assert len(split.test) == 10


def test_the_number_of_places_follows_the_data(commuter_model, taxi_models):
    assert len(open_model(commuter_model).predictor.known.places) == 9  # three homes, offices and clubs
    assert len(open_model(taxi_models["route"]).predictor.known.places) > 50


@pytest.mark.parametrize("variant", ["routine", "route"])
def test_one_model_serves_a_fleet_in_two_cities_even_across_the_date_line(saved, variant):
    fleet = pd.concat([commutes(3, 21), commutes(3, 21, ON_THE_DATE_LINE, "Islander")])
    report = open_model(workflow.train([saved(fleet)], variant=variant)).report
    assert report.scores[report.chosen][50].mean_km < 0.3


def test_too_few_trips_are_refused_with_the_number_needed(saved):
    with pytest.raises(DriveLensError, match="takes at least 10 trips with GPS, and you have 4"):
        workflow.train([saved(commutes(1, 2))])


def test_ten_trips_of_one_driver_are_enough(saved):
    report = open_model(workflow.train([saved(commutes(1, 5))])).report
    assert report.scores[report.chosen][50].top_1 == 1


def test_a_short_history_of_trips_that_never_repeat_still_beats_staying_put_late_in_a_trip(saved):
    trips = read_whole_trips([saved(fares(240))], NO_OPTIONS)
    trips = trips[np.argsort(trips.start)]
    predictor, later = train_model(trips[:12], "simulated").predictor, trips[40:]
    seen = later.cut(0.75)
    assert length(predictor.guess(seen).point - later.position).mean() < length(seen.position - later.position).mean()


def test_a_table_of_origins_and_destinations_trains_and_its_destinations_do_not_leak(saved):
    table = ends_of(commutes(3, 28))
    past, future = table[table.start_time < "2026-03-23"], table[table.start_time >= "2026-03-23"]
    model = workflow.train([saved(past)])
    assert [evaluation.title for evaluation in model.card.evaluations] == ["At the origin", "Calibration"]
    guesses = workflow.predict(model, saved(future.assign(destination_latitude=10.0)))
    assert guesses.latitude.to_numpy() == pytest.approx(future.destination_latitude, abs=1e-3)


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds(saved):
    table = ends_of(commutes(1, 2)).assign(start_time=[46094.3, 46094.8, 46095.3, 46095.8])
    written = table.assign(start_time=pd.Timestamp("2026-03-13 07:12") + pd.to_timedelta([0, 12, 24, 36], unit="h"))
    starts = [read_whole_trips([saved(each)], NO_OPTIONS).start.tolist() for each in (table, written)]
    assert starts[0] == starts[1]


def test_a_trip_with_no_origin_still_gets_its_row(commuter_model, saved):
    table = ends_of(commutes(3, 28)).tail(3)
    table.loc[table.index[1], "origin_latitude"] = np.nan
    guesses = workflow.predict(commuter_model, saved(table)).set_index("trip_id").loc[table.trip_id]
    assert guesses.knows.tolist() == [True, False, True]


def test_a_log_without_trip_ids_is_cut_at_its_stops(saved):
    trips = commutes(2, 7)
    assert len(read_whole_trips([saved(trips.drop(columns="trip_id"))], NO_OPTIONS)) == trips.trip_id.nunique()


def test_a_last_fix_that_jumps_away_is_not_taken_for_the_destination(saved):
    trips = commutes(1, 1)
    trips.loc[trips.index[-1], "latitude"] += 3
    assert to_degrees(read_whole_trips([saved(trips)], NO_OPTIONS).position)[0].max() < 48.2


def test_a_dispatcher_is_told_where_trips_start_by_the_local_clock(commuter_model):
    demand = open_model(commuter_model).demand
    mornings = demand.where_to_wait([0, 1, 2, 3, 4], 8, 9)  # 7:00 UTC in a Bavarian March
    assert mornings.per_day.tolist() == [1, 1, 1]
    assert demand.where_to_wait([0, 1, 2, 3, 4], 7, 8).empty
    assert demand.flows[0, 2] == 21


def test_calibration_cures_overconfidence_and_a_radius_that_is_too_small():
    rng = np.random.default_rng(0)
    true = rng.uniform(0.05, 0.6, (4000, 1))
    said = true**0.25
    miss_km = rng.exponential(2, 4000)
    guesses = Guesses(None, None, said, np.ones(4000), None)
    calibration = Calibration.fit(guesses, (rng.random(true.shape) < true).astype(float), miss_km)
    assert np.abs(calibration.probabilities(said) - true).mean() < 0.03
    assert (miss_km <= calibration.radius_factor).mean() == pytest.approx(0.8, abs=0.01)


@given(st.floats(-85, 85), st.floats(-180, 180), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3))
def test_straight_lines_agree_with_distances_over_ground(latitude, longitude, north, east):
    a, b = (latitude, longitude), (latitude + north, longitude + east)
    assert 1000 * length(to_points(*a) - to_points(*b)) == pytest.approx(distance_m(*a, *b), abs=1)
    assert distance_m(*a, *to_degrees(to_points(*a))) < 0.01
