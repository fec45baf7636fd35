"""Labelled tracks, checked and split for cross-validation, and the figures that a cross-validation gives."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from drivelens.arrays import Ints
from drivelens.errors import DriveLensError
from drivelens.learning.splits import Split, by_group
from drivelens.trajectory.tracks import MIN_FIXES, OWNERS, Tracks

FOLDS = 5
MIN_TRACKS = 5  # of each class: one for every fold
MAX_CLASSES = 50
CHANCE_ABOVE = 0.01  # stricter than the usual 0.05, because a dozen results are shown side by side
COPY_DECIMALS = (9, 4)  # of a degree: an exact copy, then one that another export has rounded to as much as 11 m
ZONE_STEP_S = 900  # time zones differ by whole quarters of an hour

ACCURACY, SPREAD, LUCK = "Accuracy (%)", "Spread over folds (points)", "p against the baseline"
BASELINE = "Always the commonest class"
PAPERS_TABLE, CLASSIFIERS, BY_LENGTH = "The paper's table", "Classifiers", "By length"  # the comparisons' titles
NO_BETTER_THAN_CHANCE = (
    "This model did no better than chance, so do not rely on it. Always answering the commonest class could do as "
    "well. More tracks or more frequent fixes may help, unless these classes simply move alike."
)
KERNELS = ("linear", "RBF")


@dataclass(frozen=True)
class Folds:
    classes: list[str]
    labels: Ints
    splits: list[Split]
    description: str

    @property
    def commonest(self) -> Ints:
        """The baseline's answers."""
        return np.full(len(self.labels), np.bincount(self.labels).argmax())

    def figures(self, answers: Ints) -> dict[str, float]:
        """The spread is a standard deviation."""
        right = answers == self.labels
        return {
            ACCURACY: 100 * float(right.mean()),
            SPREAD: 100 * float(np.std([right[test].mean() for _, test in self.splits], ddof=1)),
            LUCK: round(luck(int(right.sum()), np.bincount(self.labels)), 4),
        }


def luck(right: int, class_sizes: Ints) -> float:
    """The chance of at least so many right answers from something that is only as good as the baseline."""
    return float(bdtrc(right - 1, class_sizes.sum(), class_sizes.max() / class_sizes.sum()))


def usable(tracks: Tracks) -> Tracks:
    """Those that can be learned from, each once."""
    labelled = tracks.about["label"].notna().to_numpy()
    if not labelled.any():
        raise DriveLensError("No track has a label: add a label column that gives each track's class.")
    if not (labelled & tracks.long_enough).any():
        raise DriveLensError(f"No labelled track has {MIN_FIXES} fixes: a track's rows must share one trajectory_id.")
    return reduce(_without_copies, COPY_DECIMALS, tracks[labelled & tracks.long_enough])


def _without_copies(tracks: Tracks, decimals: int) -> Tracks:
    """Leaves out a track that shares most of its moves with a longer one, or it would be tested on itself.

    Positions are compared to so many decimals, and the copy's clock may be in another time zone or on another day.
    """
    sizes = np.array([len(track) for track in tracks.fixes])
    time, *place = np.hstack([[each.time, each.latitude, each.longitude] for each in tracks.fixes])
    time, fixes = np.floor(time), pd.DataFrame(np.round(place, decimals).T)
    track = np.arange(len(tracks)).repeat(sizes)
    moved = fixes.diff().ne(0).any(axis=1).to_numpy() & (np.diff(track, prepend=-1) == 0)
    fix = pd.util.hash_pandas_object(fixes.assign(clock=time % ZONE_STEP_S), index=False)
    moves = pd.DataFrame({"track": track, "time": time, "fix": fix})[moved]
    moves = moves.iloc[np.argsort(-sizes[moves["track"]], kind="stable")]
    first = moves.groupby("fix")[["track", "time"]].transform("first")
    moves = moves.assign(original=first["track"], later_s=moves["time"] - first["time"])
    shared = moves[moves["track"] != moves["original"]].groupby(["track", "original", "later_s"], as_index=False).size()
    copies = shared[2 * shared["size"] > np.bincount(moves["track"])[shared["track"]]]
    for original, copy in zip(copies["original"], copies["track"], strict=True):
        _refuse_two_labels(tracks.about.iloc[[original, copy]])
    return tracks[~np.isin(np.arange(len(tracks)), copies["track"])]


def _refuse_two_labels(pair: pd.DataFrame) -> None:
    (first, second), (one, other) = pair["trajectory_id"], pair["label"]
    if one != other:
        raise DriveLensError(
            f'Tracks "{first}" and "{second}" hold the same fixes, labelled "{one}" and "{other}": remove one of them.'
        )


def make_folds(tracks: Tracks) -> Folds:
    labels, classes = pd.factorize(tracks.about["label"], sort=True)
    _check_classes(tracks.about["label"].value_counts())
    column = next((column for column in OWNERS if tracks.about[column].nunique() > 1), "trajectory_id")
    owner = OWNERS.get(column, "track")
    groups = pd.factorize(tracks.about[column])[0] if column in OWNERS else np.arange(len(tracks))
    groups = np.where(groups < 0, len(groups) + np.arange(len(groups)), groups)  # a track with no owner is its own
    splits = [split for split in by_group(groups, labels, FOLDS) if len(split[1])]
    for train, _ in splits:
        if len(unseen := np.setdiff1d(labels, labels[train])):
            raise DriveLensError(
                f'The tracks of "{classes[unseen[0]]}" come from too few {owner}s. The model is tested on {owner}s '
                f"that it did not learn from, so add tracks from another {owner}, or remove the {column} column."
            )
    return Folds(list(classes), labels, splits, f"{len(splits)}-fold cross-validation by {owner}")


def _check_classes(counts: "pd.Series[int]") -> None:
    if len(counts) == 1:
        raise DriveLensError(f'Every track is labelled "{counts.index[0]}": a classifier needs at least two classes.')
    if len(counts) > MAX_CLASSES:
        raise DriveLensError(f"There are {len(counts):,} different labels, and the limit is {MAX_CLASSES} classes.")
    if len(small := counts[counts < MIN_TRACKS]):
        named = ", ".join(f'"{name}" has {count}' for name, count in small.items())
        raise DriveLensError(f"Training needs at least {MIN_TRACKS} tracks of each class, but {named}.")
