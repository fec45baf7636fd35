"""Finding what lies near a period, among the thousands of trips that one log can hold."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Generic, TypeVar

from drivelens.store.parts import Period

Item = TypeVar("Item")


class Timeline(Generic[Item]):
    def __init__(self, items: Iterable[Item], period_of: Callable[[Item], Period]) -> None:
        self._items = list(items)
        self._in_time = sorted((period_of(item), index) for index, item in enumerate(self._items))
        self._latest_ends = list(accumulate((period.ended_at for period, _ in self._in_time), max))

    def near(self, period: Period, within_s: float = 0.0) -> list[Item]:
        """Those that overlap it, or miss it by at most that long, in the order in which they were given."""
        first = bisect_left(self._latest_ends, period.started_at - within_s)
        stop = bisect_right(self._in_time, period.ended_at + within_s, key=lambda one: one[0].started_at)
        found = (index for own, index in self._in_time[first:stop] if own.ended_at >= period.started_at - within_s)
        return [self._items[index] for index in sorted(found)]
