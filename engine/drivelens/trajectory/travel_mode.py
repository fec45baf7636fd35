"""Doubts the trips that do not move like a drive: by their pace, or by a model that the user trained."""

from collections.abc import Sequence

import numpy as np

from drivelens.analysis import ModeSuggestion
from drivelens.learning.model_files import ModelFile
from drivelens.learning.registry import active_model
from drivelens.recording import Fixes
from drivelens.route import Route
from drivelens.trajectory.classifier import TrackClassifier
from drivelens.trajectory.pace import goes_far_and_fast, modes_by_pace

DRIVEN = ("car", "van", "truck", "taxi", "driven")  # classes that raise no doubt, in any model
SURE_FROM = 0.8
SURE_OF_A_BUS_FROM = 0.98  # a car in town traffic moves much like one
MIN_DURATION_S = 120.0  # less may be no more than parking
SPARSEST_INTERVAL_S = 35.0  # sparser fixes make a queue look like a walk
COVERED_FROM = 0.9  # the share of a trip that a map must cover to have a say
ON_ROADS_FROM, OFF_ROADS_BELOW = 0.95, 0.5  # the share of its distance that follows roads; tracks often run beside one


def suggest_modes(tracks: Sequence[Fixes], model: ModelFile | None = None) -> list[ModeSuggestion | None]:
    """How each track moves, or None if it was probably driven or cannot be judged. The active model is the default."""
    model = model or active_model("travel_mode")
    judged = {index: track for index, track in enumerate(tracks) if can_be_judged(track)}
    modes = _by_pace([*judged.values()]) if is_by_pace(model) else _by_classifier([*judged.values()], model)
    found = dict(zip(judged, modes, strict=True))
    return [found.get(index) for index in range(len(tracks))]


def checked_against_roads(doubt: ModeSuggestion | None, track: Fixes, route: Route) -> ModeSuggestion | None:
    """What follows roads is no train, and what runs fast where the map has none probably is one."""
    if route.covered < COVERED_FROM or not can_be_judged(track):
        return doubt
    on_roads = route.on_roads_m / max(route.steps_m.sum(), 1)
    if doubt:
        return None if doubt.mode == "train" and on_roads >= ON_ROADS_FROM else doubt
    return ModeSuggestion("train", np.nan) if on_roads < OFF_ROADS_BELOW and goes_far_and_fast(track) else None


def is_by_pace(model: ModelFile) -> bool:
    """The shipped model's file holds only the card of the rules."""
    return model.settings.get("rules") == "pace"


def can_be_judged(track: Fixes) -> bool:
    time = track.time[np.isfinite(track.latitude)]
    return len(time) > 1 and bool(MIN_DURATION_S <= time[-1] - time[0] <= SPARSEST_INTERVAL_S * (len(time) - 1))


def _by_pace(tracks: Sequence[Fixes]) -> list[ModeSuggestion | None]:
    """A rule gives no probability."""
    return [ModeSuggestion(mode, np.nan) if mode else None for mode in modes_by_pace(tracks)]


def _by_classifier(tracks: Sequence[Fixes], model: ModelFile) -> list[ModeSuggestion | None]:
    if not tracks:
        return []
    classifier = TrackClassifier.of_model(model)
    judged = classifier.judge(tracks)
    names = np.array(classifier.classes)[judged.probabilities.argmax(axis=1)]
    kinds, chances = np.char.lower(names), judged.probabilities.max(axis=1)
    sure = chances >= np.where(kinds == "bus", SURE_OF_A_BUS_FROM, SURE_FROM)
    doubted = sure & ~np.isin(kinds, DRIVEN) & ~(judged.too_short | judged.too_sparse | judged.unlike)
    return [ModeSuggestion(str(names[at]), float(chances[at])) if doubt else None for at, doubt in enumerate(doubted)]
