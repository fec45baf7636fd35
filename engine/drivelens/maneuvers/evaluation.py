"""Measures recognised maneuvers against labels, beside what thresholds find in the same motion."""

from collections.abc import Sequence

from drivelens.arrays import Floats
from drivelens.learning.cards import Evaluation, Source
from drivelens.learning.labelled_trips import LabelledTrip
from drivelens.learning.metrics import Confusion
from drivelens.maneuvers.channels import row_times
from drivelens.maneuvers.examples import classes_in, middles
from drivelens.motion.maneuver_rules import maneuvers_by_thresholds
from drivelens.spans import Span

BASELINE = "Fixed rules for speed, turning angle and sideways shift"
RECOGNITION_RATE = "mean recognition rate"

Found = Sequence[list[Span]]  # by trip


def recognition_rate(confusion: Confusion) -> float:
    """The paper's figure: the share of each class that was recognised, averaged over the classes."""
    return float(confusion.per_class().recall.mean())


def at_moments(trips: Sequence[LabelledTrip], found: Found, times: Sequence[Floats], kinds: Sequence[str]) -> Confusion:
    return Confusion.of_moments(zip(times, (trip.labels for trip in trips), found, strict=True), kinds)


def per_event(
    trips: Sequence[LabelledTrip], found: Found, ruled: Found, title: str, source: Source, split: str
) -> Evaluation:
    """Kinds that no label names are left out on both sides."""
    model, baseline = (
        Confusion.of_spans(zip((trip.labels for trip in trips), spans, strict=True), classes_in(trips))
        for spans in (found, ruled)
    )
    return Evaluation(
        title=title,
        source=source,
        split=split,
        baseline=BASELINE,
        confusion=model,
        baseline_confusion=baseline,
        per_event=True,
    )


def evaluations_of(trips: Sequence[LabelledTrip], found: Found, source: Source, split: str) -> list[Evaluation]:
    moments = {
        "The middle of each maneuver, as in the paper": middles(trips).times,
        "Every half second": [row_times(trip.motion) for trip in trips],
    }
    ruled = by_thresholds(trips)
    evaluations = [per_event(trips, found, ruled, "Whole maneuvers", source, split)]
    for title, times in moments.items():
        model, baseline = (at_moments(trips, spans, times, classes_in(trips)) for spans in (found, ruled))
        rates = {"Model": recognition_rate(model), BASELINE: recognition_rate(baseline)}
        evaluations.append(
            Evaluation(
                title=title,
                source=source,
                split=split,
                baseline=BASELINE,
                confusion=model,
                baseline_confusion=baseline,
                figures={method: {RECOGNITION_RATE: rate} for method, rate in rates.items()},
            )
        )
    return evaluations


def by_thresholds(trips: Sequence[LabelledTrip]) -> Found:
    return [maneuvers_by_thresholds(trip.motion) for trip in trips]
