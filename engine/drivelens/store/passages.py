"""The streets that each trip took, packed. The layouts are part of the store's format.

A *passage* is a run along one street or zone at one limit. A trip's row also holds the box around it, its names as
text and its ways, so that the trips that passed a place are found without opening any.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, select

from drivelens.analysis import TripAnalysis
from drivelens.arrays import Floats, Ints
from drivelens.batch import Batch
from drivelens.roads.region import Box
from drivelens.route import NO_WAY, Route
from drivelens.store.database import batches
from drivelens.store.schema import passages, trips

# Each lasts until the next. Times count from the trip's start, and `name` is a line of the row's `names`.
# Inside a zone, the line is the zone's name and then, after a tab, the street's if it has one.
PASSAGE = np.dtype(
    [
        *((name, "<f4") for name in ("start_s", "latitude", "longitude")),
        ("name", "<u2"),
        ("top_speed", "<f2"),
        ("limit", "<f2", 2),
        ("source", "u1", 2),
    ]
)
END_REACH_M = 300.0  # a trip that begins in an unnamed yard begins at the first street within this distance
NEAR_S = 30.0  # a road with no name, such as a slip road, is near a street that was driven this soon before or after
SIDES = ("west", "south", "east", "north")


def passage_rows(analyses: Sequence[TripAnalysis], fixes: Batch) -> list[dict[str, Any]]:
    """`fixes` are those of the same trips."""
    sides = np.array(
        [fixes.extremes(ufunc, axis) for ufunc in (np.fmin, np.fmax) for axis in (fixes.longitude, fixes.latitude)]
    )
    boxes = sides.T.astype(object)
    boxes[np.isnan(sides.T)] = None
    return [
        dict(zip(SIDES, box, strict=True), **_streets(one)) for one, box in zip(analyses, boxes.tolist(), strict=True)
    ]


def _streets(analysis: TripAnalysis) -> dict[str, Any]:
    route = analysis.route
    if route is None:
        return {"matched_m": 0.0, "origin": "", "destination": "", "names": "", "ways": b"", "packed": b""}
    starts, steps_m, roads = route.stretch_starts(by_way=False), route.steps_m, route.roads
    numbers: dict[str, int] = {}
    packed = np.empty(len(starts), PASSAGE)
    packed["start_s"] = route.time[starts] - analysis.trip.start_s
    packed["latitude"], packed["longitude"] = route.latitude[starts], route.longitude[starts]
    lines = map(_line, roads["name"][starts], roads["street"][starts])
    packed["name"] = [numbers.setdefault(line, len(numbers)) for line in lines]
    speed = np.interp(route.time, analysis.motion.time, analysis.motion.speed)
    packed["top_speed"] = np.fmax.reduceat(np.fmax(speed[:-1], speed[1:]), starts)
    packed["limit"], packed["source"] = roads["limit"][starts], roads["source"][starts]
    return {
        "matched_m": route.on_roads_m,
        "origin": _first_name(roads["name"], steps_m),
        "destination": _first_name(roads["name"][::-1], steps_m[::-1]),
        "names": "\n".join(numbers),
        "ways": _pack_ways(route),
        "packed": zlib.compress(packed.tobytes(), 1),
    }


def unpack_passages(packed: bytes) -> NDArray[np.void]:
    return np.frombuffer(zlib.decompress(packed) if packed else b"", PASSAGE)


def names_in(lines: str) -> list[str]:
    """For each line of a row's `names`: the zone, or else the street."""
    return [line.partition("\t")[0] for line in lines.split("\n")]


def streets_in(lines: str) -> list[str]:
    """For each line of a row's `names`: the street, or else the zone."""
    return [line.rpartition("\t")[2] for line in lines.split("\n")]


def unpack_ways(packed: bytes) -> Ints:
    return np.cumsum(np.frombuffer(zlib.decompress(packed) if packed else b"", "<i8"))


def touching(box: Box) -> ColumnElement[bool]:
    west, south, east, north = map(float, box)
    return (
        (passages.c.east >= west)
        & (passages.c.west <= east)
        & (passages.c.north >= south)
        & (passages.c.south <= north)
    )


def trips_on(connection: Connection, ways: Sequence[int]) -> list[int]:
    """The trips that drove any of those ways."""
    wanted, matched = set(ways), connection.execute(select(passages.c.trip_id, passages.c.ways))
    return [trip_id for trip_id, packed in matched if not wanted.isdisjoint(unpack_ways(packed).tolist())]


def streets_at(
    connection: Connection, trip_ids: Ints, seconds: Floats, allowed: ColumnElement[bool]
) -> list[str | None]:
    """The name where each trip was that long after its start. None if there is none, or the trip is not allowed."""
    names = np.full(len(trip_ids), None)
    order = np.argsort(trip_ids, kind="stable")
    ordered = trip_ids[order]
    query = select(passages.c.trip_id, passages.c.names, passages.c.packed).join_from(passages, trips)
    for batch in batches(np.unique(trip_ids).tolist()):
        for trip_id, lines, packed in connection.execute(
            query.where(trips.c.id.in_(batch), allowed, passages.c.names != "")
        ):
            rows, passed = (
                order[ordered.searchsorted(trip_id) : ordered.searchsorted(trip_id, "right")],
                unpack_passages(packed),
            )
            known = names_in(lines)
            names[rows] = [
                known[name] or _road_near(passed, known, second)
                for name, second in zip(
                    passed["name"][passed["start_s"][1:].searchsorted(seconds[rows], "right")],
                    seconds[rows],
                    strict=True,
                )
            ]
    return list(names)


def _road_near(passed: NDArray[np.void], known: list[str], second: float) -> str | None:
    away_s = np.maximum(passed["start_s"] - second, second - np.append(passed["start_s"][1:], np.inf))
    away_s[passed["name"] == known.index("")] = np.inf
    return f"a road near {known[passed['name'][away_s.argmin()]]}" if away_s.min() <= NEAR_S else None


def _line(name: str, street: str) -> str:
    return name if street in ("", name) else f"{name}\t{street}"


def _first_name(names: NDArray[Any], steps_m: Floats) -> str:
    return next(filter(None, names[: np.cumsum(steps_m).searchsorted(END_REACH_M) + 1]), "")


def _pack_ways(route: Route) -> bytes:
    ways = np.unique(route.roads["way"])
    return zlib.compress(np.diff(ways[ways != NO_WAY], prepend=0).astype("<i8").tobytes(), 1)
