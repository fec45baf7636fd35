"""What docs/python.md promises."""

import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import drivelens
from drivelens.learning.families import Model
from drivelens.learning.labelled_trips import labelled_trips_of
from drivelens.learning.registry import shipped_model
from drivelens.maneuvers.evaluation import evaluations_of
from drivelens.simulate import brake, cruise, random_drive, simulate, trip_table
from drivelens.simulate.journeys import commutes

SETTINGS = """
units = "imperial"
[thresholds_g]
braking = 0.6
[thresholds_g.truck]
braking = 0.2
[weights]
speeding = 0
"""


@pytest.fixture(scope="module")
def log():
    table = trip_table(simulate(cruise(kmh=60), brake(g=0.5), cruise(kmh=40)).recording)
    return table.assign(time=pd.to_datetime(table["time"], unit="s", utc=True).dt.round("ms"))


@pytest.mark.parametrize(
    "shape",
    [
        lambda log: log,
        lambda log: log.set_index("time"),
        lambda log: log.set_index("time", drop=False),
        lambda log: log.set_index("time").rename_axis(None).tz_convert("Asia/Tokyo"),
        lambda log: log.astype(object),
        lambda log: log.convert_dtypes(),
        lambda log: log.assign(note=[1, "a"] + [None] * (len(log) - 2)).rename(columns={"note": 7}),
        lambda log: log.assign(vehicle_id=pd.Categorical(["Van"] * len(log))).set_index(["vehicle_id", "time"]),
    ],
)
def test_a_data_frame_gives_what_its_file_gives(log, shape, tmp_path):
    log.to_csv(tmp_path / "log.csv", index=False)
    from_file, from_frame = drivelens.analyze(tmp_path / "log.csv"), drivelens.analyze(shape(log))
    assert from_frame.events["kind"].tolist() == ["braking"]
    pd.testing.assert_frame_equal(from_frame.events, from_file.events)
    assert from_frame.trips["start"].equals(from_file.trips["start"])


def test_durations_are_seconds_from_the_start(log):
    report = drivelens.analyze(log.assign(time=log["time"] - log["time"][0]))
    assert report.events["start_s"].equals(drivelens.analyze(log).events["start_s"])


def test_a_data_frame_that_is_no_log_is_refused_by_its_fault(log):
    with pytest.raises(drivelens.DriveLensError, match="two columns called “speed”"):
        drivelens.analyze(pd.concat([log, log["speed"]], axis=1))
    for frame in log.drop(columns="time"), log[:0], pd.DataFrame():
        with pytest.raises(drivelens.DriveLensError, match="DataFrame"):
            drivelens.analyze(frame)


def test_a_policy_is_the_same_as_a_file_as_keywords_and_as_a_dictionary(log, tmp_path):
    (tmp_path / "policy.toml").write_text(SETTINGS)
    settings = tomllib.loads(SETTINGS)
    for policy in tmp_path / "policy.toml", drivelens.Policy(**settings), settings:
        assert drivelens.analyze(log, policy).events.empty
        assert "braking" in drivelens.analyze(log, policy, "truck").events["kind"].tolist()


def test_a_report_prints_briefly(log):
    header, trip = repr(drivelens.analyze(log)).splitlines()
    assert header.endswith("1 trip")
    assert "score" in trip
    assert "1 braking" in trip
    many = str(drivelens.analyze(commutes(2, 14))).splitlines()
    assert len(many) == 12
    assert "not measurable: braking" in many[1]


def test_results_have_one_row_for_each_method_with_the_number_of_cases():
    trips = labelled_trips_of(random_drive(0, 4).labelled_with_maneuvers())
    evaluations = evaluations_of(trips, [list(trip.labels) for trip in trips], "yours", "")
    shipped = shipped_model("maneuvers")
    results = Model(replace(shipped, card=shipped.card.model_copy(update={"evaluations": evaluations}))).results
    assert len(results) == 2 * len(evaluations)
    assert (results["cases"] > 0).all()


def test_a_saved_model_predicts_as_it_did(tmp_path):
    trips = commutes(2, 14)
    model = drivelens.train("destination", trips, "routine")
    model.save(tmp_path / "my.model")
    under_way = trips.groupby("trip_id").head(3)
    assert (
        drivelens.load_model("destination", tmp_path / "my.model").predict(under_way).equals(model.predict(under_way))
    )
    half_way = model.results.loc["50% seen", "mean km"]
    assert half_way["Personal routine"] < half_way["Stay where you are"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("lanes", "x.csv"), "use events, "), (("events", "x.csv", "deep"), "use wide, "), (("events", []), "nothing")],
)
def test_a_wrong_call_names_the_right_one(arguments, cause):
    with pytest.raises(drivelens.DriveLensError, match=cause):
        drivelens.train(*arguments)


@pytest.mark.parametrize("fuzzy", [True, False])
def test_the_networks_rules_alone_give_its_scores_and_its_curves_tell_signal_from_noise(fuzzy):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(900, 2)), columns=["eyes", "noise"])
    levels = np.digitize(table["eyes"], [-0.5, 0.5])
    network = drivelens.FQHNN(fuzzy=fuzzy).fit(table[:600], levels[:600])

    rules, example, scores = network.rules(), table.iloc[700], np.zeros(3)
    for (name, _), rule in rules.iterrows():
        value, corners = example[name], rule["if"].clip(-1e9, 1e9)
        membership = np.interp(value, corners, [0, 1, 0]) if fuzzy else corners["low"] < value <= corners["high"]
        scores += membership * rule["then"].to_numpy()
    assert scores == pytest.approx(network.decision_function(table[700:701])[0], abs=1e-6)

    curves = network.curves(table[600:], levels[600:])
    assert curves.idxmax(axis=1).drop_duplicates().tolist() == [0, 1, 2]
    assert network.correlation_ratio(table[600:], levels[600:]) > 0.7
    assert network.correlation_ratio(table[600:], rng.permutation(levels[600:])) < 0.05
