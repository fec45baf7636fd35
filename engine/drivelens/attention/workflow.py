"""Train, predict, evaluate and compare, on tables of sessions or blinks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from drivelens.attention.levels.fatigue import judges_fatigue
from drivelens.attention.levels.level_model import LevelModel
from drivelens.attention.levels.readiness import judges_readiness
from drivelens.attention.levels.recordings import LEVELS, Recording, read_labelled, read_unlabelled
from drivelens.errors import DriveLensError
from drivelens.ingest import ReadOptions
from drivelens.learning.cards import Card, Comparison, Evaluation
from drivelens.learning.model_files import ModelFile
from drivelens.progress import Progress, part_of, quietly

VARIANTS = {
    "improved": "It learns from five statistics of each measure over a window, and gives every level the same weight.",
    "paper": "It learns from every row, as the paper does, with three categories that do not overlap.",
}


def train(
    paths: Sequence[Path], reading: ReadOptions, variant: str | None = None, progress: Progress = quietly
) -> ModelFile:
    from drivelens.attention.training import fitting  # brings scikit-learn, which predicting does without

    (recordings, columns), paper = _read(paths, reading), variant == "paper"
    evaluation = fitting.evaluate(recordings, columns, paper, "yours", part_of(progress, 0, 0.85))
    progress(0.85, "Training on everything")
    model = fitting.train(recordings, columns, paper)
    card = Card(
        family="attention",
        title="Attention level",
        method=describe(model),
        source="yours",
        data=f"{len(recordings):,} recordings, with the inputs {', '.join(columns)}.",
        limits=_unchanging(recordings, columns),
        evaluations=[evaluation],
        importance=importance(model),
    )
    return model.to_file(card)


def predict(model: ModelFile, path: Path, reading: ReadOptions) -> pd.DataFrame:
    """A level for each recording. One with too few measures gets none."""
    judge = LevelModel.of(model)
    recordings = read_unlabelled(path, reading, judge.columns, judge.timed)
    pooled = [judge.pooled_memberships(recording) for recording in recordings]
    labels = [None if seen is None else LEVELS[judge.network.scores(seen).argmax()] for seen in pooled]
    return pd.DataFrame({"recording_id": [recording.name for recording in recordings], "label": labels})


def evaluate(
    paths: Sequence[Path], reading: ReadOptions, variant: str | None = None, progress: Progress = quietly
) -> list[Evaluation]:
    from drivelens.attention.training import fitting

    return [fitting.evaluate(*_read(paths, reading), variant == "paper", "yours", progress)]


def compare(paths: Sequence[Path], reading: ReadOptions, progress: Progress = quietly) -> list[Comparison]:
    from drivelens.attention.training.comparison import compare_methods

    return compare_methods(*_read(paths, reading), "yours", progress)[0]


def check(model: ModelFile) -> None:
    judge = LevelModel.of(model)
    silent = Recording("", "", np.zeros((10, len(judge.columns))), np.zeros(10, np.int64), None)
    memberships = judge.pooled_memberships(silent)
    scores = np.nan if memberships is None else judge.network.scores(memberships)
    places = judge.axis.place(judge.reference.memberships)
    if (
        np.shape(scores) != (len(LEVELS),)
        or not np.isfinite(scores).all()
        or len(places) != len(judge.reference.levels)
    ):
        raise DriveLensError("This attention model is damaged: train it again.")


def model_name(model: ModelFile) -> str | None:
    """The name under which the model could be used on the Attention page."""
    judge = LevelModel.of(model)
    return "readiness" if judges_readiness(judge) else "fatigue" if judges_fatigue(judge) else None


def describe(model: LevelModel) -> str:
    form = model.form
    return (
        f"A holographic network with fuzzy quantification (FQHNN). It reads {form.window:g} "
        f"{'seconds' if model.timed else 'rows'} at a time, sorts each of {len(model.inputs)} inputs into "
        f"{model.network.categories.count} categories, and has one rule for each category. "
        + VARIANTS["paper" if form.paper else "improved"]
    )


def importance(model: LevelModel) -> dict[str, float]:
    """How far each input's rules can move a score."""
    reach = np.ptp(model.network.rules, axis=1).max(axis=1)
    names = [f"{column.replace('_', ' ')}, {statistic}" for column, statistic in model.inputs]
    return dict(zip(names, reach.tolist(), strict=True))


def _unchanging(recordings: Sequence[Recording], columns: Sequence[str]) -> list[str]:
    """A warning for each input that may be a recording's number or its label in figures, and no measure."""
    changes = np.any([np.fmax.reduce(each.values) > np.fmin.reduce(each.values) for each in recordings], axis=0)
    return [
        f"The input “{column}” never changes within a recording. If it only numbers the recordings or repeats their "
        "labels, these figures may be too good: remove that column and train again."
        for column, changing in zip(columns, changes, strict=True)
        if not changing
    ]


def _read(paths: Sequence[Path], reading: ReadOptions) -> tuple[list[Recording], list[str]]:
    recordings, columns = read_labelled(paths, reading)
    if np.count_nonzero(np.bincount(np.concatenate([r.levels[r.levels >= 0] for r in recordings]))) < 2:
        raise DriveLensError("Training needs examples of at least two of the levels low, medium and high.")
    return recordings, columns
