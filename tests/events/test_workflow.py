from dataclasses import replace

import numpy as np
import pytest

from drivelens.analysis import EVENT_LABELS
from drivelens.errors import DriveLensError
from drivelens.events import workflow
from drivelens.events.classifiers import new_xgboost
from drivelens.events.comparisons import PLANS
from drivelens.events.detect import detect_events
from drivelens.events.filtering import search_min_runs
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.model_files import load_checked
from drivelens.learning.registry import activate
from drivelens.learning.trees import BoostedTrees
from drivelens.motion import estimate_motion
from drivelens.simulate import Device, around_the_block, brake, cruise, simulate, turn, write_trip
from drivelens.spans import Span


def drive_with_brakes(seed, *more):
    """Brakes of 0.25 g are labelled, though no policy would count them."""
    steps = [step for _ in range(4) for step in (brake(0.25, 2), cruise(50, 5))]
    return simulate(around_the_block(), *steps, *more, device=Device(sensor_hz=10), seed=seed)


def written(folder, recording, name="trip.csv"):
    write_trip(recording, folder / name)
    return folder / name


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    return [written(folder, drive_with_brakes(seed).labelled_with_events(0.2), f"{seed}.csv") for seed in range(3)]


@pytest.fixture(scope="module")
def model(files):
    return workflow.train(files, NO_OPTIONS)


def test_a_model_reproduces_the_users_labels_on_a_new_trip(model, tmp_path):
    drive = drive_with_brakes(seed=9)
    found = workflow.predict(model, written(tmp_path, drive.recording), NO_OPTIONS)
    assert found.kind.tolist() == ["braking"] * 4
    assert found.start_s.tolist() == pytest.approx([event.start_s for event in drive.events_above(0.2)], abs=1)


def test_the_card_is_measured_on_held_out_trips_beside_a_baseline(model):
    *_, per_event, per_sample = model.card.evaluations
    assert (per_event.split, per_event.confusion.per_class().examples["braking"]) == ("3 folds by trip", 12)
    assert per_sample.baseline_confusion.accuracy > 0.9


def test_the_card_opens_on_what_scores_will_hold(model):
    by_default, by_best, labelling, _ = (one.confusion.per_class().recall["braking"] for one in model.card.evaluations)
    assert (by_default, by_best, labelling) == (0, 1, 1)
    assert any("0 of your 12 labelled events" in limit for limit in model.card.limits)


def test_the_card_warns_of_a_class_that_too_few_trips_hold(files, tmp_path):
    bends = drive_with_brakes(7, turn(90, 0.5), cruise(), turn(-90, 0.5), cruise()).labelled_with_events(0.2)
    limits = workflow.train([*files, written(tmp_path, bends)], NO_OPTIONS).card.limits
    assert [limit.partition(" labelled")[0] for limit in limits if "Label it" in limit] == ["Only 1 trip had cornering"]


def test_a_single_trip_is_split_by_time(files):
    assert workflow.evaluate(files[:1], NO_OPTIONS)[0].split == "4 folds by time"


def test_an_active_model_does_not_hide_the_kinds_that_it_never_learned(model):
    activate("events", model)
    motion = estimate_motion(drive_with_brakes(5, turn(90, 0.6), cruise()).recording)
    assert {event.kind for event in detect_events(motion) if event.real} == {"braking", "cornering"}


@pytest.mark.filterwarnings("ignore:n_components")
def test_every_comparison_runs_on_the_users_labels(files):
    comparisons = workflow.compare(files[:2], NO_OPTIONS)
    assert {one.title: list(one.figures) for one in comparisons} == {title: list(plan) for title, plan in PLANS.items()}
    assert comparisons[0].figures["XGBoost"]["F1"] > 0.8


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([Span("normal", 0, 50)], "two classes"),
        ([Span("braking", 10, 12)], "Too few examples"),
        ([Span("drifting", 10, 12)], "unknown label “drifting”"),
        ([], "has no labels"),
    ],
)
def test_labels_that_cannot_train_get_their_cause(tmp_path, labels, cause):
    path = written(tmp_path, replace(drive_with_brakes(0).recording, labels=tuple(labels)))
    with pytest.raises(DriveLensError, match=cause):
        workflow.train([path], NO_OPTIONS)


def test_a_model_whose_trees_lead_nowhere_is_refused(model, tmp_path):
    replace(model, arrays=model.arrays | {"children": model.arrays["children"] + 1}).save(tmp_path / "bad.model")
    with pytest.raises(DriveLensError, match=r"bad\.model is damaged"):
        load_checked(tmp_path / "bad.model", "events", workflow.check)


def test_the_filter_is_long_enough_for_blips_and_short_enough_for_events():
    time, classes = np.arange(600) / 10, np.zeros(600, int)
    classes[100:114] = classes[300:307] = EVENT_LABELS.index("braking")
    min_runs = search_min_runs([(time, np.eye(len(EVENT_LABELS))[classes], [Span("braking", 10, 11.4)])])
    assert 7 < min_runs["braking"] <= 14


@pytest.mark.parametrize("classes", [2, 4])
def test_saved_trees_predict_what_xgboost_does(classes):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 6)).astype(np.float32)
    targets = np.digitize(rows[:, 0] + rows[:, 1] ** 2, [0.5, 1, 2][: classes - 1])
    rows[rng.random(rows.shape) < 0.1] = np.nan
    classifier = new_xgboost(classes).fit(rows, targets)
    assert BoostedTrees.of_xgboost(classifier).predict_proba(rows) == pytest.approx(
        classifier.predict_proba(rows), abs=1e-5
    )
