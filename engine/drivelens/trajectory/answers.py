"""What a model says of new tracks, and why."""

import numpy as np
import pandas as pd

from drivelens.learning.model_files import ModelFile
from drivelens.trajectory.classifier import Judgement, TrackClassifier
from drivelens.trajectory.tracks import MIN_FIXES, Tracks

UNITS_S = {"days": 86_400, "h": 3600, "min": 60}
REASONS = 3
NOISE_DIGITS = 12  # what lies beyond is an error of rounding
CANDIDATE_REASONS = 24  # each costs a prediction, so only the model's most important features are tried


def classify(model: ModelFile, tracks: Tracks) -> pd.DataFrame:
    """A row per track: its id, label, the probability of that and of every class, and the features behind it.

    A track that the model cannot judge has no label, and the reason in place of the features.
    """
    classifier = TrackClassifier.of_model(model)
    judged = classifier.judge(tracks.fixes)
    probabilities = judged.probabilities
    answers = pd.DataFrame(
        {
            "label": np.array(classifier.classes)[probabilities.argmax(axis=1)],
            "probability": probabilities.max(axis=1),
            **{f"probability of {name}": each for name, each in zip(classifier.classes, probabilities.T, strict=True)},
            "because": _reasons(model, classifier, judged),
        }
    ).round(4)
    fewest_s = classifier.scope.fewest_steps * classifier.interval_s
    reasons = {
        f"fewer than {MIN_FIXES} fixes": ~tracks.long_enough,
        f"too short: the model needs at least {in_words(fewest_s)}": judged.too_short,
        f"too sparse: the model learned from a fix about every {in_words(classifier.interval_s)}": judged.too_sparse,
        "unlike anything the model learned from": judged.unlike,
    }
    doubts = np.select(list(reasons.values()), list(reasons), "")
    answers = answers[doubts == ""].reindex(answers.index).fillna({"because": pd.Series(doubts)})
    return tracks.about[["trajectory_id"]].join(answers)


def in_words(seconds: float) -> str:
    """In one unit, since a track may last seconds or months."""
    unit = next((name for name, size in UNITS_S.items() if seconds >= 2 * size), "s")
    return f"{round(seconds / UNITS_S.get(unit, 1), 1):,g} {unit}"


def _reasons(model: ModelFile, classifier: TrackClassifier, judged: Judgement) -> list[str]:
    features = judged.features
    names = [name for name in model.card.importance if name in features][:CANDIDATE_REASONS]
    effects = classifier.effects(features, names, judged.probabilities.argmax(axis=1)).to_numpy()
    values = features[names].to_numpy()
    high = values > np.median(classifier.knots, axis=1)[features.columns.get_indexer(pd.Index(names))]
    return [
        "; ".join(
            f"{names[column]} is {'high' if high[row, column] else 'low'} ({_rounded(values[row, column])})"
            for column in strongest
            if effects[row, column] > 0
        )
        for row, strongest in enumerate(np.argsort(-effects, axis=1)[:, :REASONS])
    ]


def _rounded(value: float) -> str:
    return np.format_float_positional(round(value, NOISE_DIGITS) or 0.0, precision=3, fractional=False, trim="-")
