"""Training, testing and applying a maneuver model on users' files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from drivelens.analysis import MANEUVERS, Motion
from drivelens.ingest import ReadOptions
from drivelens.learning.cards import Card, Comparison, Evaluation, LossCurve
from drivelens.learning.labelled_trips import (
    LabelledTrip,
    read_dense_trips,
    read_labelled_trips,
    span_table,
)
from drivelens.learning.model_files import ModelFile
from drivelens.learning.registry import shipped_model
from drivelens.learning.trip_folds import held_out_folds
from drivelens.maneuvers.evaluation import evaluations_of
from drivelens.maneuvers.recognition import Recognizer
from drivelens.maneuvers.windows import FIVE_SIGNALS, PAPER_SIGNALS
from drivelens.motion.signals import STEP_S
from drivelens.progress import Progress, part_of, quietly
from drivelens.wording import counted

VARIANTS = {
    "continuous": "The shipped network, adjusted to your labels. It needs the fewest labels.",
    "autoencoder": "The paper's autoencoder and network, also given speed and forward acceleration.",
    "paper": "The paper's autoencoder and network, given only its three sensor signals.",
}
DEFAULT = next(iter(VARIANTS))
WINDOW_SIGNALS = {"autoencoder": FIVE_SIGNALS, "paper": PAPER_SIGNALS}


def train(
    paths: Sequence[Path], reading: ReadOptions, variant: str | None = None, progress: Progress = quietly
) -> ModelFile:
    variant = variant or DEFAULT
    trips = read_labelled_trips(paths, reading, MANEUVERS, part_of(progress, 0, 0.1))
    evaluations = _cross_validate(trips, variant, part_of(progress, 0.1, 0.8))
    recognizer, curve = fit(trips, variant, part_of(progress, 0.8, 1))
    count = sum(label.kind != MANEUVERS[0] for trip in trips for label in trip.labels)
    untaught = [kind.replace("_", " ") for kind in MANEUVERS if kind not in recognizer.classes]
    card = Card(
        family="maneuvers",
        title="Maneuvers, from your labels",
        method=VARIANTS[variant],
        source="yours",
        data=f"{count:,} labelled maneuvers in {counted(len(trips), 'trip')}.",
        limits=[f"It never finds what you did not label: {', '.join(untaught)}."] if untaught else [],
        evaluations=evaluations,
        losses={variant: curve},
    )
    return recognizer.to_model(card)


def predict(model: ModelFile, path: Path, reading: ReadOptions) -> pd.DataFrame:
    recognizer = Recognizer.of(model)
    return span_table([span for trip in read_dense_trips(path, reading) for span in recognizer.recognize(trip.motion)])


def evaluate(
    paths: Sequence[Path], reading: ReadOptions, variant: str | None = None, progress: Progress = quietly
) -> list[Evaluation]:
    trips = read_labelled_trips(paths, reading, MANEUVERS, part_of(progress, 0, 0.1))
    return _cross_validate(trips, variant or DEFAULT, part_of(progress, 0.1, 1))


def compare(paths: Sequence[Path], reading: ReadOptions, progress: Progress = quietly) -> list[Comparison]:
    trips = read_labelled_trips(paths, reading, MANEUVERS, part_of(progress, 0, 0.1))
    from drivelens.maneuvers.comparisons import compare_recipes  # imports JAX

    return compare_recipes(trips, "yours", part_of(progress, 0.1, 1))


def check(model: ModelFile) -> None:
    """Fails unless the file's network gives a probability for each class of a made-up moment."""
    time, on = np.arange(10) * STEP_S, np.ones(10, bool)
    motion = Motion(time, *np.ones((9, len(time))), ~on, on, True, frozenset())  # type: ignore[arg-type,call-arg]
    recognizer = Recognizer.of(model)
    probabilities = recognizer.probabilities(motion)
    known = MANEUVERS[0] in recognizer.classes and set(recognizer.classes) <= set(MANEUVERS)
    if not known or probabilities.shape != (2, len(MANEUVERS)) or not np.isfinite(probabilities).all():
        raise ValueError("The network does not score the maneuvers.")


def fit(trips: Sequence[LabelledTrip], variant: str, progress: Progress = quietly) -> tuple[Recognizer, LossCurve]:
    from drivelens.maneuvers.continuous_training import adapt  # both import JAX
    from drivelens.maneuvers.window_training import train_on_windows

    if variant in WINDOW_SIGNALS:
        return train_on_windows(trips, WINDOW_SIGNALS[variant], progress)
    return adapt(trips, shipped_model("maneuvers").arrays, progress)


def _cross_validate(trips: Sequence[LabelledTrip], variant: str, progress: Progress) -> list[Evaluation]:
    folds, split = held_out_folds(trips)
    tested, found = [], []
    for index, (train_trips, test_trips) in enumerate(folds):
        recognizer, _ = fit(train_trips, variant, part_of(progress, index / len(folds), (index + 1) / len(folds)))
        tested += test_trips
        found += [recognizer.recognize(trip.motion) for trip in test_trips]
    return evaluations_of(tested, found, "yours", split)
