"""Labelled tracks beside the model that was cross-validated on them: what the Trajectories page shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from drivelens.arrays import Floats
from drivelens.learning.metrics import Confusion
from drivelens.learning.model_files import ModelFile
from drivelens.learning.registry import shipped_model
from drivelens.trajectory.classifier import TrackClassifier, ranked, separation
from drivelens.trajectory.folds import CHANCE_ABOVE, luck
from drivelens.trajectory.tracks import SAMPLE_PATH, Tracks, read_tracks


def beats_chance(model: ModelFile) -> bool:
    """Whether its held-out answers were better than always answering the commonest class could be by luck."""
    confusion = model.card.evaluations[-1].confusion if model.card.evaluations else None
    if confusion is None:
        return False
    counts = np.array(confusion.counts)
    return luck(int(counts.trace()), counts.sum(axis=1)) <= CHANCE_ABOVE


@dataclass(frozen=True)
class Study:
    model: ModelFile
    tracks: Tracks  # those that it learned from, in the same order

    @classmethod
    def of_sample(cls) -> "Study":
        return cls(shipped_model("sample_tracks"), read_tracks([SAMPLE_PATH]))

    @property
    def classes(self) -> list[str]:
        return list(self.model.settings["classes"])

    @cached_property
    def answers(self) -> pd.DataFrame:
        """Each track's id and label, and what was predicted for it while it was held out."""
        predicted = np.array(self.classes)[self.model.arrays["held_out"]]
        return self.tracks.about[["trajectory_id", "label"]].assign(predicted=predicted)

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.of_labels(self.answers["label"], self.answers["predicted"], self.classes)

    @cached_property
    def features(self) -> pd.DataFrame:
        return TrackClassifier.of_model(self.model).judge(self.tracks.fixes).features

    @cached_property
    def separations(self) -> "pd.Series[float]":
        """The share of each feature's variation in rank that lies between the classes, the greatest first."""
        labels = pd.Index(self.classes).get_indexer(pd.Index(self.answers["label"]))
        shares = pd.Series(separation(self._ranks, labels), self.features.columns)
        return shares.sort_values(ascending=False, kind="stable")

    @cached_property
    def components(self) -> tuple[Floats, Floats]:
        """Each track's place on the first two principal components, and the share of variance that each holds."""
        centred = self._ranks - self._ranks.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred)
        return centred @ axes[:, :-3:-1], variances[:-3:-1] / variances.sum()

    @cached_property
    def _ranks(self) -> Floats:
        return ranked(self.features.to_numpy(), self.model.arrays["knots"])
