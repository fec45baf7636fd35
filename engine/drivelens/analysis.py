"""What the analyses say about one trip. Times are on the trip's clock."""

from dataclasses import dataclass

from drivelens.arrays import Bools, Floats, Ints
from drivelens.recording import Trip
from drivelens.route import Route, Source
from drivelens.spans import Span

# Raise it when the same samples would now give other results: stored trips are then analysed again.
ANALYSIS_VERSION = 5

HARSH_BEHAVIOURS = ("braking", "acceleration", "cornering")
BEHAVIOURS = (*HARSH_BEHAVIOURS, "speeding")

# In both lists the first kind is what happens when nothing else does.
EVENT_LABELS = ("normal", "acceleration", "braking", "cornering", "swerve")
MANEUVERS = ("straight", "start", "stop", "left_turn", "right_turn", "lane_left", "lane_right", "u_turn", "stationary")

LIMIT_SOURCES = tuple(source.name.lower() for source in Source)

LOWEST_THRESHOLD_G = 0.15
MOTION_RATE_HZ = 10


@dataclass(frozen=True, slots=True)
class Motion:
    """The vehicle's movement in its own frame. Every array has one value per `time`, NaN where it is unknown."""

    time: Floats  # at MOTION_RATE_HZ when `dense`, else the times of the fixes
    latitude: Floats
    longitude: Floats
    speed: Floats
    accel_forward: Floats
    accel_left: Floats
    yaw_rate: Floats  # positive to the left
    accel_level: Floats  # the size of the accelerometer's horizontal reading, which needs no known forward axis
    shake: Floats  # root mean square of vertical acceleration: potholes and rough road
    mag_forward: Floats
    handled: Bools  # the phone was being picked up or re-mounted
    measurable: Bools  # the data here can show harsh events
    dense: bool  # false when fixes are too far apart to show anything but route and speed
    sensors: frozenset[str]  # those of "gps", "accel", "gyro" and "mag" that were usable
    gps_delay_s: float | None = None
    # These two are None without an accelerometer.
    impact_g: Floats | None = None  # the size of a collision's blow, for as long as its aftermath lasts; else zero
    in_hand: Bools | None = None  # the part of `handled` that only a hand explains


@dataclass(frozen=True, slots=True)
class Candidate:
    """What counts as one event at any threshold above `floor_g`, up to and including `ceiling_g`.

    A long brake with two peaks is one event at a low threshold and two at a high one, so it gives three candidates.
    At any one threshold the candidates that count for a behaviour never overlap.
    """

    kind: str
    start_s: float
    end_s: float
    peak_s: float
    latitude: float  # place and speed at the peak; NaN where unknown
    longitude: float
    speed: float
    peak_g: float
    floor_g: float
    ceiling_g: float
    real: bool = True  # the classifier's verdict: not a pothole, a handled phone or a GPS glitch


@dataclass(frozen=True, slots=True)
class Exposure:
    """How much driving a trip holds: what its events are set against."""

    distance_m: float | None  # None without GPS
    measurable_m: float  # the part of it where harsh events could have shown
    max_speed: float | None
    seconds_at_kmh: Floats  # moving time by speed: item i is for speeds above i - 1, up to i km/h; empty if unknown
    not_measurable: tuple[str, ...]  # of BEHAVIOURS
    unseen_m: float = 0.0  # the part of the distance that lies in gaps of the log


@dataclass(frozen=True, slots=True)
class Limits:
    """The speed limits along a trip. Each holds from its `start_s` until the next."""

    start_s: Floats
    speed: Floats  # a row for each: for cars and for lorries; NaN where unknown, infinite where there is none
    source: Ints  # alike: indexes of `LIMIT_SOURCES`

    def at(self, time: Floats) -> Ints:
        return (self.start_s.searchsorted(time, "right") - 1).clip(0)


@dataclass(frozen=True, slots=True)
class ModeSuggestion:
    """How a trip moves, if that is not like driving."""

    mode: str
    probability: float


@dataclass(frozen=True, slots=True)
class TripAnalysis:
    trip: Trip
    motion: Motion
    exposure: Exposure
    candidates: list[Candidate]
    maneuvers: list[Span]
    limits: Limits | None = None  # None where they were not looked up
    not_driven: ModeSuggestion | None = None
    route: Route | None = None  # None far from every road and zone that is held
    atlas_edition: str = ""  # of the roads that it was matched with
