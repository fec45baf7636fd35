"""Scores and the managers' screens, on 100 drivers and on 1,000 with 100,000 trips and a million events."""

import asyncio
import os
import statistics
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import count

import psutil

from benchmarks.big_fleet import TRIPS_A_DRIVER, build_big_fleet
from benchmarks.page_sessions import ask_each
from benchmarks.timing import DRIVELENS, Result, best_seconds, run_process
from drivelens.handouts.exports import events_table
from drivelens.handouts.tables import to_csv
from drivelens.paths import data_home
from drivelens.scoring.policy import policy_from
from drivelens.scoring.queue import queue_of, worst_first
from drivelens.services.scoring import overview
from drivelens.services.scoring.policies import save_policy
from drivelens.services.scoring.reviews import dismiss_event
from drivelens.services.scoring.scores import fleet_scores
from drivelens.store import LOCAL_MANAGER, Store, open_store
from tests.browser.servers import Server, start_dashboard

SCREENS = {"Fleet": "", "Driver": "driver?driver=5", "Review": "review", "Policy": "policy"}


def run() -> Iterator[Result]:
    home = data_home()
    for drivers in (100, 1000):
        os.environ["DRIVELENS_HOME"] = str(home / str(drivers))
        store = open_store()
        build_big_fleet(store, drivers)
        seconds = best_seconds(partial(_work_out_fleet, store), 1)
        events = len(fleet_scores(store, LOCAL_MANAGER).driving.events)
        size = f"{drivers:,} drivers, {drivers * TRIPS_A_DRIVER:,} trips, {events:,} events"
        yield Result(f"All of Fleet's figures, with nothing in memory ({size})", seconds)
        yield from _in_python(store, size)
        seconds, peak_mb = run_process(DRIVELENS, "scores", "--json")
        yield Result(f"`drivelens scores` ({size})", seconds, peak_mb=peak_mb)
        server = start_dashboard(data_home())
        try:
            yield from _screens(store, server, size)
        finally:
            server.stop()


def _work_out_fleet(store: Store) -> None:
    fleet = fleet_scores(store, LOCAL_MANAGER)
    for figures in (overview.fleet_headlines, overview.fleet_patterns, overview.fleet_hot_spots):
        figures(fleet)
    for figures_of in (overview.fleet_score, overview.fleet_board):
        figures_of(fleet, overview.fleet_rankings(fleet)[0])


def _in_python(store: Store, size: str) -> Iterator[Result]:
    policies = (policy_from({"thresholds_g": {"braking": 0.2 + step / 100}}) for step in count())
    seconds = best_seconds(lambda: fleet_scores(store, LOCAL_MANAGER, policy=next(policies)))
    yield Result(f"Ranking under a new policy ({size})", seconds)
    seconds = best_seconds(lambda: fleet_scores(store, LOCAL_MANAGER, policy=policy_from({"speed_cap_kmh": 90})), 1)
    yield Result(f"First ranking under a speed cap of 90 km/h ({size})", seconds)
    fleet = fleet_scores(store, LOCAL_MANAGER)
    yield Result(
        f"Every event as CSV ({size})", best_seconds(lambda: to_csv(events_table(store, LOCAL_MANAGER, fleet)), 1)
    )


def _screens(store: Store, server: Server, size: str) -> Iterator[Result]:
    def seconds(*addresses: str) -> list[float]:
        answers = asyncio.run(ask_each(server.port, list(addresses)))
        if any(answer.errors for answer in answers):
            raise RuntimeError(f"A screen showed an error:\n{server.log}")
        held.append(psutil.Process(server.process.pid).memory_info().rss / 2**20)
        return [answer.seconds for answer in answers]

    held: list[float] = []
    with closing(HTTPConnection("127.0.0.1", server.port)) as probe:  # it listens before it is ready to answer
        probe.request("GET", "/_stcore/health")
        probe.getresponse()
    for title, address in SCREENS.items():
        first, *later = seconds(*[address] * 4)
        yield Result(
            f"Screen: {title} ({size})", statistics.median(later), note=f"first time after a start: {first:.2f} s"
        )

    # The Policy screen ranks the fleet under a policy that it has not seen, which is the work of a preview.
    save_policy(store, LOCAL_MANAGER, policy_from({"thresholds_g": {"braking": 0.3}}))
    yield Result(f"Screen: Policy, under a new policy ({size})", seconds("policy")[0])
    driving = fleet_scores(store, LOCAL_MANAGER).in_period
    for title, event_id in zip(
        ("Review", "Fleet"), worst_first(driving, queue_of(driving, "open"), 2)["id"], strict=True
    ):
        dismiss_event(store, LOCAL_MANAGER, event_id, "Pothole")
        [taken] = seconds(SCREENS[title])
        yield Result(
            f"Screen: {title}, after a dismissal ({size})", taken, note=f"the server has held up to {max(held):,.0f} MB"
        )
