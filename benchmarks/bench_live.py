"""10,000 simulated vehicles report every 10 s for five minutes, while a manager keeps opening Fleet.

It runs once with the reports going to the dashboard's own server, and once with `drivelens devices listen` beside it.
BENCH_LIVE_SECONDS shortens each run, and BENCH_LIVE_SERVERS picks "dashboard" or "listener".
"""

import asyncio
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import func, select

from benchmarks.page_sessions import ask, session_at
from benchmarks.timing import DRIVELENS, Result
from drivelens.services.api_tokens import hash_of_secret, new_secret
from drivelens.services.demo_fleet import load_sample_fleet
from drivelens.services.devices import insert_device
from drivelens.services.staff.people import add_named
from drivelens.store import LOCAL_MANAGER, Store, open_store
from drivelens.store.schema import reports, trip_parts, trips, vehicles
from tests.browser.servers import Server, free_port, start_dashboard

VEHICLES, EVERY_S = 10_000, 10
PER_S = VEHICLES // EVERY_S
CONNECTIONS = 400  # kept open, as a proxy in front would
EMPTY_S = 15
SPEED = 12.0  # m/s
ENDING_ONE_IN = 20  # these park after half a minute, so their trips close during the run
PARKS_AFTER_S = 30


@dataclass
class Load:
    delays_s: list[float] = field(default_factory=list)  # from when each request was due, so a backlog counts
    acknowledged: int = 0
    seconds: float = 0.0
    server_cpu_s: float = 0.0


def run() -> Iterator[Result]:
    for name in os.environ.get("BENCH_LIVE_SERVERS", "dashboard listener").split():
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            os.environ["DRIVELENS_HOME"] = str(Path(folder, "home"))
            load_sample_fleet(store := open_store(), LOCAL_MANAGER)
            tokens, port = _connect_vehicles(store), free_port()
            server = dashboard = start_dashboard(Path(folder))
            stack.callback(dashboard.stop)
            if name == "listener":
                server = Server([DRIVELENS, "devices", "listen", "--port", str(port)], port, Path(folder))
                stack.callback(server.stop)
            yield from asyncio.run(_measure(name, store, tokens, server, dashboard))


def _connect_vehicles(store: Store) -> list[str]:
    tokens = [new_secret() for _ in range(VEHICLES)]
    with store.writing() as connection:
        for number, token in enumerate(tokens):
            owner = {"name": (name := f"Vehicle {number}"), "vehicle_id": add_named(connection, vehicles, name)}
            insert_device(connection, "", app="osmand", speed_unit="m/s", token_hash=hash_of_secret(token), **owner)
    return tokens


async def _measure(name: str, store: Store, tokens: list[str], server: Server, dashboard: Server) -> list[Result]:
    seconds, fleet_s, memory_mb = float(os.environ.get("BENCH_LIVE_SECONDS", 300)), list[float](), list[float]()
    processes = {psutil.Process(each.process.pid) for each in (server, dashboard)}

    def report(number: int) -> str:
        vehicle, elapsed_s = number % VEHICLES, number // VEHICLES * EVERY_S
        driven_s = min(elapsed_s, PARKS_AFTER_S) if vehicle % ENDING_ONE_IN == 0 else elapsed_s
        north, east = 48 + driven_s * SPEED / 111_195 + elapsed_s * 1e-8, 11 + vehicle * 1e-4
        fix = f"lat={north:.8f}&lon={east:.5f}&timestamp={began_at + number // PER_S}"
        return f"/ingest/osmand?id={tokens[vehicle]}&{fix}&speed={SPEED * (driven_s == elapsed_s)}&bearing=0"

    async with session_at(dashboard.port) as session:
        await ask(session, "")
        empty = await _load(server, lambda _: "/ingest/nothing", EMPTY_S)
        began_at = int(time.time())
        loading = asyncio.create_task(_load(server, report, seconds))
        while not (await asyncio.wait([loading], timeout=5))[0]:
            fleet_s.append((await ask(session, "")).seconds)
            family = [one for parent in processes for one in (parent, *parent.children())]
            memory_mb.append(sum(one.memory_info().rss for one in family) / 2**20)
        live_s = [(await ask(session, "live")).seconds for _ in range(2)]
    load, (kept, closed) = loading.result(), _kept(store)
    fifths = [f"{np.median(part):,.0f}" for part in np.array_split(memory_mb, min(5, len(memory_mb)))]
    sent, empty_sent = len(load.delays_s), len(empty.delays_s)
    return [
        Result(
            f"A durable report to the {name}, 99th percentile",
            float(np.quantile(load.delays_s, 0.99)),
            "an empty route",
            float(np.quantile(empty.delays_s, 0.99)),
            max(memory_mb),
            f"{sent / load.seconds:,.0f} a second for {load.seconds:.0f} s, median {np.median(load.delays_s):.3f} s; "
            f"{load.acknowledged:,} of {sent:,} acknowledged and {load.acknowledged - kept:,} lost; {closed:,} trips "
            f"closed; MB by fifths of the run: {', '.join(fifths)}; load average {psutil.getloadavg()[1]:.1f}",
        ),
        Result(
            f"The {name}'s processor time for a report",
            load.server_cpu_s / sent,
            "an empty route",
            empty.server_cpu_s / empty_sent,
        ),
        Result("Fleet meanwhile, slowest", max(fleet_s), note=f"median {np.median(fleet_s):.2f} s of {len(fleet_s)}"),
        Result(f"Live with {VEHICLES:,} vehicles", live_s[-1]),
    ]


async def _load(server: Server, path_of: Callable[[int], str], seconds: float) -> Load:
    """Requests fall due at a steady rate. Those that a slow server has not been sent by the end are not sent."""
    load, numbers, process = Load(), iter(range(round(seconds * PER_S))), psutil.Process(server.process.pid)
    began, cpu_before_s = time.monotonic(), sum(process.cpu_times()[:2])

    async def connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        for number in numbers:
            if time.monotonic() > began + seconds + 1:
                break
            await asyncio.sleep((due := began + number / PER_S) - time.monotonic())
            writer.write(f"GET {path_of(number)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
            load.delays_s.append(time.monotonic() - due)
            load.acknowledged += head.startswith(b"HTTP/1.1 200") and not body
        writer.close()

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
    load.seconds, load.server_cpu_s = time.monotonic() - began, sum(process.cpu_times()[:2]) - cpu_before_s
    return load


def _kept(store: Store) -> tuple[int, int]:
    """The fixes that wait or are stored, and the trips that have closed."""
    counts = select(func.count()).select_from(reports), select(func.sum(trip_parts.c.sample_count))
    with store.reading() as connection:
        closed = connection.execute(select(func.count()).where(~trips.c.simulated)).scalar_one()
        return sum(connection.scalar(count) or 0 for count in counts), closed
