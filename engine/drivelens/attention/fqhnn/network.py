"""The network: memberships become phases, one linear solve gives the hologram H, and H reads as rules."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from drivelens.arrays import Floats, Ints
from drivelens.attention.fqhnn.categories import Categories
from drivelens.attention.fqhnn.counting import count_together

Phases = NDArray[np.complex128]

PAPER: dict[str, Any] = {"categories": 3, "fuzzy": False, "p2": 1.0, "balanced": False}
BLOCK_ROWS = 4096  # their memberships stay in the processor's cache, and their sums are good in single precision


@dataclass(eq=False, repr=False)
class Settings:
    """The improved form's, by default."""

    categories: int = 5
    fuzzy: bool = True
    p1: float = 1.0
    p2: float | None = None  # without it, `ridge` times the categories times the examples' weight
    ridge: float = 0.1
    balanced: bool = True
    ordered: bool = False  # the sorted classes are steps of one scale


@dataclass(frozen=True)
class Memory:
    """All that the network keeps of its examples. With memberships U, weights W and one-hot classes Y:"""

    gram: Floats  # UᵀWU
    cross: Floats  # UᵀWY

    @classmethod
    def of(cls, memberships: Floats, classes: Ints, weights: Floats, class_count: int) -> Self:
        root = np.sqrt(weights, dtype=memberships.dtype)[:, None]
        weighted = memberships.reshape(len(memberships), -1) * root
        responses = (np.arange(class_count)[:, None] == classes).T * root
        return cls((weighted.T @ weighted).astype(float), (weighted.T @ responses).astype(float))

    @classmethod
    def of_values(cls, categories: Categories, values: Floats, classes: Ints, weights: Floats, count: int) -> Self:
        if not categories.fuzzy and weights.min() == weights.max():
            return cls(*(weights[0] * each for each in count_together(categories, values, classes, count)))
        blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(values), BLOCK_ROWS))
        parts = (cls.of(categories.memberships(values[rows]), classes[rows], weights[rows], count) for rows in blocks)
        return reduce(cls.followed_by, parts)

    def followed_by(self, newer: Self, kept: float = 1.0) -> Self:
        """Exactly the memory of all the examples at once, with the older ones' weights multiplied by `kept`."""
        return replace(self, gram=kept * self.gram + newer.gram, cross=kept * self.cross + newer.cross)


@dataclass(frozen=True, eq=False)
class Network:
    categories: Categories
    memory: Memory
    p1: float  # penalises the sum of H
    p2: float  # penalises the size of H
    ordered: bool = False

    @classmethod
    def fit(cls, values: Floats, classes: Ints, weights: Floats, class_count: int, settings: Settings) -> Self:
        if settings.balanced:
            totals = np.bincount(classes, weights)
            weights = weights * weights.sum() / np.count_nonzero(totals) / np.maximum(totals[classes], 1e-12)
        categories = Categories.fit(values, settings.categories, settings.fuzzy)
        memory = Memory.of_values(categories, values, classes, weights, class_count)
        p2 = settings.ridge * settings.categories * weights.sum() if settings.p2 is None else settings.p2
        return cls(categories, memory, settings.p1, p2, settings.ordered)

    @property
    def encoding(self) -> Phases:
        """T, as categories x harmonics. An input's stimulus is its memberships times this."""
        count = self.categories.count
        return np.exp(1j * np.outer(np.pi / 2 + 2 * np.pi * np.arange(count) / count, np.arange(1, count + 1)))

    @property
    def responses(self) -> Phases:
        count = self.memory.cross.shape[1]
        return np.asarray(np.exp(1j * (np.pi / 2 + 2 * np.pi * np.arange(1, count + 1) / count)))

    @cached_property
    def hologram(self) -> Phases:
        """H = (SᴴS + p₁O + p₂I)⁻¹ SᴴR, as inputs x harmonics.

        S is UT, and T is unitary but for a factor. So the system is a real one, UᵀU + p₂I/L, with a complex term
        of rank one from O, which the Sherman-Morrison formula adds. The result is the same, for a tenth of the work.
        """
        inputs, count, gram = len(self.categories.knots), self.categories.count, self.memory.gram
        ones = np.tile(self.encoding.sum(axis=1) / count, inputs)
        sides = np.column_stack([self.memory.cross @ self.responses, ones])
        solved = np.linalg.solve(gram + self.p2 / count * np.eye(len(gram)), sides.view(float))
        plain, pull = np.ascontiguousarray(solved).view(complex).T
        weights = plain - pull * self.p1 * np.vdot(ones, plain) / (1 + self.p1 * np.vdot(ones, pull))
        return np.asarray(weights.reshape(inputs, count) @ self.encoding.conj() / count)

    @cached_property
    def rules(self) -> Floats:
        """Inputs x categories x classes: what full membership of a category adds to each class's score."""
        rules = np.multiply.outer(self.hologram @ self.encoding.T, self.responses.conj()).real
        if self.ordered and self.memory.cross.any(axis=0).all():  # a class with no example has no place on the scale
            return self._along_one_scale(rules[..., -1] - rules[..., 0])
        return np.asarray(rules)

    def _along_one_scale(self, trend: Floats) -> Floats:
        """The class whose examples' mean trend is nearest wins. A middle class then needs no noisy rules of its own."""
        means = np.tensordot(trend, self.class_profiles, axes=2) / self.class_profiles[0].sum(axis=0)
        rules = np.multiply.outer(trend, means) - means**2 / 2 / len(trend)
        return np.asarray(rules - rules.mean(axis=-1, keepdims=True))

    @property
    def class_profiles(self) -> Floats:
        """Inputs x categories x classes: the weight of each class's examples that fell in each category."""
        return self.memory.cross.reshape(len(self.categories.knots), self.categories.count, -1)

    def scores(self, memberships: Floats) -> Floats:
        """One for each class. They sum to zero, and are not probabilities."""
        return np.tensordot(memberships, self.rules, axes=2)

    def contributions(self, memberships: Floats) -> tuple[Floats, Floats]:
        """The scores in parts: a constant, and what each input adds beyond what an unknown value would."""
        unknown = self.rules.mean(axis=1)
        return unknown.sum(axis=0), np.einsum("...il,ilc->...ic", memberships, self.rules) - unknown
