"""Training, testing and applying an event model on users' files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from drivelens.analysis import EVENT_LABELS, Candidate
from drivelens.behaviours.registry import BEHAVIOUR_OF
from drivelens.events.candidates import find_candidates
from drivelens.events.comparisons import compare_recipes
from drivelens.events.detect import event_model, over_all_labels
from drivelens.events.evaluation import Findings, best_threshold_g, evaluation_of, events_at
from drivelens.events.features import SIGNALS, THESIS_OFFSETS_S, feature_rows
from drivelens.events.filtering import KINDS, RUN_GRID, MinRuns, filtered_spans, search_min_runs
from drivelens.events.training import Recipe, choose_features, fit
from drivelens.ingest import ReadOptions
from drivelens.learning.cards import Card, Comparison, Evaluation
from drivelens.learning.labelled_trips import (
    LabelledTrip,
    read_dense_trips,
    read_labelled_trips,
    span_table,
)
from drivelens.learning.model_files import ModelFile
from drivelens.learning.trip_folds import held_out_folds
from drivelens.progress import Progress, part_of, quietly
from drivelens.scoring import Policy
from drivelens.spans import Span
from drivelens.wording import counted

VARIANTS = {
    "wide": "Boosted trees that see 3 s before and after each moment.",
    "thesis": "Boosted trees that see 1.5 s before and 0.3 s after, as in the thesis.",
    "corrected": "Boosted trees that see 3 s each way, after the calm ends of each label are trimmed off.",
}
RECIPES = {"wide": Recipe(), "thesis": Recipe(offsets_s=THESIS_OFFSETS_S), "corrected": Recipe(corrected_labels=True)}
ENOUGH_TRIPS = 3  # of one class: with fewer, a model learns those trips rather than the class


def train(
    paths: Sequence[Path], reading: ReadOptions, variant: str | None = None, progress: Progress = quietly
) -> ModelFile:
    trips = read_labelled_trips(paths, reading, EVENT_LABELS, part_of(progress, 0, 0.2))
    recipe = RECIPES[variant or "wide"]
    evaluations, min_runs = _cross_validate(trips, recipe, part_of(progress, 0.2, 0.85))
    progress(0.85, "Training on every trip")
    labels = [label.kind for trip in trips for label in trip.labels if label.kind in KINDS]
    card = Card(
        family="events",
        title="Harsh events, from your labels",
        method=VARIANTS[variant or "wide"],
        source="yours",
        data=f"{len(labels):,} labelled events in {counted(len(trips), 'trip')}.",
        limits=[
            "Once in use, it keeps an event out of the scores unless it resembles the ones that you labelled.",
            *_missed_in_scores(evaluations[0]),
            *filter(None, (_too_rare(kind, trips) for kind in KINDS)),
        ],
        evaluations=evaluations,
    )
    return fit(trips, choose_features(trips, recipe), recipe).to_file(card, min_runs)


def predict(model: ModelFile, path: Path, reading: ReadOptions) -> pd.DataFrame:
    return span_table(
        [span for trip in read_dense_trips(path, reading) for span in event_model(model).label(trip.motion)]
    )


def evaluate(
    paths: Sequence[Path], reading: ReadOptions, variant: str | None = None, progress: Progress = quietly
) -> list[Evaluation]:
    trips = read_labelled_trips(paths, reading, EVENT_LABELS, part_of(progress, 0, 0.2))
    return _cross_validate(trips, RECIPES[variant or "wide"], part_of(progress, 0.2, 1))[0]


def compare(paths: Sequence[Path], reading: ReadOptions, progress: Progress = quietly) -> list[Comparison]:
    trips = read_labelled_trips(paths, reading, EVENT_LABELS, part_of(progress, 0, 0.1))
    return compare_recipes(trips, "yours", part_of(progress, 0.1, 1))


def check(file: ModelFile) -> None:
    """Fails if the file's trees, features and filter do not fit together."""
    model = event_model(file)
    model.trees.check(len(model.features))
    blank = feature_rows(np.zeros((1, len(SIGNALS)), np.float32), model.features, np.zeros(1, np.int64))
    over_all_labels(model.trees.predict_proba(blank), model.classes)
    if not all(model.min_runs[kind] in RUN_GRID for kind in KINDS) or not 0 <= model.min_confidence <= 1:
        raise ValueError("The filter is out of range.")


def _missed_in_scores(in_scores: Evaluation) -> Iterator[str]:
    assert in_scores.confusion
    found, labelled = in_scores.confusion.hits, in_scores.confusion.true
    if 2 * found < labelled:
        yield (
            f"At the default thresholds, scores would count {found:,} of your {labelled:,} labelled events. "
            "A model can only confirm a peak that passes a threshold, in a log that shows which way is forward."
        )


def _too_rare(kind: str, trips: Sequence[LabelledTrip]) -> str | None:
    holding = sum(any(label.kind == kind for label in trip.labels) for trip in trips)
    if not holding:
        return f"No {kind} was labelled, so that kind is left to the thresholds."
    if holding < ENOUGH_TRIPS:
        return (
            f"Only {counted(holding, 'trip')} had {kind} labelled, so the model may miss it in other trips. "
            f"Label it in at least {ENOUGH_TRIPS}."
        )
    return None


def _cross_validate(
    trips: Sequence[LabelledTrip], recipe: Recipe, progress: Progress
) -> tuple[list[Evaluation], MinRuns]:
    """The held-out figures, and the filter to keep. Each fold is judged with a filter chosen on the others.

    Scores come first: there the model confirms what passes a threshold. Only `predict` lets it label a log freely.
    """
    folds, split = held_out_folds(trips)
    features, votes, models = choose_features(trips, recipe), [], []
    for index, (train_trips, test_trips) in enumerate(folds):
        progress(index / len(folds), f"Testing on held-out part {index + 1} of {len(folds)}")
        fitted = fit(train_trips, features, recipe)
        votes.append(fitted.votes_on(test_trips))
        models.append(fitted.to_model())
    by_default, by_best, labelling = [], [], []
    for index, (train_trips, test_trips) in enumerate(folds):
        min_runs = search_min_runs([trip for other, fold in enumerate(votes) if other != index for trip in fold])
        best_g = best_threshold_g(train_trips)
        for trip, (time, probabilities, _) in zip(test_trips, votes[index], strict=True):
            candidates = find_candidates(trip.motion)
            confirmed = models[index].confirm(trip.motion, candidates) if candidates else []
            by_default.append(Findings(trip, _by_default(confirmed), _by_default(candidates)))
            by_best.append(Findings(trip, events_at(confirmed, best_g), events_at(candidates, best_g)))
            labelling.append(Findings(trip, filtered_spans(time, probabilities, min_runs), by_best[-1].baseline))
    alone, best = "The threshold alone", "The best single threshold"
    evaluations = [
        evaluation_of(by_default, "Events that scores would count, at the default thresholds", "yours", split, alone),
        evaluation_of(
            by_best, "Events that scores would count, at the best threshold for your labels", "yours", split, alone
        ),
        evaluation_of(labelling, "Events that the model finds by itself", "yours", split, best),
        evaluation_of(labelling, "Each sample's label, as in the thesis", "yours", split, best, by_event=False),
    ]
    return evaluations, search_min_runs([trip for fold in votes for trip in fold])


def _by_default(candidates: Sequence[Candidate]) -> list[Span]:
    """The events that a car would get under the default policy."""
    thresholds_g = Policy().thresholds("car")
    return [span for one in candidates for span in events_at([one], thresholds_g[BEHAVIOUR_OF[one.kind].id])]
