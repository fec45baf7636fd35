"""Analysing the trips of an import, on every core when there are enough of them."""

from collections.abc import Iterator

from drivelens.batch import in_batches
from drivelens.jobs.workers import in_parallel
from drivelens.progress import Progress, quietly
from drivelens.recording import Trip
from drivelens.roads.atlas import Atlas
from drivelens.store.joining import SPARSE_S
from drivelens.store.rows import TripRows, rows_of
from drivelens.store.samples import sample_count

TRIFLING_SAMPLES = 1000
WORTH_WORKERS_S = 50 * 3600  # of driving: less is analysed before a worker has loaded its libraries


def analyze(trips: list[Trip], atlas: Atlas, progress: Progress = quietly, spread: bool = False) -> Iterator[TripRows]:
    """Empties `trips` as it goes, so that the samples of those that are done can be freed."""
    count, done = len(trips), 0
    worth_workers = spread and sum(map(_dense_seconds, trips)) >= WORTH_WORKERS_S
    trips.reverse()
    steps = in_batches((trips.pop() for _ in range(count)), sample_count)
    if worth_workers:
        from joblib import delayed

        results = in_parallel(count)(delayed(_analyze)(step, atlas) for step in steps)
    else:
        results = (_analyze(step, atlas) for step in steps)
    for rows in results:
        done += len(rows)
        progress(done / count, f"Analysed {done:,} of {count:,} trips")
        yield from rows


def is_trifling(trips: list[Trip]) -> bool:
    """Whether they are so few and sparse that they are far quicker analysed along with other files' trips."""
    return sum(map(sample_count, trips)) < TRIFLING_SAMPLES and not any(map(_dense_seconds, trips))


def _analyze(trips: list[Trip], atlas: Atlas) -> list[TripRows]:
    from drivelens.pipeline import analyze_trips

    return rows_of(analyze_trips(trips, atlas))


def _dense_seconds(trip: Trip) -> float:
    """Sparse trips are analysed sooner than they could be sent to a worker."""
    time = (trip.accel or trip.fixes).time
    seconds = float(time[-1] - time[0]) if len(time) else 0.0
    return seconds if seconds <= SPARSE_S * len(time) else 0.0
