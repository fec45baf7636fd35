"""Streets under a map, from a tile server on loopback that stands in for OpenFreeMap."""

import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image
from playwright.sync_api import expect

from drivelens.serving.guard import STREETS_ORIGIN
from tests.browser.drives import store_trip, with_a_harsh_brake
from tests.browser.driving import PATIENCE_MS, settle

LAND = (255, 0, 255)
STYLE = {
    "version": 8,
    "sources": {"planet": {"type": "vector", "tiles": [STREETS_ORIGIN + "/planet/{z}/{x}/{y}.pbf"]}},
    "layers": [
        {"id": "land", "type": "fill", "source": "planet", "source-layer": "land", "paint": {"fill-color": "#f0f"}}
    ],
}


def field(tag, content):
    return bytes([tag << 3 | 2, len(content)]) + content


# A Mapbox vector tile, in protocol buffers: one layer, whose one polygon covers the whole tile.
SQUARE = bytes.fromhex("090000 1a 804000 008040 ff3f00 0f")
TILE = field(3, b"\x78\x02" + field(1, b"land") + field(2, b"\x18\x03" + field(4, SQUARE)))


class Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(json.dumps(STYLE).encode() if self.path.startswith("/styles/") else TILE)


@pytest.fixture
def tile_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def land_is_drawn(page):
    for _ in range(PATIENCE_MS // 2000):
        picture = Image.open(io.BytesIO(page.get_by_test_id("stDeckGlJsonChart").screenshot())).convert("RGB")
        if max(picture.getcolors(picture.width * picture.height))[1] == LAND:
            return True
        page.wait_for_timeout(500)
    return False


def test_streets_are_drawn_with_their_credit_only_after_a_click_which_is_remembered(
    server, visit, outside_requests, tile_server
):
    def from_loopback(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace(STREETS_ORIGIN, tile_server)))

    address = f"{server.url}/trips?trip={store_trip(with_a_harsh_brake(), 'Driver A')}"
    page = visit(address)
    page.context.route(f"{STREETS_ORIGIN}/**", from_loopback)
    credit = page.get_by_role("link", name="OpenStreetMap")
    expect(credit).to_have_count(0)
    assert outside_requests == []

    page.get_by_text("Show streets").click()
    assert land_is_drawn(page)
    expect(credit).to_have_attribute("href", "https://www.openstreetmap.org/copyright")
    credit.click(trial=True)  # nothing lies over it

    page.get_by_role("link", name="Harsh braking").click()  # which brings its marker to the middle
    expect(page).to_have_url(re.compile("event="))
    settle(page)
    page.get_by_test_id("stDeckGlJsonChart").hover()
    expect(page.locator(".deck-tooltip")).to_contain_text("Harsh braking")

    page.goto(address)  # a new visit, which knows nothing of the last
    assert land_is_drawn(page)
    page.context.unroute_all(behavior="ignoreErrors")
    page.close()
    outside_requests[:] = [url for url in outside_requests if not url.startswith(STREETS_ORIGIN)]
