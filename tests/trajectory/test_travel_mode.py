from dataclasses import replace

import numpy as np
import pytest

from drivelens.ingest import NO_OPTIONS, read_file
from drivelens.learning.registry import shipped_model
from drivelens.motion.trips import find_trips
from drivelens.recording import NO_FIXES
from drivelens.simulate import TRACKER, accelerate, cruise, simulate, stop, wait
from drivelens.simulate.fleet import planned_trips
from drivelens.simulate.travel import travel
from drivelens.trajectory.answers import classify
from drivelens.trajectory.study import Study
from drivelens.trajectory.travel_mode import suggest_modes
from drivelens.units import G
from tests.trajectory.tracks import along


def suggested(tracks):
    return [suggestion and suggestion.mode for suggestion in suggest_modes(tracks)]


def unseen(mode, interval_s, count=12):
    """The sample set uses another seed."""
    return [travel(mode, np.random.default_rng([1, number]), interval_s) for number in range(count)]


@pytest.mark.parametrize("interval_s", [1, 20])
@pytest.mark.parametrize(("mode", "at_least"), [("walk", 11), ("bicycle", 10)])
def test_trips_that_were_not_driven_are_doubted(mode, at_least, interval_s):
    modes = suggested(unseen(mode, interval_s))
    assert modes.count(mode) >= at_least
    assert set(modes) <= {mode, None}


def runs_between_halts(g):
    steps = [step for _ in range(4) for step in (accelerate(g, 26 / (g * G)), wait(90), stop(40, g=g))]
    return simulate(*steps, device=TRACKER).recording.fixes


def test_a_train_is_doubted_and_a_car_that_halts_as_often_is_not():
    assert suggested([runs_between_halts(g=0.07), runs_between_halts(g=0.25)]) == ["train", None]


def test_a_long_crawl_does_not_hide_one_fast_stretch():
    crawl = cruise(kmh=20, seconds=900)
    slow, mixed = (simulate(*steps, device=TRACKER).recording.fixes for steps in ([crawl], [crawl, cruise(80, 15)]))
    assert suggested([slow, mixed]) == ["bicycle", None]


def test_a_few_sparse_fixes_of_a_crawl_are_not_a_walk():
    assert suggested([along([45] * steps, interval_s=30) for steps in (6, 20)]) == [None, "walk"]


def test_an_uneven_slow_trip_is_a_ride_only_when_it_is_long():
    surges = [65] * 12 + [65 * 1.55] * 5  # metres in 15 s: 16 km/h, then 24
    assert suggested([along(surges * times, interval_s=15) for times in (1, 3)]) == [None, "bicycle"]


def test_a_users_model_takes_the_place_of_the_rules():
    modes = suggest_modes(unseen("bus", 15) + unseen("car", 15), shipped_model("sample_tracks"))
    assert "bus" in {each.mode for each in modes[:12] if each}
    assert not any(modes[12:])


def test_the_sample_fleet_is_not_doubted():
    assert set(suggested([plan.drive().recording.fixes for plan in planned_trips()[::8]])) == {None}


def test_nothing_is_said_where_the_log_cannot_tell():
    rng = np.random.default_rng(0)
    walk = along(rng.normal(14, 1, 90), rng.normal(0, 8, 90))
    speed_only = replace(walk, latitude=np.full(91, np.nan))
    assert suggested([walk, walk[::6], walk[:12], speed_only, NO_FIXES]) == ["walk"] + [None] * 4


def test_the_sample_set_is_what_the_shipped_model_learned_from():
    study = Study.of_sample()
    assert study.confusion == study.model.card.evaluations[-1].confusion
    assert (classify(study.model, study.tracks)["label"] == study.tracks.about["label"]).mean() > 0.9


def test_real_drives_are_seldom_doubted(real_data):
    paths = [*real_data.glob("drives/*/phone.csv.gz"), real_data / "exports" / "porto_taxi.csv"]
    recordings = [recording for path in paths for recording in read_file(path, NO_OPTIONS).recordings]
    trips = [trip.fixes for recording in recordings for trip in find_trips(recording)[0]]
    assert len(trips) > 90
    assert suggested(trips).count(None) >= 0.98 * len(trips)
