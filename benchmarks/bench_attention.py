"""Attention: a frame, training, a video from the command line, an hour's memory, and the page."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import dlib
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.timing import DRIVELENS, Result, best_seconds, run_process
from drivelens.attention.faces.face import Picture
from drivelens.attention.faces.geometry import PARAMETERS
from drivelens.attention.faces.models import fetch_models
from drivelens.attention.faces.sight import open_sight
from drivelens.attention.levels.readiness import READINESS_COLUMNS
from drivelens.attention.levels.recordings import Recording
from drivelens.attention.training.simulated import any_session
from drivelens.attention.watching.baseline import Baseline
from drivelens.attention.watching.monitor import Frame, Monitor, watch_recording
from drivelens.attention.watching.session import TABLE_COLUMNS
from drivelens.services.attention.sessions import save_session
from drivelens.services.staff.people import add_driver
from drivelens.store import LOCAL_MANAGER, open_store
from tests.attention.pictures import DLIB_PREDICTOR, fake_camera, scene, write_video
from tests.browser.driving import launch
from tests.browser.servers import start_dashboard

FPS = 30
LIVE_S = 6
COUNT_ANSWERS = """addEventListener('DOMContentLoaded', () => { const parse = JSON.parse; window.answers = 0;
    JSON.parse = (...text) => { const value = parse(...text); window.answers += Boolean(value?.points); return value; };
})"""


def swaying(frames: int) -> Iterator[Picture]:
    return islice(cycle([scene((100 + round(20 * np.sin(step * np.pi / 30)), 440)) for step in range(60)]), frames)


def run() -> Iterator[Result]:
    os.environ["DRIVELENS_FACE_MODELS"] = str(fetch_models())
    with tempfile.TemporaryDirectory() as scratch:
        yield from _videos(Path(scratch))
        yield _frame()
        yield from _page(Path(scratch))
    yield from _training()


def _frame() -> Result:
    pictures = list(swaying(2 * FPS))
    sight, monitor, frames = open_sight(), Monitor(Baseline()), iter(range(10**6))
    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(str(DLIB_PREDICTOR))

    def ours() -> None:
        for picture in pictures:
            time_s = next(frames) / FPS
            if reading := sight.look(time_s, picture):
                monitor.baseline.learn(time_s, reading)
            monitor.watch(time_s, reading)

    def dlibs() -> None:
        for picture in pictures:
            grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
            predictor(grey, detector(grey)[0])

    seconds, peer_seconds = (best_seconds(work) / len(pictures) for work in (ours, dlibs))
    return Result("Attention: a 640 × 480 frame, to measures and alerts", seconds, "dlib's points alone", peer_seconds)


def _videos(scratch: Path) -> Iterator[Result]:
    for length_s in 10, 100:
        video = write_video(scratch / f"{length_s}.mp4", swaying(length_s * FPS), FPS)
        seconds, peak_mb = run_process(DRIVELENS, "attention", "analyze", video, "--json")
        yield Result(f"`attention analyze`, {length_s} s of video at {FPS} fps", seconds, peak_mb=peak_mb)
    for minutes in 6, 60:
        seconds, peak_mb = run_process(sys.executable, "-m", __name__, str(minutes))
        note = "one frame a second is tracked, and stands for the others"
        yield Result(f"Attention: watching {minutes} min at {FPS} fps", seconds, peak_mb=peak_mb, note=note)


def _watch(minutes: int) -> None:
    sight = open_sight()

    def frames() -> Iterator[Frame]:
        for second, picture in enumerate(swaying(60 * minutes)):
            reading = sight.look(second / FPS, picture)
            yield from ((second + frame / FPS, reading) for frame in range(FPS))

    watch_recording(frames(), "video")


def _training() -> Iterator[Result]:
    from drivelens.attention.training.comparison import LSTM_SCHEDULE, fit_fqhnn, fit_lstm

    cut = [Recording.of(any_session(seed).table(), TABLE_COLUMNS).windows(10) for seed in range(16)]
    windows, levels = (np.concatenate(part) for part in zip(*cut, strict=True))
    parameters, measures = (
        windows[..., [TABLE_COLUMNS.index(n) for n in names]] for names in (PARAMETERS, READINESS_COLUMNS)
    )
    lstm_s = best_seconds(partial(fit_lstm, parameters, levels), repeats=2)
    twice = replace(LSTM_SCHEDULE, epochs=2 * LSTM_SCHEDULE.epochs)  # what more epochs add holds no compiling
    epochs_s = best_seconds(partial(fit_lstm, parameters, levels, twice), repeats=2) - lstm_s
    for form, inputs, paper in (
        ("as shipped, on 4 measures", measures, False),
        ("improved, on 20 parameters", parameters, False),
        ("the paper's form, on 20 parameters", parameters, True),
    ):
        seconds = best_seconds(partial(fit_fqhnn, inputs, levels, paper), repeats=5)
        note = f"{epochs_s / seconds:.0f} times as fast as its epochs alone, which take {epochs_s:.1f} s"
        what = f"FQHNN training, {len(levels)} windows: {form}"
        yield Result(what, seconds, "LSTM 20-100-3, with compiling", lstm_s, note=note)


def _page(scratch: Path) -> Iterator[Result]:
    store = open_store()
    driver_id = add_driver(store, LOCAL_MANAGER, "A")
    saved = {}
    for minutes in 6, 60:
        session = any_session(0, minutes)
        yield Result(f"Attention: packing a session of {minutes} min for the disk", best_seconds(session.to_bytes))
        saved[minutes] = save_session(store, LOCAL_MANAGER, session, driver_id, 0)
    server = start_dashboard(scratch)
    try:
        with sync_playwright() as playwright:
            page = launch(playwright, *fake_camera(scratch / "camera.y4m", swaying(60), FPS)).new_page()
            page.add_init_script(COUNT_ANSWERS)
            page.goto(f"{server.url}/attention")
            page.get_by_role("button", name="Start").click()
            page.get_by_text("High attention").wait_for()
            before, start = page.evaluate("window.answers"), time.perf_counter()
            page.wait_for_timeout(1000 * LIVE_S)
            fps = (page.evaluate("window.answers") - before) / (time.perf_counter() - start)
            yield Result(
                "Attention page: a live frame in Chromium", 1 / fps, note=f"{fps:.1f} fps from a {FPS} fps camera"
            )
            for minutes, session_id in saved.items():
                start = time.perf_counter()
                page.goto(f"{server.url}/attention?session={session_id}")
                page.locator(".reasons li").first.wait_for()
                yield Result(f"Attention page: loading a saved session of {minutes} min", time.perf_counter() - start)
    finally:
        server.stop()


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
