"""How soon each screen answers, on the sample fleet and on a thousand drivers, alone and in a crowd."""

import asyncio
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.big_fleet import TRIPS_A_DRIVER, build_big_fleet
from benchmarks.page_sessions import ask_each, crowd
from benchmarks.timing import Result
from drivelens.paths import data_home
from drivelens.services.demo_fleet import load_sample_fleet
from drivelens.services.importing.one_file import import_file
from drivelens.simulate import random_drive, write_trip
from drivelens.store import LOCAL_MANAGER, Store, open_store
from pages.parts.shell.screens import HOME, SCREENS
from tests.browser.driving import launch, settle
from tests.browser.servers import Server, start_dashboard

DRIVERS = 1000
SESSIONS, CLICKS = 20, 8
PAUSE_S = (1.0, 5.0)  # between one answer and the next click: a hurried reader
SCREEN_ADDRESSES = {screen.title: "" if name == HOME else name for name, screen in SCREENS.items()}
SCREEN_ADDRESSES["One trip"] = "trips?trip=1"
IDLE_PERCENT = 10
BUSY_SHARE, STEP_S, QUIET_S = 0.5, 0.1, 1.0  # of one core, in each step; drawing is over after so long below that


def run() -> Iterator[Result]:
    store = open_store()
    load_sample_fleet(store, LOCAL_MANAGER)
    yield _from_the_start(store, "sample fleet")
    with _dashboard(store) as server:
        yield from _screens(server, "sample fleet", SCREEN_ADDRESSES)
        long_trips = {f"One trip of {hours} h": f"trips?trip={_import_drive(hours)}" for hours in (1, 10)}
        yield from _screens(server, "at 50 Hz", long_trips)
        yield from _in_chromium(server, {"Fleet": ""} | long_trips)
    store = open_store(data_home() / "big fleet")
    build_big_fleet(store, DRIVERS)
    fleet = f"{DRIVERS:,} drivers, {DRIVERS * TRIPS_A_DRIVER:,} trips"
    yield _from_the_start(store, fleet)
    with _dashboard(store) as server:
        yield from _screens(server, fleet, SCREEN_ADDRESSES)
        yield _load(server, fleet)


@contextmanager
def _dashboard(store: Store, rested: bool = True) -> Iterator[Server]:
    """A rested server has finished what it loads ahead after a start."""
    server = start_dashboard(store.home, {"DRIVELENS_HOME": str(store.home)})
    try:
        asyncio.run(ask_each(server.port, []))  # returns once it answers
        while rested and psutil.Process(server.process.pid).cpu_percent(0.5) > IDLE_PERCENT:
            pass
        yield server
    finally:
        server.stop()


def _from_the_start(store: Store, fleet: str) -> Result:
    start = time.perf_counter()
    with _dashboard(store, rested=False) as server:
        (answer,) = asyncio.run(ask_each(server.port, [""]))
        note = f"of which {answer.seconds:.2f} s after the server first answers"
        return Result(f"From `drivelens serve` to the Fleet screen ({fleet})", time.perf_counter() - start, note=note)


def _screens(server: Server, fleet: str, addresses: dict[str, str]) -> Iterator[Result]:
    for title, address in addresses.items():
        first, *later = answers = asyncio.run(ask_each(server.port, [address] * 4))
        if any(answer.errors for answer in answers):
            raise RuntimeError(f"{title} showed an error:\n{server.log}")
        seconds = statistics.median(answer.seconds for answer in later)
        yield Result(f"Screen: {title} ({fleet})", seconds, note=f"first view: {first.seconds:.2f} s")


def _in_chromium(server: Server, addresses: dict[str, str]) -> Iterator[Result]:
    """With the browser's cache and the server's filled, and maps drawn in software."""
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1440, "height": 1000})
        page.goto(server.url)
        settle(page)
        for title, address in addresses.items():
            page.goto(f"{server.url}/trips?order=longest")
            settle(page)
            _busy_until()
            link = page.locator(f"a[href$='&{address.partition('?')[2]}']" if address else "a:has-text('Fleet')")
            yield _drawn(page, f"After a click in Chromium: {title}", link.click)
            if address:
                yield _drawn(page, f"After a click on an event: {title}", page.locator("a.line").first.click)
            page.goto("about:blank")
            yield _drawn(page, f"Loaded afresh in Chromium: {title}", partial(page.goto, f"{server.url}/{address}"))


def _drawn(page: Page, name: str, ask: Callable[[], object]) -> Result:
    """Until the browser and the server fall idle, since a map's canvas is on the page long before it is drawn."""
    start, used_s = time.perf_counter(), _processor_seconds()
    ask()
    page.wait_for_function("document.querySelector('[data-testid=stMetricValue]')")
    figures_s, drawn_s = time.perf_counter() - start, _busy_until() - start
    note = f"headline figures after {figures_s:.2f} s; {_processor_seconds() - used_s:.1f} processor seconds"
    return Result(name, drawn_s, note=note)


def _busy_until() -> float:
    """Waits for quiet, and returns the moment at which it began."""
    busy_at, used_s = time.perf_counter(), _processor_seconds()
    while time.perf_counter() - busy_at < QUIET_S:
        time.sleep(STEP_S)
        before_s, used_s = used_s, _processor_seconds()
        if used_s - before_s > BUSY_SHARE * STEP_S:
            busy_at = time.perf_counter()
    return busy_at


def _processor_seconds() -> float:
    """Of the browser and the server together."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def _load(server: Server, fleet: str) -> Result:
    def next_address(rng: random.Random) -> str:
        driver, trip = rng.randint(1, DRIVERS), rng.randint(1, DRIVERS * TRIPS_A_DRIVER)
        return rng.choice(["", f"driver?driver={driver}", "trips", f"trips?trip={trip}", "review"])

    answers = asyncio.run(crowd(server.port, SESSIONS, CLICKS, PAUSE_S, next_address))
    median, slow = np.percentile([answer.seconds for answer in answers], [50, 95])
    errors = sum(answer.errors for answer in answers)
    held_mb = psutil.Process(server.process.pid).memory_info().rss / 2**20
    note = f"{len(answers)} screens, median {median:.2f} s, {errors} errors; the server then held {held_mb:,.0f} MB"
    return Result(f"{SESSIONS} sessions at once, 95th percentile ({fleet})", float(slow), note=note)


def _import_drive(hours: int) -> int:
    path = data_home() / "drive.parquet"
    drive = random_drive(hours, minutes=60 * hours, gps=True, accel=True, gyro=True, sensor_hz=50)
    write_trip(replace(drive.recording, trip_id="one"), path)
    return import_file(open_store(), LOCAL_MANAGER, path).new_trips[0]
