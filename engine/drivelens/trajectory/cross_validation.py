"""The pieces that a classifier learns from, and what each classifier says of the tracks that it did not learn from."""

from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.errors import DriveLensError
from drivelens.progress import Progress
from drivelens.trajectory.classifier import SCORES, Arrays, rank_knots, ranked, strangeness
from drivelens.trajectory.features import extract_features, logging_intervals
from drivelens.trajectory.fitting import FITS, even_sample
from drivelens.trajectory.folds import Folds
from drivelens.trajectory.pieces import Pieces, cut_pieces, length_in_steps
from drivelens.trajectory.tracks import Tracks

FEWEST_STEPS = 8.0  # fewer show too little of how something moves
FULL_PIECES, SHORT_PIECES = 3, 2  # from one track, at one length: a long track must not outweigh the others
HALVINGS_LEARNED = 2  # still shorter pieces are too noisy to learn from, and serve only to calibrate
SPARSER = (2, 4)  # times the interval: learned too, or any sparse track would get the class that is logged sparsely
MAX_SHORTENED_TRACKS = 500  # bounds the time that short and sparse pieces add


@dataclass(frozen=True)
class Sample:
    """Pieces of one length, with a row of features and the number of its track for each."""

    steps: float
    features: Floats
    track: Ints


@dataclass(frozen=True)
class Lessons:
    piece_steps: float
    covering: Pieces  # of every track, as a prediction would cut it
    whole: Sample  # of those
    short: list[Sample]  # each half as long as the one before
    learned: Sample

    def fit(self, labels: Ints, tracks: Ints, names: list[str]) -> tuple[Floats, dict[str, Arrays]]:
        """The knots and the named classifiers, from the pieces of these tracks."""
        own = np.isin(self.learned.track, tracks)
        knots = rank_knots(self.learned.features[own])
        rows = ranked(self.learned.features[own], knots)
        if not np.ptp(ranked(self.whole.features[np.isin(self.whole.track, tracks)], knots), axis=0).any():
            raise DriveLensError("These tracks all move alike, or not at all, so nothing can tell their classes apart.")
        return knots, {name: FITS[name](rows, labels[self.learned.track[own]]) for name in names}


@dataclass(frozen=True)
class HeldOut:
    whole: dict[str, Floats]  # each classifier's scores, with a row for each track
    short: list[dict[str, Floats]]  # with a row for each piece of that sample
    strangeness: Floats  # of each track


def make_lessons(tracks: Tracks, labels: Ints, interval_s: float) -> Lessons:
    """A full piece is as long as the usual track of the class that was recorded most briefly."""
    lengths = np.array([length_in_steps(track, interval_s) for track in tracks.fixes])
    steps = max(min(float(np.median(lengths[labels == label])) for label in np.unique(labels)), FEWEST_STEPS)
    logged_s = logging_intervals(tracks.fixes)

    def sample(rows: Ints, steps: float, at_most: int, sparser: int = 0) -> Sample:
        strides = np.maximum(sparser * interval_s // logged_s, 1).astype(int)
        pieces = cut_pieces([tracks.fixes[row][:: strides[row]] for row in rows], interval_s, steps, at_most)
        return Sample(steps, extract_features(pieces.fixes, interval_s).to_numpy(), rows[pieces.track])

    covering, few = cut_pieces(tracks.fixes, interval_s, steps), even_sample(labels, MAX_SHORTENED_TRACKS)
    whole = Sample(steps, extract_features(covering.fixes, interval_s).to_numpy(), covering.track)
    halved = takewhile(lambda each: each >= FEWEST_STEPS, (steps / 2**times for times in count(1)))
    short = [sample(few, each, SHORT_PIECES) for each in halved]
    sparse = [sample(few, steps, SHORT_PIECES, times) for times in SPARSER if steps / times >= FEWEST_STEPS]
    parts = [sample(np.arange(len(tracks)), steps, FULL_PIECES), *short[:HALVINGS_LEARNED], *sparse]
    learned = Sample(steps, np.vstack([each.features for each in parts]), np.hstack([each.track for each in parts]))
    return Lessons(steps, covering, whole, short, learned)


def cross_validate(lessons: Lessons, folds: Folds, progress: Progress) -> HeldOut:
    """All pieces of a track are in the same fold."""
    samples = [lessons.whole, *lessons.short]
    scores = [{name: np.zeros((len(each.track), len(folds.classes))) for name in FITS} for each in samples]
    strange = np.zeros((len(lessons.whole.track), 1))
    for index, (train, test) in enumerate(folds.splits):
        progress(index / len(folds.splits), f"Fold {index + 1} of {len(folds.splits)}")
        knots, members = lessons.fit(folds.labels, train, list(FITS))
        for sample, own_scores in zip(samples, scores, strict=True):
            if (held := np.isin(sample.track, test)).any():
                rows = ranked(sample.features[held], knots)
                for name, arrays in members.items():
                    own_scores[name][held] = SCORES[name](arrays, rows)
        held = np.isin(lessons.whole.track, test)
        strange[held, 0] = strangeness(lessons.whole.features[held], knots)
    whole = {name: lessons.covering.mean(each) for name, each in scores[0].items()}
    return HeldOut(whole, scores[1:], lessons.covering.mean(strange)[:, 0])
