"""A trained classifier of tracks. It is nothing but arrays, so loading one runs no code and needs only NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.arrays import Bools, Floats, Ints
from drivelens.errors import DriveLensError
from drivelens.learning.cards import Card
from drivelens.learning.layers import log_softmax
from drivelens.learning.model_files import ModelFile
from drivelens.learning.trees import BoostedTrees
from drivelens.recording import Fixes
from drivelens.trajectory.features import ALL_NAMES, LENGTH_NAMES, extract_features, logging_intervals
from drivelens.trajectory.pieces import cut_pieces

Arrays = dict[str, NDArray[Any]]

RANK_KNOTS = 33
ROWS_AT_ONCE = 1024  # bounds the size of a kernel matrix


def rank_knots(features: Floats) -> Floats:
    """Each feature's quantiles. Those of LENGTH_NAMES are all zero, which ranks every track alike on them."""
    knots = np.quantile(features, np.linspace(0, 1, RANK_KNOTS), axis=0).T
    return np.where(np.isin(ALL_NAMES, LENGTH_NAMES)[:, None], 0, knots)


def strangeness(features: Floats, knots: Floats) -> Floats:
    """The share of each row's features that lie outside all that training saw."""
    lowest, highest = knots[:, 0], knots[:, -1]
    outside = ((features < lowest) | (features > highest)) & ~np.isin(ALL_NAMES[: len(knots)], LENGTH_NAMES)
    return np.asarray(outside.mean(axis=1))


def ranked(features: Floats, knots: Floats) -> Floats:
    """Each feature as its rank among the training tracks, centred and of unit variance: many have long tails."""
    ranks = np.linspace(-np.sqrt(3), np.sqrt(3), knots.shape[1])
    columns = []
    for values, own in zip(features.T, knots, strict=True):
        tied = (own.searchsorted(own) + own.searchsorted(own, "right") - 1) / 2  # equal knots share their middle rank
        columns.append(np.interp(values, own, np.interp(tied, np.arange(len(own)), ranks)))
    return np.column_stack(columns)


def separation(rows: Floats, labels: Ints) -> Floats:
    """The share of each column's variance that lies between the classes: η², from 0 to 1."""
    centred, counts = rows - rows.mean(axis=0), np.bincount(labels)
    between = ((np.eye(len(counts))[labels].T @ centred) ** 2 / np.maximum(counts, 1)[:, None]).sum(axis=0)
    return np.asarray(between / np.maximum((centred**2).sum(axis=0), 1e-12))


def _linear_scores(arrays: Arrays, rows: Floats) -> Floats:
    return np.asarray(rows @ arrays["weights"] + arrays["bias"])


def _kernel_scores(arrays: Arrays, rows: Floats) -> Floats:
    points, support = rows @ arrays["projection"], arrays["support"]
    squared = (points**2).sum(axis=1, keepdims=True) + (support**2).sum(axis=1) - 2 * points @ support.T
    return _linear_scores(arrays, np.exp(-squared))


def _tree_scores(arrays: Arrays, rows: Floats) -> Floats:
    return np.log(BoostedTrees.of_arrays(arrays).predict_proba(rows) + 1e-30)


# A column per class, higher for a likelier one.
SCORES: dict[str, Callable[[Arrays, Floats], Floats]] = {
    "linear-svm": _linear_scores,
    "rbf-svm": _kernel_scores,
    "forest": _tree_scores,
    "xgboost": _tree_scores,
}


def softened(scores: Floats, sharpness: float | Floats) -> Floats:
    return np.asarray(np.exp(log_softmax(np, sharpness * scores)))


def averaged(scores: dict[str, Floats], sharpness: dict[str, float]) -> Floats:
    """The mean of the probabilities of the classifiers that `sharpness` names."""
    return np.asarray(np.mean([softened(scores[name], each) for name, each in sharpness.items()], axis=0))


@dataclass(frozen=True)
class Scope:
    """Which tracks a classifier answers for, and how. Lengths are in intervals.

    The defaults are those of a file that holds none: it judges any track, whole.
    """

    piece_steps: float | None = None
    fewest_steps: float = 0.0
    sparsest_s: float | None = None  # the longest usual time between a track's fixes
    strangest: float = 1.0
    lengths: Sequence[float] = (1.0,)  # rising
    trust: Sequence[float] = (1.0,)  # at each of those: the power that probabilities are raised to


@dataclass(frozen=True)
class Judgement:
    """A row for each track."""

    probabilities: Floats  # a column for each class
    features: pd.DataFrame  # the mean over its pieces
    too_short: Bools
    too_sparse: Bools
    unlike: Bools  # anything that the classifier learned from


@dataclass(frozen=True)
class TrackClassifier:
    classes: list[str]
    interval_s: float
    knots: Floats
    members: dict[str, Arrays]  # by their names in SCORES; their probabilities are averaged
    sharpness: dict[str, float]  # turns each member's scores into probabilities
    scope: Scope

    @classmethod
    def of_model(cls, model: ModelFile) -> Self:
        settings = model.settings
        if "rules" in settings:
            raise DriveLensError("This file only describes the travel-mode rules. To classify tracks, train a model.")
        knots, scope = model.arrays["knots"], Scope(**settings.get("scope", {}))
        if settings.get("features") != list(ALL_NAMES[: len(knots)]):
            raise DriveLensError("This model uses other features than this version of DriveLens: train it again.")
        members = {
            member: {name.partition("/")[2]: array for name, array in model.arrays.items() if member in name}
            for member in settings["sharpness"]
        }
        return cls(settings["classes"], settings["interval_s"], knots, members, settings["sharpness"], scope)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return ALL_NAMES[: len(self.knots)]

    def check(self) -> None:
        """Fails if the parts do not fit together."""
        for name, arrays in self.members.items():
            if SCORES[name] is _tree_scores:
                BoostedTrees.of_arrays(arrays).check(len(self.knots))
        trial = self._trusted(self.probabilities(pd.DataFrame(self.knots.T)), np.ones(1))
        named = trial.shape[1:] == (len(self.classes),) and all(isinstance(name, str) for name in self.classes)
        if not (named and np.isfinite(trial).all() and 0 < self.interval_s < np.inf):
            raise ValueError("The classes, the probabilities or the interval are out of range.")
        scope = self.scope
        if self._piece_steps < 1 or min(scope.fewest_steps, scope.strangest, scope.sparsest_s or 0) < 0:
            raise ValueError("The scope is out of range.")

    def to_model(self, card: Card, **more_arrays: NDArray[Any]) -> ModelFile:
        settings = {"features": list(self.feature_names), "classes": self.classes, "interval_s": self.interval_s}
        arrays = {f"{member}/{name}": array for member, own in self.members.items() for name, array in own.items()}
        tuning = {"sharpness": self.sharpness, "scope": asdict(self.scope)}
        return ModelFile(card, settings | tuning, arrays | more_arrays | {"knots": self.knots})

    def judge(self, tracks: Sequence[Fixes]) -> Judgement:
        """Scores each track's pieces, and trusts their mean as far as a track of that length deserves."""
        pieces = cut_pieces(tracks, self.interval_s, self._piece_steps)
        features = extract_features(pieces.fixes, self.interval_s).to_numpy()[:, : len(self.knots)]
        scores = {name: pieces.mean(each) for name, each in self._scores(ranked(features, self.knots)).items()}
        return Judgement(
            self._trusted(averaged(scores, self.sharpness), pieces.track_steps),
            pd.DataFrame(pieces.mean(features), columns=self.feature_names),
            pieces.track_steps < self.scope.fewest_steps,
            logging_intervals(tracks) > (self.scope.sparsest_s or np.inf),
            pieces.mean(strangeness(features, self.knots)[:, None])[:, 0] > self.scope.strangest,
        )

    def probabilities(self, features: pd.DataFrame) -> Floats:
        """A row for each piece of a track, and a column for each class."""
        return self._of_ranks(ranked(features.to_numpy(), self.knots))

    def effects(self, features: pd.DataFrame, names: Sequence[str], answers: Ints) -> pd.DataFrame:
        """How much each named feature adds to the log odds of each track's answer, beside a middling value of it."""
        rows = ranked(features.to_numpy(), self.knots)
        middling = ranked(np.median(self.knots, axis=1)[None], self.knots)[0]
        actual = self._of_ranks(rows)

        def log_odds(probabilities: Floats) -> Floats:
            chosen = probabilities[np.arange(len(rows)), answers].clip(1e-12, 1 - 1e-12)
            return np.asarray(np.log(chosen / (1 - chosen)))

        def without(name: str) -> Floats:
            return self._of_ranks(np.where(features.columns == name, middling, rows))

        return pd.DataFrame({name: log_odds(actual) - log_odds(without(name)) for name in names}, features.index)

    @property
    def _piece_steps(self) -> float:
        return self.scope.piece_steps or np.inf

    def _of_ranks(self, rows: Floats) -> Floats:
        return averaged(self._scores(rows), self.sharpness)

    def _scores(self, rows: Floats) -> dict[str, Floats]:
        batches = np.array_split(rows, len(rows) // ROWS_AT_ONCE + 1)
        return {
            name: np.concatenate([SCORES[name](arrays, batch) for batch in batches])
            for name, arrays in self.members.items()
        }

    def _trusted(self, probabilities: Floats, steps: Floats) -> Floats:
        trust = np.interp(np.log(np.maximum(steps, 1)), np.log(self.scope.lengths), self.scope.trust)
        return softened(np.log(probabilities + 1e-300), trust[:, None])
