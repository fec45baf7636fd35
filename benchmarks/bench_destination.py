"""Training a destination model, predicting for one trip and for many, and moving the page's slider."""

import os
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.timing import DRIVELENS, Result, best_seconds, run_process
from drivelens.destination import workflow
from drivelens.destination.model import open_model
from drivelens.destination.reading import read_trips_under_way
from drivelens.ingest import NO_OPTIONS
from drivelens.learning.model_files import load_model
from drivelens.services.learning.destination_training import train_on_files
from drivelens.simulate.journeys import commutes, fares
from drivelens.store import LOCAL_MANAGER, open_store
from tests.browser.driving import launch, settle
from tests.browser.servers import start_dashboard

TRAINING_TRIPS = (600, 6000)
BATCHES = (10_000, 100_000)
FIXES_SEEN = 5
SLIDER_KEYS = ("Home", "End") * 3


def run() -> Iterator[Result]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if real_data := os.environ.get("DRIVELENS_REAL_DATA"):
            cabs = Path(real_data) / "cabs"
            yield _train(cabs / "train.parquet", folder / "cabs.model", "the San Francisco cab trips")
            under_way = pd.read_parquet(cabs / "test.parquet").groupby("trip_id").head(FIXES_SEEN)
            yield from _predict(folder / "cabs.model", [_saved(under_way, folder / "cabs.parquet")], "real cab")
        for count in TRAINING_TRIPS:
            rides = _saved(fares(count), folder / "rides.parquet")
            yield _train(rides, folder / "rides.model", f"{count:,} simulated trips")
        batches = [_saved(_later_rides(count), folder / f"{count}.parquet") for count in BATCHES]
        for variant in "routine", "route":
            workflow.train([_saved(fares(1500), rides)], variant=variant).save(folder / "rides.model")
            yield from _predict(folder / "rides.model", batches, "simulated")
        yield from _slider(folder)


def _saved(table: pd.DataFrame, path: Path) -> Path:
    table.to_parquet(path)
    return path


def _later_rides(count: int) -> pd.DataFrame:
    """By the five cabs that the models know, so that every one has a routine to look up."""
    rides = fares(count).groupby("trip_id").head(FIXES_SEEN)
    cab = rides["trip_id"].factorize()[0] % 5 + 1
    return rides.assign(time=rides["time"] + pd.Timedelta(weeks=4), driver_id=[f"Cab {number}" for number in cab])


def _train(path: Path, model: Path, what: str) -> Result:
    seconds, peak_mb = run_process(DRIVELENS, "destination", "train", path, "--out", model)
    return Result(f"drivelens destination train, {what}", seconds, peak_mb=peak_mb)


def _predict(model: Path, batches: list[Path], kind: str) -> Iterator[Result]:
    opened = open_model(load_model(model, "destination"))
    method, table = opened.report.chosen, opened.predictor.table
    for path in batches:
        trips = read_trips_under_way(path, NO_OPTIONS)[0]
        what, seconds = f"{len(trips):,} {kind} trips ({method})", best_seconds(partial(table, trips), 1)
        yield Result(f"Destinations of {what}", seconds, note=f"{len(trips) / seconds:,.0f} a second")
        command = ("destination", "predict", model, path, "--out", path.with_suffix(".csv"))
        seconds, peak_mb = run_process(DRIVELENS, *command)
        yield Result(f"drivelens destination predict, {what}", seconds, peak_mb=peak_mb)
    yield Result(f"Destination of one {kind} trip ({method})", best_seconds(partial(table, trips[:1]), 20))


def _slider(folder: Path) -> Iterator[Result]:
    store = open_store(folder / "home")
    server = start_dashboard(folder, {"DRIVELENS_HOME": str(store.home)})
    try:
        with sync_playwright() as playwright:
            page = launch(playwright).new_page(viewport={"width": 1440, "height": 1000})
            for drivers in 10, 100:
                trips = _saved(commutes(drivers, days=28), folder / "commutes.parquet")
                train_on_files(store, LOCAL_MANAGER, [trips], NO_OPTIONS, "routine")
                page.goto(f"{server.url}/destinations")
                settle(page)
                timings = []
                for key in SLIDER_KEYS:
                    before, start = page.get_by_test_id("stProgress").first.inner_text(), time.perf_counter()
                    page.get_by_role("slider").press(key)
                    page.get_by_test_id("stProgress").first.filter(has_not_text=before).wait_for()
                    timings.append(time.perf_counter() - start)
                    settle(page)
                yield Result(
                    f"Destinations: slider to answer in Chromium, {drivers} drivers", statistics.median(timings)
                )
    finally:
        server.stop()
