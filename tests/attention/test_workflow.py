"""Learning from users' tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from drivelens.attention import workflow
from drivelens.attention.training.comparison import BASELINE
from drivelens.attention.training.neurosky import label_session, read_attention_log, read_attention_logs
from drivelens.attention.training.simulated import any_session, simulate_session
from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.model_files import load_checked
from drivelens.simulate.faces import Act


def blink_table(people=6, seed=0):
    rng = np.random.default_rng(seed)
    return pd.concat(
        pd.DataFrame({"duration": rng.normal(slowing, 1, 40), "amplitude": rng.normal(size=40)}).assign(
            driver_id=f"d{person}", recording_id=f"0{person}{slowing}", label=label
        )
        for person in range(people)
        for label, slowing in (("high", 0), ("medium", 2), ("low", 4))
    )


def written(table, path, **options):
    table.to_csv(path, index=False, **options)
    return path


@pytest.mark.parametrize("variant", workflow.VARIANTS)
def test_a_trained_model_labels_new_peoples_recordings(tmp_path, variant):
    workflow.train([written(blink_table(), tmp_path / "a.csv")], NO_OPTIONS, variant).save(tmp_path / "model")
    model, unseen = load_checked(tmp_path / "model", "attention", workflow.check), blink_table(2, seed=1)
    found = workflow.predict(model, written(unseen.drop(columns="label"), tmp_path / "b.csv"), NO_OPTIONS)
    assert found.to_numpy().tolist() == unseen[["recording_id", "label"]].drop_duplicates().to_numpy().tolist()
    (evaluation,) = model.card.evaluations
    assert evaluation.split.startswith("by person")
    assert evaluation.baseline.startswith("Logistic regression")
    assert evaluation.confusion.accuracy > 0.9
    assert evaluation.baseline_confusion.accuracy > 0.6  # chance is a third
    assert workflow.model_name(model) == "fatigue"


def test_a_column_that_repeats_the_label_in_figures_is_warned_of(tmp_path):
    table = blink_table()
    table["state"] = table["label"].map({"high": 0, "medium": 5, "low": 10})
    (warning,) = workflow.train([written(table, tmp_path / "a.csv")], NO_OPTIONS, "paper").card.limits
    assert "“state” never changes" in warning


def test_labels_that_mean_nothing_score_no_better_than_chance(tmp_path):
    """Each recording has an offset of its own, which a split that mixed its rows would learn."""
    table = blink_table(12)
    offsets = dict(zip(table["recording_id"].unique(), np.random.default_rng(0).normal(0, 9, 36), strict=True))
    table["duration"] = table["recording_id"].map(offsets) + table["amplitude"]
    (evaluation,) = workflow.evaluate([written(table, tmp_path / "a.csv")], NO_OPTIONS)
    assert evaluation.confusion.accuracy < 0.55


def test_a_medium_level_that_lies_beyond_low_is_still_learned(tmp_path):
    table = blink_table().replace({"label": {"medium": "low", "low": "medium"}})
    (evaluation,) = workflow.evaluate([written(table, tmp_path / "a.csv")], NO_OPTIONS)
    assert evaluation.confusion.accuracy > 0.9


def test_one_persons_session_is_split_by_time_and_can_judge_readiness(tmp_path):
    model = workflow.train(
        [written(any_session(1, minutes=8).table().iloc[:, [0, 1, 2, 3, -1]], tmp_path / "a.csv")], NO_OPTIONS
    )
    assert model.card.evaluations[0].split.startswith("by time")
    assert workflow.model_name(model) == "readiness"


def test_the_comparison_covers_four_windows_and_three_methods(tmp_path):
    comparisons = workflow.compare([written(blink_table(), tmp_path / "a.csv")], NO_OPTIONS)
    assert [comparison.title for comparison in comparisons] == [f"{rows} row windows" for rows in (5, 10, 15, 20)]
    figures = dict(comparisons[-1].figures)
    assert list(figures) == ["FQHNN, paper's form", "FQHNN, improved", "LSTM", BASELINE]
    assert figures.pop(BASELINE)["kappa"] == 0
    assert min(row["kappa"] for row in figures.values()) > 0.4


def test_a_spreadsheets_spelling_gives_the_same_model(tmp_path):
    table = blink_table(3).round(4)
    typed = table.assign(label=table["label"].str.upper()).rename(columns=str.title)
    files = written(table, tmp_path / "a.csv"), written(typed, tmp_path / "b.csv", sep=";", decimal=",")
    plain, other = (workflow.train([path], NO_OPTIONS, "paper") for path in files)
    assert other.arrays["cross"] == pytest.approx(plain.arrays["cross"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.replace("medium", "sleepy"), "label 'sleepy'"),
        (lambda table: table.assign(label="high"), "at least two"),
        (lambda table: table.drop(columns="label"), "label"),
        (lambda table: table.drop(columns=["duration", "amplitude"]), "0 numeric columns"),
        (lambda table: table.assign(duration=["1..2", *table["duration"].iloc[1:]]), "1..2"),
    ],
)
def test_a_table_that_cannot_be_learned_from_names_the_cause(tmp_path, spoil, message):
    with pytest.raises(DriveLensError, match=message):
        workflow.train([written(spoil(blink_table(2)), tmp_path / "a.csv")], NO_OPTIONS)


def test_a_model_whose_arrays_do_not_fit_is_refused(tmp_path):
    model = workflow.train([written(blink_table(2), tmp_path / "a.csv")], NO_OPTIONS, "paper")
    replace(model, arrays=model.arrays | {"gram": np.eye(2)}).save(tmp_path / "model")
    with pytest.raises(DriveLensError):
        load_checked(tmp_path / "model", "attention", workflow.check)


def test_neurosky_readings_become_the_papers_levels(tmp_path):
    (tmp_path / "eeg.csv").write_text(
        "Attention,Meditation\n" + "".join(f"{v},50\n" for v in (40, 41, 60, 61, 0, 0, 0))
    )
    session = label_session(simulate_session([Act(9)]), read_attention_log(tmp_path / "eeg.csv"), starts_at_s=1)
    each_second = session.samples["label"][5::10].fillna("-").tolist()
    assert each_second == ["-", "low", "medium", "medium", "high", "high", "-", "-", "-"]


def test_a_studys_file_is_not_read_as_one_persons_log(tmp_path):
    (tmp_path / "eeg.csv").write_text("SubjectID,VideoID,Attention\n0.00E+00,0,5.60E+01\n1.00E+00,0,4.00E+01\n")
    assert list(read_attention_logs(tmp_path / "eeg.csv")) == ["subject 0, video 0", "subject 1, video 0"]
    with pytest.raises(DriveLensError, match="holds 2 logs"):
        read_attention_log(tmp_path / "eeg.csv")
