"""Builds the shipped event model from simulated drives, and measures it as the pipeline uses it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from drivelens.analysis import LOWEST_THRESHOLD_G, Motion
from drivelens.events.candidates import find_candidates
from drivelens.events.comparisons import compare_recipes
from drivelens.events.detect import EventModel, event_model
from drivelens.events.evaluation import Findings, evaluation_of, events_at, threshold_events
from drivelens.events.filtering import search_min_runs
from drivelens.events.training import Recipe, choose_features, fit
from drivelens.learning.cards import Card, Evaluation
from drivelens.learning.labelled_trips import LabelledTrip, labelled_trips_of
from drivelens.learning.model_files import ModelFile
from drivelens.learning.real_drives import real_drives
from drivelens.progress import Progress, part_of
from drivelens.scoring import Policy
from drivelens.simulate import Drive, random_drive
from drivelens.simulate.reckless import reckless_drive
from drivelens.simulate.unseen_drives import SPLIT, unseen_drives
from drivelens.spans import Span

TRAINING_SEEDS = range(400)
RECKLESS_SEEDS = range(5_000, 5_080)
FILTER_SEEDS = range(10_000, 10_060)
COMPARED_DRIVES = 32
# Undersampling makes the classifier too ready to see an event, so near a disturbance it must be surer.
MIN_CONFIDENCE = 0.8  # on simulated drives, 0.7 to 0.9 differ by no more than chance
BASELINE = "The threshold alone"
LIMITS = [
    "It learned from simulated drives only.",
    "It only confirms or rejects events that pass the policy's threshold. It never adds one.",
    "An event whose peak is within a few percent of the threshold may fall on either side of it.",
    "With GPS alone at one fix a second, short events read weaker than they were, and most swerves do not show.",
    "The real drives are gentle, so they test it at 0.15 g and not at the default thresholds.",
]


def build(name: str, real_data: Path | None, progress: Progress) -> ModelFile:
    progress(0, "Simulating drives")
    trips = _labelled(map(random_drive, TRAINING_SEEDS)) + _labelled(map(reckless_drive, RECKLESS_SEEDS))
    recipe = Recipe(max_rows=240_000)
    progress(0.2, "Training")
    fitted = fit(trips, choose_features(trips, recipe), recipe)
    min_runs = search_min_runs(fitted.votes_on(_labelled(map(random_drive, FILTER_SEEDS))))
    card = Card(
        family="events",
        title="Harsh events",
        method="Boosted trees (XGBoost) judge each moment by how the vehicle moved in the 3 s before and after it, "
        "following Campos (2017).",
        source="simulated",
        data=f"{len(trips)} simulated drives, each with its own driver, road, vehicle, device and mount.",
        limits=LIMITS,
        rebuild=f"drivelens rebuild {name} --real-data FOLDER",
    )
    model = event_model(fitted.to_file(card, min_runs, MIN_CONFIDENCE))
    progress(0.5, "Testing")
    card.evaluations = [*([_on_real_drives(model, real_data)] if real_data else []), *_on_simulated_drives(model)]
    card.comparisons = compare_recipes(trips[:COMPARED_DRIVES], "simulated", part_of(progress, 0.6, 1))
    return fitted.to_file(card, min_runs, MIN_CONFIDENCE)


def _labelled(drives: Iterable[Drive]) -> list[LabelledTrip]:
    return [_where_measurable(trip) for drive in drives for trip in labelled_trips_of(drive.labelled_with_events())]


def _where_measurable(trip: LabelledTrip) -> LabelledTrip:
    """What happens while the phone is in a hand, or GPS alone has a gap, is neither learned nor expected."""
    return replace(trip, labels=tuple(_within(trip.motion, trip.labels)))


def _within(motion: Motion, spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if np.interp((span.start_s + span.end_s) / 2, motion.time, motion.measurable)]


def _findings(model: EventModel, trip: LabelledTrip, threshold_g: float) -> Findings:
    candidates = find_candidates(trip.motion)
    confirmed = model.confirm(trip.motion, candidates)
    return Findings(trip, events_at(confirmed, threshold_g), events_at(candidates, threshold_g))


def _on_simulated_drives(model: EventModel) -> Iterator[Evaluation]:
    default_g = Policy().threshold_g("braking", "car")
    for index, (title, drives) in enumerate(unseen_drives()):
        for threshold_g in LOWEST_THRESHOLD_G, default_g:
            trips = [trip for drive in drives for trip in labelled_trips_of(drive.labelled_with_events(threshold_g))]
            findings = [_findings(model, _where_measurable(trip), threshold_g) for trip in trips]
            yield evaluation_of(findings, f"{title}: events over {threshold_g:g} g", "simulated", SPLIT, BASELINE)
            if index == 0 and threshold_g == LOWEST_THRESHOLD_G:
                labelled = [replace(one, model=model.label(one.trip.motion)) for one in findings]
                yield evaluation_of(
                    labelled, f"{title}: each sample's label", "simulated", SPLIT, BASELINE, by_event=False
                )


def _on_real_drives(model: EventModel, real_data: Path) -> Evaluation:
    findings = []
    for motion, truth in real_drives(real_data):
        trip = LabelledTrip(motion, tuple(threshold_events(truth, LOWEST_THRESHOLD_G)))
        found = _findings(model, trip, LOWEST_THRESHOLD_G)
        findings.append(Findings(trip, _checkable(truth, found.model), _checkable(truth, found.baseline)))
    split = f"{len(findings)} public drives, checked against the vehicle's own sensors"
    return evaluation_of(findings, f"Real drives: events over {LOWEST_THRESHOLD_G:g} g", "real", split, BASELINE)


def _checkable(truth: Motion, spans: Iterable[Span]) -> list[Span]:
    """Some vehicles logged only their speed."""
    sideways = np.isfinite(truth.accel_left).any()
    return [span for span in _within(truth, spans) if sideways or span.kind in ("braking", "acceleration")]
