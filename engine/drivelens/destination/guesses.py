"""From a chance for every place to an answer: a best point, the likeliest places and a radius."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.destination.places import ELSEWHERE, Places
from drivelens.destination.space import all_distances

TOP = 3
COVERAGE = 0.8  # the share of trips that end within the radius

SURE, LITTLE_HISTORY, STRANGE_ORIGIN = range(3)
DOUBTS = ("", "too little history", "origin far from anything seen")


@dataclass(frozen=True, slots=True)
class Guesses:
    """A row per trip. One in doubt still has a point, but no places, probabilities or radius."""

    point: Floats
    place: Ints  # TOP columns, likeliest first
    probability: Floats
    radius_km: Floats
    doubt: Ints  # an index of DOUBTS

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def hits(self, true_place: Ints) -> Floats:
        """1 where a listed place is the true one. A trip that ends at no known place is a miss."""
        return np.asarray((self.place == true_place[:, None]) & (self.place != ELSEWHERE), float)


def summarize(chances: Floats, point: Floats, places: Places) -> Guesses:
    """The probabilities and radius are the method's own, and not yet calibrated."""
    top = likeliest(chances)
    probability = np.where(top == ELSEWHERE, np.nan, np.take_along_axis(chances, top, axis=1)).astype(float)
    km = all_distances(point, places.centres) + places.spread_km
    outward = np.argsort(km, axis=1)
    within = np.take_along_axis(chances, outward, axis=1).cumsum(axis=1)
    edge = (within >= COVERAGE * within[:, -1:]).argmax(axis=1)
    rows = np.arange(len(chances))
    return Guesses(point, top, probability, km[rows, outward[rows, edge]], np.full(len(chances), SURE))


def likeliest(scores: Floats) -> Ints:
    """The TOP highest columns of each row, highest first; ELSEWHERE where there are fewer."""
    remaining, top = scores.astype(np.float32), np.full((len(scores), TOP), ELSEWHERE)
    for rank in range(min(TOP, scores.shape[1])):
        top[:, rank] = remaining.argmax(axis=1)
        remaining[np.arange(len(scores)), top[:, rank]] = -np.inf
    return top
