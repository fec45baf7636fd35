"""Trips with exactly the events that a story needs, with no simulation or analysis in between."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd

from drivelens.analysis import HARSH_BEHAVIOURS, LIMIT_SOURCES, Candidate, Exposure, Limits, Motion, TripAnalysis
from drivelens.geodesy import from_local
from drivelens.ingest.receipt import Receipt
from drivelens.recording import Fixes, Recording
from drivelens.scoring import Policy
from drivelens.scoring.driving import apply_reviews, judge
from drivelens.scoring.hot_spots import Traffic
from drivelens.scoring.packing import VISIT, unpack, visited_cells
from drivelens.scoring.periods import Period, comparison_for
from drivelens.scoring.standings import standings
from drivelens.scoring.trips import measure_trips
from drivelens.store import LOCAL_MANAGER
from drivelens.units import KM, KMH
from tests.store.analysed import import_trips

MONDAY = datetime(2025, 6, 2, tzinfo=UTC)
FOUR_WEEKS = Period(MONDAY.date(), date(2025, 6, 29), UTC)
REYKJAVIK = (64.1, -21.9)  # its clocks show UTC all year
POINTS = 401
DEFAULT = Policy()
NO_LIMIT = Limits(np.zeros(1), np.full((1, 2), np.inf), np.full((1, 2), LIMIT_SOURCES.index("posted")))


def made_trip(*events, km=50, kmh=60, day=0, hour=8, driver="A", hides=(), phone=True, north_km=0):
    """Due east at a steady speed, with no limit. An event is (kind, peak g), or (kind, peak g, km along the road)."""
    seconds = 3600 * km / kmh
    points = max(POINTS, int(seconds / 60) + 2)  # longer steps would count as only partly checked
    time, zeros = np.linspace(0, seconds, points), np.zeros(points)
    latitude, longitude = from_local(np.linspace(0, km * KM, points), zeros + north_km * KM, *REYKJAVIK)
    speed, shows_harsh = zeros + kmh * KMH, not set(HARSH_BEHAVIOURS) <= set(hides)
    trip = Recording(MONDAY + timedelta(days=day, hours=hour), Fixes(time, latitude, longitude, speed), driver=driver)
    sensors = frozenset({"gps", "accel"} if phone else {"gps"})
    motion = Motion(time, latitude, longitude, speed, *[zeros] * 6, zeros > 0, zeros < shows_harsh, True, sensors)
    candidates = []
    for index, (kind, peak_g, *along_km) in enumerate(events):
        at = seconds * (along_km[0] / km if along_km else (index + 1) / (len(events) + 1))
        place = np.interp(at, time, latitude), np.interp(at, time, longitude)
        candidates.append(Candidate(kind, at - 1, at + 1, at, *place, kmh * KMH, peak_g, 0, peak_g))
    exposure = Exposure(km * KM, km * KM * shows_harsh, kmh * KMH, np.bincount([kmh], [seconds]), tuple(hides))
    return TripAnalysis(replace(trip, vehicle=f"Car of {driver}"), motion, exposure, candidates, [], NO_LIMIT)


def without_gps(analysis):
    return replace(analysis, exposure=Exposure(None, 0.0, None, np.empty(0), ("speeding",)))


def brakes(count, peak_g=0.45):
    return [("braking", peak_g)] * count


def driving_of(trips, policy=DEFAULT):
    """As the store would read them. Drivers are named by a letter, and numbered by its code."""
    measures = measure_trips(trips)
    measures.trips["driver_id"] = [ord(one.trip.driver) for one in trips]
    return apply_reviews(judge(measures, policy))


def traffic_of(trips):
    return Traffic.of(*unpack([visited_cells(trip.motion) for trip in trips], VISIT), np.arange(1, len(trips) + 1))


def ranking_of(trips, policy=DEFAULT):
    """By the drivers' letters."""
    ids = pd.Index(sorted({ord(one.trip.driver) for one in trips}))
    table = standings(driving_of(trips, policy), ids, FOUR_WEEKS, comparison_for(FOUR_WEEKS, FOUR_WEEKS.first))
    return table.rename(index=chr)


def stored(store, *trips):
    """Returns their ids."""
    receipt = Receipt(file="made.csv", format="simulated")
    return [import_trips(store, LOCAL_MANAGER, [trip], receipt).new_trips[0] for trip in trips]


def at_speeds(*spells, **story):
    """A trip with a sample each second. A spell is (seconds, km/h), or (seconds, km/h, limit in km/h, its source)."""
    seconds = np.array([spell[0] for spell in spells])
    speed = np.repeat([spell[1] * KMH for spell in spells], seconds)
    made = made_trip(km=speed.sum() / KM, kmh=round(speed.mean() / KMH), **story)
    time = np.arange(float(len(speed)))
    place = [np.interp(time, made.motion.time, part) for part in (made.motion.latitude, made.motion.longitude)]
    zeros = time * 0
    motion = Motion(time, *place, speed, *[zeros] * 6, zeros > 0, zeros == 0, True, made.motion.sensors)
    roads = [spell[2:] or (np.nan, "unknown") for spell in spells]
    limits = Limits(
        np.cumsum(seconds, dtype=float) - seconds,
        np.array([np.broadcast_to(kmh, 2) for kmh, _ in roads]) * KMH,
        np.array([[LIMIT_SOURCES.index(source)] * 2 for _, source in roads]),
    )
    return replace(
        made,
        trip=replace(made.trip, fixes=Fixes(time, *place, speed)),
        motion=motion,
        exposure=replace(made.exposure, max_speed=speed.max()),
        limits=limits if any(spell[2:] for spell in spells) else None,
    )
