"""A blow that only a collision explains. The accelerometer alone feels it, so a person should confirm it."""

import numpy as np
import pandas as pd

from drivelens.analysis import TripAnalysis
from drivelens.behaviours.base import MAX_WEIGHT, Behaviour, EventRow, Events, Rules, speed_fact
from drivelens.behaviours.measures import TripMeasures
from drivelens.wording import Units

WORST_HARSH_EVENT = 10.0  # times its threshold, and more than any reaches, so that a collision is always severe


class Collision(Behaviour):
    id, code, label, colour = "collision", 5, "Possible collision", "#a50f15"
    urgent = True
    advice = "Go through what happened together, check the vehicle for damage, and agree on what would have avoided it."

    def measurable(self, analysis: TripAnalysis) -> bool:
        return analysis.motion.impact_g is not None

    def judge(self, measures: TripMeasures, rules: Rules) -> Events:
        found = measures.candidates[self.id]
        return Events(found, WORST_HARSH_EVENT + found.records["peak_g"], np.full(len(found.trip), MAX_WEIGHT))

    def rule(self, rules: Rules, units: Units) -> str:
        return "A possible collision is a sudden impact from the front, back or side that is harder than any braking."

    def figure(self, event: EventRow, units: Units) -> str:
        return f"{event['peak_g']:.1f} g"

    def facts(self, event: EventRow, units: Units) -> dict[str, str]:
        return {"Impact": self.figure(event, units), **speed_fact(event, units)}

    def evidence(self, events: pd.DataFrame, rate: float, units: Units) -> str:
        hardest = self.worst(events, units)
        confirmed = int((events["verdict"] == "confirmed").sum())
        if len(events) == 1:
            return f"An impact of {hardest}, {'confirmed by a manager' if confirmed else 'not yet confirmed'}."
        return f"{len(events)} impacts, with {confirmed or 'none'} confirmed by a manager. The hardest: {hardest}."


BEHAVIOUR = Collision()
