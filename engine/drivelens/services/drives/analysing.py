"""Analysing the trips of an import, on every core when there are enough of them."""

from collections.abc import Iterable, Sequence
from typing import cast

from drivelens.jobs.workers import in_parallel
from drivelens.progress import Progress, quietly
from drivelens.recording import Trip
from drivelens.roads.atlas import Atlas
from drivelens.store.database import batches
from drivelens.store.joining import SPARSE_S
from drivelens.store.rows import TripRows, rows_of

STEPS = 32  # into which the trips are divided, for progress and for workers
WORTH_WORKERS_S = 50 * 3600  # of driving: less is analysed before a worker has loaded its libraries


def analyze(trips: Sequence[Trip], atlas: Atlas, progress: Progress = quietly, spread: bool = False) -> list[TripRows]:
    rows: list[TripRows] = []
    for some in _in_steps(trips, atlas, spread):
        rows += some
        progress(len(rows) / len(trips), f"Analysed {len(rows):,} of {len(trips):,} trips")
    return rows


def _in_steps(trips: Sequence[Trip], atlas: Atlas, spread: bool) -> Iterable[list[TripRows]]:
    steps = batches(trips, len(trips) // STEPS + 1)
    if not spread or sum(map(_dense_seconds, trips)) < WORTH_WORKERS_S:
        return (_analyze(step, atlas) for step in steps)
    from joblib import delayed

    return cast(Iterable[list[TripRows]], in_parallel(STEPS)(delayed(_analyze)(step, atlas) for step in steps))


def _analyze(trips: list[Trip], atlas: Atlas) -> list[TripRows]:
    from drivelens.pipeline import analyze_trips

    return rows_of(analyze_trips(trips, atlas))


def _dense_seconds(trip: Trip) -> float:
    """Sparse trips are analysed sooner than they could be sent to a worker."""
    time = (trip.accel or trip.fixes).time
    seconds = float(time[-1] - time[0]) if len(time) else 0.0
    return seconds if seconds <= SPARSE_S * len(time) else 0.0
