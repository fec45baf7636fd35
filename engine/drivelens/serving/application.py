"""How the server is put together around the screens."""

import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from drivelens.services import open_store
from drivelens.services.alerts.delivery import Postman
from drivelens.services.live.worker import keep_working
from drivelens.services.preloading import keep_preloaded
from drivelens.services.retention import keep_enforcing
from drivelens.serving.api import api_route
from drivelens.serving.entrances import Access, Entrance
from drivelens.serving.guard import Guard
from drivelens.serving.identity import sign_in, viewer_of_request
from drivelens.serving.ingest import ingest_route
from drivelens.serving.settings import check_address
from drivelens.serving.streamlit_internals import read_settings_beside, serve_under, type_of_download, url_at


def app_options(script: str, screens_entrances: Sequence[Entrance], warm_up: Callable[[], None]) -> dict[str, Any]:
    """The arguments of `st.App`. Raises if the server must not listen there, or the store cannot be used."""
    read_settings_beside(script)
    settings = sign_in()
    check_address(st.get_option("server.address"), settings)
    open_store()
    api = api_route(settings.managers if settings else None, st.get_option("server.maxUploadSize") * 2**20)
    entrances = [*screens_entrances, Entrance(Access.OWN_TOKEN, ingest_route(), api)]
    if settings:
        from drivelens.serving.openid import sign_in_entrance  # a laptop's start-up is spared Authlib

        entrances.append(sign_in_entrance(settings))
        serve_under(settings.base_path)
    base_path = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    guard = Middleware(Guard, settings, viewer_of_request, type_of_download, entrances, base_path)
    return {"middleware": [guard], "lifespan": partial(_lifespan, warm_up)}


@asynccontextmanager
async def _lifespan(warm_up: Callable[[], None], app: object) -> AsyncIterator[None]:
    stopping = threading.Event()
    for work in keep_enforcing, keep_working, _keep_alerting:
        threading.Thread(target=work, args=[stopping], daemon=True).start()
    threading.Thread(target=_stay_ready, args=[warm_up, stopping], daemon=True).start()
    _announce()
    yield
    stopping.set()


def _stay_ready(warm_up: Callable[[], None], stopping: threading.Event) -> None:
    warm_up()
    keep_preloaded(open_store(), stopping)


def _keep_alerting(stopping: threading.Event) -> None:
    settings = sign_in()
    Postman(open_store(), _own_url(), settings.managers if settings else None).keep_delivering(stopping)


def _own_url() -> str:
    settings = sign_in()
    return str(settings.url) if settings else url_at(st.get_option("server.address") or "")


def _announce() -> None:
    url = _own_url()
    print(f"DriveLens is at {url}", flush=True)
    if sign_in() is None and not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
