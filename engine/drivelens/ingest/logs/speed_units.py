"""The unit of a log's speeds. The distances between fixes narrow it down, and the user settles what is left."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivelens.arrays import Floats
from drivelens.geodesy import distance_m, steps_m
from drivelens.ingest.context import Reading
from drivelens.ingest.logs.streams import Stream
from drivelens.ingest.tables.columns import given_unit
from drivelens.ingest.tables.vocabulary import PLAIN_COLUMNS, UNITS, key

USUAL_UNITS = ("m/s", "km/h", "mph", "knots")
MAX_ROWS = 500_000
MIN_STEP_S = 4.0  # so that the noise of positions counts for little
MOVING = 1.5  # m/s; a parked receiver drifts more slowly
LEAP = 90.0  # m/s; a step this fast is to or from a wrong position
MIN_ROUTE_M = 100.0
MIN_STEPS = 8
MIN_CLOSE_STEPS = 3
ENOUGH_STEPS = 30  # with this many short steps, longer ones add nothing

# A step's straight line over the distance that its speeds claim, by the step's length in time. The bounds hold the
# median of a long drive, and the scatter is that of one step's logarithm. Set with room to spare around real phone
# drives and simulated town drives, thinned to each interval.
STEP_S = (5.0, 15.0, 30.0, 60.0, 180.0, 600.0)
LOWEST_SHARE = (0.94, 0.94, 0.9, 0.8, 0.6, 0.35)  # roads bend
HIGHEST_SHARE = (1.06, 1.07, 1.12, 1.2, 1.25, 1.3)  # trackers report at stops and corners, where speed is low
SCATTER = (0.04, 0.08, 0.16, 0.28, 0.4, 0.5)
TOP_SHARE = 0.85  # of the speed of the fastest steps, which the log's top speed must reach
ERRORS = 3.5  # standard errors of the median, allowed on either side

CLOSE_STEP_S = 20.0  # only fixes this close together can overrule a header
HEADER_BENEFIT = 1.3  # a stated unit stands unless it misses by this factor, as no speedometer does
DEVICE_BENEFIT = 1.15  # phones read this much low in slow traffic
NEAR_PLAIN = 0.7  # half way from m/s to the nearest other unit, which is knots
STANDING = 4.0  # speeds no higher than this are a parked receiver's noise in the other units
FASTEST_PLAIN = 50.0  # m/s, kept up for a twentieth of a log


@dataclass(frozen=True)
class Evidence:
    """The range in which 1 of the file's speeds must lie, in m/s."""

    low: float = 0.0
    high: float = np.inf
    close: bool = False  # whether the fixes are close enough together to overrule a header
    fastest: float = 0.0  # m/s, in a straight line between fixes
    likeliest: float = 0.0
    has_route: bool = False

    def allows(self, unit: str, benefit: float = 1.0) -> bool:
        return self.low / benefit <= UNITS["speed"][unit] <= self.high * benefit

    def units(self) -> list[str]:
        """The usual units that fit, or else those that nearly do, or else the rare ones."""
        rare = [unit for unit in UNITS["speed"] if unit not in USUAL_UNITS and self.close and self.allows(unit)]
        nearly = [unit for unit in USUAL_UNITS if self.close and self.allows(unit, DEVICE_BENEFIT)]
        return [unit for unit in USUAL_UNITS if self.allows(unit)] or nearly or rare


def check_speed(fixes: Stream, stated: str | None, reading: Reading) -> None:
    """Corrects the speeds in place. They were converted from the `stated` unit, or not at all if there is none."""
    speed = fixes.values[2]
    if not (speed > 0).any():
        return
    factor = UNITS["speed"][stated or "m/s"]
    evidence = _evidence(fixes[:MAX_ROWS], factor)
    if stated and (given_unit("speed", reading) or evidence.allows(stated, HEADER_BENEFIT)):
        reading.receipt.units["speed"] = stated
        if given_unit("speed", reading) and not evidence.allows(stated, DEVICE_BENEFIT):
            reading.note(f"Speed was read in {stated}, as you said, but that does not match the distance driven.")
    elif unit := _unit_shown(fixes, stated, evidence, reading):
        speed *= UNITS["speed"][unit] / factor
        reading.receipt.units["speed"] = unit
    else:
        speed[:] = np.nan


def unit_among(fixes: Stream, units: Sequence[str], expected: str | None) -> str | None:
    """For a device, which cannot be asked. The `expected` unit stands unless close fixes rule it out."""
    evidence = _evidence(fixes[:MAX_ROWS], 1.0)
    if expected and (not evidence.close or evidence.allows(expected, HEADER_BENEFIT)):
        return expected
    fitting = [unit for unit in units if evidence.allows(unit, DEVICE_BENEFIT)]
    return fitting[0] if len(fitting) == 1 else None


def _unit_shown(fixes: Stream, stated: str | None, evidence: Evidence, reading: Reading) -> str | None:
    """None where the speeds are of no use. Asks where they could be in several units."""
    fitting, speed = evidence.units(), fixes.values[2, ~np.isnan(fixes.values[2])]
    if len(fitting) == 1 and (evidence.close or not (stated or (fitting == ["m/s"] and _on_a_dial(speed)))):
        if stated or fitting != ["m/s"]:
            said = f", not {stated} as the file says" if stated else ""
            reading.note(f"The distance driven shows that speed is in {fitting[0]}{said}.")
        return fitting[0]
    if stated and evidence.close and not fitting:
        reading.note("The speeds do not match the distance driven, so speed was worked out from the GPS positions.")
        return None
    if not stated and "m/s" in fitting and _is_plain(speed, evidence, reading):
        reading.note("The file gives no unit for its speeds, so they were read in m/s, the default.")
        return "m/s"
    if not stated and speed.max() <= (STANDING / 2 if evidence.has_route else STANDING):
        reading.note("The vehicle hardly moves, so the unit of its speeds cannot be told. They were read in km/h.")
        return "km/h"
    if stated:
        cause = f"gives its speeds in {stated}, but that does not match the distance driven"
    else:
        cause = "gives no unit for its speeds, and its GPS positions do not show which it is"
    choices = {unit: _choice(unit, fixes, stated) for unit in USUAL_UNITS}
    likely = tuple(unit for unit in USUAL_UNITS if unit == stated or evidence.allows(unit, DEVICE_BENEFIT))
    raise reading.question(cause, "unit", "speed", "What unit are the speeds in?", choices, fitting=likely)


def _choice(unit: str, fixes: Stream, stated: str | None) -> str:
    top = np.nanmax(fixes.values[2]) / UNITS["speed"][stated or "m/s"]
    in_kmh = f", which is {top * UNITS['speed'][unit] / UNITS['speed']['km/h']:,.0f} km/h" if unit != "km/h" else ""
    return f"{unit}: the top speed is {top:,.0f} {unit}{in_kmh}"


def _on_a_dial(speed: Floats) -> bool:
    """Whole numbers are seldom metres a second."""
    return not (speed % 1).any() and len(np.unique(speed)) > 3


def _is_plain(speed: Floats, evidence: Evidence, reading: Reading) -> bool:
    """Whether the log is in our own format, which has m/s, and nothing in it speaks for another unit."""
    if _on_a_dial(speed) or not set(map(key, reading.header)) <= PLAIN_COLUMNS:
        return False
    if not evidence.has_route:
        return bool(np.quantile(speed, 0.95) < FASTEST_PLAIN)
    return bool(evidence.likeliest > NEAR_PLAIN and np.quantile(speed, 0.95) < evidence.fastest / NEAR_PLAIN)


def _evidence(fixes: Stream, factor: float) -> Evidence:
    seconds, covered, claimed, straight = _steps(fixes)
    usable = (seconds <= STEP_S[-1]) & (covered > MOVING * seconds) & (covered < LEAP * seconds) & (claimed > 0)
    if not usable.any():
        sparse = not fixes.step_s() <= CLOSE_STEP_S and not np.isnan(fixes.values[0]).all()
        return Evidence(has_route=bool(sparse or covered.sum() > MIN_ROUTE_M))
    # The faster steps decide, since both speeds and positions are poor at a crawl.
    usable &= claimed / seconds > np.quantile((claimed / seconds)[usable], 0.9) / 3
    usable &= seconds <= max(CLOSE_STEP_S, np.sort(seconds[usable])[:ENOUGH_STEPS][-1] * 1.5)
    ratios, step_s = np.log(factor * covered[usable] / claimed[usable]), np.median(seconds[usable])
    middle, close = np.median(ratios), bool(step_s <= CLOSE_STEP_S)
    if len(ratios) < (MIN_CLOSE_STEPS if close else MIN_STEPS):
        return Evidence(has_route=True)
    lowest, highest, scatter = (np.interp(step_s, STEP_S, each) for each in (LOWEST_SHARE, HIGHEST_SHARE, SCATTER))
    lowest *= np.median(straight[usable])  # a route that winds between its fixes also winds within their steps
    error = (
        ERRORS
        * 1.25
        * max(scatter, 1.5 * np.median(np.abs(ratios - middle)))
        / np.sqrt(len(ratios) - (0 if close else MIN_STEPS / 2))
    )
    low, high = np.exp(middle - error) / highest, np.exp(middle + error) / lowest
    fastest = np.quantile((covered / seconds)[usable][ratios < middle + np.log(2)], 0.9)  # without wrong positions
    reaching = TOP_SHARE * fastest * factor / np.nanmax(fixes.values[2])
    return Evidence(
        max(low, min(reaching, np.exp(middle)) if close else reaching),
        high,
        close,
        fastest,
        np.exp(middle),
        has_route=True,
    )


def _steps(fixes: Stream) -> tuple[Floats, Floats, Floats, Floats]:
    """From each new position to the next: the seconds, the metres, the distance that the speeds add up to, and how
    straight the route is there, from 0 to 1."""
    latitude, longitude, speed = fixes.values[:3]
    clock = np.r_[0, np.cumsum(np.where(fixes.follows(), np.diff(fixes.time), 2 * STEP_S[-1]))]
    rows, known = np.flatnonzero(~np.isnan(latitude)), np.flatnonzero(~np.isnan(speed))
    rows = rows[(np.diff(latitude[rows], prepend=np.nan) != 0) | (np.diff(longitude[rows], prepend=np.nan) != 0)]
    rows = rows[np.diff(clock[rows] // MIN_STEP_S, prepend=-1) > 0]
    if len(known) < 2 or len(rows) < 2:
        return np.empty(0), np.empty(0), np.empty(0), np.empty(0)
    total = np.r_[0, np.cumsum(np.diff(clock[known]) * (speed[known][1:] + speed[known][:-1]) / 2)]
    claimed = np.diff(np.interp(clock[rows], clock[known], total))
    claimed[np.diff(np.searchsorted(known, rows)) == 0] = 0  # no speed was logged on the way
    north, east = latitude[rows], longitude[rows]
    covered = steps_m(north, east)
    straight = distance_m(north[:-2], east[:-2], north[2:], east[2:]) / (covered[:-1] + covered[1:])
    return np.diff(clock[rows]), covered, claimed, np.r_[np.nan_to_num(straight, nan=1), 1]
