"""Builds the shipped maneuver model from simulated drives, and measures it on unseen simulated and on real ones."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from drivelens.analysis import MANEUVERS
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.cards import Card, Evaluation
from drivelens.learning.labelled_trips import LabelledTrip, labelled_trips_of, read_labelled_trips
from drivelens.learning.layers import Weights
from drivelens.learning.model_files import ModelFile
from drivelens.learning.real_drives import real_drives
from drivelens.maneuvers.comparisons import compare_recipes
from drivelens.maneuvers.continuous_training import FROM_MANY, adapt, train_continuous
from drivelens.maneuvers.denoising import mask_and_restore
from drivelens.maneuvers.evaluation import by_thresholds, evaluations_of, per_event
from drivelens.maneuvers.examples import middles
from drivelens.maneuvers.recognition import LANE_CHANGES, TURNS, Recognizer
from drivelens.maneuvers.window_training import train_autoencoder, training_moments
from drivelens.maneuvers.windows import PAPER_SIGNALS
from drivelens.motion.maneuver_rules import maneuvers_by_definition
from drivelens.progress import Progress, part_of
from drivelens.simulate import Drive, random_drive
from drivelens.simulate.unseen_drives import SEEDS, SPLIT, unseen_drives
from drivelens.spans import Span

TRAINING_SEEDS = range(800)
COMPARED_DRIVES = 100
AUTOENCODER_TEST_DRIVES = 20
LIMITS = [
    "It learned from simulated drives only.",
    "Lane changes are the hardest to find. From GPS alone it shows only clear ones, at 70 km/h or more. It misses "
    "many, and some that it shows never happened, so screens call them possible lane changes.",
    "Any sharp change of direction is a turn, so a hairpin bend or a roundabout counts as one.",
    "GPS reports a crawl as standing still, so creeping along in a queue can show as a stop and a start.",
    "Logs with fixes more than 3.5 s apart and no motion sensors show no maneuvers.",
]


def build(name: str, real_data: Path | None, progress: Progress) -> ModelFile:
    progress(0, "Simulating drives")
    if name == "sample_autoencoder":
        return _autoencoder(name, part_of(progress, 0.3, 1))
    trips = _labelled(map(random_drive, TRAINING_SEEDS))
    recognizer, curve = train_continuous(trips, FROM_MANY, progress=part_of(progress, 0.1, 0.55))
    recognizer = replace(recognizer, with_rules=True)
    progress(0.55, "Testing")
    real = [_on_real_drives(recognizer, real_data), *_on_real_lane_changes(recognizer, real_data)] if real_data else []
    card = Card(
        family="maneuvers",
        title="Maneuvers",
        method="A convolutional network (after Yang, Fan and Peng) names each half second from the 14 s before and "
        "after it. In a log with GPS it finds only the lane changes, and rules find the starts, stops and turns.",
        source="simulated",
        data=f"{len(trips)} simulated drives, each with its own driver, road, vehicle, device and mount.",
        limits=LIMITS,
        rebuild=f"drivelens rebuild {name} --real-data FOLDER",
        evaluations=[*real, *_on_simulated_drives(recognizer)],
        losses={"Network": curve},
    )
    card.comparisons = compare_recipes(
        _with_phones(TRAINING_SEEDS[:COMPARED_DRIVES]), "simulated", part_of(progress, 0.65, 1)
    )
    return recognizer.to_model(card)


def _autoencoder(name: str, progress: Progress) -> ModelFile:
    """The paper's, with its decoder, for the Papers screen. Half precision halves the file."""
    trips = _with_phones(TRAINING_SEEDS[:COMPARED_DRIVES])
    trained = train_autoencoder(training_moments(trips).windows(PAPER_SIGNALS), progress)
    weights: Weights = {key: array.astype(np.float16) for key, array in trained.items()}
    windows = middles(_with_phones(SEEDS[:AUTOENCODER_TEST_DRIVES])).windows(PAPER_SIGNALS)
    outputs = zip(("With holes", "Restored"), mask_and_restore(weights, windows), strict=True)
    names = "Sideways acceleration", "Turning rate", "Magnetic field"
    errors = Evaluation(
        title="How far the restored signals are from the measured ones",
        source="simulated",
        split=f"Root mean square error, in percent of each signal's range, on {len(windows):,} maneuvers of "
        f"{AUTOENCODER_TEST_DRIVES} drivers that it did not learn from",
        baseline="The signal with its holes left in",
        figures={
            title: dict(zip(names, (100 * np.mean((each - windows) ** 2, (0, 1)) ** 0.5).tolist(), strict=True))
            for title, each in outputs
        },
    )
    card = Card(
        family="maneuvers",
        title="Denoising autoencoder",
        method="For each of the paper's three signals, it squeezes 250 samples into 200 numbers and restores them.",
        source="simulated",
        data=f"{len(trips)} simulated drives with phones.",
        rebuild=f"drivelens rebuild {name}",
        evaluations=[errors],
    )
    return ModelFile(card, arrays=weights)


def _with_phones(seeds: Iterable[int]) -> list[LabelledTrip]:
    return _labelled(random_drive(seed, gps=True, accel=True, gyro=True, mag=True) for seed in seeds)


def _labelled(drives: Iterable[Drive]) -> list[LabelledTrip]:
    return [trip for drive in drives for trip in labelled_trips_of(drive.labelled_with_maneuvers())]


def _found(recognizer: Recognizer, trips: Iterable[LabelledTrip]) -> list[list[Span]]:
    return [recognizer.recognize(trip.motion) for trip in trips]


def _on_simulated_drives(recognizer: Recognizer) -> Iterator[Evaluation]:
    for title, drives in unseen_drives():
        trips = _labelled(drives)
        for evaluation in evaluations_of(trips, _found(recognizer, trips), "simulated", SPLIT)[:2]:
            yield evaluation.model_copy(update={"title": f"{title}: {evaluation.title.lower()}"})


def _on_real_drives(recognizer: Recognizer, real_data: Path) -> Evaluation:
    """The truth is what the definitions find in the vehicle's own speed and, where it logged that, yaw rate."""
    trips, found, ruled = [], list[list[Span]](), list[list[Span]]()
    for motion, truth in real_drives(real_data):
        labels = maneuvers_by_definition(truth.time, truth.speed, np.nan_to_num(truth.yaw_rate), [])
        trip = LabelledTrip(motion, tuple(labels))
        unlogged = LANE_CHANGES if np.isfinite(truth.yaw_rate).any() else LANE_CHANGES + TURNS
        logged_s = truth.time[truth.measurable]
        for kept, spans in (found, recognizer.recognize(motion)), (ruled, by_thresholds([trip])[0]):
            inside = (span for span in spans if span.end_s > logged_s[0] and span.start_s < logged_s[-1])
            kept.append([span for span in inside if span.kind not in unlogged])
        trips.append(trip)
    split = f"{len(trips)} public drives, checked against the vehicle's own sensors"
    return per_event(trips, found, ruled, "Real drives: starts, stops and turns", "real", split)


def _on_real_lane_changes(recognizer: Recognizer, real_data: Path) -> Iterator[Evaluation]:
    first, second = (
        read_labelled_trips(sorted((real_data / "lane_changes" / part).iterdir()), NO_OPTIONS, MANEUVERS)
        for part in ("train", "test")
    )
    trips = first + second
    swapped = (second, first), (first, second)
    found = {
        "Real lane changes from GPS alone": _found(recognizer, trips),
        "Real lane changes, after training on the other trip": [
            spans for known, unknown in swapped for spans in _found(adapt(known, recognizer.weights)[0], unknown)
        ],
    }
    split = "Two motorway trips, each logged by two phones' GPS and labelled from video (Driessen et al. 2022)"
    for title, spans in found.items():
        yield per_event(trips, spans, by_thresholds(trips), title, "real", split)
