"""Time over the road's limit or the fleet's cap. Trips store their speed, and the policy cuts episodes from it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.analysis import LIMIT_SOURCES, Motion, TripAnalysis
from drivelens.arrays import Floats, Ints
from drivelens.batch import Batch, slices_of
from drivelens.behaviours.base import (
    PERCENT_OF_TIME,
    Behaviour,
    EventRow,
    Events,
    Rules,
    Setting,
    event_weight,
    on_street,
)
from drivelens.behaviours.measures import (
    BETWEEN_SPARSE_FIXES,
    CANDIDATE,
    SOURCE_BITS,
    SPEED_REPORTED,
    STRETCH,
    VEHICLE_CLASSES,
    ByTrip,
    Records,
    TripMeasures,
)
from drivelens.recording import NO_FIXES, Fixes
from drivelens.route import SPARSE_S
from drivelens.units import KMH
from drivelens.wording import Units, counted, duration

CAP = Setting("speed_cap_kmh", "Speed cap", 130.0, (10, 300), "Your fleet's own top speed. It applies on every road.")
MARGIN = Setting("speeding_margin_kmh", "Allowed over a road's limit", 10.0, (0, 50))
LASTING = Setting("speeding_min_s", "Speeding counts after (seconds)", 10.0, (1, 600))
ESTIMATED = Setting(
    "estimated_limits_count",
    "Use estimated limits",
    False,
    help="Where the map has no speed limit for a road, use the legal default for that kind of road.",
)

JOINS_WITHIN_S = 10.0  # hovering around the limit is one episode, not many
STRETCH_S = (16, 4, 1)  # a stretch is cut into the next shorter ones until a straight line fits its speed
FITS_WITHIN = 1.0 * KMH
BY_THE_CAP = "cap"
SOURCE_WORDS = {"estimated": "estimated", "posted": "posted", "correction": "corrected", "zone": "zone"}
FROM_POSITIONS = "speed averaged between GPS positions"
FROM_READINGS = "duration estimated between GPS positions"


class Speeding(Behaviour):
    id, code, label, colour = "speeding", 3, "Speeding", "#e69f00"
    unit, weight, severity_from = PERCENT_OF_TIME, 30.0, (1.1, 1.2)
    settings = (CAP, MARGIN, LASTING, ESTIMATED)
    advice = "Set the cruise control or the limiter under the limit, and tell dispatch when a schedule cannot be met."

    def measurable(self, analysis: TripAnalysis) -> bool:
        return self.id not in analysis.exposure.not_measurable

    def judge(self, measures: TripMeasures, rules: Rules) -> Events:
        allowed, limit, source = _allowed(measures, rules)
        over = top_speed(measures.speeds.records) > allowed
        (stretches, trip), allowed, limit, source = (
            measures.speeds.where(over),
            allowed[over],
            limit[over],
            source[over],
        )
        start_s, end_s, mean_speed = _part_over(stretches, allowed)
        opens = np.ones(len(trip), bool)
        opens[1:] = (trip[1:] != trip[:-1]) | (start_s[1:] - end_s[:-1] > JOINS_WITHIN_S)
        episode, first = np.cumsum(opens) - 1, np.flatnonzero(opens)
        seconds = np.bincount(episode, end_s - start_s).astype(float)
        weight = np.bincount(episode, (end_s - start_s) * event_weight(mean_speed / allowed)).astype(float)
        times_limit = top_speed(stretches) / allowed
        lasting = seconds >= rules.setting(LASTING)
        furthest = np.flatnonzero(times_limit == np.maximum.reduceat(times_limit, first)[episode])
        worst = furthest[furthest.searchsorted(first[lasting])]
        peaks, peak_trip = ByTrip(stretches, trip).take(worst)
        records = np.zeros(len(worst), CANDIDATE)
        records["kind"], records["peak_g"], records["speed"] = self.code, np.nan, top_speed(peaks)
        records["start_s"], records["end_s"] = start_s[first][lasting], np.maximum.reduceat(end_s, first)[lasting]
        inside_s = np.minimum((end_s[worst] - start_s[worst]) / 2, 0.1)  # at its very end, the next road has begun
        rising = peaks["speed_to"] > peaks["speed_from"]
        records["peak_s"] = np.where(rising, end_s[worst] - inside_s, start_s[worst] + inside_s)
        records["latitude"], records["longitude"] = peaks["latitude"], peaks["longitude"]
        details = {"limit": limit[worst], "limit_source": np.array([*LIMIT_SOURCES, BY_THE_CAP], object)[source[worst]]}
        details["sparse"] = peaks["source"][:, 0] & BETWEEN_SPARSE_FIXES > 0
        details["speed_reported"] = peaks["source"][:, 0] & SPEED_REPORTED > 0
        return Events(ByTrip(records, peak_trip), times_limit[worst], weight[lasting], seconds[lasting], details)

    def checked_share(self, measures: TripMeasures, rules: Rules) -> Floats:
        known, estimated, distance = (
            measures.trips[name].to_numpy(float) for name in ("known_limit_m", "estimated_limit_m", "distance_m")
        )
        return np.asarray(np.fmax((known - estimated * (not rules.setting(ESTIMATED))) / np.fmax(distance, 1), 0))

    def rule(self, rules: Rules, units: Units) -> str:
        cap, margin = (units.speed(rules.setting(setting) * KMH) for setting in (CAP, MARGIN))
        return (
            f"Speeding is driving more than {margin} over the road's limit, or faster than the fleet's cap of {cap}, "
            f"for at least {duration(rules.setting(LASTING))}."
        )

    def figure(self, event: EventRow, units: Units) -> str:
        return units.speed(event["speed"])

    def describe(self, event: EventRow, units: Units) -> str:
        """Such as "68 in a 50 on Mill Road for 40 s (posted limit)"."""
        lasted = f"{on_street(event)} for {duration(event['seconds'])}"
        caveat = (FROM_READINGS if event["speed_reported"] else FROM_POSITIONS) if event["sparse"] else ""
        if event["limit_source"] == BY_THE_CAP:
            return f"up to {units.speed(event['speed'])}{lasted}" + (f" ({caveat})" if caveat else "")
        source = f"{SOURCE_WORDS[event['limit_source']]} limit"
        speed, limit = (event[name] / units.metres_per_s for name in ("speed", "limit"))
        return f"{speed:.0f} in {_with_article(round(limit))}{lasted} ({source}{f'; {caveat}' if caveat else ''})"

    def facts(self, event: EventRow, units: Units) -> dict[str, str]:
        limit = "Speed cap" if event["limit_source"] == BY_THE_CAP else f"Limit ({SOURCE_WORDS[event['limit_source']]})"
        lasted = duration(event["seconds"])
        return {"Top speed": self.figure(event, units), limit: units.speed(event["limit"]), "Time over it": lasted}

    def evidence(self, events: pd.DataFrame, rate: float, units: Units) -> str:
        spent = f"{duration(events['seconds'].sum())} in {counted(len(events), 'episode')}"
        return f"{spent}. The worst: {self.worst(events, units)}."


BEHAVIOUR = Speeding()


def speed_stretches(analyses: Sequence[TripAnalysis]) -> ByTrip:
    """The trips' speeds as STRETCH records. Those too slow for any cap or limit are left out."""
    ends = Batch.of(list(map(_stretch_ends, analyses)))
    first = np.flatnonzero(~ends.seam)
    trip, since, until = ends.owner[first], ends.time[first], ends.time[first + 1]
    speed_from, speed_to = ends.speed[first], ends.speed[first + 1]
    stretches = np.zeros(len(first), STRETCH)
    stretches["start_s"] = since - np.array([analysis.trip.start_s for analysis in analyses])[trip]
    stretches["seconds"], stretches["speed_from"], stretches["speed_to"] = until - since, speed_from, speed_to
    faster = first + (speed_to > speed_from)
    stretches["latitude"], stretches["longitude"] = ends.latitude[faster], ends.longitude[faster]
    stretches["limit"], slowest = np.nan, np.full(len(first), CAP.bounds[0] * KMH)
    for analysis, own in zip(analyses, slices_of(trip, len(analyses)), strict=True):
        if (limits := analysis.limits) is not None:
            road = limits.at(since[own])
            stretches["limit"][own], stretches["source"][own] = limits.speed[road], limits.source[road]
            slowest[own] = np.fmin.reduce(limits.speed, None, initial=CAP.bounds[0] * KMH)
    fixes = Batch.of([analysis.trip.fixes for analysis in analyses])
    stretches["source"] |= _sparseness(fixes, trip, (since + until) / 2)[:, None]
    return ByTrip(stretches, trip).where(np.maximum(speed_from, speed_to) > slowest)


def _stretch_ends(analysis: TripAnalysis) -> Fixes | Motion:
    """The moments at which the speed bends or the limit changes."""
    motion, limits = analysis.motion, analysis.limits
    if analysis.exposure.max_speed is None:
        return NO_FIXES
    if not motion.dense and limits is None:
        return motion
    at = motion.time[_corners(motion.time, motion.speed)] if motion.dense else motion.time
    if limits is not None:
        at = np.union1d(at, limits.start_s.clip(at[0], at[-1]))
    rows = motion.time.searchsorted(at)
    return Fixes(at, motion.latitude[rows], motion.longitude[rows], np.interp(at, motion.time, motion.speed))


def _sparseness(fixes: Batch, trip: Ints, time: Floats) -> NDArray[np.uint8]:
    """The flags of a stretch at each of those moments."""
    flags, has_steps = np.zeros(len(time), np.uint8), fixes.sizes[trip] > 1
    trip, time = trip[has_steps], time[has_steps]
    step = (fixes.search(trip, time) - 1).clip(fixes.edges[trip], fixes.edges[trip + 1] - 2)
    reported = np.isfinite(fixes.speed[step] + fixes.speed[step + 1])
    flags[has_steps] = (fixes.seconds[step] > SPARSE_S) * (BETWEEN_SPARSE_FIXES + reported * SPEED_REPORTED)
    return flags


def top_speed(stretches: Records) -> Floats:
    return np.asarray(np.maximum(stretches["speed_from"].astype(float), stretches["speed_to"].astype(float)))


def _with_article(limit: int) -> str:
    return f"{'an' if limit in (8, 11, 18) or 80 <= limit < 90 else 'a'} {limit}"


def _corners(time: Floats, speed: Floats) -> Ints:
    """Few samples, such that straight lines between them follow the speed. The fastest and each gap's edges too."""
    kept, misfit = np.zeros(len(time), bool), np.ones(len(time), bool)
    gap_edges = np.flatnonzero(np.isnan(speed[1:]) != np.isnan(speed[:-1]))
    kept[np.r_[0, -1, np.nanargmax(speed), gap_edges, gap_edges + 1]] = True
    for seconds in STRETCH_S:
        stretch = np.cumsum(kept)
        to_cut = np.bincount(stretch, misfit)[stretch] > 0
        kept[1:] |= to_cut[1:] & (np.diff((time - time[0]) // seconds) > 0)
        misfit = np.abs(np.interp(time, time[kept], speed[kept]) - speed) > FITS_WITHIN
    return np.flatnonzero(kept)


def _allowed(measures: TripMeasures, rules: Rules) -> tuple[Floats, Floats, Ints]:
    """For each stretch: the speed above which it is speeding, the limit behind that, and the limit's source."""
    stretches, trip = measures.speeds
    lorry = (measures.trips["vehicle_class"].to_numpy() == VEHICLE_CLASSES.index("truck"))[trip]
    limit, source = (np.where(lorry, stretches[name][:, 1], stretches[name][:, 0]) for name in ("limit", "source"))
    source &= SOURCE_BITS
    cap, allowed = rules.setting(CAP) * KMH, limit.astype(float) + rules.setting(MARGIN) * KMH
    by_road = (allowed < cap) & ((source != LIMIT_SOURCES.index("estimated")) | bool(rules.setting(ESTIMATED)))
    # In the speeds' precision, so that driving exactly at the cap is not over it.
    allowed = np.where(by_road, allowed, cap).astype(np.float16).astype(float)
    return allowed, np.where(by_road, limit.astype(float), cap), np.where(by_road, source, len(LIMIT_SOURCES))


def _part_over(stretches: Records, allowed: Floats) -> tuple[Floats, Floats, Floats]:
    """When each stretch is over what is allowed, and its mean speed then."""
    start_s, seconds, first, last = (
        stretches[name].astype(float) for name in ("start_s", "seconds", "speed_from", "speed_to")
    )
    top, low = np.maximum(first, last), np.minimum(first, last)
    over_s = seconds * (top - allowed) / (top - np.minimum(low, allowed))
    start_s = np.where(last > first, start_s + seconds - over_s, start_s)
    return start_s, start_s + over_s, (top + np.maximum(low, allowed)) / 2
