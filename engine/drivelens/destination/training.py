"""Trains the methods on older trips, judges them on the most recent, and keeps the one that misses least."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from drivelens.destination import routine
from drivelens.destination.demand import Demand
from drivelens.destination.evaluation import SHARES, Report, Score, baselines, measure, reliability
from drivelens.destination.known import Known
from drivelens.destination.methods import BEST, METHODS, ROUTINE, VARIANTS
from drivelens.destination.model import DestinationModel
from drivelens.destination.predictor import Predictor
from drivelens.destination.tracks import Tracks
from drivelens.errors import DriveLensError
from drivelens.learning.cards import Card, LossCurve, Source
from drivelens.learning.splits import by_time
from drivelens.progress import Progress, part_of, quietly

MIN_TRIPS = 10
MIN_NETWORK_TRIPS = 5000  # on 3,000 taxi trips a network only tied the routine, and could win by luck
VALIDATION_SHARE, TEST_SHARE = 0.15, 0.10  # the thesis's
MAX_HELD_OUT = 4000  # trips in either part: enough to judge by, and the rest is better learned from
THESIS_TRIAL_TRIPS = 64_000  # shown to each thesis network while it competes, which keeps the default quick
PLACES_DONE = 0.1  # of the progress bar

LIMITS = [
    "It can only name places where the fleet has already been.",
    "It makes no prediction when a trip starts far from every known place, or a driver has too few earlier trips.",
    "It is never told how far into the trip the vehicle is, so close to the end it tends to guess too far ahead.",
    "The model shows where drivers live and work. Protect its file as you would the trips themselves.",
]


@dataclass(frozen=True)
class Trial:
    predictor: Predictor
    loss: LossCurve
    scores: dict[int, Score]

    @property
    def mean_km(self) -> float:
        return float(np.mean([score.mean_km for score in self.scores.values()]))


@dataclass(frozen=True)
class Split:
    """Whole trips, from oldest to newest."""

    train: Tracks
    validation: Tracks
    test: Tracks
    known: Known

    @classmethod
    def of(cls, trips: Tracks) -> Self:
        if len(trips) < MIN_TRIPS:
            raise DriveLensError(
                f"Learning destinations takes at least {MIN_TRIPS} trips with GPS, and you have {len(trips)}."
            )
        held_out = [min(share, MAX_HELD_OUT / len(trips)) for share in (VALIDATION_SHARE, TEST_SHARE)]
        train, validation, test = (trips[rows] for rows in by_time(trips.start, [1 - sum(held_out), *held_out]))
        return cls(train, validation, test, Known.of(train))

    @property
    def shares(self) -> tuple[int, ...]:
        return SHARES if self.train.have_routes else SHARES[:1]

    @property
    def description(self) -> str:
        return (
            f"By time: the oldest {len(self.train):,} trips train, the next {len(self.validation):,} calibrate, "
            f"and the latest {len(self.test):,} test"
        )

    def trial(self, name: str, progress: Progress, competing: bool = False) -> Trial:
        method = METHODS[name]
        limit = {"max_shown": THESIS_TRIAL_TRIPS} if competing and method.from_thesis else {}
        weights, loss = method.fit(self.train, self.validation, self.known, progress, **limit)
        predictor = Predictor(name, self.known, weights, self.train.have_routes and not method.from_thesis)
        predictor = predictor.calibrated_on(self.validation)
        return Trial(predictor, loss, measure(predictor.guess, self.known, self.test, self.shares))

    def scores_beside_baselines(self, trials: list[Trial]) -> dict[str, dict[int, Score]]:
        guessers = baselines(self.train.followed_by(self.validation), self.known)
        scores = {METHODS[trial.predictor.method].title: trial.scores for trial in trials}
        return scores | {name: measure(guess, self.known, self.test, self.shares) for name, guess in guessers.items()}


def train_model(
    trips: Tracks, source: Source, variant: str | None = None, progress: Progress = quietly
) -> DestinationModel:
    names = _contestants(variant or BEST, len(trips))
    progress(0, "Finding the places")
    split = Split.of(trips)
    trials = run_trials(split, names, progress, competing=len(names) > 1)
    trials.sort(key=lambda trial: trial.mean_km)
    predictor, learned_until = trials[0].predictor, float(split.train.start[-1])
    if predictor.method == ROUTINE:  # it only ever consults earlier trips, so it can keep the held-out ones too
        known = Known.of(trips)
        predictor = replace(predictor, known=known, weights=predictor.weights | routine.remember(trips, known))
        learned_until = 0.0
    report = Report(
        chosen=METHODS[predictor.method].title,
        split=split.description,
        test_trips=len(split.test),
        scores=split.scores_beside_baselines(trials),
        calibration=reliability(trials[0].predictor, split.test),
    )
    card = Card(
        family="destination",
        title=f"Destinations: {report.chosen}",
        method=METHODS[predictor.method].description,
        source=source,
        data=_description(trips, predictor.known),
        limits=report.warnings + LIMITS,
        evaluations=report.evaluations(source),
        losses=losses_of(trials),
    )
    return DestinationModel(card, predictor, report, Demand.of(trips, predictor.known.places), learned_until)


def run_trials(split: Split, names: list[str], progress: Progress, competing: bool = False) -> list[Trial]:
    marks = np.linspace(PLACES_DONE, 1, len(names) + 1).tolist()

    def step(index: int) -> Progress:
        part = part_of(progress, marks[index], marks[index + 1])
        return lambda share, message: part(share, f"{METHODS[names[index]].title}. {message}")

    return [split.trial(name, step(index), competing) for index, name in enumerate(names)]


def losses_of(trials: list[Trial]) -> dict[str, LossCurve]:
    methods = [METHODS[trial.predictor.method] for trial in trials]
    return {f"{method.title} ({method.loss})": trial.loss for method, trial in zip(methods, trials, strict=True)}


def _contestants(variant: str, trips: int) -> list[str]:
    if variant not in VARIANTS:
        raise DriveLensError(f"There is no destination method {variant!r}: choose from {', '.join(VARIANTS)}.")
    if variant != BEST:
        return [variant]
    return list(METHODS) if trips >= MIN_NETWORK_TRIPS else [ROUTINE]


def _description(trips: Tracks, known: Known) -> str:
    first, last = (np.datetime64(int(moment), "s").item() for moment in np.sort(trips.local_start)[[0, -1]])
    days = " to ".join(f"{moment.day} {moment:%b %Y}" for moment in (first, last))
    return f"{len(trips):,} trips between {len(known.places)} places, {days}."
