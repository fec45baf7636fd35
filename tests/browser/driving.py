"""What a person does in the browser, for tests and benchmarks."""

import os
import re
import shutil
import time

from playwright.sync_api import Browser, Locator, Page, Playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeout

PATIENCE_MS = 120_000
LIST_PATIENCE_MS = 10_000

# The page looks finished until the server answers a click, so requests for a run are watched on their way out.
_WATCH_REQUESTS = """() => {
    window.finishedSince = null;
    if (window.watching) return;
    window.watching = true;
    const send = WebSocket.prototype.send, RERUN_SCRIPT = 0x5a;  // the first byte of that message
    WebSocket.prototype.send = function (message) {
        if (this.url.endsWith('/stream') && message[0] === RERUN_SCRIPT) {
            window.unanswered = true;
            this.addEventListener('message', () => { window.unanswered = false; }, { once: true });
        }
        send.call(this, message);
    };
}"""
_FINISHED = """quietMs => {
    if (document.getElementById('door')) return true;  // the sign-in page is plain HTML
    const app = document.querySelector('[data-testid=stApp]');
    const busy = '[data-stale=true], [data-testid=stSkeleton], [data-testid=stAppSkeleton]';
    const finished = app?.dataset.testScriptState === 'notRunning' && app.dataset.testConnectionState === 'CONNECTED'
        && !window.unanswered && !document.querySelector(busy)
        && document.querySelector('[data-testid=stMain] h1, [data-testid=stAlert]');
    window.finishedSince = finished ? window.finishedSince ?? performance.now() : null;
    return finished && performance.now() - window.finishedSince >= quietMs;
}"""
ROW_PX = 33


def find_chromium() -> str | None:
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright: Playwright, *args: str) -> Browser:
    """The system's Chromium, with WebGL in software so that the online map draws without a graphics card."""
    return playwright.chromium.launch(executable_path=find_chromium(), args=["--enable-unsafe-swiftshader", *args])


def settle(page: Page, quiet_ms: int = 400) -> None:
    """Waits until the page has finished running and drawing."""
    page.evaluate(_WATCH_REQUESTS)
    page.wait_for_function(_FINISHED, arg=quiet_ms, polling=50, timeout=PATIENCE_MS)


def open_screen(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
    settle(page)


def choose(page: Page, label: str, option: str) -> None:
    """Picks an option in a select box."""
    pick_option(select_box(page, label), option)


def select_box(page: Page, label: str) -> Locator:
    return page.get_by_test_id("stSelectbox").filter(has=page.get_by_text(label, exact=True)).get_by_role("combobox")


def pick_option(box: Locator, option: str | re.Pattern[str], typed: str = "") -> None:
    """An open list closes when the page scrolls or is redrawn, so it is opened until the option has been clicked."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while True:
        settle(box.page)
        box.click()
        if typed:
            box.fill(typed)
        try:
            box.page.get_by_role("option", name=option, exact=True).click(timeout=LIST_PATIENCE_MS)
            break
        except PlaywrightTimeout:
            if time.monotonic() > deadline:
                raise
            box.blur()
    settle(box.page)


def table(page: Page, key: str) -> Locator:
    """The table with that Streamlit key, or whose key begins so. Its cells in view have the role "gridcell"."""
    return page.locator(f"[class*='st-key-{key}']").get_by_test_id("stDataFrame").first


def click_row(page: Page, key: str, row: int = 0) -> None:
    """Tables are drawn on a canvas, so a row is found by its place: near its top, clear of any scroll bar."""
    table(page, key).locator("[role=gridcell]").first.wait_for(state="attached")
    table(page, key).click(position={"x": 60, "y": ROW_PX * (row + 1.25)})
    settle(page)


def metric(page: Page, label: str) -> Locator:
    """The value of a headline figure."""
    tile = page.get_by_test_id("stMetric").filter(has=page.get_by_text(label, exact=True))
    return tile.get_by_test_id("stMetricValue").first
