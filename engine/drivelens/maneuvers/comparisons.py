"""The paper's comparisons, each variant a change to one recipe. Importing this module imports JAX."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

from drivelens.analysis import MANEUVERS
from drivelens.arrays import Ints
from drivelens.learning.cards import Comparison, LossCurve, Source
from drivelens.learning.experiments import Outcome, run_comparisons
from drivelens.learning.labelled_trips import LabelledTrip
from drivelens.learning.layers import Array
from drivelens.learning.metrics import Confusion
from drivelens.learning.trip_folds import held_out_folds
from drivelens.maneuvers import networks
from drivelens.maneuvers.continuous_training import FROM_FEW, train_continuous
from drivelens.maneuvers.evaluation import RECOGNITION_RATE, at_moments, by_thresholds, recognition_rate
from drivelens.maneuvers.examples import middles
from drivelens.maneuvers.reducers import REDUCERS, reduced
from drivelens.maneuvers.window_training import scaling_of, train_autoencoder, train_window_network, training_moments
from drivelens.maneuvers.windows import FIVE_SIGNALS, PAPER_SIGNALS, RANGES
from drivelens.progress import Progress

AUTOENCODER, NOTHING = "Denoising autoencoder", "Nothing"
WINDOW_CNN, CONTINUOUS_CNN, THRESHOLDS = "window CNN", "continuous CNN", "thresholds"
RIVALS = {
    "Backpropagation network": partial(MLPClassifier, max_iter=60, random_state=0),
    "Support vector machine": partial(SVC, C=10),
    "Nearest neighbours": partial(KNeighborsClassifier, 3),
    "Random forest": partial(RandomForestClassifier, 60, random_state=0),
    "XGBoost": partial(XGBClassifier, n_estimators=30, max_depth=4, max_bin=32, n_jobs=1),
}
RIVAL_STRIDE = 10  # rivals see every tenth sample: neighbouring ones say the same, and would only slow them


@dataclass(frozen=True)
class Recipe:
    classifier: str = WINDOW_CNN
    signals: tuple[str, ...] = FIVE_SIGNALS
    reducer: str = AUTOENCODER


SENSOR_SETS = {
    "Accelerometer": ("accel_left", "accel_forward", "shake"),
    "Gyroscope": ("yaw_rate",),
    "Magnetometer": ("mag_forward",),
    "One axis of each, as in the paper": PAPER_SIGNALS,
    "The same, plus speed and braking": FIVE_SIGNALS,
}
PLANS = {
    "Our network or the paper's?": {
        "DriveLens's network": Recipe(CONTINUOUS_CNN),
        "The paper's, plus speed and braking": Recipe(),
        "The paper's network": Recipe(signals=PAPER_SIGNALS),
        "Fixed rules": Recipe(THRESHOLDS),
    },
    "Which sensors matter?": {name: Recipe(signals=signals, reducer=NOTHING) for name, signals in SENSOR_SETS.items()},
    "What best compresses the signals?": {name: Recipe(reducer=name) for name in (AUTOENCODER, *REDUCERS, NOTHING)},
    "Which classifier is best?": {"The paper's network": Recipe()} | {name: Recipe(name) for name in RIVALS},
}


def compare_recipes(trips: Sequence[LabelledTrip], source: Source, progress: Progress) -> list[Comparison]:
    """Every variant starts from nothing, and is asked for the class at the middle of the same held-out maneuvers."""
    folds, split = held_out_folds(trips)
    train_trips, test_trips = max(folds, key=lambda fold: sum(len(trip.labels) for trip in fold[1]))
    train, test = training_moments(train_trips), middles(test_trips)
    every_signal = cache(lambda: [moments.windows(list(RANGES)) for moments in (train, test)])

    def trial(recipe: Recipe) -> Outcome:
        curve = None
        if recipe.classifier == THRESHOLDS:
            confusion = at_moments(test_trips, by_thresholds(test_trips), test.times, MANEUVERS)
        elif recipe.classifier == CONTINUOUS_CNN:
            recognizer, _ = train_continuous(train_trips, FROM_FEW)
            found = [recognizer.recognize(trip.motion) for trip in test_trips]
            confusion = at_moments(test_trips, found, test.times, MANEUVERS)
        else:
            known, unknown = (
                part[..., [list(RANGES).index(name) for name in recipe.signals]] for part in every_signal()
            )
            classify = _by_network if recipe.classifier == WINDOW_CNN else _by_rival
            guesses, curve = classify(recipe, known, train.classes, unknown)
            confusion = Confusion.of_indices(test.classes, guesses, MANEUVERS)
        return Outcome({RECOGNITION_RATE: recognition_rate(confusion), "kappa": confusion.kappa}, curve)

    tested = f"Tested on the {len(test.classes):,} maneuvers in one of {split}"
    return run_comparisons(PLANS, trial, source, tested, progress)


def _by_network(recipe: Recipe, train: Array, classes: Ints, test: Array) -> tuple[Ints, LossCurve | None]:
    if recipe.reducer == AUTOENCODER:
        train, test = map(partial(networks.encode, np, train_autoencoder(train)), (train, test))
    elif recipe.reducer != NOTHING:
        train, test = reduced(recipe.reducer, train, classes, test)
    train, test = map(partial(networks.scaled, scaling_of(train)), (train, test))
    weights, curve = train_window_network(train, classes)
    return networks.window_logits(np, weights, test).argmax(axis=1), curve


def _by_rival(recipe: Recipe, train: Array, classes: Ints, test: Array) -> tuple[Ints, LossCurve | None]:
    train, test = (windows[:, ::RIVAL_STRIDE].reshape(len(windows), -1) for windows in (train, test))
    kinds, numbered = np.unique(classes, return_inverse=True)  # XGBoost wants no gaps in the numbering
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rival = make_pipeline(StandardScaler(), RIVALS[recipe.classifier]()).fit(train, numbered)
    return kinds[rival.predict(test)], None
