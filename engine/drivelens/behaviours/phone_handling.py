"""The phone that logs the trip is picked up while the vehicle moves. Its sensors cannot tell whose hand it is."""

import numpy as np

from drivelens.analysis import TripAnalysis
from drivelens.behaviours.base import Behaviour, Events, Rules, event_weight
from drivelens.behaviours.measures import TripMeasures
from drivelens.wording import Units

LONG_S = 20.0  # each so long in the hand adds 1 to `times_limit`: 5 s is moderate, and 10 s severe


class PhoneHandling(Behaviour):
    id, code, label, colour = "phone_handling", 6, "Phone handling", "#56b4e9"
    advice = "Set the route before moving off, leave the phone in its holder, and stop somewhere safe to use it."

    def measurable(self, analysis: TripAnalysis) -> bool:
        return analysis.motion.in_hand is not None and analysis.exposure.max_speed is not None

    def judge(self, measures: TripMeasures, rules: Rules) -> Events:
        found = measures.candidates[self.id]
        times_limit = 1 + (found.records["end_s"] - found.records["start_s"]).astype(np.float64) / LONG_S
        return Events(found, times_limit, event_weight(times_limit))

    def rule(self, rules: Rules, units: Units) -> str:
        return "Phone handling is holding the phone that records the trip for a few seconds while the vehicle moves."


BEHAVIOUR = PhoneHandling()
