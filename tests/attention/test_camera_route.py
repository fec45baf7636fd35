"""The camera's socket, on a real server in this process."""

import json
import socket
import threading
import time
from contextlib import ExitStack
from itertools import count

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.routing import WebSocketRoute
from websockets.sync.client import connect

from drivelens.attention.levels.report import report_of
from drivelens.errors import DriveLensError
from drivelens.progress import quietly
from drivelens.services.attention.cameras import Camera, ended_recordings
from drivelens.services.attention.unsaved_sessions import open_unsaved
from drivelens.services.deleting import delete_driver
from drivelens.services.staff.people import add_driver
from drivelens.store import LOCAL_MANAGER, Viewer, open_store
from pages.parts.attention import camera_route
from tests.attention.pictures import driver_alone, jpeg

PATIENCE_S = 120


@pytest.fixture
def dial(face_models, monkeypatch):
    """`dial(ticket)` gives an open socket and the server's first answer."""
    monkeypatch.setattr(camera_route, "viewer_of_request", lambda connection: LOCAL_MANAGER)
    app = Starlette(routes=[WebSocketRoute("/camera", camera_route.camera_socket)])
    server, listener = uvicorn.Server(uvicorn.Config(app, log_config=None)), socket.create_server(("127.0.0.1", 0))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    lines = ExitStack()

    def open_line(ticket):
        address = f"ws://127.0.0.1:{listener.getsockname()[1]}/camera"
        line = lines.enter_context(connect(address, open_timeout=PATIENCE_S, proxy=None))
        line.send(ticket)
        return line, next(filter(None, (json.loads(line.recv(PATIENCE_S)) for _ in count())))

    yield open_line
    lines.close()
    server.should_exit = True
    thread.join()


def kept_session():
    (unsaved,) = ended_recordings(open_store(), LOCAL_MANAGER)
    return open_unsaved(open_store(), unsaved)[0]


def test_only_the_viewer_whose_page_made_the_ticket_gets_in_and_the_newest_connection_takes_over(dial):
    own, others = Camera(open_store(), LOCAL_MANAGER), Camera(open_store(), Viewer("someone else", driver_id=1))
    assert "expired" in dial("made up")[1]["error"]
    assert "expired" in dial(others.ticket)[1]["error"]
    (first, greeting), (_, again) = dial(own.ticket), dial(own.ticket)
    assert greeting == again == {"ready": True}
    first.send(jpeg(driver_alone()))
    assert "another tab" in json.loads(first.recv(PATIENCE_S))["error"]


def test_late_frames_are_dropped_and_the_session_outlives_the_socket(dial):
    camera, frame = Camera(open_store(), LOCAL_MANAGER), jpeg(driver_alone())
    line, _ = dial(camera.ticket)
    for _ in range(100):
        line.send(frame)
    answers = [json.loads(line.recv(PATIENCE_S))]
    while answers[-1]["received"] < 100:
        answers.append(json.loads(line.recv(PATIENCE_S)))
    assert len(answers) < 100
    assert len(answers[-1]["points"]) == 2 * 68
    line.close()
    camera.finish()
    assert kept_session().frames == len(answers)


def test_an_oversized_frame_ends_the_session_with_a_message_and_keeps_what_was_seen(dial):
    camera = Camera(open_store(), LOCAL_MANAGER)
    line, _ = dial(camera.ticket)
    line.send(jpeg(driver_alone()))
    line.recv(PATIENCE_S)
    line.send(jpeg(driver_alone()) + bytes(600_000))
    assert "500 kB" in json.loads(line.recv(PATIENCE_S))["error"]
    assert kept_session().frames == 1


def test_a_recording_is_copied_as_it_grows_and_is_offered_once_no_camera_holds_it(dial, monkeypatch, home):
    monkeypatch.setattr(camera_route, "COPY_EVERY_S", 0.05)
    camera = Camera(open_store(), LOCAL_MANAGER)
    line, _ = dial(camera.ticket)
    deadline = time.monotonic() + PATIENCE_S
    while not list(home.rglob("facts.json")) and time.monotonic() < deadline:
        line.send(jpeg(driver_alone()))
        line.recv(PATIENCE_S)
    assert ended_recordings(open_store(), LOCAL_MANAGER) == []
    camera.let_go()  # as when the server is killed
    assert kept_session().frames >= 1


def recording(driver_id=None, seconds_ago=0):
    """A camera that has seen one frame, and its line."""
    camera, line = Camera(open_store(), LOCAL_MANAGER), object()
    camera.driver_id = driver_id
    camera.connect(line, quietly)
    camera.see(line, time.monotonic() - seconds_ago, jpeg(driver_alone()))
    return camera, line


@pytest.mark.parametrize("socket_closes_first", [False, True])
def test_a_camera_that_stays_covered_until_stop_leaves_a_caution(face_models, socket_closes_first):
    camera, line = recording(seconds_ago=600)
    if socket_closes_first:
        camera.disconnect(line)
    camera.finish()
    assert report_of(kept_session()).cautions[0].startswith("Nothing was recorded for 6")


def test_deleting_a_driver_ends_their_recording_and_no_copy_comes_back(face_models, home):
    store = open_store()
    leaver, colleague = (add_driver(store, LOCAL_MANAGER, name) for name in "AB")
    (watching, line), (paused, old_line), (other, _) = recording(leaver), recording(leaver), recording(colleague)
    paused.disconnect(old_line)
    delete_driver(store, LOCAL_MANAGER, leaver)
    watching.keep_copy()
    paused.finish()
    assert list(home.rglob("*.parquet")) == []
    with pytest.raises(DriveLensError, match="driver was deleted"):
        watching.see(line, time.monotonic(), jpeg(driver_alone()))
    assert other.is_recording
