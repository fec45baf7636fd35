"""Whole days on the fleet's own clock, and which two stretches of them may fairly be compared."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo

import numpy as np

from drivelens.arrays import Bools, Floats, Ints

DEFAULT_DAYS = 28
WEEK_DAYS = 7
LATE_START_DAYS = 2  # a period that opens on a weekend is still whole


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    zone: tzinfo

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def since(self) -> float:
        return self._midnight(self.first)

    @property
    def until(self) -> float:
        return self._midnight(self.last + timedelta(1))

    def holds(self, moments: Floats) -> Bools:
        return (self.since <= moments) & (moments < self.until)

    def final(self, days: int) -> "Period":
        """So many days, ending when this period does."""
        return replace(self, first=self.last - timedelta(days - 1))

    def previous(self) -> "Period":
        return replace(self, last=self.first - timedelta(1)).final(self.days)

    def step_of(self, moments: Floats, days: int) -> tuple[Ints, list[date]]:
        """Cuts the period into steps of so many days: each moment's step (-1 outside), and each step's first day.

        Steps count back from the end, so that the newest one is whole.
        """
        starts = [max(self.final(back).first, self.first) for back in range(days, self.days + days, days)][::-1]
        step = np.digitize(moments, [self._midnight(day) for day in starts]) - 1
        return np.where(moments < self.until, step, -1), starts

    def __str__(self) -> str:
        last = day_label(self.last, year=True)
        return last if self.days == 1 else f"{day_label(self.first, self.first.year != self.last.year)} – {last}"

    def _midnight(self, day: date) -> float:
        return datetime.combine(day, time(), self.zone).timestamp()


@dataclass(frozen=True, slots=True)
class Comparison:
    earlier: Period
    later: Period
    within: bool  # both lie inside the period shown, because there was no whole one before it

    @property
    def label(self) -> str:
        return f"Change in the last {self.span}" if self.within else f"Change from the {self.span} before"

    def __str__(self) -> str:
        later = f"the last {self.span}" if self.within else "this day" if self.span == "day" else f"these {self.span}"
        return f"{later} with the {self.span} before"

    @property
    def span(self) -> str:
        return "day" if self.later.days == 1 else f"{self.later.days} days"


def day_label(day: date, year: bool = False) -> str:
    return f"{day.day} {day:%b %Y}" if year else f"{day.day} {day:%b}"


def comparison_for(period: Period, oldest: date) -> Comparison | None:
    """The period against the one before or, where records don't reach that far back, its two halves."""
    if (oldest - period.previous().first).days <= min(LATE_START_DAYS, period.days // WEEK_DAYS):
        return Comparison(period.previous(), period, within=False)
    half = min(period.days, (period.last - oldest).days + 1 + LATE_START_DAYS) // 2
    if half >= WEEK_DAYS:
        half -= half % WEEK_DAYS  # the same weekdays on both sides
    else:
        half = min(period.days, (period.last - oldest).days + 1) // 2
    return Comparison(period.final(half).previous(), period.final(half), within=True) if half > 0 else None
