"""What braking, acceleration and cornering share: an event is a push that passes its vehicle's threshold."""

import numpy as np

from drivelens.analysis import TripAnalysis
from drivelens.behaviours.base import Behaviour, EventRow, Events, Rules, event_weight, speed_fact
from drivelens.behaviours.measures import VEHICLE_CLASSES, TripMeasures
from drivelens.wording import Units, listed


class HarshBehaviour(Behaviour):
    thresholds_g: tuple[float, float, float]  # GPS Insight's, for each of `VEHICLE_CLASSES`

    def measurable(self, analysis: TripAnalysis) -> bool:
        return self.id not in analysis.exposure.not_measurable

    def judged_by(self, rules: Rules) -> list[float]:
        return [rules.threshold_g(self.id, name) for name in VEHICLE_CLASSES]

    def judge(self, measures: TripMeasures, rules: Rules) -> Events:
        records, trip = candidates = measures.candidates[self.id]
        # In the candidates' precision, or a peak exactly on the threshold would round to either side.
        by_class = np.array(self.judged_by(rules), np.float32)
        threshold = by_class[measures.trips["vehicle_class"].to_numpy()][trip]
        counts = records["real"] & (records["floor_g"] < threshold) & (threshold <= records["ceiling_g"])
        found, threshold = candidates.where(counts), threshold[counts].astype(float)
        times_limit = found.records["peak_g"] / threshold
        return Events(found, times_limit, event_weight(times_limit), details={"threshold_g": threshold.round(6)})

    def rule(self, rules: Rules, units: Units) -> str:
        limits = listed([f"{rules.threshold_g(self.id, name):g} g in a {name}" for name in VEHICLE_CLASSES])
        kinds = "".join(f" A {kind.label.lower()} counts as {self.label.lower()}." for kind in self.other_kinds)
        return f"{self.label} counts from {limits}, averaged over one second.{kinds}"

    def figure(self, event: EventRow, units: Units) -> str:
        return f"{event['peak_g']:.2f} g"

    def facts(self, event: EventRow, units: Units) -> dict[str, str]:
        threshold = f"{event['threshold_g']:.2f} g"
        return {"Force": self.figure(event, units), "Counts from": threshold, **speed_fact(event, units)}
