"""The fleet's regions of roads: adding, replacing and removing them, and finding the one that its trips need."""

import re
import tempfile
import time
import uuid
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select

from drivelens.arrays import Floats
from drivelens.errors import DriveLensError
from drivelens.jobs.runner import Job, Workspace, start_job
from drivelens.progress import Progress, part_of, quietly
from drivelens.roads.atlas import Atlas
from drivelens.roads.region import Box, Summary
from drivelens.services.reanalysis import catch_up
from drivelens.services.staff.people import checked_name, name_key, require_row
from drivelens.store.atlas import (
    digest_of_region,
    lost_regions,
    note_change,
    regions_folder,
    remove_unused_regions,
    stored_atlas,
)
from drivelens.store.database import Store
from drivelens.store.routes import POINT
from drivelens.store.schema import corrections, passages, regions, routes, trips
from drivelens.store.viewer import Viewer, scorable

if TYPE_CHECKING:
    from drivelens.roads.geofabrik import Offer

JOB_KIND = "roads"
SAMPLE_TOWN = "Sample town (invented)"
TRIPS_ASKED_ABOUT = 1000  # the latest; enough to tell where a fleet works
POINTS_ASKED_ABOUT = 30  # of each
ROUTES_SHOWN, POINTS_SHOWN = 40, 300
SAME_PLACE = 0.002  # degrees: about 200 m

WITHOUT_ROADS = passages.c.west.is_not(None) & (passages.c.matched_m < trips.c.distance_m / 2) & ~trips.c.simulated


@dataclass(frozen=True)
class HeldRegion:
    id: int
    name: str
    summary: Summary
    added_at: float
    simulated: bool
    lost: bool  # its file is missing or cannot be opened


def atlas_of_store(store: Store) -> Atlas:
    """The roads are public, and a driver is held to the zones, so every viewer may read it."""
    return stored_atlas(store)


def list_regions(store: Store) -> list[HeldRegion]:
    lost = lost_regions(store)
    with store.reading() as connection:
        return [
            HeldRegion(row.id, row.name, Summary(**row.summary), row.added_at, row.simulated, row.name in lost)
            for row in connection.execute(select(regions).order_by(regions.c.name))
        ]


def region_name(file_name: str) -> str:
    """Andorra for andorra-latest.osm.pbf and for andorra-240101.osm.pbf, so that a newer file replaces the older."""
    stem = re.sub(r"-latest|-\d{6}| ?\(\d+\)|\.(osm|pbf|gz|bz2|xml)\b", "", file_name, flags=re.IGNORECASE)
    return re.sub("[-_]+", " ", stem).title() or "Roads"


def add_region(
    store: Store,
    viewer: Viewer,
    extract: Path,
    name: str | None = None,
    progress: Progress = quietly,
    simulated: bool = False,
) -> HeldRegion:
    """Replaces a region of the same name and place, once the new one is whole. The trips there then await analysis."""
    from drivelens.roads.building import build_region
    from drivelens.roads.matching import compile_matcher

    viewer.require_manager()
    name, file = checked_name(name or region_name(extract.name)), uuid.uuid4().hex
    regions_folder(store).mkdir(parents=True, exist_ok=True)
    (jobs := store.home / "jobs").mkdir(exist_ok=True)  # where what a killed build leaves is cleared away
    with tempfile.TemporaryDirectory(prefix=".roads-", dir=jobs) as scratch:
        built = Path(scratch, file)
        summary = build_region(extract, built, part_of(progress, 0, 0.95)).summary
        kept = summary.model_dump() | {"sha256": digest_of_region(built)}
        progress(0.95, "Preparing to match trips. The first time, this takes some seconds")
        compile_matcher(built)
        with store.writing() as connection:
            name = _make_room(connection, name, summary.box)
            built.replace(regions_folder(store) / file)
            row = {"name": name, "file": file, "summary": kept, "added_at": time.time()}
            connection.execute(insert(regions).values(**row, simulated=simulated))
            note_change(connection, [summary.box])
    remove_unused_regions(store)
    return next(region for region in list_regions(store) if region.name == name)


def _make_room(connection: Connection, name: str, box: Box) -> str:
    """Deletes the region that a new one replaces, and gives its name. One that lies elsewhere only shares the name."""
    held = {name_key(row.name): row for row in connection.execute(select(regions))}
    free, number = name, 1
    while (row := held.get(name_key(free))) and not _overlap(row.summary["box"], box):
        number += 1
        free = f"{name} {number}"
    if row:
        _delete_regions(connection, regions.c.id == row.id)
    return free


def _overlap(one: Box, other: Box) -> bool:
    return bool((np.maximum(one[:2], other[:2]) <= np.minimum(one[2:], other[2:])).all())


def add_sample_town(store: Store, viewer: Viewer) -> None:
    from drivelens.simulate.town_map import write_town

    with tempfile.TemporaryDirectory() as folder:
        add_region(store, viewer, write_town(Path(folder, "town.osm.pbf")), SAMPLE_TOWN, simulated=True)


def delete_sample_town(connection: Connection) -> None:
    from drivelens.simulate.town_map import FIRST_WAY

    _delete_regions(connection, regions.c.simulated)
    in_town = [row.id for row in connection.execute(select(corrections)) if min(row.ways)[0] >= FIRST_WAY]
    connection.execute(delete(corrections).where(corrections.c.id.in_(in_town)))


def remove_region(store: Store, viewer: Viewer, region_id: int) -> None:
    """Its trips lose their limits and names, and keep their reviews. Corrections stay, for when it is added again."""
    viewer.require_manager()
    with store.writing() as connection:
        require_row(connection, regions, region_id)
        _delete_regions(connection, regions.c.id == region_id)
    remove_unused_regions(store)


def _delete_regions(connection: Connection, which: ColumnElement[bool]) -> None:
    if gone := connection.scalars(delete(regions).where(which).returning(regions.c.summary)).all():
        note_change(connection, [summary["box"] for summary in gone])


def start_adding(
    store: Store, viewer: Viewer, file_name: str, content: bytes | memoryview, name: str | None = None
) -> Job:
    viewer.require_manager()
    name = checked_name(name or region_name(file_name))
    return start_job(store, viewer, JOB_KIND, f"Adding {name}", partial(_add_upload, name=name), [(file_name, content)])


def start_download(store: Store, viewer: Viewer, offer: "Offer") -> Job:
    viewer.require_manager()
    return start_job(store, viewer, JOB_KIND, f"Adding {offer.name}", partial(_add_download, offer=offer))


def trips_without_roads(store: Store, viewer: Viewer) -> int:
    """Those with positions that ran mostly where no roads are held."""
    query = select(func.count()).select_from(trips.join(passages)).where(scorable(viewer), WITHOUT_ROADS)
    with store.reading() as connection:
        return connection.execute(query).scalar_one()


def find_offers(store: Store, viewer: Viewer, trip_id: int | None = None) -> "tuple[list[Offer], int]":
    """Asks Geofabrik for regions that cover the trips without roads, or one trip. Also says how many trips that is."""
    from drivelens.roads.geofabrik import offers_for

    viewer.require_manager()
    query = select(routes.c.points).select_from(trips.join(passages).join(routes)).where(scorable(viewer))
    query = query.where(WITHOUT_ROADS if trip_id is None else trips.c.id == trip_id)
    if not (found := _latest_lines(store, query, TRIPS_ASKED_ABOUT)):
        raise DriveLensError("No trip needs a map. Import trips first, or upload a map.")
    thinned = [line[np.linspace(0, len(line) - 1, POINTS_ASKED_ABOUT).astype(int)] for line in found]
    return offers_for(thinned), len(found)


def recent_routes(store: Store, viewer: Viewer) -> list[list[list[float]]]:
    """Longitudes and latitudes of the latest trips, to draw zones by. No private trip is among them."""
    found = _latest_lines(store, select(routes.c.points).join_from(trips, routes).where(scorable(viewer)), ROUTES_SHOWN)
    return [line[:: len(line) // POINTS_SHOWN + 1].round(5).tolist() for line in found]


def _latest_lines(store: Store, query: Select[Any], count: int) -> list[Floats]:
    """Longitudes and latitudes, for a query of routes' points."""
    with store.reading() as connection:
        packed = connection.scalars(query.order_by(trips.c.started_at.desc()).limit(count))
        found = [np.frombuffer(points, POINT) for points in packed if points]
    return [np.column_stack([each["longitude"], each["latitude"]]).astype(float) for each in found]


def places_to_start(store: Store, recent: list[list[list[float]]]) -> dict[str, tuple[float, float]]:
    """Longitudes and latitudes by name: where many of those routes begin, each zone, and each region's middle."""
    places, atlas = {}, stored_atlas(store)
    if recent:
        starts = np.array([route[0] for route in recent])
        nearby = (np.abs(starts[:, None] - starts).max(axis=2) < SAME_PLACE).sum(axis=1)
        mapped = [bool(atlas.name_at(latitude, longitude)) for longitude, latitude in starts]  # so that streets show
        places["Where many trips begin"] = tuple(starts[np.lexsort((nearby, mapped))[-1]].tolist())
    boxes = [(zone.name, zone.box) for zone in atlas.zones.all] if atlas.zones else []
    for name, (west, south, east, north) in [*boxes, *((one.name, one.summary.box) for one in list_regions(store))]:
        places[name] = ((west + east) / 2, (south + north) / 2)
    return places


def _add_upload(workspace: Workspace, name: str) -> dict[str, Any]:
    return _add(workspace, workspace.uploads[0], name, workspace.progress)


def _add_download(workspace: Workspace, offer: "Offer") -> dict[str, Any]:
    from drivelens.roads.geofabrik import download

    (folder := workspace.folder / "uploads").mkdir(exist_ok=True)  # which is deleted however the job ends
    extract = download(offer, folder, part_of(workspace.progress, 0, 0.5))
    return _add(workspace, extract, offer.name, part_of(workspace.progress, 0.5, 1))


def _add(workspace: Workspace, extract: Path, name: str, progress: Progress) -> dict[str, Any]:
    region = add_region(workspace.store, workspace.viewer, extract, name, progress)
    catch_up(workspace.store)
    return {"name": region.name, "road_km": region.summary.road_km}
