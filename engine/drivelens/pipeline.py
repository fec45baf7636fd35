"""A file in, analysed trips out: the one path that pages, the command line and workers all take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from drivelens.analysis import Exposure, ModeSuggestion, Motion, TripAnalysis
from drivelens.batch import in_batches
from drivelens.ingest import NO_OPTIONS, ReadOptions, read_file
from drivelens.ingest.receipt import Receipt
from drivelens.motion import estimate_motions, find_trips_of_each, measure_exposures
from drivelens.motion.seams import joined_up
from drivelens.recording import Trip
from drivelens.roads.atlas import NO_ATLAS, Atlas
from drivelens.roads.limits_along import limits_along
from drivelens.threads import one_blas_thread, side_by_side
from drivelens.trajectory.travel_mode import checked_against_roads, suggest_modes


@dataclass(frozen=True)
class AnalyzedFile:
    receipt: Receipt
    trips: list[TripAnalysis]


def analyze_file(path: Path, options: ReadOptions = NO_OPTIONS, atlas: Atlas = NO_ATLAS) -> AnalyzedFile:
    trips, receipt = read_trips(path, options)
    return AnalyzedFile(receipt, list(analyze_trips(trips, atlas)))


def read_trips(path: Path, options: ReadOptions = NO_OPTIONS) -> tuple[list[Trip], Receipt]:
    """The file's trips in order of time, with a receipt that also counts the fixes that cleaning dropped."""
    read = read_file(path, options)
    found, dropped = find_trips_of_each(joined_up(read.recordings))
    trips = sorted(chain(*found), key=lambda trip: trip.moment(trip.start_s))
    return trips, read.receipt.with_dropped(dropped)


def analyze_trips(trips: Sequence[Trip], atlas: Atlas = NO_ATLAS) -> Iterator[TripAnalysis]:
    """A few at a time, to spare memory."""
    waiting = zip(trips, estimate_motions(trips), suggest_modes([trip.fixes for trip in trips]), strict=True)
    for batch in in_batches(waiting, lambda one: len(one[1].time)):
        exposures = measure_exposures([motion for _, motion, _ in batch])
        for (trip, motion, doubt), exposure in zip(batch, exposures, strict=True):
            yield _undoubted_after_a_crash(_on_roads(_analyze(trip, motion, exposure, doubt), atlas))


def analyze_trip(trip: Trip, atlas: Atlas = NO_ATLAS) -> TripAnalysis:
    return next(analyze_trips([trip], atlas))


def _analyze(trip: Trip, motion: Motion, exposure: Exposure, not_driven: ModeSuggestion | None) -> TripAnalysis:
    """Sparse trips show neither events nor maneuvers, and are spared loading the libraries that find them."""
    if not motion.dense:
        return TripAnalysis(trip, motion, exposure, [], [], not_driven=not_driven)
    from drivelens.events.detect import detect_events
    from drivelens.maneuvers import recognize_maneuvers

    with one_blas_thread():
        candidates, maneuvers = side_by_side(lambda: detect_events(motion), lambda: recognize_maneuvers(motion))
    return TripAnalysis(trip, motion, exposure, candidates, maneuvers, not_driven=not_driven)


def _undoubted_after_a_crash(analysis: TripAnalysis) -> TripAnalysis:
    """A doubted trip waits outside Review and alerts, which a crash at walking pace must not."""
    crashed = any(candidate.kind == "collision" and candidate.real for candidate in analysis.candidates)
    return replace(analysis, not_driven=None) if crashed else analysis


def _on_roads(analysis: TripAnalysis, atlas: Atlas) -> TripAnalysis:
    """Straight lines between sparse fixes cut every corner, so such a trip's distance is that of its roads."""
    fixes, exposure = analysis.trip.fixes, analysis.exposure
    if (route := atlas.route_of(fixes)) is None:
        return replace(analysis, atlas_edition=atlas.edition) if atlas.edition else analysis
    from drivelens.maneuvers.on_roads import without_false_lane_changes

    if not analysis.motion.dense and exposure.distance_m and route.on_roads_m:
        exposure = replace(exposure, distance_m=float(route.steps_m.sum()))
    return replace(
        analysis,
        exposure=exposure,
        maneuvers=without_false_lane_changes(analysis.maneuvers, route),
        not_driven=checked_against_roads(analysis.not_driven, fixes, route),
        route=route,
        limits=limits_along(route, fixes),
        atlas_edition=atlas.edition,
    )
