"""Time with the eyes closed or off the road. Camera sessions show it, so it has no events on trips."""

import pandas as pd

from drivelens.analysis import TripAnalysis
from drivelens.behaviours.base import PERCENT_OF_TIME, Behaviour, Rules, Setting
from drivelens.wording import Units

CAUTION = (
    "Drivers with less than half an hour of camera sessions will then rank lower, since their attention is unknown."
)
COUNTS = Setting("attention_counts", "Count inattention seen on camera", False, help=CAUTION)


class Attention(Behaviour):
    id, label, colour = "attention", "Inattention", "#7c6fe0"
    unit, weight = PERCENT_OF_TIME._replace(typical=3.0), 20.0  # one long glance away
    settings, switch = (COUNTS,), COUNTS
    advice = "Put the phone out of reach, and take a break at the first yawns."

    def measurable(self, analysis: TripAnalysis) -> bool:
        return False

    def rule(self, rules: Rules, units: Units) -> str:
        return "Inattention is time on camera with the eyes closed or off the road."

    def evidence(self, events: pd.DataFrame, rate: float, units: Units) -> str:
        return f"Eyes were closed or off the road {self.rate_in_words(rate, units)}."


BEHAVIOUR = Attention()
