"""Analysing stored trips again from their samples, after an upgrade or with other models or roads. Reviews stay."""

from sqlalchemy import ColumnElement, func, select, true

from drivelens.errors import DriveLensError
from drivelens.jobs.runner import Job, Workspace, latest_job, list_jobs, start_job
from drivelens.progress import Progress, part_of, quietly
from drivelens.roads.atlas import Atlas
from drivelens.scoring.packing import CURRENT_ANALYSIS
from drivelens.services.recutting import cut_trips_again
from drivelens.store.atlas import lost_regions, stored_atlas
from drivelens.store.database import Store, batches
from drivelens.store.rows import TripRows, models_in_use, rows_of, update_trips
from drivelens.store.sample_trips import mark_sample_trips
from drivelens.store.samples import SampleReader
from drivelens.store.schema import trip_parts, trips
from drivelens.store.trips import TripSamples, places_of, read_trip
from drivelens.store.viewer import LOCAL_MANAGER, Viewer

TRIPS_PER_STEP = 100  # a second or two of work
# Not `!=`, which no index answers.
OUTDATED = (trips.c.analysis_version < CURRENT_ANALYSIS) | (trips.c.analysis_version > CURRENT_ANALYSIS)
CUT_BY_THIS_VERSION = trips.c.analysis_version == -CURRENT_ANALYSIS  # only their roads have changed


def outdated_trips(store: Store, private_too: bool = False) -> int:
    """How many trips await analysis after an upgrade or a change of roads.

    A count that is shown leaves out private trips, or drawing a zone would tell whether one had been there.
    """
    return _count(store, OUTDATED if private_too else OUTDATED & ~trips.c.private)


def trips_of_other_models(store: Store) -> int:
    """How many trips hold the results of models that are no longer in use."""
    return _count(store, ~OUTDATED & (trips.c.models != models_in_use()))


def reanalyze(store: Store, viewer: Viewer, progress: Progress = quietly, only_outdated: bool = False) -> int:
    """Every trip, a few at a time, so that others can write in between. Returns how many there were.

    A trip whose samples are damaged stays as it is, and is not counted.
    """
    viewer.require_manager()
    wanted = OUTDATED if only_outdated else true()
    if (lost := lost_regions(store)) and _count(store, wanted):  # trips would lose their speeding
        raise DriveLensError(f"The map of {lost[0]} is missing or damaged: add that region again, or remove it.")
    cut_trips_again(store, wanted & ~CUT_BY_THIS_VERSION if only_outdated else wanted, part_of(progress, 0, 0.1))
    steps, reader, done, analysed = _steps(store, wanted), SampleReader(store.samples), 0, 0
    total = sum(map(len, steps))
    for trip_ids in steps:
        counting = f"Analysing trip {done + 1:,} of {total:,}"
        progress(0.1 + 0.9 * done / total, "Analysing trips" if only_outdated else counting)
        with store.reading() as connection:
            before = places_of(connection, trip_ids)
        fresh = _analyzed(reader, before, stored_atlas(store))
        with store.writing() as connection:  # a trip that was extended meanwhile has been analysed since
            now = places_of(connection, trip_ids)
            update_trips(connection, {key: rows for key, rows in fresh.items() if now.get(key) == before[key]})
            mark_sample_trips(connection)  # an older version imported them as real
        done, analysed = done + len(trip_ids), analysed + len(fresh)
    return analysed


def start_reanalysis(store: Store, viewer: Viewer) -> Job:
    viewer.require_manager()
    return start_job(store, viewer, "reanalysis", "Analysing every trip again", _work)


def catch_up(store: Store) -> bool:
    """Starts analysing the outdated trips in the background. False if trips are being analysed already."""
    if any(job.running and job.kind == "reanalysis" for job in list_jobs(store, LOCAL_MANAGER)):
        return False
    start_job(store, LOCAL_MANAGER, "reanalysis", "Bringing trips up to date", _catch_up)
    return True


def why_catching_up_stopped(store: Store) -> str | None:
    """The error of the latest attempt, such as a damaged region of roads."""
    job = latest_job(store, LOCAL_MANAGER, "reanalysis")
    return job.error if job else None


def _work(workspace: Workspace) -> int:
    return reanalyze(workspace.store, workspace.viewer, workspace.progress)


def _catch_up(workspace: Workspace) -> None:
    """Gives no count, for the reason in `outdated_trips`."""
    reanalyze(workspace.store, workspace.viewer, workspace.progress, only_outdated=True)


def _count(store: Store, condition: ColumnElement[bool]) -> int:
    with store.reading() as connection:
        return connection.execute(select(func.count()).select_from(trips).where(condition)).scalar_one()


def _steps(store: Store, wanted: ColumnElement[bool]) -> list[list[int]]:
    """Within one file, which bounds the samples that are in memory."""
    files = select(trip_parts.c.trip_id, func.min(trip_parts.c.sample_file).label("file"))
    files = files.join_from(trip_parts, trips).where(wanted).group_by("trip_id")
    by_file = store.frame(files.order_by("trip_id")).groupby("file", sort=False)["trip_id"]
    return [step for _, ids in by_file for step in batches(ids.tolist(), TRIPS_PER_STEP)]


def _analyzed(reader: SampleReader, places: dict[int, TripSamples], atlas: Atlas) -> dict[int, TripRows]:
    from drivelens.pipeline import analyze_trips

    places = {key: samples for key, samples in places.items() if all(map(reader.is_sound, samples.places))}
    analyses = analyze_trips([read_trip(reader, parts) for parts in places.values()], atlas)
    return dict(zip(places, rows_of(analyses), strict=True))
