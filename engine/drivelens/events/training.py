"""From labelled trips to a fitted classifier, by a recipe. The thesis's variations are fields of the recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_selection import RFE

from drivelens.analysis import EVENT_LABELS, Motion
from drivelens.arrays import Floats, Ints
from drivelens.events.classifiers import new_classifier, new_xgboost
from drivelens.events.detect import EVEN_ODDS, EventModel, over_all_labels
from drivelens.events.features import (
    NEEDS_FORWARD_AXIS,
    NEEDS_GYROSCOPE,
    SIGNALS,
    WIDE_OFFSETS_S,
    Feature,
    feature_name,
    feature_rows,
    signals_of,
)
from drivelens.events.filtering import NO_FILTER, MinRuns, Votes
from drivelens.learning.cards import Card
from drivelens.learning.labelled_trips import LabelledTrip
from drivelens.learning.model_files import ModelFile
from drivelens.learning.trees import BoostedTrees
from drivelens.spans import classes_at

BALANCINGS = ("binary undersampling", "random undersampling", "random oversampling")
MIN_ALIGNED_SHARE = 0.8  # of trips; with fewer, a forward axis that comes and goes only misleads
ELIMINATED_PER_ROUND = 0.3
SHOWN_FEATURES = 20


@dataclass(frozen=True)
class Recipe:
    classifier: str = "XGBoost"
    balancing: str = "binary undersampling"
    scaling: str = "none"
    offsets_s: tuple[float, ...] = WIDE_OFFSETS_S
    gyroscope: bool = True
    kept_features: int | None = None  # by recursive elimination
    corrected_labels: bool = False
    filtered: bool = True
    max_rows: int = 120_000  # more adds time and memory, but no accuracy


@dataclass(frozen=True)
class Fitted:
    classifier: Any
    features: tuple[Feature, ...]
    classes: Ints  # those of EVENT_LABELS that the training trips hold

    def votes_on(self, trips: Sequence[LabelledTrip]) -> list[Votes]:
        return [(trip.motion.time, self._probabilities(trip.motion), trip.labels) for trip in trips]

    def to_model(self) -> EventModel:
        """For XGBoost only: what confirms candidates once this is saved and active."""
        trees = BoostedTrees.of_xgboost(self.classifier)
        return EventModel(trees, self.features, NO_FILTER, self.classes.tolist(), EVEN_ODDS)

    def to_file(self, card: Card, min_runs: MinRuns, min_confidence: float = EVEN_ODDS) -> ModelFile:
        """For XGBoost only. The card gains the features that mattered most."""
        trees = BoostedTrees.of_xgboost(self.classifier)
        gains = sorted(zip(self.classifier.feature_importances_.tolist(), self.features, strict=True), reverse=True)
        importance = {feature_name(feature): gain for gain, feature in gains[:SHOWN_FEATURES]}
        settings = {
            "features": self.features,
            "min_runs": min_runs,
            "classes": self.classes.tolist(),
            "min_confidence": min_confidence,
        }
        return ModelFile(card.model_copy(update={"importance": importance}), settings, trees.to_arrays())

    def _probabilities(self, motion: Motion) -> Floats:
        rows = feature_rows(signals_of(motion), self.features, np.arange(len(motion.time)))
        return over_all_labels(self.classifier.predict_proba(rows), self.classes.tolist())


def choose_features(trips: Sequence[LabelledTrip], recipe: Recipe) -> tuple[Feature, ...]:
    aligned = np.mean([np.isfinite(trip.motion.accel_forward).mean() > 0.5 for trip in trips]) >= MIN_ALIGNED_SHARE
    left_out = (() if aligned else NEEDS_FORWARD_AXIS) + (() if recipe.gyroscope else NEEDS_GYROSCOPE)
    return tuple((signal, offset_s) for signal in SIGNALS if signal not in left_out for offset_s in recipe.offsets_s)


def fit(trips: Sequence[LabelledTrip], features: tuple[Feature, ...], recipe: Recipe) -> Fitted:
    labels = np.concatenate([_classes(trip, recipe.corrected_labels) for trip in trips])
    chosen = _balanced_rows(labels, recipe)
    ends = np.cumsum([len(trip.motion.time) for trip in trips])
    per_trip = np.split(chosen, np.searchsorted(chosen, ends[:-1]))
    rows = np.concatenate(
        [
            feature_rows(signals_of(trip.motion), features, own - (end - len(trip.motion.time)))
            for trip, own, end in zip(trips, per_trip, ends, strict=True)
        ]
    )
    classes, targets = np.unique(labels[chosen], return_inverse=True)
    if recipe.kept_features:
        kept = _surviving_columns(rows, targets, recipe.kept_features)
        rows, features = rows[:, kept], tuple(features[column] for column in kept)
    classifier = new_classifier(recipe.classifier, recipe.scaling, len(classes))
    return Fitted(classifier.fit(rows, targets), features, classes)


def _classes(trip: LabelledTrip, corrected: bool) -> Ints:
    time = trip.motion.time
    classes = classes_at(time, trip.labels, EVENT_LABELS)
    if corrected:
        norm = np.nan_to_num(signals_of(trip.motion)[:, SIGNALS.index("norm")]).astype(float)
        for label in trip.labels:
            rows = np.flatnonzero((time >= label.start_s) & (time <= label.end_s))
            if len(rows) > 2:
                strong = rows[_upper_cluster(norm[rows])]
                classes[rows[(rows < strong[0]) | (rows > strong[-1])]] = 0
    return classes


def _upper_cluster(values: Floats) -> NDArray[np.bool_]:
    """Exact 2-means in one dimension: the cut that leaves the two means furthest apart for their sizes."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    separation = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * (len(values) - below))
    return np.asarray(values >= ordered[separation.argmax() + 1])


def _balanced_rows(labels: Ints, recipe: Recipe) -> Ints:
    rng = np.random.default_rng(0)
    groups = [np.flatnonzero(labels == index) for index in np.unique(labels)]
    sizes = np.array([len(group) for group in groups])
    if recipe.balancing == "binary undersampling":  # every harsh sample, and as many normal ones as all of them
        sizes[0] = min(sizes[0], sizes[1:].sum()) or sizes[0]
    else:
        sizes[:] = sizes.min() if recipe.balancing == "random undersampling" else sizes.max()
    sizes = np.ceil(sizes * min(recipe.max_rows / sizes.sum(), 1)).astype(int)
    drawn = [rng.choice(group, size, replace=size > len(group)) for group, size in zip(groups, sizes, strict=True)]
    return np.sort(np.concatenate(drawn))


def _surviving_columns(rows: NDArray[np.float32], targets: Ints, count: int) -> Ints:
    judge = new_xgboost(targets.max() + 1).set_params(n_estimators=10)
    elimination = RFE(judge, n_features_to_select=min(count, rows.shape[1]), step=ELIMINATED_PER_ROUND)
    return np.flatnonzero(elimination.fit(rows, targets).support_)
