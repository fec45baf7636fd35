"""A street in the store, and drives along it."""

import json
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import shapely

from drivelens.recording import Recording
from drivelens.services import LOCAL_MANAGER
from drivelens.services.maps import roads
from drivelens.services.reanalysis import reanalyze
from drivelens.store import schema
from tests.roads.maps import drive, road, write_extract
from tests.store.stories import MONDAY, add, rows


def mill_road(folder, kmh="50", name="millbrook-latest.osm.pbf"):
    """Two ways of Mill Road, and then a lane with no posted limit."""
    (path := folder / name).unlink(missing_ok=True)
    ways = [road((east, 0), (east + 1000, 0), name="Mill Road", maxspeed=kmh) for east in (0, 1000)]
    return write_extract(path, *ways, road((2000, 0), (3000, 0), name="Long Lane", highway="residential"))


def add_roads(store, **options):
    region = roads.add_region(store, LOCAL_MANAGER, mill_road(store.home.parent, **options))
    catch_up(store)
    return region


def catch_up(store):
    return reanalyze(store, LOCAL_MANAGER, only_outdated=True)


def add_drive(store, kmh=68, day=0, to_m=3000, driver="Ann", vehicle=None, **options):
    fixes = drive((0, 0), (to_m, 0), kmh=kmh, **options)
    add(store, Recording(MONDAY + timedelta(days=day), fixes), driver=driver, vehicle=vehicle)
    return rows(store, schema.trips)[-1].id


@contextmanager
def geofabrik(extract, broken=()):
    """Stands in for the download site, on loopback. Yields its address and the requests that it has had."""
    areas = {"Europe": (-10, 35, 30, 70), "Germany": (6, 47, 15, 55), "Millbrook": (9.9, 50.9, 10.1, 51.1)}
    areas |= {"Bavaria": (9, 47, 14, 50)}
    requests = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.command, self.path))
            if self.path.endswith("-latest.osm.pbf"):  # the real site leads on to a dated file
                self.send_response(302)
                self.send_header("Location", self.path.replace("latest", "260101"))
                return self.end_headers()
            body = index() if self.path == "/index-v1.json" else extract.read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[: len(body) // 2] if self.path in broken else body)
            return None

        do_HEAD = do_GET

    def index():
        features = [
            {
                "type": "Feature",
                "properties": {
                    "id": name.lower(),
                    "name": name,
                    "urls": {"pbf": f"{url}/{name.lower()}-latest.osm.pbf"},
                },
                "geometry": shapely.MultiPolygon([shapely.box(*box)]).__geo_interface__,
            }
            for name, box in areas.items()
        ]
        return json.dumps({"type": "FeatureCollection", "features": features}).encode()

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield url, requests
        server.shutdown()
