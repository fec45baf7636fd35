"""How well a classifier did, per sample or per event."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel

from drivelens.arrays import Floats
from drivelens.spans import Span, classes_at

# Landis and Koch's words for kappa, each with the highest value that it covers.
KAPPA_BANDS = {"poor": 0.0, "slight": 0.2, "fair": 0.4, "moderate": 0.6, "substantial": 0.8, "almost perfect": 1.0}
MATCH_SLACK_S = 1.0  # labels are rarely placed more exactly than this


class Confusion(BaseModel):
    classes: list[str]
    counts: list[list[int]]  # a row per true class, a column per predicted class

    @classmethod
    def of_indices(cls, true: ArrayLike, predicted: ArrayLike, classes: Sequence[str]) -> Self:
        size = len(classes)
        cells = np.bincount(np.asarray(true, int) * size + np.asarray(predicted, int), minlength=size**2)
        return cls(classes=list(classes), counts=cells.reshape(size, size).tolist())

    @classmethod
    def of_labels(cls, true: Iterable[str], predicted: Iterable[str], classes: Sequence[str]) -> Self:
        index = {name: position for position, name in enumerate(classes)}
        return cls.of_indices([index[name] for name in true], [index[name] for name in predicted], classes)

    @classmethod
    def of_moments(cls, trips: Iterable[tuple[Floats, Iterable[Span], Iterable[Span]]], classes: Sequence[str]) -> Self:
        """Per sample, from each trip's times and its true and found spans. The first class fills the rest."""
        pairs = [(classes_at(time, true, classes), classes_at(time, found, classes)) for time, true, found in trips]
        true_classes, found_classes = (np.concatenate(side) for side in zip(*pairs, strict=True))
        return cls.of_indices(true_classes, found_classes, classes)

    @classmethod
    def of_spans(cls, trips: Iterable[tuple[Iterable[Span], Iterable[Span]]], classes: Sequence[str]) -> Self:
        """Per event, from each trip's true and found spans. The first class stands for "nothing there"."""
        pairs = [pair for true, found in trips for pair in _match(true, found, classes)]
        return cls.of_labels([true for true, _ in pairs], [found for _, found in pairs], classes)

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / max(np.sum(self.counts), 1))

    @property
    def kappa(self) -> float:
        counts = np.array(self.counts, float)
        chance = counts.sum(0) @ counts.sum(1) / max(counts.sum(), 1) ** 2
        return float((self.accuracy - chance) / (1 - chance)) if chance < 1 else 0.0

    @property
    def kappa_band(self) -> str:
        return next(words for words, highest in KAPPA_BANDS.items() if round(self.kappa, 9) <= highest)

    @property
    def cases(self) -> int:
        return int(np.sum(self.counts))

    @property
    def hits(self) -> int:
        """Right answers. This, `found`, `true` and `event_f1` leave out the first class, which is "nothing there"."""
        return int(np.diag(self.counts)[1:].sum())

    @property
    def found(self) -> int:
        return int(np.array(self.counts)[:, 1:].sum())

    @property
    def true(self) -> int:
        return int(np.array(self.counts)[1:].sum())

    @property
    def event_f1(self) -> float:
        return 2 * self.hits / max(self.true + self.found, 1)

    def overall(self, per_event: bool) -> dict[str, float]:
        """The figures for all classes together, and the number of true cases that they rest on."""
        if per_event:
            return {"cases": self.true, "f1": self.event_f1}
        return {"cases": self.cases, "accuracy": self.accuracy, "kappa": self.kappa}

    def per_class(self) -> pd.DataFrame:
        """Precision, recall, F1 and the number of true examples. A share of nothing is NaN."""
        counts = pd.DataFrame(self.counts, self.classes, self.classes)
        hits, found, true = pd.Series(np.diag(counts), self.classes), counts.sum(axis=0), counts.sum(axis=1)
        return pd.DataFrame(
            {"precision": hits / found, "recall": hits / true, "f1": 2 * hits / (found + true), "examples": true}
        )


def _match(true: Iterable[Span], found: Iterable[Span], classes: Sequence[str]) -> list[tuple[str, str]]:
    """Pair overlapping spans one to one, those of the same kind first."""
    nothing, *kinds = classes
    missed = sorted((span for span in true if span.kind in kinds), key=lambda span: span.end_s)
    spare = sorted((span for span in found if span.kind in kinds), key=lambda span: span.end_s)
    pairs = []
    for same_kind in True, False:
        for span in list(missed):
            for other in spare:
                gap_s = max(span.start_s - other.end_s, other.start_s - span.end_s)
                if gap_s <= MATCH_SLACK_S and (span.kind == other.kind) == same_kind:
                    pairs.append((span.kind, other.kind))
                    missed.remove(span)
                    spare.remove(other)
                    break
    return pairs + [(span.kind, nothing) for span in missed] + [(nothing, span.kind) for span in spare]
