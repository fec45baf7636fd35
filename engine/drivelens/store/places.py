"""When stored trips passed a street, a zone or a point, from their packed passages and routes alone."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from drivelens.arrays import Floats, runs
from drivelens.behaviours.measures import STRETCH, Records
from drivelens.errors import DriveLensError
from drivelens.geodesy import to_local
from drivelens.roads.region import box_around
from drivelens.scoring.packing import unpack
from drivelens.store.passages import names_in, streets_in, touching, unpack_passages
from drivelens.store.routes import POINT
from drivelens.store.schema import passages, routes, speeds, trips
from drivelens.store.speeds import expand

Windows = Mapping[int, tuple[float, float]]  # by trip: the seconds of it that are asked about

SAME_PASSING_S = 60.0  # a vehicle that is back on the street this soon never really left it
DETOUR_M = 500.0  # how far the roads driven may lie outside the box of a sparse log's fixes
UNSEEN_S, UNSEEN_M = 180.0, 300.0  # across such a gap, a straight line says nothing of the way taken
TRIPS_FOR_SPELLINGS = 2000
SHORT_FORMS = {"rd": "road", "blvd": "boulevard", "ln": "lane", "hwy": "highway", "ct": "court", "pkwy": "parkway"}


class Passing(NamedTuple):
    trip_id: int
    start_s: float  # from the trip's start
    end_s: float
    name: str
    speed: float  # the highest; where the limit changes, on the part that was furthest over its limit
    limit: Sequence[float]  # these two for cars and for lorries
    source: Sequence[int]


@dataclass(frozen=True)
class Named:
    """A zone by its name, or the streets that have these words, whatever their case and accents."""

    text: str
    zone: bool = False

    most_trips = 30_000
    searchable = maybe_passed = passages.c.names != ""

    def passings(self, connection: Connection, windows: Windows) -> Iterator[Passing]:
        pattern, asked = self._pattern(), passages.c.trip_id.in_(windows)
        listed = connection.execute(select(passages.c.trip_id, passages.c.names).where(asked))
        named_in = names_in if self.zone else streets_in
        if not (names := {trip_id: named_in(lines) for trip_id, lines in listed if pattern.search(_plain(lines))}):
            return
        query = select(trips.c.id, trips.c.ended_at - trips.c.started_at, passages.c.packed).join_from(trips, passages)
        for trip_id, seconds, packed in connection.execute(query.where(trips.c.id.in_(names))):
            passed, known, (since_s, until_s) = unpack_passages(packed), names[trip_id], windows[trip_id]
            on_it = np.array([bool(pattern.search(_plain(name))) for name in known])[passed["name"]]
            end_s = np.r_[passed["start_s"][1:], seconds]
            on_it &= (end_s >= since_s) & (passed["start_s"] <= until_s)
            yield from _along(trip_id, passed[on_it], end_s[on_it], known)

    def likely_meant(self, connection: Connection) -> list[str] | None:
        """Lately driven streets with a name like this one. None if the name is known to be spelled rightly."""
        recent = select(passages.c.names).join_from(trips, passages).where(~trips.c.private, self.searchable)
        lines = connection.scalars(recent.order_by(trips.c.started_at.desc()).limit(TRIPS_FOR_SPELLINGS))
        streets = {_plain(name): name for name in sorted(set(streets_in("\n".join(lines))))}
        if self.zone or self._pattern().search("\n".join(streets)):
            return None
        typed = _plain(self.text)
        beginnings = {" ".join(key.split()[: len(typed.split())]): name for key, name in streets.items()}
        spellings = beginnings | streets  # since "Street" is often left out
        return list(dict.fromkeys(spellings[key] for key in get_close_matches(typed, spellings)))

    def _pattern(self) -> re.Pattern[str]:
        if self.zone:
            return re.compile(f"(?m)^{re.escape(_plain(self.text))}(\t|$)")
        if not (words := re.findall(r"\w+", _plain(self.text))):
            raise DriveLensError("Type the name of a street.")
        # Each word may be cut short, as in "Market St". A number is whole, so that "Route 1" is not Route 101.
        spelled = (f"(?:{word}|{SHORT_FORMS[word]})" if word in SHORT_FORMS else word for word in words)
        return re.compile(r"\b" + r"\w*[^\w\n]+".join(word + r"(?!\d)" for word in spelled))


@dataclass(frozen=True)
class Point:
    latitude: float
    longitude: float
    radius_m: float = 50.0

    most_trips = 10_000
    searchable = passages.c.west.is_not(None)

    @property
    def maybe_passed(self) -> ColumnElement[bool]:
        return touching(box_around(self.latitude, self.longitude, self.radius_m + DETOUR_M))

    def passings(self, connection: Connection, windows: Windows) -> Iterator[Passing]:
        tracks = {
            row.trip_id: row.points for row in connection.execute(select(routes).where(routes.c.trip_id.in_(windows)))
        }
        points, counts = unpack(list(tracks.values()), POINT)
        trip = np.repeat(np.array(list(tracks), np.int64), counts)
        away_m, step_m, _ = self._approaches(points["latitude"], points["longitude"])
        # Between two of a route's points the roads may bend, by up to about half of the distance between them.
        near = np.unique(trip[1:][(away_m <= self.radius_m + step_m / 2) & (trip[1:] == trip[:-1])]).tolist()
        query = select(passages.c.trip_id, passages.c.names, passages.c.packed, speeds.c.stretches)
        query = query.join_from(passages, speeds, speeds.c.trip_id == passages.c.trip_id)
        for trip_id, names, packed, stretches in connection.execute(query.where(passages.c.trip_id.in_(near))):
            passed, (since_s, until_s) = unpack_passages(packed), windows[trip_id]
            for start_s, end_s, nearest_s, pace in self._visits(np.frombuffer(tracks[trip_id], POINT), passed):
                if end_s >= since_s and start_s <= until_s:
                    speed = _top_speed(np.frombuffer(expand(stretches), STRETCH), start_s, end_s, pace)
                    name, limit, source = _road_at(passed, names, nearest_s)
                    yield Passing(trip_id, start_s, end_s, name, speed, limit, source)

    def _visits(self, points: Records, passed: Records) -> Iterator[tuple[float, float, float, float]]:
        """When each began, ended and came nearest, with the pace then. Street corners fill in the route."""
        time = np.r_[points["time"], passed["start_s"]].astype(float)
        order = np.argsort(time, kind="stable")
        time = time[order]
        latitude, longitude = (np.r_[points[axis], passed[axis]][order] for axis in ("latitude", "longitude"))
        away_m, step_m, share = self._approaches(latitude, longitude)
        seconds = np.diff(time)
        away_m[(seconds > UNSEEN_S) & (step_m > UNSEEN_M)] = np.inf
        for first, stop in zip(*runs(away_m <= self.radius_m), strict=True):
            steps = np.array([first, stop - 1, first + away_m[first:stop].argmin()])
            half = np.sqrt(self.radius_m**2 - away_m[steps] ** 2) / np.maximum(step_m[steps], 1)
            start_s, end_s, nearest_s = time[steps] + seconds[steps] * (share[steps] + half * [-1, 1, 0]).clip(0, 1)
            yield start_s, end_s, nearest_s, step_m[steps[2]] / max(seconds[steps[2]], 1)

    def _approaches(self, latitude: Floats, longitude: Floats) -> tuple[Floats, Floats, Floats]:
        """For each step of a line: how near it comes, its length, and the share of it at which it is nearest."""
        east, north = to_local(latitude.astype(float), longitude.astype(float), self.latitude, self.longitude)
        by_east, by_north, east, north = np.diff(east), np.diff(north), east[:-1], north[:-1]
        squared = by_east**2 + by_north**2
        share = (-(east * by_east + north * by_north) / np.maximum(squared, 1e-9)).clip(0, 1)
        return np.sqrt((east + share * by_east) ** 2 + (north + share * by_north) ** 2), np.sqrt(squared), share


Place = Named | Point


def _plain(text: str) -> str:
    lower = text.casefold()
    return lower if lower.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", lower))


def _along(trip_id: int, passed: Records, end_s: Floats, names: list[str]) -> Iterator[Passing]:
    """One passing for the passages that follow each other along one street, or in one zone."""
    if not len(passed):
        return
    name = np.array(names, object)[passed["name"]]
    apart = (passed["start_s"][1:] - end_s[:-1] > SAME_PASSING_S) | (name[1:] != name[:-1])
    speed = np.nan_to_num(passed["top_speed"].astype(float))
    over = np.fmax(speed - passed["limit"][:, 0], 0)
    for rows in np.split(np.arange(len(passed)), np.flatnonzero(apart) + 1):
        worst = passed[rows[(over[rows] if over[rows].any() else speed[rows]).argmax()]]
        when = float(passed["start_s"][rows[0]]), float(end_s[rows[-1]])
        limit, source = worst["limit"].tolist(), worst["source"].tolist()
        yield Passing(trip_id, *when, names[worst["name"]], float(worst["top_speed"]), limit, source)


def _road_at(passed: Records, names: str, seconds: float) -> tuple[str, Sequence[float], Sequence[int]]:
    if not len(passed):
        return "", (np.nan, np.nan), (0, 0)
    road = passed[passed["start_s"][1:].searchsorted(seconds, "right")]
    return names_in(names)[road["name"]], road["limit"].tolist(), road["source"].tolist()


def _top_speed(stretches: Records, start_s: float, end_s: float, pace: float) -> float:
    """Crawling and gaps of the log have no stretches. There, the pace between the route's points stands in."""
    begins, seconds = stretches["start_s"], stretches["seconds"].astype(float)
    during = np.flatnonzero((begins <= end_s) & (begins + seconds >= start_s) & (seconds > 0))
    shares = ((np.array([[start_s], [end_s]]) - begins[during]) / seconds[during]).clip(0, 1)
    first, last = (stretches[name][during].astype(float) for name in ("speed_from", "speed_to"))
    return float((first + shares * (last - first)).max()) if len(during) else float(pace)
