"""What one request brought, and the bytes in which it waits for its trip. Times are seconds since 1970."""

import math
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from drivelens.arrays import Floats
from drivelens.errors import DriveLensError

SENSORS = ("accel", "linear", "gravity", "gyro", "mag")  # their positions are stored


class Refused(DriveLensError):
    """A report that will never be usable, so sending it again is pointless."""


class Fix(NamedTuple):
    """NaN where the device gave nothing."""

    time: float
    latitude: float
    longitude: float
    speed: float = math.nan
    accuracy: float = math.nan
    heading: float = math.nan
    unit_known: bool = True  # if not, the speed is the number as it was sent


class SensorSample(NamedTuple):
    time: float
    sensor: int  # a position in SENSORS
    x: float
    y: float
    z: float


class Tracker(NamedTuple):
    """One of the many that a Traccar server forwards."""

    identifier: str
    name: str


@dataclass(frozen=True, slots=True)
class Report:
    """With no samples, it only shows that the device is alive."""

    fixes: list[Fix] = field(default_factory=list)
    motion: list[SensorSample] = field(default_factory=list)
    tracker: Tracker | None = None

    def __len__(self) -> int:
        return len(self.fixes) + len(self.motion)

    def times(self) -> list[float]:
        return [sample.time for samples in (self.fixes, self.motion) for sample in samples]

    def only(self, wanted: Callable[[float], bool]) -> "Report":
        """The samples whose times are wanted."""
        fixes, motion = [fix for fix in self.fixes if wanted(fix.time)], [r for r in self.motion if wanted(r.time)]
        return replace(self, fixes=fixes, motion=motion)


def pack(samples: list[Fix] | list[SensorSample]) -> bytes:
    values = [value for sample in samples for value in sample]
    return struct.pack(f"<{len(values)}d", *values)


def unpack(packed: Iterable[bytes], kind: type[Fix] | type[SensorSample]) -> Floats:
    """A row for each sample, in order of time and without repeats."""
    rows = np.frombuffer(b"".join(packed), "<f8").reshape(-1, len(kind._fields))
    rows = rows[np.lexsort(rows.T[::-1])]
    bits = rows.view(np.int64)  # so that NaN equals itself
    return np.asarray(rows[np.r_[True, (bits[1:] != bits[:-1]).any(axis=1)][: len(rows)]])
