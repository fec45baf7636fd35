"""Driving on past the time for a break, or past a day's hours. A driver's trips add up, whatever the vehicle."""

import numpy as np
import pandas as pd

from drivelens.analysis import TripAnalysis
from drivelens.arrays import Floats
from drivelens.behaviours.base import EventRow, Events, Rules, Setting, event_weight
from drivelens.behaviours.measures import ByTrip, TripMeasures
from drivelens.behaviours.spells import (
    DAY_S,
    HOUR_S,
    SHORTEST_EVENT_S,
    SHORTEST_STOP_S,
    TimeAtTheWheel,
    cut_to,
    moving_share,
)
from drivelens.wording import Units, counted, duration

UNBROKEN = Setting("driving_without_break_h", "Most driving without a break (hours)", 4.5, (0.5, 24))
BREAK = Setting(
    "break_min",
    "Shortest break (minutes)",
    45.0,
    (SHORTEST_STOP_S / 60, 240),
    "Several shorter stops do not add up to a break.",
)
DAILY = Setting("driving_in_a_day_h", "Most driving in a day (hours)", 9.0, (1, 24))
REST = Setting(
    "daily_rest_h",
    "Rest between two days (hours)",
    8.0,
    (4, 24),
    "A working day ends with a rest this long, even if it has run past midnight.",
)

ONE_PERSON_S = 14 * HOUR_S  # more driving than this at a stretch is likelier to be two people's
SPANS = ("without a break", "in a day")


class LongDriving(TimeAtTheWheel):
    id, code, label, colour = "long_driving", 7, "Long driving", "#8c6d31"
    settings, looks_back_s = (UNBROKEN, BREAK, DAILY, REST), DAY_S
    advice = "Plan the break before setting off, and tell dispatch when a day's work leaves no room for one."

    def measurable(self, analysis: TripAnalysis) -> bool:
        return analysis.exposure.max_speed is not None

    def judge(self, measures: TripMeasures, rules: Rules) -> Events:
        spells = measures.candidates[self.id]
        allowed_s = np.array([rules.setting(UNBROKEN), rules.setting(DAILY)]) * HOUR_S
        driven_s = _driven_s(measures, spells, (rules.setting(BREAK) * 60, rules.setting(REST) * HOUR_S))
        start_s, end_s = (spells.records[name].astype(float) for name in ("start_s", "end_s"))
        over_s = np.minimum(np.maximum(*(driven_s - allowed_s[:, None])), end_s - start_s)
        over = over_s >= SHORTEST_EVENT_S
        found, driven_s = cut_to(spells.where(over), (end_s - over_s)[over], end_s[over]), driven_s[:, over]
        worse = (driven_s / allowed_s[:, None]).argmax(axis=0)
        driven_s, allowed_s = np.choose(worse, driven_s), allowed_s[worse]
        seconds = over_s[over] * moving_share(measures, spells)[found.trip]
        half_way = (driven_s - over_s[over] / 2) / allowed_s
        details = {"driven_s": driven_s, "allowed_s": allowed_s, "span": np.array(SPANS, object)[worse]}
        return Events(found, driven_s / allowed_s, seconds * event_weight(half_way.clip(1)), seconds, details)

    def rule(self, rules: Rules, units: Units) -> str:
        return (
            f"Long driving is driving for more than {rules.setting(UNBROKEN):g} h without a break of "
            f"{rules.setting(BREAK):g} min, or for more than {rules.setting(DAILY):g} h in a working day."
        )

    def figure(self, event: EventRow, units: Units) -> str:
        return duration(event["driven_s"])

    def describe(self, event: EventRow, units: Units) -> str:
        return f"{self.figure(event, units)} of driving {event['span']}"

    def facts(self, event: EventRow, units: Units) -> dict[str, str]:
        return {
            f"Driven {event['span']}": self.figure(event, units),
            "Policy allows": f"{event['allowed_s'] / HOUR_S:g} h",
            "Time over, on this trip": duration(event["end_s"] - event["start_s"]),
        }

    def doubt(self, event: EventRow) -> str | None:
        shared = (
            "This is more than one person is likely to drive. If several people share this vehicle, "
            "enter their shifts under Manage, so that each is judged on their own hours."
        )
        return shared if event["driven_s"] > ONE_PERSON_S else None

    def evidence(self, events: pd.DataFrame, rate: float, units: Units) -> str:
        spent = f"{self.time_spent(events)} beyond the hours allowed, on {counted(events['trip_id'].nunique(), 'trip')}"
        return f"{spent}. The worst: {self.worst(events, units)}."


BEHAVIOUR = LongDriving()


def _driven_s(measures: TripMeasures, spells: ByTrip, pauses_s: tuple[float, ...]) -> Floats:
    """By pause and spell: the driving from the last pause that long up to the spell's end.

    Only trips that began in the day before the spell's own trip add to it, since no more are sure to have been read.
    A trip with no driver or no date stands alone.
    """
    trips, driven = measures.trips, np.empty((len(pauses_s), len(spells.trip)))
    if not len(spells.trip):
        return driven
    driver, began = trips["driver_id"].to_numpy(np.int64), trips["started_at"].to_numpy()
    alone = (driver < 0) | trips["date_assumed"].to_numpy(bool)
    person = np.where(alone, -1 - np.arange(len(trips)), driver)[spells.trip]
    began = began[spells.trip]
    order = np.lexsort((began, person))  # a trip's spells stay in their order
    person, began = person[order], began[order]
    start_s, end_s = (spells.records[name][order].astype(float) for name in ("start_s", "end_s"))
    # All drivers on one clock, each after the other, with every wait too long to matter cut short.
    far_s = end_s.max() + 2 * DAY_S
    began = np.r_[0, np.cumsum(np.where(person[1:] == person[:-1], np.minimum(np.diff(began), far_s), far_s))]
    start, end = began + start_s, began + end_s
    busy_until = np.r_[-np.inf, np.maximum.accumulate(end)[:-1]]
    total = np.r_[0, np.cumsum((end - np.maximum(start, busy_until)).clip(0))]  # overlapping logs count once
    oldest, rows = began.searchsorted(began - DAY_S), np.arange(len(began))
    for own, pause_s in zip(driven, pauses_s, strict=True):
        rested = np.maximum.accumulate(np.where(start - busy_until >= pause_s, rows, 0))
        own[order] = total[1:] - total[np.maximum(rested, oldest)]
    return driven
