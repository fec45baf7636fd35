"""What is remembered of a device between reports: enough to show it, and to tell when its trip has ended."""

import math
from dataclasses import dataclass, fields

from drivelens.geodesy import EARTH_RADIUS_M
from drivelens.live.protocols import SPEED_UNITS
from drivelens.live.reports import Fix, Report

# Both as in motion/trips.py, which is slow to load and has the last word on where a trip ends.
STOP_S = 180.0
STOP_RADIUS_M = 50.0

SPEED_FROM_STEPS_UP_TO_S = 330.0  # some apps report only every five minutes
FASTEST_STEP = 60.0  # m/s; a faster step is more likely to or from a wrong position


@dataclass(slots=True)
class Whereabouts:
    # The newest fix, whatever the order of arrival.
    fix_at: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    speed: float | None = None
    heading: float | None = None
    # The place that it has stayed near since `moved_at`.
    rest_latitude: float | None = None
    rest_longitude: float | None = None
    moved_at: float | None = None
    # On the server's clock: when the last report came that may belong to an open trip, and the oldest that still waits.
    stirred_at: float | None = None
    waiting_since: float | None = None

    def take(self, report: Report, now: float, speed_unit: str | None) -> None:
        """For a report with samples. `speed_unit` is that of the fixes that name none, if it is known."""
        times, earlier_fix_at = report.times(), self.fix_at
        for fix in sorted(report.fixes):
            if self.fix_at is None or fix.time > self.fix_at:
                self._advance(fix, speed_unit)
            elif self._is_away(fix):
                self.moved_at = max(self.moved_at or 0, fix.time)
        if self.fix_at is None:  # motion sensors alone: the trip lasts for as long as they report
            self.moved_at = max(self.moved_at or 0, *times)
        # The fix that first shows the stop counts too: it decides where the trip ends.
        stop_shown_at = (self.moved_at or 0) + STOP_S
        shows_stop = (earlier_fix_at or 0) < stop_shown_at <= (self.fix_at or 0)
        if shows_stop or any(time <= stop_shown_at and time != earlier_fix_at for time in times):
            self.stirred_at = now
        self.waiting_since = self.waiting_since or now

    def _advance(self, fix: Fix, speed_unit: str | None) -> None:
        speed = (
            fix.speed if fix.unit_known or not fix.speed else fix.speed * SPEED_UNITS.get(speed_unit or "", math.nan)
        )
        if math.isnan(speed) and (step_s := fix.time - (self.fix_at or 0)) <= SPEED_FROM_STEPS_UP_TO_S:
            speed = _metres(fix, self.latitude, self.longitude) / step_s
            speed = speed if speed <= FASTEST_STEP else math.nan
        if self._is_away(fix):
            self.rest_latitude, self.rest_longitude, self.moved_at = fix.latitude, fix.longitude, fix.time
        self.fix_at, self.latitude, self.longitude = fix.time, fix.latitude, fix.longitude
        self.speed, self.heading = (value if math.isfinite(value) else None for value in (speed, fix.heading))

    def _is_away(self, fix: Fix) -> bool:
        return _metres(fix, self.rest_latitude, self.rest_longitude) > STOP_RADIUS_M


FIELDS = tuple(field.name for field in fields(Whereabouts))


def _metres(fix: Fix, latitude: float | None, longitude: float | None) -> float:
    """On a flat map and without numpy, since it runs for every report."""
    if latitude is None or longitude is None:
        return math.inf
    east = ((fix.longitude - longitude + 180) % 360 - 180) * math.cos(math.radians(latitude))
    return math.radians(math.hypot(fix.latitude - latitude, east)) * EARTH_RADIUS_M
