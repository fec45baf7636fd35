"""Chooses a classifier by cross-validation, fits it to all the tracks, and writes its card."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from drivelens.arrays import Floats, Ints
from drivelens.learning.cards import Card, Comparison, Evaluation, Source
from drivelens.learning.metrics import Confusion
from drivelens.learning.model_files import ModelFile
from drivelens.progress import Progress, part_of, quietly
from drivelens.trajectory.answers import in_words
from drivelens.trajectory.classifier import Scope, TrackClassifier, averaged, softened
from drivelens.trajectory.cross_validation import FEWEST_STEPS, HeldOut, Lessons, cross_validate, make_lessons
from drivelens.trajectory.features import ALL_NAMES, LENGTH_NAMES, common_interval, extract_features, logging_intervals
from drivelens.trajectory.folds import (
    ACCURACY,
    BASELINE,
    BY_LENGTH,
    CHANCE_ABOVE,
    CLASSIFIERS,
    LUCK,
    NO_BETTER_THAN_CHANCE,
    Folds,
    make_folds,
    usable,
)
from drivelens.trajectory.papers_table import papers_table
from drivelens.trajectory.preprocessing import GAP_INTERVALS
from drivelens.trajectory.tracks import MIN_FIXES, Tracks
from drivelens.trajectory.variants import AVERAGE, BEST, VARIANTS, members_of

SHARPNESSES = np.geomspace(0.05, 30, 60)
CLEAR_LEAD = 3.0  # standard errors: four classifiers get a try, and tracks from one device are not independent
IMPORTANCE_TRACKS = 200  # enough to rank the features
STRANGE_FROM = 0.2  # of a track's features outside all that training saw; a new track of a known class has a few
STRANGE_MARGIN = 1.5  # times the strangeness that few held-out tracks pass, where that is more
SPARSE_MARGIN = 2  # times the interval of the sparsest training track


class LengthTrial(NamedTuple):
    """Held-out answers for tracks of one length."""

    steps: float
    trust: float
    probabilities: Floats  # with that trust applied
    labels: Ints


def train_classifier(
    given: Tracks,
    variant: str = BEST,
    progress: Progress = quietly,
    source: Source = "yours",
) -> ModelFile:
    """The file also holds `held_out`: the answer for each usable track from the fold that did not train on it."""
    tracks = usable(given)
    folds = make_folds(tracks)
    interval_s = common_interval(tracks.fixes, folds.labels)
    progress(0, "Measuring the tracks")
    lessons = make_lessons(tracks, folds.labels, interval_s)
    held_out = cross_validate(lessons, folds, part_of(progress, 0.1, 0.7))
    each_sharpness = {name: _sharpness(scores, folds.labels) for name, scores in held_out.whole.items()}
    sharpness = {name: {each: each_sharpness[each] for each in members_of(name)} for name in VARIANTS if name != BEST}
    candidates = {name: averaged(held_out.whole, own) for name, own in sharpness.items()}
    chosen, answers = _choose(candidates if variant == BEST else {variant: candidates[variant]}, folds)

    progress(0.7, f"Fitting {VARIANTS[chosen]}")
    knots, members = lessons.fit(folds.labels, np.arange(len(tracks)), members_of(chosen))
    trials = _length_trials(lessons, held_out, sharpness[chosen], folds.labels)
    sparsest_s = max(GAP_INTERVALS * interval_s, SPARSE_MARGIN * float(logging_intervals(tracks.fixes).max()))
    scope = _scope(lessons, held_out, trials, sparsest_s)
    classifier = TrackClassifier(folds.classes, interval_s, knots, members, sharpness[chosen], scope)
    card = Card(
        family="trajectory",
        title=f"Classifier of {len(folds.classes)} kinds of track",
        method=f"{VARIANTS[chosen]}, on {len(ALL_NAMES) - len(LENGTH_NAMES)} features of movement. It reads "
        f"tracks in steps of {in_words(interval_s)}, and in pieces of {in_words(lessons.piece_steps * interval_s)}.",
        source=source,
        data=_describe(folds, left_out=len(given) - len(tracks)),
        limits=[
            *[NO_BETTER_THAN_CHANCE] * (folds.figures(answers)[LUCK] > CHANCE_ABOVE),
            "It knows only these classes. A track of another kind gets one of them, unless it moves very differently.",
            f"It gives no answer for a track that lasts less than {in_words(scope.fewest_steps * interval_s)}, "
            f"or whose fixes are more than {in_words(sparsest_s)} apart.",
        ],
        evaluations=[_evaluation(answers, folds, source)],
        comparisons=[
            papers_table(extract_features(tracks.fixes, interval_s), folds, source, part_of(progress, 0.8, 1)),
            _comparison(candidates, folds, source),
            _by_length(trials, interval_s, folds, source),
        ],
        importance=_importance(classifier, pd.DataFrame(lessons.whole.features, columns=ALL_NAMES)),
    )
    return classifier.to_model(card, held_out=answers)


def _length_trials(lessons: Lessons, held_out: HeldOut, sharpness: dict[str, float], labels: Ints) -> list[LengthTrial]:
    """From the shortest pieces to whole tracks. A shorter track is never trusted more than a longer one."""
    usual_steps = max(float(np.median(lessons.covering.track_steps)), lessons.piece_steps)
    trials = [LengthTrial(usual_steps, 1.0, averaged(held_out.whole, sharpness), labels)]
    for sample, scores in zip(lessons.short, held_out.short, strict=True):
        logs, true = np.log(averaged(scores, sharpness) + 1e-300), labels[sample.track]
        trust = min(_sharpness(logs, true), trials[0].trust)
        trials.insert(0, LengthTrial(sample.steps, trust, softened(logs, trust), true))
    return trials


def _scope(lessons: Lessons, held_out: HeldOut, trials: list[LengthTrial], sparsest_s: float) -> Scope:
    return Scope(
        lessons.piece_steps,
        fewest_steps=min(FEWEST_STEPS, float(lessons.covering.track_steps.min())),
        sparsest_s=sparsest_s,
        strangest=max(STRANGE_FROM, STRANGE_MARGIN * float(np.quantile(held_out.strangeness, 0.95))),
        lengths=[trial.steps for trial in trials],
        trust=[trial.trust for trial in trials],
    )


def _sharpness(scores: Floats, labels: Ints) -> float:
    """Platt's calibration with one parameter. His softened targets keep a few easy tracks from giving certainty."""
    doubt = 1 / (len(labels) + 2)
    targets = np.eye(scores.shape[1])[labels] * (1 - doubt) + doubt / scores.shape[1]
    losses = [-(targets * np.log(softened(scores, each) + 1e-300)).sum() for each in SHARPNESSES]
    return float(SHARPNESSES[np.argmin(losses)])


def _choose(candidates: dict[str, Floats], folds: Folds) -> tuple[str, Ints]:
    """By Brier score, which is steadier than accuracy on few tracks.

    The best of several would look better than it is, so each fold is answered by the best on the other folds.
    """
    truth = np.eye(len(folds.classes))[folds.labels]
    errors = pd.DataFrame({name: ((each - truth) ** 2).sum(axis=1) for name, each in candidates.items()})
    answers = np.zeros(len(truth), np.int64)
    for train, test in folds.splits:
        answers[test] = candidates[_best(errors.iloc[train])][test].argmax(axis=1)
    return _best(errors), answers


def _best(errors: pd.DataFrame) -> str:
    """A lead that could be luck is not worth giving up the average, which holds up better on unlike data."""
    leader = str(errors.mean().idxmin())
    if AVERAGE not in errors:
        return leader
    lead = errors[AVERAGE] - errors[leader]
    return leader if lead.mean() > CLEAR_LEAD * lead.std() / np.sqrt(len(lead)) else AVERAGE


def _describe(folds: Folds, left_out: int) -> str:
    counts = ", ".join(
        f"{count:,} {name}" for name, count in zip(folds.classes, np.bincount(folds.labels), strict=True)
    )
    others = f" Tracks left out as copies, unlabelled, or with fewer than {MIN_FIXES} fixes: {left_out:,}."
    return f"{len(folds.labels):,} tracks: {counts}.{others if left_out else ''}"


def _evaluation(answers: Ints, folds: Folds, source: Source) -> Evaluation:
    return Evaluation(
        title="Held-out tracks",
        source=source,
        split=folds.description,
        baseline=BASELINE.lower(),
        confusion=Confusion.of_indices(folds.labels, answers, folds.classes),
        baseline_confusion=Confusion.of_indices(folds.labels, folds.commonest, folds.classes),
    )


def _comparison(candidates: dict[str, Floats], folds: Folds, source: Source) -> Comparison:
    answers = {VARIANTS[name]: each.argmax(axis=1) for name, each in candidates.items()} | {BASELINE: folds.commonest}
    figures = {name: folds.figures(each) for name, each in answers.items()}
    return Comparison(title=CLASSIFIERS, source=source, split=folds.description, figures=figures)


def _by_length(trials: list[LengthTrial], interval_s: float, folds: Folds, source: Source) -> Comparison:
    figures = {
        "Whole tracks" if trial is trials[-1] else f"Pieces of {in_words(trial.steps * interval_s)}": {
            ACCURACY: 100 * float(np.mean(trial.probabilities.argmax(axis=1) == trial.labels)),
            "Mean probability given (%)": 100 * float(trial.probabilities.max(axis=1).mean()),
            "Baseline (%)": 100 * float(np.bincount(trial.labels).max() / len(trial.labels)),
        }
        for trial in reversed(trials)
    }
    return Comparison(title=BY_LENGTH, source=source, split=folds.description, figures=figures)


def _importance(classifier: TrackClassifier, features: pd.DataFrame) -> dict[str, float]:
    sample = features.sample(min(len(features), IMPORTANCE_TRACKS), random_state=0)
    effects = classifier.effects(sample, ALL_NAMES, classifier.probabilities(sample).argmax(axis=1)).abs().mean()
    effects = effects.sort_values(ascending=False, kind="stable")
    return {str(name): round(float(effect), 5) for name, effect in effects.items()}
