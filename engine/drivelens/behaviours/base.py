"""What a behaviour must say about itself. Scores, the policy, review, coaching, exports and screens follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.analysis import Candidate, TripAnalysis
from drivelens.arrays import Floats
from drivelens.behaviours.measures import ByTrip, TripMeasures
from drivelens.units import KM
from drivelens.wording import Units, counted, duration

MIN_SCORED_M = 25 * KM  # so that one brake does not sink a short trip
MIN_RANKED_M = 100 * KM
MIN_RANKED_S = 1800.0  # less than any 100 km takes; a few alert minutes on camera say nothing of a month
MAX_WEIGHT = 4.0  # one crash-like reading must not outweigh a month

EventRow = Mapping[str, Any]  # a row of an event table: see scoring/listing.py


class Kind(NamedTuple):
    """A kind of event. Its code is stored with each candidate and spelled in each link, so it never changes."""

    name: str
    code: int
    label: str
    colour: str


class Setting(NamedTuple):
    """A number or a switch in the policy, under `key`. A number whose key ends in `_kmh` is shown in either unit."""

    key: str
    label: str
    default: float | bool
    bounds: tuple[float, float] = (0, 1)
    help: str | None = None


class RateUnit(NamedTuple):
    timed: bool  # events count by their seconds, and not one by one
    exposure: str  # the trips' column that events are set against
    per: float
    least: float  # less exposure is scored as this much
    enough: float  # for a rank
    typical: float  # the weight of the event that might have come next, which intervals allow for


PER_100_KM = RateUnit(False, "measurable_m", 100 * KM, MIN_SCORED_M, MIN_RANKED_M, 1.4)
PERCENT_OF_TIME = RateUnit(True, "moving_s", 100.0, 0.0, MIN_RANKED_S, 60.0)


class Rules(Protocol):
    """What a behaviour may ask of the policy."""

    def setting(self, setting: Setting) -> float: ...

    def threshold_g(self, behaviour: str, vehicle_class: str) -> float: ...


@dataclass(frozen=True, slots=True)
class Events:
    """One behaviour's events under a policy, in order of trip."""

    found: ByTrip  # CANDIDATE records
    times_limit: Floats  # how far each went, where 1 only just counts
    weight: Floats  # what each adds to the rate
    seconds: Floats | None = None  # for a timed behaviour, how long each counted
    details: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # further columns of the event table


class Behaviour:
    """By default, every candidate of its kinds is an event, and they weigh alike."""

    id: str  # in policy files, JSON, addresses and the store, so it never changes
    label: str
    colour: str  # after Okabe and Ito's palette, which stays apart for colour-blind readers
    advice: str
    code: int | None = None  # of its own kind of event; None if it has no events
    other_kinds: tuple[Kind, ...] = ()
    unit = PER_100_KM
    weight = 0.0  # in the default policy
    settings: tuple[Setting, ...] = ()
    switch: Setting | None = None  # while this one of its settings is off, it is left out of scores and reports
    severity_from = (1.25, 1.5)  # the `times_limit` of a moderate and of a severe event
    gps_only_finds = 1.0  # the share of a phone's event weight that GPS alone finds
    urgent = False  # each event needs a person at once, so it heads Review, Fleet and coaching
    looks_back_s = 0.0  # `judge` is also given the drivers' trips of this long before

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return () if self.code is None else (Kind(self.id, self.code, self.label, self.colour), *self.other_kinds)

    def measurable(self, analysis: TripAnalysis) -> bool:
        """Whether this trip's data could show it. Where it could not, the trip never reads as clean."""
        raise NotImplementedError

    def measure(self, analysis: TripAnalysis) -> list[Candidate]:
        """Everything that some policy could count. It is stored with the trip."""
        names = {kind.name for kind in self.kinds} if analysis.candidates else ()
        return [candidate for candidate in analysis.candidates if candidate.kind in names]

    def judge(self, measures: TripMeasures, rules: Rules) -> Events:
        """The events of many trips at once. It runs whenever a score is read."""
        candidates = measures.candidates[self.id]
        found = candidates.where(candidates.records["real"])
        ones, seconds = np.ones(len(found.trip)), (found.records["end_s"] - found.records["start_s"]).astype(float)
        return Events(found, ones, seconds, seconds) if self.unit.timed else Events(found, ones, ones)

    def judged_by(self, rules: Rules) -> list[float]:
        """All that `judge` reads of the rules. While these stay the same, its events are not worked out again."""
        return [rules.setting(setting) for setting in self.settings]

    def checked_share(self, measures: TripMeasures, rules: Rules) -> Floats:
        """Of each trip, the share on which it was fully checked. The rest can lose points, but earns none."""
        return np.ones(len(measures.trips))

    def rule(self, rules: Rules, units: Units) -> str | None:
        """What counts, with the policy's numbers, for the description of the score."""
        return None

    def figure(self, event: EventRow, units: Units) -> str:
        """The one number that lists show."""
        return duration(max(event["end_s"] - event["start_s"], 1))

    def describe(self, event: EventRow, units: Units) -> str:
        """Such as "0.58 g at 47 km/h"."""
        speed = f" at {units.speed(event['speed'])}" if np.isfinite(event["speed"]) else ""
        return self.figure(event, units) + speed + on_street(event)

    def facts(self, event: EventRow, units: Units) -> dict[str, str]:
        """Up to three figures for the reviewer, by name."""
        return {"Lasted": duration(max(event["end_s"] - event["start_s"], 1)), **speed_fact(event, units)}

    def doubt(self, event: EventRow) -> str | None:
        """A reason that the reviewer may have to doubt this event."""
        return None

    def evidence(self, events: pd.DataFrame, rate: float, units: Units) -> str:
        """What to show a driver, given their events with the worst first."""
        severe = int((events["severity"] == "severe").sum())
        count = counted(len(events), "event") + (f", {severe} of them severe" if severe else "")
        return f"{count}. The worst: {self.worst(events, units)}."

    def worst(self, events: pd.DataFrame, units: Units) -> str:
        return self.describe(events.iloc[0].to_dict(), units)  # type: ignore[arg-type]

    def rate_scale(self, units: Units) -> float:
        return 1.0 if self.unit.timed else units.per_100

    def rate_in_words(self, rate: float, units: Units) -> str:
        unit = "% of the time" if self.unit.timed else f" per 100 {units.distance_unit}"
        return f"{rate * self.rate_scale(units):.1f}{unit}"


def event_weight(times_limit: Floats) -> Floats:
    return np.asarray(np.minimum(times_limit**2, MAX_WEIGHT))


def on_street(event: EventRow) -> str:
    """Such as " on Mill Road", if the event's table was given its streets."""
    street = event.get("street")
    return f" {'in' if event.get('limit_source') == 'zone' else 'on'} {street}" if isinstance(street, str) else ""


def speed_fact(event: EventRow, units: Units) -> dict[str, str]:
    return {"Speed": units.speed(event["speed"]) if np.isfinite(event["speed"]) else "–"}
