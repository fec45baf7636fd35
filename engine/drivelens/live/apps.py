"""Each kind of sender, and how a person sets it up."""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

INGEST_PATH = "/ingest"
OTHER, TRACCAR_SERVER, FORWARDED, FOLDER = "other", "traccar-server", "forwarded", "folder"

STAY_AWAKE = "Allow location at all times, and turn off battery saving for the app."


@dataclass(frozen=True)
class Setup:
    address: str  # to type into the app
    qr_code: str | None  # the text to show as one
    steps: tuple[str, ...]
    configuration: str | None = None  # for a settings file


@dataclass(frozen=True)
class App:
    title: str
    setup: Callable[[str, str], Setup] | None = None  # given the address of the routes and the token
    speed_unit: str | None = None  # of an OsmAnd query or form, which does not say
    carried: bool = True  # in one vehicle


def _traccar_client(routes: str, token: str) -> Setup:
    address = f"{routes}/osmand"
    settings = "accuracy=highest&distance=0&interval=1&fastest_interval=1&buffer=true"
    steps = (
        "Install Traccar Client, open its settings and scan the QR code.",
        "Without the code: enter the address as the server URL and the token as the device identifier. "
        "Set the accuracy to highest, the distance to 0 and both intervals to 1 second.",
        STAY_AWAKE,
        "Turn on continuous tracking.",
    )
    return Setup(address, f"{address}?id={token}&{settings}", steps)


def _osmand(routes: str, token: str) -> Setup:
    address = f"{routes}/osmand?id={token}&lat={{0}}&lon={{1}}&timestamp={{2}}&accuracy={{3}}&speed={{5}}&bearing={{6}}"
    steps = (
        "In OsmAnd, turn on the Trip recording plugin and open its settings.",
        "Turn on online tracking, and paste the address as its web address. The QR code copies it to the phone.",
        "Choose the shortest tracking interval and the longest time buffer.",
        "Start recording a track: OsmAnd reports only while it records.",
    )
    return Setup(address, address, steps)


def _gpslogger(routes: str, token: str) -> Setup:
    address = f"{routes}/osmand?id={token}&lat=%LAT&lon=%LON&timestamp=%TIME&accuracy=%ACC&speed=%SPD&bearing=%DIR"
    steps = (
        "In GPSLogger, turn on logging to a custom URL, and paste the address. The QR code copies it to the phone.",
        "Under Performance, set the logging interval to 1 second and keep GPS on between fixes.",
        STAY_AWAKE,
        "Start logging.",
    )
    return Setup(address, address, steps)


def _owntracks(routes: str, token: str) -> Setup:
    address = f"{routes}/owntracks?id={token}"
    http_mode, move_mode = 3, 2
    settings = {"_type": "configuration", "mode": http_mode, "url": address, "monitoring": move_mode}
    settings |= {"locatorInterval": 1, "moveModeLocatorInterval": 1}  # iOS reads the first, and Android the second
    inline = quote(base64.b64encode(json.dumps(settings, separators=(",", ":")).encode()), safe="")
    steps = (
        "Install OwnTracks. Scan the QR code with the phone's camera, and let OwnTracks import the settings.",
        "Without the code: choose the HTTP mode, enter the address as its URL, and choose Move monitoring.",
        STAY_AWAKE,
    )
    return Setup(address, f"owntracks:///config?inline={inline}", steps)


def _sensor_logger(routes: str, token: str) -> Setup:
    address = f"{routes}/sensorlogger?id={token}"
    steps = (
        "In Sensor Logger, turn on Location, Accelerometer, Gravity and Gyroscope.",
        "In its settings, turn on Standardise Units & Frames.",
        "Turn on HTTP Push, and paste the address as the push URL. The QR code copies it to the phone.",
        "Fix the phone in a holder, and start recording.",
    )
    return Setup(address, address, steps)


def _traccar_server(routes: str, token: str) -> Setup:
    address = f"{routes}/traccar"
    entries = {"type": "json", "url": address, "header": f"Authorization: Bearer {token}", "retry.enable": "true"}
    entries |= {"retry.count": "15", "retry.limit": "100000"}  # Traccar would drop all but 100 positions in an outage
    steps = (
        "Add these entries to traccar.xml, and restart Traccar.",
        "Each tracker appears in DriveLens when it first reports, in a vehicle with the tracker's name.",
    )
    lines = (f"<entry key='forward.{key}'>{value}</entry>" for key, value in entries.items())
    return Setup(address, None, steps, "\n".join(lines))


def _other(routes: str, token: str) -> Setup:
    address = f"{routes}/osmand?id={token}"
    steps = (
        "Send each position to the address, adding lat, lon, timestamp and speed as a query or a form.",
        "Add speed_unit=m/s, knots, km/h or mph. Without it, DriveLens works out the unit from the route.",
        "The token also works at /owntracks and /sensorlogger in place of /osmand.",
    )
    return Setup(address, address, steps)


APPS = {
    "traccar-client": App("Traccar Client", _traccar_client, "knots"),
    "osmand": App("OsmAnd", _osmand, "m/s"),
    "gpslogger": App("GPSLogger", _gpslogger, "m/s"),
    "owntracks": App("OwnTracks", _owntracks),
    "sensor-logger": App("Sensor Logger", _sensor_logger),
    TRACCAR_SERVER: App("A Traccar server", _traccar_server, carried=False),
    FOLDER: App("A watched folder", carried=False),
    OTHER: App("Another app or tracker", _other),
    FORWARDED: App("Through Traccar"),
}
OFFERED = [key for key in APPS if key != FORWARDED]


def setup_of(app: str, address: str, token: str) -> Setup | None:
    """`address` is where devices reach DriveLens. None for what needs no token."""
    setup = APPS[app].setup
    return setup and setup(address.rstrip("/") + INGEST_PATH, token)
