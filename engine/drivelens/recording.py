"""What one device logged, in SI units. Every `time` rises strictly, in seconds from the recording's `origin`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Self

import numpy as np

from drivelens.arrays import Bools, Floats, Ints
from drivelens.spans import Span

ROLLING_SPEED = 2.0  # m/s; a vehicle this fast is under way, and somewhere else by its next fix

_NOT_GIVEN = np.empty(0)


def _within(time: Floats, start_s: float, end_s: float) -> slice:
    return slice(time.searchsorted(start_s), time.searchsorted(end_s, "right"))


@dataclass(frozen=True, slots=True)
class Fixes:
    """GPS samples. What the log does not give is NaN: a row may hold a position, a speed or both."""

    time: Floats
    latitude: Floats
    longitude: Floats
    speed: Floats
    accuracy: Floats = field(default_factory=lambda: _NOT_GIVEN)  # m, as the device states it; iOS writes -1 for no fix
    heading: Floats = field(default_factory=lambda: _NOT_GIVEN)  # degrees clockwise from north

    def __post_init__(self) -> None:
        if self.accuracy is _NOT_GIVEN:
            object.__setattr__(self, "accuracy", np.full(len(self.time), np.nan))
        if self.heading is _NOT_GIVEN:
            object.__setattr__(self, "heading", np.full(len(self.time), np.nan))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Bools | Ints) -> "Fixes":
        place = self.latitude[rows], self.longitude[rows]
        return Fixes(self.time[rows], *place, self.speed[rows], self.accuracy[rows], self.heading[rows])

    def between(self, start_s: float, end_s: float) -> "Fixes":
        if len(self.time) and start_s <= self.time[0] and self.time[-1] <= end_s:
            return self
        return self[_within(self.time, start_s, end_s)]

    def placed(self) -> "Fixes":
        """The rows that hold a position."""
        has_place = np.isfinite(self.latitude)
        return self if has_place.all() else self[has_place]


NO_FIXES = Fixes(*np.empty((4, 0)))


@dataclass(frozen=True, slots=True)
class Sensor:
    """Finite three-axis samples in the device's own right-handed axes."""

    time: Floats
    xyz: Floats  # one row per sample

    def between(self, start_s: float, end_s: float) -> "Sensor | None":
        rows = _within(self.time, start_s, end_s)
        return Sensor(self.time[rows], self.xyz[rows]) if rows.stop - rows.start > 1 else None


@dataclass(frozen=True, slots=True)
class Recording:
    origin: datetime  # the file's first sample, in UTC
    fixes: Fixes = NO_FIXES
    accel: Sensor | None = None  # m/s²; at rest it reads +g along the axis that points up
    gyro: Sensor | None = None  # rad/s, anticlockwise
    mag: Sensor | None = None
    date_assumed: bool = False  # the file gave no date
    vehicle: str | None = None
    driver: str | None = None
    trip_id: str | None = None  # the file says that this is one trip, so it is not split
    labels: tuple[Span, ...] = ()
    device_id: int | None = None  # of the connected device that sent it, whose pieces all share one clock

    @property
    def start_s(self) -> float:
        return self._edge(min, 0) if self.accel or self.gyro or self.mag else self.fixes.time.item(0)

    @property
    def end_s(self) -> float:
        return self._edge(max, -1) if self.accel or self.gyro or self.mag else self.fixes.time.item(-1)

    def moment(self, seconds: float) -> datetime:
        return self.origin + timedelta(seconds=seconds)

    def with_fixes(self, fixes: Fixes) -> Self:
        return self._with(fixes, self.accel, self.gyro, self.mag, self.labels)

    def between(self, start_s: float, end_s: float) -> Self:
        """The part of the recording in that time, on the same clock."""
        return self._with(
            self.fixes.between(start_s, end_s),
            self.accel and self.accel.between(start_s, end_s),
            self.gyro and self.gyro.between(start_s, end_s),
            self.mag and self.mag.between(start_s, end_s),
            self.labels and tuple(label for label in self.labels if label.end_s >= start_s and label.start_s <= end_s),
        )

    def _with(
        self, fixes: Fixes, accel: Sensor | None, gyro: Sensor | None, mag: Sensor | None, labels: tuple[Span, ...]
    ) -> Self:
        """`replace` takes twice as long, and this is called for every trip."""
        names = self.vehicle, self.driver, self.trip_id
        return type(self)(self.origin, fixes, accel, gyro, mag, self.date_assumed, *names, labels, self.device_id)

    def _edge(self, outermost: Callable[[Iterable[float]], float], row: int) -> float:
        sensors = [sensor.time for sensor in (self.accel, self.gyro, self.mag) if sensor]
        return float(outermost(time[row] for time in (self.fixes.time, *sensors) if len(time)))


# A recording that runs between two stops, with its fixes cleaned.
Trip = Recording
