"""What was measured on trips, as arrays of fixed layout that any policy can judge later.

A database driver hands over a million rows in seconds, and the same events packed by trip in a tenth of one.
These layouts are part of the store's format: changing one needs a migration. Times count from the trip's start.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drivelens.arrays import Bools, Ints

Records = NDArray[np.void]

VEHICLE_CLASSES = ("car", "van", "truck")

NUMBERS = ("start_s", "end_s", "peak_s", "latitude", "longitude", "speed", "peak_g", "floor_g", "ceiling_g")
CANDIDATE = np.dtype([("kind", "u1"), ("real", "?"), *((name, "<f4") for name in NUMBERS)])
# A few seconds in which the speed changes evenly and the limit stays the same. Its place is at its faster end.
STRETCH = np.dtype(
    [
        *((name, "<f4") for name in ("start_s", "latitude", "longitude")),
        *((name, "<f2") for name in ("seconds", "speed_from", "speed_to")),
        ("limit", "<f2", 2),  # these two as in `Limits`
        ("source", "u1", 2),
    ]
)
# Flags in the top bits of a stretch's `source`.
BETWEEN_SPARSE_FIXES = 0x80
SPEED_REPORTED = 0x40  # by those sparse fixes, and so not worked out from their positions
SOURCE_BITS = 0x3F


class ByTrip(NamedTuple):
    """Many trips' records end to end, in order of trip."""

    records: Records
    trip: Ints  # of each record: a row of `TripMeasures.trips`

    @classmethod
    def of(cls, records: Records, counts: Ints) -> "ByTrip":
        return cls(records, np.repeat(np.arange(len(counts)), counts))

    @classmethod
    def joined(cls, parts: Sequence["ByTrip"]) -> "ByTrip":
        records = np.concatenate([as_bytes(part.records) for part in parts]).view(parts[0].records.dtype)
        return cls(records, np.concatenate([part.trip for part in parts]))

    def where(self, wanted: Bools) -> "ByTrip":
        return self.take(np.flatnonzero(wanted))

    def take(self, rows: Ints) -> "ByTrip":
        return ByTrip(as_bytes(self.records).take(rows).view(self.records.dtype), self.trip.take(rows))


@dataclass(frozen=True, slots=True, eq=False)
class TripMeasures:
    trips: pd.DataFrame  # the stored trips' columns that are in `FACTS`, and `vehicle_class` as an index
    shows: Bools  # by trip and behaviour: the data could show it
    candidates: Mapping[str, ByTrip]  # by behaviour
    speeds: ByTrip  # STRETCH records: at least all that are over the policy's cap or their road's limit


FACTS = (
    *("id", "driver_id", "vehicle_id", "started_at", "ended_at", "noon_at", "date_assumed", "simulated", "gps_only"),
    *("distance_m", "measurable_m", "known_limit_m", "estimated_limit_m", "moving_s", "measured"),
)


def as_bytes(records: Records) -> Records:
    """The same records without their fields, which numpy copies several times as quickly."""
    return records.view(f"V{records.itemsize}")
