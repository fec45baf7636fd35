import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from drivelens.destination import workflow
from drivelens.destination.model import open_model
from drivelens.destination.reading import read_whole_trips
from drivelens.destination.thesis import shift_so_far
from drivelens.errors import DriveLensError
from drivelens.geodesy import distance_m
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.model_files import load_checked
from drivelens.simulate.journeys import commutes, fares

VARIANTS = ["route", "routine", "thesis-distance"]


def fourth_week(**where):
    trips = commutes(drivers=3, days=28, **where)
    return trips[trips.time >= "2026-03-23"]


def later_rides():
    rides = fares(600)
    return rides[rides.trip_id.isin(rides.trip_id.unique()[500:])]


def first_fixes(trips, count=1):
    return trips.groupby("trip_id").head(count)


def misses_m(guesses, trips):
    ends = trips.groupby("trip_id").last().loc[guesses.trip_id]
    return distance_m(*guesses[["latitude", "longitude"]].to_numpy().T, *ends[["latitude", "longitude"]].to_numpy().T)


def test_three_weeks_teach_each_drivers_routine_with_its_wednesday_club(commuter_model, saved):
    guesses = workflow.predict(commuter_model, saved(first_fixes(fourth_week())))
    assert guesses.knows.all()
    assert len(guesses) == fourth_week().trip_id.nunique()
    assert misses_m(guesses, fourth_week()).max() < 100
    assert guesses.place_1_probability.min() > 0.7


def test_the_road_taken_outweighs_the_hour(commuter_model, saved):
    trips = fourth_week()
    to_the_club = trips[trips.groupby("trip_id").time.transform("min").dt.hour == 16]
    when_they_go_home = to_the_club.assign(time=to_the_club.time + pd.Timedelta(days=1, hours=3))
    most_of_the_way = when_they_go_home.groupby("trip_id").head(-2)
    at_first = workflow.predict(commuter_model, saved(first_fixes(when_they_go_home)))
    later = workflow.predict(commuter_model, saved(most_of_the_way))
    assert np.median(misses_m(at_first, to_the_club)) > 1000
    assert np.median(misses_m(later, to_the_club)) < 200


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_prediction_cannot_see_later_fixes(taxi_models, saved, variant):
    """Evaluation and the slider cut whole trips, whose later fixes are still in memory."""
    predictor = open_model(taxi_models[variant]).predictor
    seen = read_whole_trips([saved(later_rides())], NO_OPTIONS).cut(0.4)
    unseen = np.ones(len(seen.clock), bool)
    for first, last in zip(seen.first, seen.last, strict=True):
        unseen[first : last + 1] = False
    blinded = replace(seen, points=np.where(unseen[:, None], np.nan, seen.points))
    pd.testing.assert_frame_equal(predictor.table(blinded), predictor.table(seen))

    rides = later_rides()
    start, end = (rides.groupby("trip_id").time.transform(which) for which in ("min", "max"))
    from_a_short_file = workflow.predict(taxi_models[variant], saved(rides[rides.time <= start + 0.4 * (end - start)]))
    from_a_short_file = from_a_short_file.set_index("trip_id").loc[seen.trip_id]
    assert from_a_short_file.latitude.to_numpy() == pytest.approx(predictor.table(seen).latitude, abs=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_prediction_cannot_see_later_trips_or_how_far_the_others_have_come(taxi_models, saved, variant):
    rides = later_rides()
    watched = rides.trip_id.unique()[50]
    earlier = rides[rides.trip_id.isin(rides.trip_id.unique()[:50])]
    alone = pd.concat([earlier, rides[rides.trip_id == watched].head(3)])
    answers = [
        workflow.predict(taxi_models[variant], saved(table)).set_index("trip_id").loc[[watched]]
        for table in (alone, first_fixes(rides, 3))
    ]
    pd.testing.assert_frame_equal(*answers, atol=2e-4, rtol=0)


def test_a_routine_consults_only_trips_that_ended_before_this_one(commuter_model, saved):
    trips = commutes(drivers=3, days=1)
    guesses = workflow.predict(commuter_model, saved(first_fixes(trips)))
    assert set(guesses.doubt) == {"too little history"}
    assert np.median(misses_m(guesses, trips)) > 1000  # though the model holds these very trips


def test_the_thesis_network_reads_the_shifts_last_five_trips(saved):
    rides = read_whole_trips([saved(fares(40))], NO_OPTIONS)
    one_cab = rides[rides.driver == "Cab 1"]
    after_a_night = replace(one_cab, start=one_cab.start + 8 * 3600 * (np.arange(8) >= 6))
    assert shift_so_far(after_a_night)[[1, 5, 7]].tolist() == [[-1, -1, -1, 0, 1], [1, 2, 3, 4, 5], [-1, -1, -1, 6, 7]]


def test_it_does_not_know_a_new_driver_but_still_gives_a_point(commuter_model, saved):
    guesses = workflow.predict(commuter_model, saved(first_fixes(fourth_week(name="Newcomer"))))
    assert set(guesses.doubt) == {"too little history"}
    assert guesses[["latitude", "longitude"]].notna().all(axis=None)
    assert guesses[["radius_km", "place_1_latitude", "place_1_probability"]].isna().all(axis=None)


@pytest.mark.parametrize("variant", VARIANTS)
def test_it_does_not_know_in_another_city_and_points_at_the_vehicle(taxi_models, saved, variant):
    abroad = first_fixes(fares(5, city=(-33.9, 151.2)), 2)
    guesses = workflow.predict(taxi_models[variant], saved(abroad))
    assert not guesses.knows.any()
    assert set(guesses.doubt) == {"origin far from anything seen"}
    assert misses_m(guesses, abroad).max() < 1


def test_probabilities_are_in_order_and_never_add_up_to_certainty(taxi_models, saved):
    guesses = workflow.predict(taxi_models["route"], saved(later_rides()))
    probabilities = guesses.filter(like="probability").to_numpy()
    assert (np.diff(probabilities) <= 0).all()
    assert (probabilities.sum(axis=1) < 1).all()


def test_a_routine_that_was_saved_with_thirteen_clues_still_predicts(commuter_model, saved):
    older = commuter_model.arrays | {"weights/clues": commuter_model.arrays["weights/clues"][:, :13]}
    guesses = workflow.predict(replace(commuter_model, arrays=older), saved(first_fixes(fourth_week())))
    assert misses_m(guesses, fourth_week()).max() < 100


def test_a_damaged_model_is_refused(commuter_model, tmp_path):
    replace(commuter_model, arrays=commuter_model.arrays | {"weights/clues": np.zeros(3)}).save(tmp_path / "model")
    with pytest.raises(DriveLensError, match="damaged"):
        load_checked(tmp_path / "model", "destination", workflow.check)


def test_the_command_line_predicts_with_no_training_library(taxi_models, saved, tmp_path):
    taxi_models["route"].save(tmp_path / "model")
    script = (
        "import atexit, sys; from drivelens.cli import main;"
        "atexit.register(lambda: print(sorted({'jax', 'sklearn'} & set(sys.modules)))); main()"
    )
    command = [
        "destination",
        "predict",
        tmp_path / "model",
        saved(later_rides().head(1)),
        "--out",
        tmp_path / "out.csv",
    ]
    done = subprocess.run([sys.executable, "-c", script, *command], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [f"Wrote 1 row to {tmp_path / 'out.csv'}.", "[]"]
    assert pd.read_csv(tmp_path / "out.csv").trip_id.tolist() == ["Cab-500"]
