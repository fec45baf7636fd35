"""Driving in the hours when people are sleepiest, by the clock of the place where the trip began."""

import math

import numpy as np
import pandas as pd

from drivelens.analysis import Candidate, TripAnalysis
from drivelens.behaviours.base import EventRow, Events, Rules, Setting
from drivelens.behaviours.measures import ByTrip, TripMeasures
from drivelens.behaviours.spells import DAY_S, HOUR_S, SHORTEST_EVENT_S, TimeAtTheWheel, cut_to, moving_share
from drivelens.wording import Units, counted, duration

FROM = Setting("night_from_h", "Night begins at (hour)", 23.0, (0, 24), "Use the 24-hour clock. For 22:30, type 22.5.")
UNTIL = Setting("night_until_h", "Night ends at (hour)", 5.0, (0, 24))


class NightDriving(TimeAtTheWheel):
    id, code, label, colour = "night_driving", 8, "Night driving", "#5254a3"
    settings = (FROM, UNTIL)
    advice = "Move what can wait into the daytime. Sleep before a night shift, and stop at the first yawns."

    def measurable(self, analysis: TripAnalysis) -> bool:
        """Without a date and a place, the local time is not known."""
        placed = analysis.exposure.max_speed is not None and math.isfinite(analysis.motion.latitude[0])
        return placed and not analysis.trip.date_assumed

    def measure(self, analysis: TripAnalysis) -> list[Candidate]:
        return super().measure(analysis) if self.measurable(analysis) else []

    def judge(self, measures: TripMeasures, rules: Rules) -> Events:
        spells, trips = measures.candidates[self.id], measures.trips
        night_s = (rules.setting(UNTIL) - rules.setting(FROM)) % 24 * HOUR_S
        # When a night began, in seconds from the start of each spell's trip.
        dusk = (trips["noon_at"] - trips["started_at"]).to_numpy()[spells.trip] + (rules.setting(FROM) - 12) * HOUR_S
        start_s, end_s = (spells.records[name].astype(float) for name in ("start_s", "end_s"))
        dusk += np.ceil((start_s - night_s - dusk) / DAY_S) * DAY_S  # the first that ends after the spell starts
        nights = np.ceil((end_s - dusk) / DAY_S).clip(0).astype(np.int64)
        spell = np.repeat(np.arange(len(nights)), nights)
        dusk = dusk[spell] + (np.arange(len(spell)) - spell.searchsorted(spell)) * DAY_S
        start_s, end_s = np.maximum(start_s[spell], dusk), np.minimum(end_s[spell], dusk + night_s)
        lasting = end_s - start_s >= SHORTEST_EVENT_S
        spell, start_s, end_s = spell[lasting], start_s[lasting], end_s[lasting]
        found = cut_to(ByTrip(spells.records.take(spell), spells.trip[spell]), start_s, end_s)
        seconds = (end_s - start_s) * moving_share(measures, spells)[found.trip]
        return Events(found, np.ones(len(seconds)), seconds, seconds)

    def rule(self, rules: Rules, units: Units) -> str:
        since, until = ("{:02}:{:02}".format(*divmod(round(60 * rules.setting(hour)), 60)) for hour in (FROM, UNTIL))
        return f"Night driving is the time between {since} and {until}, local time."

    def describe(self, event: EventRow, units: Units) -> str:
        return f"{self.figure(event, units)} at night"

    def facts(self, event: EventRow, units: Units) -> dict[str, str]:
        return {"Driven at night on this trip": duration(event["end_s"] - event["start_s"])}

    def evidence(self, events: pd.DataFrame, rate: float, units: Units) -> str:
        trips = counted(events["trip_id"].nunique(), "trip")
        return f"{self.time_spent(events)} at night on {trips}, which is {self.rate_in_words(rate, units)}."


BEHAVIOUR = NightDriving()
