"""The JSON API. It calls the same services as the screens, for the viewer that a token stands for."""

from functools import cache

from starlette.concurrency import run_in_threadpool
from starlette.routing import Mount
from starlette.types import ASGIApp, Receive, Scope, Send

API_PATH = "/api/v1"


def api_route(managers: frozenset[str] | None, max_upload_bytes: int) -> Mount:
    """It is built at its first request, since loading FastAPI would hold up the server's start by a fifth."""

    @cache
    def built() -> ASGIApp:
        from drivelens.serving.api.routes import create_api

        return create_api(managers, max_upload_bytes)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        await (await run_in_threadpool(built))(scope, receive, send)

    return Mount(API_PATH, answer)
