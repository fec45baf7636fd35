"""Each trip's thinned route and its maneuvers, packed. The layouts are part of the store's format."""

from collections.abc import Sequence

import numpy as np

from drivelens.analysis import MANEUVERS
from drivelens.arrays import Floats
from drivelens.batch import Batch, slices_of
from drivelens.spans import Span

# Times count from the trip's start.
POINT = np.dtype([("time", "<f4"), ("latitude", "<f4"), ("longitude", "<f4")])
MANEUVER = np.dtype([("kind", "u1"), ("start_s", "<f4"), ("end_s", "<f4"), ("confidence", "<f4")])

POINT_EVERY_S = 10.0  # enough to tell which way a trip is heading


def pack_routes(fixes: Batch, start_s: Floats) -> list[bytes]:
    """For each trip, the first fix of every POINT_EVERY_S, and the last fix."""
    track = fixes.placed()
    time = track.time - start_s[track.owner]
    slot, kept = time // POINT_EVERY_S, np.ones(len(track), bool)
    kept[1:-1] = (slot[1:-1] != slot[:-2]) | track.seam[:-1] | track.seam[1:]
    points = np.empty(np.count_nonzero(kept), POINT)
    points["time"], points["latitude"], points["longitude"] = time[kept], track.latitude[kept], track.longitude[kept]
    return [points[own].tobytes() for own in slices_of(track.owner[kept], track.count)]


def pack_maneuvers(maneuvers: Sequence[Span], start_s: float) -> bytes:
    rows = [(MANEUVERS.index(m.kind), m.start_s - start_s, m.end_s - start_s, m.confidence) for m in maneuvers]
    return np.array(rows, MANEUVER).tobytes() if rows else b""


def unpack_maneuvers(packed: bytes, start_s: float) -> list[Span]:
    return [
        Span(MANEUVERS[kind], start + start_s, end + start_s, confidence)
        for kind, start, end, confidence in np.frombuffer(packed, MANEUVER).tolist()
    ]
