"""The thesis's comparisons, each variant a change to one recipe."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from drivelens.events.classifiers import RIVALS, SCALERS
from drivelens.events.evaluation import per_event, per_sample
from drivelens.events.features import THESIS_OFFSETS_S, WIDE_OFFSETS_S
from drivelens.events.filtering import NO_FILTER, filtered_spans, search_min_runs
from drivelens.events.training import BALANCINGS, Recipe, choose_features, fit
from drivelens.learning.cards import Comparison, Source
from drivelens.learning.experiments import Outcome, run_comparisons
from drivelens.learning.labelled_trips import LabelledTrip
from drivelens.learning.trip_folds import held_out_folds
from drivelens.progress import Progress

MAX_ROWS = 12_000  # what the slowest rival can learn from in seconds
_variant = partial(replace, Recipe(max_rows=MAX_ROWS))

PLANS: dict[str, dict[str, Recipe]] = {
    "Which classifier is best?": {"XGBoost": _variant()}
    | {name: _variant(classifier=name, scaling="standard") for name in RIVALS},
    "How should rare events be balanced?": {name.capitalize(): _variant(balancing=name) for name in BALANCINGS},
    "How should an SVM's inputs be scaled?": {
        name.capitalize(): _variant(classifier="SVM", scaling=name) for name in ("none", *SCALERS)
    },
    "Does the turning rate help?": {"With it": _variant(), "Without it": _variant(gyroscope=False)},
    "How far ahead should it look?": {
        "3 s": _variant(),
        "0.3 s, as in the thesis": _variant(offsets_s=THESIS_OFFSETS_S),
        "Not at all": _variant(offsets_s=tuple(offset for offset in WIDE_OFFSETS_S if offset <= 0)),
    },
    "How many inputs does it need?": {"All": _variant()} | {f"Best {n}": _variant(kept_features=n) for n in (40, 10)},
    "Does trimming the labels help?": {"As labelled": _variant(), "Trimmed": _variant(corrected_labels=True)},
    "Does it help to drop brief labels?": {"Kept": _variant(filtered=False), "Dropped": _variant()},
}


def compare_recipes(trips: Sequence[LabelledTrip], source: Source, progress: Progress) -> list[Comparison]:
    """Two folds are tested in turn, each with its filter chosen on the other."""
    folds, split = held_out_folds(trips)
    folds = sorted(folds, key=lambda fold: -sum(len(trip.labels) for trip in fold[1]))[:2]

    def trial(recipe: Recipe) -> Outcome:
        features = choose_features(trips, recipe)
        votes = [fit(train, features, recipe).votes_on(test) for train, test in folds]
        found = [
            filtered_spans(time, probabilities, min_runs)
            for own, other in (votes, votes[::-1])
            for min_runs in [search_min_runs(other) if recipe.filtered else NO_FILTER]
            for time, probabilities, _ in own
        ]
        tested = [trip for _, test in folds for trip in test]
        events = per_event(tested, found)
        figures = {
            "F1": events.event_f1,
            "Precision": events.hits / max(events.found, 1),
            "Recall": events.hits / max(events.true, 1),
            "F1 per sample": per_sample(tested, found).event_f1,
        }
        return Outcome(figures)

    how = f"Trained on at most {MAX_ROWS:,} samples, and tested on two of {split}"
    return run_comparisons(PLANS, trial, source, how, progress)
