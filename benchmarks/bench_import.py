"""From files to stored trips, beside trackintel and movingpandas, and what an hour of driving costs."""

import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import DRIVELENS, Result, best_seconds, run_process
from drivelens.geodesy import from_local
from drivelens.ingest import ReadOptions, read_file
from drivelens.jobs.runner import Job, get_job
from drivelens.motion import estimate_motions, find_trips
from drivelens.motion.gaps import GAP_S
from drivelens.motion.trips import MIN_STOP_S, STOP_RADIUS_M
from drivelens.services.demo_fleet import start_loading
from drivelens.services.importing.one_file import import_file
from drivelens.services.importing.uploads import start_import
from drivelens.services.upload_tray import Order
from drivelens.simulate import random_drive, write_trip
from drivelens.store import LOCAL_MANAGER, Store, open_store
from drivelens.store.database import connect

FIXES_PER_TAXI = 20_000
TRACKINTEL_TAXIS = 2  # it takes minutes over a whole fleet, so its rate is measured on a few and scaled
MOVINGPANDAS_FIXES = 10_000
DEVICES = {
    "GPS at 1 Hz": {"gps": True, "accel": False, "gyro": False, "mag": False, "fix_interval_s": 1},
    "GPS and six axes at 50 Hz": {"gps": True, "accel": True, "gyro": True, "mag": False, "sensor_hz": 50},
}
SHORT_TRIPS, SHORT_TRIP_FIXES, TINY_FILES = 10_000, 20, 2_000
BIG_FLEET_HOURS = 10_000 * 4
HOURS = 4  # of each device's driving, as files of half an hour


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        real = os.environ.get("DRIVELENS_REAL_DATA")
        taxis = pd.read_parquet(Path(real, "cabs", "fixes.parquet")) if real else simulated_taxis(200)
        source = "real" if real else "simulated"
        yield from beside_trackintel(taxis, source, folder)
        yield beside_movingpandas(taxis, source, folder)
        yield from many_vehicles(folder)
        for device in DEVICES:
            yield from an_hour_of(device, folder)
        yield sample_fleet()


def simulated_taxis(count: int) -> pd.DataFrame:
    """A fix a minute, wandering about a city, with a stop about once an hour."""
    rng, shape = np.random.default_rng(0), (count, FIXES_PER_TAXI)
    heading = rng.normal(0, 0.8, shape).cumsum(axis=1)
    metres = rng.uniform(100, 700, shape) * (rng.random((count, FIXES_PER_TAXI // 5)) > 0.09).repeat(5, axis=1)
    east, north = ((metres * axis(heading)).cumsum(axis=1) + rng.normal(0, 4, shape) for axis in (np.sin, np.cos))
    latitude, longitude = from_local(east.ravel(), north.ravel(), 40, -100)
    moments = pd.to_datetime(1.7e9 + rng.integers(50, 70, shape).cumsum(axis=1).ravel(), unit="s", utc=True)
    names = np.repeat([f"taxi {number}" for number in range(count)], FIXES_PER_TAXI)
    return pd.DataFrame({"vehicle_id": names, "time": moments, "latitude": latitude, "longitude": longitude})


def first_taxis(taxis: pd.DataFrame, count: int) -> pd.DataFrame:
    return taxis[taxis["vehicle_id"].isin(taxis["vehicle_id"].unique()[:count])]


def beside_trackintel(taxis: pd.DataFrame, source: str, folder: Path) -> Iterator[Result]:
    import geopandas
    import trackintel

    few = first_taxis(taxis, TRACKINTEL_TAXIS)
    columns = {"user_id": pd.factorize(few["vehicle_id"])[0], "tracked_at": few["time"]}
    points = geopandas.points_from_xy(few["longitude"], few["latitude"], crs=4326)
    fixes = trackintel.Positionfixes(geopandas.GeoDataFrame(columns, geometry=points))
    with warnings.catch_warnings(action="ignore"):
        find_stops = partial(fixes.generate_staypoints, dist_threshold=STOP_RADIUS_M, time_threshold=MIN_STOP_S / 60)
        rate = len(few) / best_seconds(find_stops, 2)
    for table in (first_taxis(taxis, taxis["vehicle_id"].nunique() // 10), taxis):
        table.to_parquet(folder / "taxis.parquet")
        seconds, peak_mb = import_command(folder / f"home-{len(table)}", folder / "taxis.parquet")
        what = f"`drivelens import`: {len(table):,} {source} taxi fixes, from file to stored"
        note = f"{len(table) / seconds:,.0f} fixes/s against {rate:,.0f}; trackintel is scaled from {len(few):,} fixes"
        yield Result(what, seconds, "trackintel, finding the stops only", len(table) / rate, peak_mb, note)


def beside_movingpandas(taxis: pd.DataFrame, source: str, folder: Path) -> Result:
    with warnings.catch_warnings(action="ignore"):
        import movingpandas

        table = first_taxis(taxis, 1).sort_values("time").head(MOVINGPANDAS_FIXES)
        table.to_parquet(folder / "taxi.parquet")
        (recording,) = read_file(folder / "taxi.parquet").recordings
        track = movingpandas.Trajectory(
            table.assign(time=table["time"].dt.tz_localize(None)), 1, t="time", x="longitude", y="latitude", crs=4326
        )

        def theirs() -> None:
            cleaned = movingpandas.OutlierCleaner(track).clean(v_max=250, units=("km", "h"))
            cleaned.add_speed(overwrite=True)
            pieces = movingpandas.ObservationGapSplitter(cleaned).split(gap=timedelta(seconds=GAP_S[0]))
            movingpandas.StopSplitter(pieces).split(
                max_diameter=2 * STOP_RADIUS_M, min_duration=timedelta(seconds=MIN_STOP_S)
            )

        peer_seconds = best_seconds(theirs, 1)
    seconds = best_seconds(lambda: [motion.speed for motion in estimate_motions(find_trips(recording)[0])], 5)
    what = f"Python: cleaning, speed and trip splitting of {len(table):,} {source} taxi fixes"
    return Result(what, seconds, "movingpandas", peer_seconds, note="the same fixes, already in memory")


def many_vehicles(folder: Path) -> Iterator[Result]:
    """Each drives for a few minutes, so what counts is the work done for each trip and for each file."""
    rng, shape = np.random.default_rng(0), (SHORT_TRIPS, SHORT_TRIP_FIXES)
    seconds, speed = 10 * np.arange(SHORT_TRIP_FIXES), rng.normal(14, 0.3, shape)
    latitude, longitude = from_local(
        rng.normal(0, 2, shape), 10 * speed.cumsum(axis=1), 40 + rng.random((SHORT_TRIPS, 1)), -100
    )
    moments = pd.to_datetime((1.7e9 + rng.integers(0, 86_400, (SHORT_TRIPS, 1)) + seconds).ravel(), unit="s", utc=True)
    names = np.repeat([f"van {number}" for number in range(SHORT_TRIPS)], SHORT_TRIP_FIXES)
    columns = {"latitude": latitude.ravel(), "longitude": longitude.ravel(), "speed": speed.ravel()}
    table = pd.DataFrame({"vehicle_id": names, "time": moments, **columns})
    table.to_csv(folder / "vans.csv", index=False)
    (folder / "vans").mkdir()
    for name, own in table.head(TINY_FILES * SHORT_TRIP_FIXES).groupby("vehicle_id"):
        own.to_csv(folder / "vans" / f"{name}.csv", index=False)
    for name, what in ("vans.csv", f"{SHORT_TRIPS:,} vehicles in one file"), ("vans", f"{TINY_FILES:,} files"):
        taken, peak_mb = import_command(folder / f"home-{name}", folder / name)
        yield Result(f"`drivelens import`: {what}, with {SHORT_TRIP_FIXES} fixes each", taken, peak_mb=peak_mb)


def an_hour_of(device: str, folder: Path) -> Iterator[Result]:
    logs = folder / device
    logs.mkdir()
    drives = [random_drive(seed, 30, None, **DEVICES[device]).recording for seed in range(2 * HOURS)]
    files = [write_trip(replace(one, vehicle=f"Van {n}"), logs / f"{n}.csv") for n, one in enumerate(drives)]
    hours = sum(one.end_s - one.start_s for one in drives) / 3600
    import_file(connect(logs / ".warm"), LOCAL_MANAGER, files[0])
    store = connect(logs / ".home")
    store.erase_log()
    empty, start = megabytes(store.home), time.process_time()
    for file in files:
        import_file(store, LOCAL_MANAGER, file)
    seconds = time.process_time() - start
    store.erase_log()
    samples = megabytes(store.samples)
    rows = megabytes(store.home) - empty - samples
    note = f"{samples / hours:.2g} MB of samples and {1000 * rows / hours:.0f} kB of rows"
    yield Result(f"Python: processor time to import one hour of simulated {device}", seconds / hours, note=note)
    scale = BIG_FLEET_HOURS / hours
    note = f"by multiplication: {scale * seconds / 3600:.1f} core-hours, {scale * (samples + rows) / 1000:,.0f} GB"
    yield Result("A day of that for 10,000 vehicles that drive four hours each", scale * seconds, note=note)
    seconds, peak_mb = import_command(logs / ".command", logs)
    yield Result(f"`drivelens import`: a folder of {hours:.0f} hours of {device}", seconds, peak_mb=peak_mb)
    order = Order(ReadOptions())
    start_job = partial(
        start_import, open_store(logs / ".page"), LOCAL_MANAGER, order, [(files[0].name, files[0].read_bytes())]
    )
    yield Result(f"Import page's job: half an hour of {device}", job_seconds(open_store(logs / ".page"), start_job))


def sample_fleet() -> Result:
    seconds = job_seconds(open_store(), partial(start_loading, open_store(), LOCAL_MANAGER))
    return Result("Loading the sample fleet, as a page's job", seconds, note="with its destination model")


def import_command(home: Path, path: Path) -> tuple[float, float]:
    return run_process("env", f"DRIVELENS_HOME={home}", DRIVELENS, "import", path)


def job_seconds(store: Store, start: Callable[[], Job]) -> float:
    began, job = time.perf_counter(), start()
    while (job := get_job(store, LOCAL_MANAGER, job.id)).running:
        time.sleep(0.05)
    if job.error:
        raise RuntimeError(job.error)
    return time.perf_counter() - began


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
