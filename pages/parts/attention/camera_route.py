"""The camera's socket. The page sends its ticket, then JPEG frames and one-word requests; each frame gets an answer."""

import asyncio
import time
from collections import deque
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from drivelens.errors import DriveLensError
from drivelens.services.attention.cameras import Camera, camera_of
from drivelens.serving.identity import viewer_of_request

MAX_FPS = 40
MAX_CAMERAS = 8  # each takes about a fifth of a core
MAX_WAITING_REQUESTS = 8
SILENCE_S = 60.0  # a socket that says nothing for this long gives its place up
ACCESS_CHECK_EVERY_S = 30.0
COPY_EVERY_S, COPY_EVERY_SHARE = 30.0, 0.05  # each copy is whole, so a long recording is copied less often
EXPIRED = "This page has expired. Reload it, and press Start."

_in_use: dict[object, Camera] = {}  # by connection


class Inbox:
    """Holds only the newest frame: one that has waited is dropped, so that an alert is never late."""

    def __init__(self) -> None:
        self.frame: tuple[float, bytes] | None = None
        self.requests: deque[str] = deque(maxlen=MAX_WAITING_REQUESTS)
        self.received, self.open = 0, True
        self.arrival = asyncio.Event()

    async def fill(self, websocket: WebSocket) -> None:
        while self.open:
            try:
                message = await asyncio.wait_for(websocket.receive(), SILENCE_S)
            except TimeoutError:
                message = {"type": "websocket.disconnect"}
            if message.get("bytes") is not None:
                self.frame, self.received = (time.monotonic(), message["bytes"]), self.received + 1
            elif message["type"] == "websocket.disconnect":
                self.open = False
            else:
                self.requests.append(message["text"][:16])
            self.arrival.set()


async def camera_socket(websocket: WebSocket) -> None:
    """The server's guard has already refused other hosts, other sites' pages and anyone not signed in."""
    await websocket.accept()
    with suppress(WebSocketDisconnect, TimeoutError):
        try:
            await _serve(websocket)
        except DriveLensError as error:
            await websocket.send_json({"error": str(error), "expired": str(error) == EXPIRED})
        await websocket.close()


async def _serve(websocket: WebSocket) -> None:
    """However the connection ends, the recording stays with its camera, and another connection can carry it on."""
    camera = camera_of((await asyncio.wait_for(websocket.receive(), SILENCE_S)).get("text") or "")
    if camera is None:
        raise DriveLensError(EXPIRED)
    await _check_access(websocket, camera)
    if len({*_in_use.values(), camera}) > MAX_CAMERAS:
        raise DriveLensError(f"DriveLens watches {MAX_CAMERAS} cameras at once, and all are in use. Try again soon.")
    line = object()
    _in_use[line] = camera
    try:
        await _prepare(websocket, camera, line)
        await _watch(websocket, camera, line)
    finally:
        del _in_use[line]
        await run_in_threadpool(camera.disconnect, line)


async def _check_access(websocket: WebSocket, camera: Camera) -> None:
    if await run_in_threadpool(viewer_of_request, websocket) != camera.viewer:
        raise DriveLensError(EXPIRED)


async def _prepare(websocket: WebSocket, camera: Camera, line: object) -> None:
    news: deque[dict[str, object]] = deque(maxlen=1)
    preparing = asyncio.ensure_future(
        run_in_threadpool(camera.connect, line, lambda share, text: news.append({"progress": text, "share": share}))
    )
    while not (await asyncio.wait([preparing], timeout=0.2))[0]:
        await websocket.send_json(news.pop() if news else {})  # even nothing tells the page to go on waiting
    preparing.result()


async def _watch(websocket: WebSocket, camera: Camera, line: object) -> None:
    inbox = Inbox()
    tasks = asyncio.create_task(inbox.fill(websocket)), asyncio.create_task(_keep_copying(camera))
    checked = time.monotonic()
    try:
        await websocket.send_json({"ready": True})
        while await inbox.arrival.wait() and inbox.open:
            inbox.arrival.clear()
            began = time.monotonic()
            for _ in range(len(inbox.requests)):
                await run_in_threadpool(camera.obey, line, inbox.requests.popleft())
            if inbox.frame:
                frame, inbox.frame, received = inbox.frame, None, inbox.received
                await websocket.send_json(await run_in_threadpool(camera.see, line, *frame) | {"received": received})
            if began - checked > ACCESS_CHECK_EVERY_S:
                checked = began
                await _check_access(websocket, camera)
            await asyncio.sleep(began + 1 / MAX_FPS - time.monotonic())
    finally:
        for task in tasks:
            task.cancel()


async def _keep_copying(camera: Camera) -> None:
    began = time.monotonic()
    while True:
        await asyncio.sleep(max(COPY_EVERY_S, COPY_EVERY_SHARE * (time.monotonic() - began)))
        await run_in_threadpool(camera.keep_copy)
