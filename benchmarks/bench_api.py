"""The API over HTTP, on 100 drivers and on 1,000 with 100,000 trips and a million events."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from typing import Any

from benchmarks.big_fleet import build_big_fleet
from benchmarks.timing import Result, best_seconds
from drivelens.paths import BUNDLE, data_home
from drivelens.services.api_tokens import add_token
from drivelens.store import LOCAL_MANAGER, open_store
from tests.browser.servers import start_dashboard

PAGES = ("drivers", "scores", "trips", "events")


def run() -> Iterator[Result]:
    home = data_home()
    for drivers in (100, 1000):
        os.environ["DRIVELENS_HOME"] = str(home / str(drivers))
        build_big_fleet(store := open_store(), drivers)
        token = add_token(store, LOCAL_MANAGER, "Benchmark", may_upload=True)
        server = start_dashboard(data_home())
        try:
            for name in PAGES:
                ask = partial(_ask, server.port, token, f"{name}?limit=1000")
                first, rows = best_seconds(ask, 1), ask()["total"]
                what = f"A page of up to 1,000 of {rows:,} {name} ({drivers:,} drivers)"
                yield Result(what, best_seconds(ask), note=f"first time: {first:.2f} s")
            seconds = best_seconds(partial(_upload, server.port, token), 1)
            yield Result(f"Uploading the sample phone trip, until it is stored ({drivers:,} drivers)", seconds)
        finally:
            server.stop()


def _upload(port: int, token: str) -> None:
    job = _ask(port, token, "imports?name=trip.csv", (BUNDLE / "sample_data" / "phone_trip.csv").read_bytes())
    while (job := _ask(port, token, f"imports/{job['id']}"))["state"] == "running":
        time.sleep(0.05)
    if job["error"]:
        raise RuntimeError(job["error"])


def _ask(port: int, token: str, path: str, body: bytes | None = None) -> Any:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST" if body else "GET", f"/api/v1/{path}", body, {"Authorization": f"Bearer {token}"})
        return json.load(connection.getresponse())
