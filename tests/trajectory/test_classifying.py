import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from typer.testing import CliRunner

from drivelens.cli.app import app
from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.model_files import load_checked, load_model
from drivelens.learning.registry import shipped_model
from drivelens.paths import BUNDLE
from drivelens.trajectory import workflow
from drivelens.trajectory.answers import classify
from drivelens.trajectory.classifier import SCORES
from drivelens.trajectory.extras import EXTRA_NAMES
from drivelens.trajectory.features import PAPER_NAMES
from drivelens.trajectory.fitting import FITS, trees_of_forest
from drivelens.trajectory.folds import NO_BETTER_THAN_CHANCE, make_folds, usable
from drivelens.trajectory.study import Study, beats_chance
from drivelens.trajectory.tracks import Tracks, read_tracks, tracks_of
from drivelens.trajectory.training import train_classifier
from tests.trajectory.tracks import along, fleet


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def run(*arguments):
    return CliRunner().invoke(app, ["trajectory", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ships")
    report = run("train", saved(fleet(), folder / "ships.csv"), "--out", folder / "ships.model", "--variant", "average")
    assert "always the commonest class" in report
    assert "Learned from 20 tracks: 10 ferry, 10 trawler.\n- It knows only these classes." in report
    return folder / "ships.model"


@pytest.fixture(scope="module")
def model(model_path):
    return load_model(model_path, "trajectory")


def test_new_ships_are_classified_with_probabilities_and_reasons(model_path, tmp_path):
    new = fleet(seed=1)
    run("predict", model_path, saved(new.drop(columns="label"), tmp_path / "new.csv"), "--out", tmp_path / "out.csv")
    answers = pd.read_csv(tmp_path / "out.csv", dtype={"trajectory_id": str}).set_index("trajectory_id")
    assert answers["label"].to_dict() == new.groupby("trajectory_id")["label"].first().to_dict()
    assert list(answers.filter(like="probability of").sum(axis=1)) == pytest.approx([1] * 20, abs=1e-3)
    assert answers["because"].str.contains(r": .* is (?:high|low) \(").all()


def test_predicting_loads_no_library_that_could_unpickle(model_path, tmp_path):
    arguments = ["trajectory", "predict", model_path, saved(fleet(), tmp_path / "new.csv"), "--out", tmp_path / "out"]
    script = (
        f"import sys; from drivelens.cli.app import app; app({list(map(str, arguments))}, standalone_mode=False);"
        "assert not {'sklearn', 'xgboost', 'joblib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_gpx_file_is_one_track_and_a_car_is_no_ship(model):
    answers = workflow.predict(model, BUNDLE / "sample_data" / "tracker_trip.gpx", NO_OPTIONS)
    assert answers["because"].tolist() == ["unlike anything the model learned from"]


def test_a_track_of_two_fixes_gets_no_guess(model):
    answers = classify(model, tracks_of(fleet().iloc[39:]))
    assert answers["label"].isna().tolist() == [True] + [False] * 19
    assert answers["because"][0] == "fewer than 3 fixes"


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("classes", [2, 3])
def test_each_classifier_learns_from_its_arrays_alone(name, classes):
    rng = np.random.default_rng(0)
    labels = np.arange(120) % classes
    rows = rng.normal(size=(120, 6)) + 5 * (np.eye(6)[labels] - 0.5)
    guesses = SCORES[name](FITS[name](rows[:60], labels[:60]), rows[60:]).argmax(axis=1)
    assert np.mean(guesses == labels[60:]) > 0.9


def test_a_stored_forest_votes_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    forest = RandomForestClassifier(10, random_state=0).fit(rng.integers(0, 5, (200, 4)), rng.integers(0, 3, 200))
    rows = rng.integers(0, 9, (300, 4)) / 2  # many lie exactly on a threshold
    scores, votes = np.log(trees_of_forest(forest).predict_proba(rows)), forest.predict_proba(rows)
    assert scores - scores[:, :1] == pytest.approx(votes - votes[:, :1], abs=1e-5)


def test_classes_that_move_alike_are_no_better_than_chance(model):
    tracks = tracks_of(fleet([("even", 100, 30), ("odd", 100, 30)]))
    lucky = train_classifier(tracks)
    assert (beats_chance(lucky), beats_chance(model)) == (False, True)
    assert [NO_BETTER_THAN_CHANCE in each.card.limits for each in (lucky, model)] == [True, False]


def renamed(table, prefix):
    return table.assign(trajectory_id=prefix + table["trajectory_id"])


def test_how_long_a_class_was_recorded_does_not_give_it_away():
    brief, long = fleet([("brief", 100, 30)], 20, steps=40), fleet([("long", 100, 30)], 20, seed=1, steps=160)
    assert not beats_chance(train_classifier(tracks_of(pd.concat([brief, renamed(long, "x")]))))


def test_a_track_that_is_logged_more_sparsely_keeps_its_class():
    """Over longer steps, a weaving boat seems as slow as the other kind."""
    kinds = [("fast", 100, 70), ("slow", 65, 70)]
    model = train_classifier(tracks_of(fleet(kinds, steps=160)), "forest")
    sparse = tracks_of(fleet(kinds, seed=1, steps=160).groupby("trajectory_id").nth(slice(None, None, 4)))
    assert (classify(model, sparse)["label"] == sparse.about["label"]).mean() >= 0.85


def test_a_shorter_track_is_trusted_less(model):
    new = fleet(seed=1)
    whole, start = (classify(model, tracks_of(table)) for table in (new, new.groupby("trajectory_id").head(10)))
    assert (start["label"] == whole["label"]).mean() > 0.9
    assert start["probability"].mean() < whole["probability"].mean()


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (fleet(seed=1, steps=4), "too short: the model needs at least 80 s"),
        (fleet(seed=1).groupby("trajectory_id").nth(slice(None, None, 8)), "too sparse"),
        (fleet([("aircraft", 2000, 1)]), "unlike anything"),
    ],
)
def test_a_track_that_the_model_cannot_judge_gets_the_reason_and_no_class(model, table, reason):
    answers = classify(model, tracks_of(table))
    assert answers[["label", "probability"]].isna().all(axis=None)
    assert answers["because"].str.startswith(reason).all()


def test_a_model_file_that_knows_no_pieces_still_judges_whole_tracks(model):
    first_format = replace(model, settings={name: each for name, each in model.settings.items() if name != "scope"})
    workflow.check(first_format)
    assert classify(first_format, tracks_of(fleet(seed=1)))["label"].tolist() == ["ferry"] * 10 + ["trawler"] * 10


def test_a_model_file_that_knows_fewer_features_is_given_only_those():
    shipped, known = shipped_model("sample_tracks"), len(PAPER_NAMES + EXTRA_NAMES)
    arrays = {name: shipped.arrays[name][:known] for name in ("knots", "linear-svm/weights", "linear-svm/bias")}
    settings = {"features": shipped.settings["features"][:known], "sharpness": {"linear-svm": 1.0}}
    earlier, study = replace(shipped, settings=shipped.settings | settings, arrays=arrays), Study.of_sample()
    workflow.check(earlier)
    tracks = study.tracks[np.arange(0, len(study.tracks), 20)]
    weights = shipped.arrays["linear-svm/weights"].copy()
    weights[known:] = 0
    knots = {"knots": shipped.arrays["knots"], "linear-svm/weights": weights}
    all_features = earlier.settings | {"features": shipped.settings["features"]}
    padded = replace(earlier, settings=all_features, arrays=arrays | knots)
    labels = classify(earlier, tracks)["label"]
    assert labels.nunique() > 2
    assert labels.equals(classify(padded, tracks)["label"])


def test_a_track_that_is_uploaded_twice_or_again_in_part_is_learned_once():
    table = fleet()
    again = [renamed(table, "copy"), renamed(table.groupby("trajectory_id").tail(15), "end")]
    once = usable(tracks_of(pd.concat([again[1], table, again[0]])))
    assert once.about["trajectory_id"].tolist() == table["trajectory_id"].unique().tolist()
    with pytest.raises(DriveLensError, match='"010" and "copy010" hold the same fixes, labelled "trawler" and "ferry"'):
        usable(tracks_of(pd.concat([table, again[0].assign(label="ferry")])))


@pytest.mark.parametrize(("decimals", "hours"), [(4, 0), (5, 0), (6, 5.5), (5, -24)])
def test_a_copy_is_known_with_rounded_positions_or_in_another_time_zone(decimals, hours):
    table = fleet()
    again = renamed(table, "copy").round({"latitude": decimals, "longitude": decimals})
    again["time"] += pd.Timedelta(hours=hours)
    assert len(usable(tracks_of(pd.concat([table, again])))) == 20


def test_buses_on_one_route_and_timetable_are_no_copies():
    rng = np.random.default_rng(0)
    buses = [along(rng.uniform(0, 20, 300), interval_s=1) for _ in range(30)]
    about = pd.DataFrame({"trajectory_id": map(str, range(30)), "label": "bus"})
    assert len(usable(Tracks(buses, about))) == 30


def test_no_vessel_is_in_both_training_and_test():
    table = fleet(each=12)
    tracks = tracks_of(table.assign(vehicle_id=(table["trajectory_id"].astype(int) // 3).astype(str)))
    folds, vessel = make_folds(tracks), tracks.about["vehicle_id"]
    assert folds.description.endswith("by vehicle")
    assert all(set(vessel[train]).isdisjoint(vessel[test]) for train, test in folds.splits)


def relabelled(table, rows, label):
    return table.assign(label=table["label"].mask(rows, label))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.assign(label="ferry"), 'Every track is labelled "ferry"'),
        (lambda table: relabelled(table, table["trajectory_id"] < "002", "yacht"), '"yacht" has 2'),
        (lambda table: relabelled(table, table.index == 50, "tug"), 'Track "001" .* two labels, "ferry" and "tug"'),
        (lambda table: table.drop(columns="label"), "No track has a label"),
        (lambda table: table.drop(columns="latitude"), "latitude"),
        (lambda table: table.assign(vehicle_id=table["label"]), "come from too few vehicles"),
        (lambda table: table.assign(trajectory_id=table.index), "No labelled track has 3 fixes"),
        (lambda table: table.assign(trajectory_id=table["trajectory_id"].mask(table.index == 7)), "on 1 of its rows"),
        (lambda table: table.assign(latitude=54.0, longitude=3.0), "move alike, or not at all"),
    ],
)
def test_tracks_that_cannot_be_learned_from_are_refused_by_name(spoil, message, tmp_path):
    with pytest.raises(DriveLensError, match=message):
        workflow.train([saved(spoil(fleet()), tmp_path / "ships.csv")], NO_OPTIONS)


def test_a_file_as_people_save_it_gives_the_same_tracks(tmp_path):
    table = fleet()
    untidy = table.assign(label=table["label"].mask(table["trajectory_id"].duplicated()))  # labelled only once
    untidy = pd.concat([untidy, untidy[:5]]).sample(frac=1, random_state=0)
    untidy.set_axis(["Track ID", "Timestamp", "Lat", "Lon", "Label"], axis=1).to_csv(
        tmp_path / "untidy.csv", sep=";", decimal=",", index=False
    )
    clean, read = (
        read_tracks([path]).to_table() for path in (saved(table, tmp_path / "a.csv"), tmp_path / "untidy.csv")
    )
    pd.testing.assert_frame_equal(
        *(each.sort_values(["trajectory_id", "time"], ignore_index=True) for each in (clean, read))
    )


def test_two_files_with_the_same_ids_stay_apart_and_share_their_classes(tmp_path):
    shouted = fleet().assign(label=lambda table: table["label"].str.upper())
    tracks = read_tracks([saved(fleet(), tmp_path / "may.csv"), saved(shouted, tmp_path / "june.csv")])
    assert tracks.about["trajectory_id"][[0, 20]].tolist() == ["may.csv: 000", "june.csv: 000"]
    assert tracks.about["label"].value_counts().to_dict() == {"ferry": 20, "trawler": 20}


@pytest.mark.parametrize(
    "damage",
    [
        {"arrays": {"forest/children": np.full((3, 3), 10**6, np.int32)}},
        {"arrays": {"linear-svm/weights": np.zeros((5, 2))}},
        {"arrays": {"rbf-svm/bias": np.full(2, np.nan)}},
        {"settings": {"classes": ["ferry"]}},
        {"settings": {"interval_s": 0}},
        {"settings": {"scope": {"piece_steps": 1e-9}}},
        {"settings": {"scope": {"trust": [1, 2]}}},
        {"settings": {"sharpness": {"os.system": 1}}},
        {"settings": {"features": ["speed"]}},
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(model, damage, tmp_path):
    replace(model, **{part: getattr(model, part) | change for part, change in damage.items()}).save(tmp_path / "bad")
    with pytest.raises(DriveLensError, match=r"damaged|other features"):
        load_checked(tmp_path / "bad", "trajectory", workflow.check)


def test_a_model_of_ships_cannot_judge_a_fleet(model):
    assert workflow.model_name(model) is None


def test_real_animals_are_told_apart_by_movement(real_data):
    (evaluation,) = workflow.evaluate([real_data / "trajectories" / "animals.csv.gz"], NO_OPTIONS)
    assert evaluation.confusion.accuracy > 0.85
