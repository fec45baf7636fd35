"""Each trip's speed, packed. The packing is part of the store's format.

Scoring nearly always needs only the few stretches that are fast, so those are kept ready to use. All of them are kept
too, compressed to a quarter, for a policy with a lower cap.
"""

import zlib

import numpy as np

from drivelens.batch import slices_of
from drivelens.behaviours.measures import STRETCH, ByTrip
from drivelens.behaviours.speeding import top_speed
from drivelens.units import KMH

FAST = 100 * KMH
_WORDS = STRETCH.itemsize // 2


def speeds_rows(speeds: ByTrip, trip_count: int) -> list[dict[str, bytes]]:
    """`fast` holds every stretch that is over its road's limit, or over a cap of FAST or more."""
    limit = speeds.records["limit"]
    fast = speeds.where(top_speed(speeds.records) > np.fmin(np.fmin(limit[:, 0], limit[:, 1]), np.float16(FAST)))
    return [
        {"fast": fast.records[own].tobytes(), "stretches": stretches}
        for own, stretches in zip(slices_of(fast.trip, trip_count), _compressed(speeds, trip_count), strict=True)
    ]


def expand(packed: bytes) -> bytes:
    """The STRETCH records in the column `stretches`."""
    steps = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(STRETCH.itemsize, -1).T.copy().view("<u2")
    return np.cumsum(steps, axis=0, dtype="<u2").tobytes()


def _compressed(speeds: ByTrip, trip_count: int) -> list[bytes]:
    """Neighbours are alike, so their differences compress well once each byte lies beside its fellows."""
    words = speeds.records.view("<u2").reshape(-1, _WORDS)
    steps = words.copy()
    steps[1:] -= words[:-1] * (speeds.trip[1:] == speeds.trip[:-1])[:, None]
    by_byte = steps.view(np.uint8).T.copy()
    return [zlib.compress(by_byte[:, own].tobytes(), 1) for own in slices_of(speeds.trip, trip_count)]
