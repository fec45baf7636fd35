"""Named stretches of time: labels, maneuvers and episodes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Floats, Ints


@dataclass(frozen=True, slots=True)
class Span:
    kind: str
    start_s: float
    end_s: float
    confidence: float = 1.0


def classes_at(time: Floats, spans: Iterable[Span], kinds: Sequence[str]) -> Ints:
    """The index in `kinds` of the span over each moment. The first kind fills the rest."""
    classes = np.zeros(len(time), np.int64)
    known = [span for span in spans if span.kind in kinds]
    firsts = time.searchsorted([span.start_s for span in known]).tolist()
    pasts = time.searchsorted([span.end_s for span in known], "right").tolist()
    for span, first, past in zip(known, firsts, pasts, strict=True):
        classes[first:past] = kinds.index(span.kind)
    return classes


def spans_of(time: Floats, classes: Ints, kinds: Sequence[str], confidence: Floats | None = None) -> list[Span]:
    """Each unbroken run of one class, in order of time, with its mean confidence. Class -1 makes no span."""
    changes = np.flatnonzero(np.diff(classes, prepend=len(kinds), append=len(kinds)))
    starts, lasts = changes[:-1], changes[1:] - 1
    sure = np.ones(len(starts)) if confidence is None else np.add.reduceat(confidence, starts) / (lasts - starts + 1)
    columns = (column.tolist() for column in (classes[starts], time[starts], time[lasts], sure))
    return [Span(kinds[index], *span) for index, *span in zip(*columns, strict=True) if index >= 0]
