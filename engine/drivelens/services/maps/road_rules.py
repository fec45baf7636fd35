"""A manager's own limits: named zones, and corrections of a road's limit. Each change outdates the trips it touches."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from sqlalchemy import Connection, delete, insert, select, update

from drivelens.arrays import Floats
from drivelens.errors import DriveLensError
from drivelens.roads.limits import PLAUSIBLE
from drivelens.roads.region import box_around
from drivelens.roads.zone_files import read_zones
from drivelens.roads.zones import Zone
from drivelens.route import CAR, LORRY, NO_WAY
from drivelens.services.staff.people import checked_name, ids_by_key, name_key, require_row
from drivelens.store.atlas import note_change, stored_atlas
from drivelens.store.database import Store
from drivelens.store.passages import trips_on
from drivelens.store.schema import corrections, trips, zones
from drivelens.store.trips import load_trip
from drivelens.store.viewer import NotAllowed, Viewer, scorable

MAX_ZONES = 2000
STREET_REACH_M = 2000.0  # further away, the same name may be another town's street

Which = Sequence[Sequence[bool]]  # of a way's limits: forwards and backwards, each for cars and for lorries


@dataclass(frozen=True)
class HeldZone:
    id: int
    zone: Zone
    author: str


@dataclass(frozen=True)
class Correction:
    scope: str
    id: int
    street: str
    limit: float
    reason: str
    author: str
    created_at: float


@dataclass(frozen=True)
class RoadPart:
    """Ways that a correction could apply to."""

    street: str
    ways: Mapping[int, Which]
    metres: float

    @property
    def scope(self) -> str:
        return _scope(self.ways.values())


def list_zones(store: Store, viewer: Viewer) -> list[HeldZone]:
    viewer.require_manager()
    with store.reading() as connection:
        rows = connection.execute(select(zones).order_by(zones.c.name))
        return [
            HeldZone(row.id, Zone(row.name, shapely.from_wkb(row.outline), row.speed_limit), row.author) for row in rows
        ]


def add_drawn_zone(
    store: Store, viewer: Viewer, name: str, corners: Sequence[Sequence[float]], limit: float | None
) -> None:
    """`corners` are longitudes and latitudes."""
    if len(corners) < 3:
        raise DriveLensError("Click at least three corners on the map.")
    add_zones(store, viewer, [Zone(name, shapely.Polygon(corners), limit)])


def add_zone_file(store: Store, viewer: Viewer, file_name: str, content: bytes, speed_unit: str) -> int:
    found = read_zones(file_name, content, speed_unit)
    add_zones(store, viewer, found)
    return len(found)


def add_zones(store: Store, viewer: Viewer, new: Sequence[Zone]) -> None:
    """All or none."""
    viewer.require_manager()
    with store.writing() as connection:
        taken = set(ids_by_key(connection, zones))
        if len(taken) + len(new) > MAX_ZONES:
            raise DriveLensError(f"A fleet can have at most {MAX_ZONES:,} zones.")
        for zone in new:
            name = _free_name(zone.name, taken)
            taken.add(name_key(name))
            row = {"name": name, "outline": _checked_outline(zone), "speed_limit": _checked_limit(zone.limit)}
            connection.execute(insert(zones).values(**row, author=viewer.name, created_at=time.time()))
        note_change(connection, [zone.box for zone in new])


def change_zone(store: Store, viewer: Viewer, zone_id: int, name: str, limit: float | None) -> None:
    viewer.require_manager()
    with store.writing() as connection:
        _note_zone(connection, zone_id)
        taken = {key for key, other in ids_by_key(connection, zones).items() if other != zone_id}
        values = {"name": _free_name(name, taken), "speed_limit": _checked_limit(limit), "author": viewer.name}
        connection.execute(update(zones).where(zones.c.id == zone_id).values(values))


def remove_zone(store: Store, viewer: Viewer, zone_id: int) -> None:
    viewer.require_manager()
    with store.writing() as connection:
        _note_zone(connection, zone_id)
        connection.execute(delete(zones).where(zones.c.id == zone_id))


def correctable_parts(
    store: Store, viewer: Viewer, trip_id: int, start_s: float, peak_s: float, end_s: float
) -> list[RoadPart]:
    """The road of an episode's peak: as far as the episode ran on it, then all of that street nearby with that limit.

    Seconds count from the trip's start. The list is empty off the map.
    """
    viewer.require_manager()
    with store.reading() as connection:
        if connection.scalar(select(trips.c.id).where(trips.c.id == trip_id, scorable(viewer))) is None:
            raise NotAllowed("There is no such trip, or you may not see it.")
    stored, atlas = load_trip(store, viewer, trip_id), stored_atlas(store)
    trip, vehicle = stored.trip, LORRY if stored.vehicle_class == "truck" else CAR
    if (route := atlas.route_of(trip.fixes)) is None:
        return []
    first, peak, last = route.steps_at(np.add([start_s, peak_s, end_s], trip.start_s))
    if (way := int(route.roads["way"][peak])) == NO_WAY:
        return []
    box = box_around(route.latitude[peak], route.longitude[peak], STREET_REACH_M)
    street, ways, metres, limits = next(found for region in atlas.regions if (found := region.street_like(way, box)))
    driven = np.isin(ways, route.roads["way"][first : last + 1]) | (ways == way)
    choices = [driven, np.ones(len(ways), bool)] if street and not driven.all() else [driven]
    held_to, which = route.roads["limit"][peak, vehicle], {}
    for one, mapped in zip(ways.tolist(), limits, strict=True):
        corrected = atlas.corrections.get(one, mapped)
        which[one] = _in_question(np.where(np.isnan(corrected), mapped, corrected), held_to, vehicle)
    return [
        RoadPart(street, {one: which[one] for one in ways[chosen].tolist()}, float(metres[chosen].sum()))
        for chosen in choices
    ]


def _in_question(limits: Floats, held_to: float, vehicle: int) -> Which:
    """Those that equal the one that the vehicle was held to. Correcting a lorry's limit must not slow the cars."""
    if not np.isclose(limits[:, vehicle], held_to).any():  # it was a zone's, or that of a road alongside
        held_to = np.fmax.reduce(limits[:, vehicle])
    return list(np.isclose(limits, held_to, equal_nan=True).tolist())


def _scope(ways: Iterable[Which]) -> str:
    """Such as "for lorries, in both directions"."""
    which = np.array(list(ways))
    cars, lorries = which[..., CAR].any(), which[..., LORRY].any()
    who = "every vehicle" if cars and lorries else "cars and vans" if cars else "lorries"
    return f"for {who}, in {'both directions' if which.any(axis=2).all() else 'one direction'}"


def correct_limit(store: Store, viewer: Viewer, part: RoadPart, limit: float, reason: str = "") -> None:
    """For past trips as well as future ones."""
    viewer.require_manager()
    row = {
        "street": part.street,
        "ways": list(part.ways.items()),
        "speed_limit": _checked_limit(limit),
        "reason": reason.strip(),
    }
    with store.writing() as connection:
        connection.execute(insert(corrections).values(**row, author=viewer.name, created_at=time.time()))
        note_change(connection, trip_ids=trips_on(connection, list(part.ways)))


def list_corrections(store: Store, viewer: Viewer) -> list[Correction]:
    """Newest first. Where two overlap, the newer holds."""
    viewer.require_manager()
    columns = corrections.c["id", "street", "speed_limit", "reason", "author", "created_at"]
    with store.reading() as connection:
        rows = connection.execute(select(corrections.c.ways, *columns).order_by(corrections.c.id.desc()))
        return [Correction(_scope(dict(ways).values()), *row) for ways, *row in rows]


def undo_correction(store: Store, viewer: Viewer, correction_id: int) -> None:
    viewer.require_manager()
    with store.writing() as connection:
        require_row(connection, corrections, correction_id)
        undone = delete(corrections).where(corrections.c.id == correction_id).returning(corrections.c.ways)
        ways = [way for way, _ in connection.execute(undone).scalar_one()]
        note_change(connection, trip_ids=trips_on(connection, ways))


def _note_zone(connection: Connection, zone_id: int) -> None:
    require_row(connection, zones, zone_id)
    outline = connection.execute(select(zones.c.outline).where(zones.c.id == zone_id)).scalar_one()
    note_change(connection, [Zone("", shapely.from_wkb(outline)).box])


def _free_name(name: str, taken: set[str]) -> str:
    if name_key(name) in taken:
        raise DriveLensError(f"There is already a zone called “{checked_name(name)}”.")
    return checked_name(name)


def _checked_outline(zone: Zone) -> bytes:
    if not isinstance(zone.outline, shapely.Polygon | shapely.MultiPolygon) or zone.outline.is_empty:
        raise DriveLensError(f"“{zone.name}” is not an area: draw it as a polygon.")
    if not shapely.box(-180, -90, 180, 90).covers(zone.outline.envelope):
        raise DriveLensError(f"“{zone.name}” is not in degrees of longitude and latitude: save it in WGS 84.")
    if not zone.outline.is_valid:
        raise DriveLensError(f"The outline of “{zone.name}” crosses itself.")
    return shapely.to_wkb(zone.outline, output_dimension=2)


def _checked_limit(limit: float | None) -> float | None:
    if limit is not None and not PLAUSIBLE[0] <= limit <= PLAUSIBLE[1]:
        raise DriveLensError("A limit must be between 3 and 170 km/h (2 and 105 mph).")
    return limit
