"""How a predictor did on later trips than it learned from, beside guesses that need no model."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from pydantic import BaseModel

from drivelens.arrays import Floats, Ints
from drivelens.destination.guesses import COVERAGE, SURE, Guesses, likeliest
from drivelens.destination.known import Known
from drivelens.destination.predictor import Predictor
from drivelens.destination.space import all_distances, length
from drivelens.destination.tracks import Tracks
from drivelens.learning.cards import Evaluation, Source
from drivelens.wording import counted

Guesser = Callable[[Tracks], Guesses]

SHARES = (0, 25, 50, 75)  # percent of a trip's time
STAY = "Stay where you are"
FREQUENT = "Most frequent place"
OWN_FREQUENT = "Driver's most frequent place"
BASELINES = (STAY, FREQUENT, OWN_FREQUENT)
PROBABILITY_EDGES = (0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
ENOUGH_TEST_TRIPS = 20  # with fewer, one trip moves a share by more than 5 points


class Score(BaseModel):
    """A trip in doubt counts with its best point, and as a miss of the places and of the radius."""

    mean_km: float
    median_km: float
    top_1: float
    top_3: float
    within_radius: float | None  # a baseline gives none
    in_doubt: float

    def figures(self) -> dict[str, float]:
        figures = {"mean km": self.mean_km, "median km": self.median_km}
        figures |= {"top-1 hit rate": self.top_1, "top-3 hit rate": self.top_3}
        if self.within_radius is not None:
            figures |= {f"within the {COVERAGE:.0%} radius": self.within_radius, "does not know": self.in_doubt}
        return figures


class Band(BaseModel):
    """Listed places that were given about the same probability."""

    low: float
    high: float
    said: float
    happened: float
    count: int


class Report(BaseModel):
    chosen: str
    split: str
    test_trips: int
    scores: dict[str, dict[int, Score]]  # by title, then by percent seen
    calibration: list[Band]  # of the chosen method

    @property
    def warnings(self) -> list[str]:
        if self.test_trips >= ENOUGH_TEST_TRIPS:
            return []
        return [
            f"It was tested on only {counted(self.test_trips, 'trip')}, so its figures may be far off. "
            "Train it on more trips to get figures that you can rely on."
        ]

    def evaluations(self, source: Source) -> list[Evaluation]:
        shares = sorted(self.scores[self.chosen], key=lambda percent: percent != 50)  # half way first
        tables = {
            f"{percent}% seen" if percent else "At the origin": {
                title: scores[percent].figures() for title, scores in self.scores.items()
            }
            for percent in shares
        }
        tables["Calibration"] = {
            f"Said {band.low:.0%} to {band.high:.0%}": band.model_dump(include={"said", "happened", "count"})
            for band in self.calibration
        }
        return [
            Evaluation(title=title, source=source, split=self.split, baseline=f"{STAY}; {FREQUENT}", figures=figures)
            for title, figures in tables.items()
        ]


def measure(guess: Guesser, known: Known, trips: Tracks, shares: tuple[int, ...]) -> dict[int, Score]:
    true_place = known.places.at(trips.position)
    return {percent: _score(guess(trips.cut(percent / 100)), trips.position, true_place) for percent in shares}


def reliability(predictor: Predictor, trips: Tracks) -> list[Band]:
    """At random moments of each trip, as someone who watches it would ask: they do not know the share seen either."""
    seen, rows = predictor.at_random_moments(trips)
    guesses = predictor.guess(seen)
    said, hits = guesses.probability, guesses.hits(predictor.known.places.at(trips.position[rows]))
    return [
        Band(low=low, high=high, said=said[inside].mean(), happened=hits[inside].mean(), count=int(inside.sum()))
        for low, high in pairwise(PROBABILITY_EDGES)
        if (inside := (said > low) & (said <= high)).any()
    ]


def baselines(past: Tracks, known: Known) -> dict[str, Guesser]:
    places = known.places
    visits = np.zeros((len(known.drivers) + 1, len(places)))
    np.add.at(visits, (known.driver_of(past), places.nearest(past.position)), 1)
    fleet = visits.sum(axis=0, keepdims=True) / (len(past) + 1)  # below one visit, so it only settles ties
    favourites, own_favourites = likeliest(fleet), likeliest(visits + fleet)

    def plain(top: Ints, point: Floats | None = None) -> Guesses:
        point = places.centres[top[:, 0]] if point is None else point
        return Guesses(point, top, np.full(top.shape, np.nan), np.full(len(top), np.nan), np.full(len(top), SURE))

    return {
        STAY: lambda trips: plain(likeliest(-all_distances(trips.position, places.centres)), trips.position),
        FREQUENT: lambda trips: plain(favourites.repeat(len(trips), axis=0)),
        OWN_FREQUENT: lambda trips: plain(own_favourites[known.driver_of(trips)]),
    }


def _score(guesses: Guesses, ends: Floats, true_place: Ints) -> Score:
    miss_km, hits, in_doubt = length(guesses.point - ends), guesses.hits(true_place), guesses.doubt != SURE
    has_radius = (np.isfinite(guesses.radius_km) | in_doubt).all()
    return Score(
        mean_km=miss_km.mean(),
        median_km=np.median(miss_km),
        top_1=hits[:, 0].mean(),
        top_3=hits.sum(axis=1).mean(),
        within_radius=(miss_km <= guesses.radius_km).mean() if has_radius else None,
        in_doubt=in_doubt.mean(),
    )
