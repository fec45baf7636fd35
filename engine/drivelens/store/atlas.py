"""The store's atlas: its regions' files, zones and corrections, and the trips that a change to them outdates."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, func, select, update

from drivelens.arrays import Floats
from drivelens.errors import DriveLensError
from drivelens.roads.atlas import NO_ATLAS, Atlas
from drivelens.roads.region import Box, Region
from drivelens.store.database import Store, batches
from drivelens.store.passages import touching
from drivelens.store.schema import corrections, passages, regions, trips, zones
from drivelens.store.settings import read_setting, write_setting

EDITION = "atlas_edition"  # a setting that is renewed by every change to the atlas
OUTDATED = {"analysis_version": -func.abs(trips.c.analysis_version)}  # still tells which version cut the trip


def regions_folder(store: Store) -> Path:
    """Named like the folder of samples, so that another database with the same data folder cannot tidy it away."""
    return store.home / "roads" / store.samples.name


def region_files(store: Store, connection: Connection) -> tuple[Path, ...]:
    """Newest first."""
    names = connection.scalars(select(regions.c.file).order_by(regions.c.id.desc()))
    return tuple(regions_folder(store) / Path(name).name for name in names)


def digest_of_region(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged_regions(store: Store, connection: Connection) -> dict[str, str]:
    """The names of those that are missing or have changed, by file."""
    files = ((row, regions_folder(store) / row.file) for row in connection.execute(select(regions)))
    return {
        row.file: row.name
        for row, path in files
        if not path.exists() or digest_of_region(path) != row.summary.get("sha256")
    }


def stored_atlas(store: Store) -> Atlas:
    """If a region's file cannot be opened, the rest make an edition of their own.

    New trips are then still stored, and await another analysis as after any change of roads.
    """
    with store.reading() as connection:
        edition = edition_of(connection)
    atlas = _atlas(store, edition) if edition else NO_ATLAS
    usable = tuple(filter(_opens, atlas.region_files))
    if usable == atlas.region_files:
        return atlas
    return replace(atlas, region_files=usable, edition=f"{edition}-{len(usable)}")


def lost_regions(store: Store) -> list[str]:
    """The names of those whose files cannot be opened."""
    with store.reading() as connection:
        return [row.name for row in connection.execute(select(regions)) if not _opens(regions_folder(store) / row.file)]


def _opens(path: Path) -> bool:
    try:
        Region(path)
    except DriveLensError:
        return False
    return True


def edition_of(connection: Connection) -> str:
    return str(read_setting(connection, EDITION, ""))


@lru_cache(maxsize=2)
def _atlas(store: Store, edition: str) -> Atlas:
    with store.reading() as connection:
        paths = region_files(store, connection)
        areas = connection.execute(select(zones.c.name, zones.c.outline, zones.c.speed_limit)).all()
        changes = connection.execute(select(corrections.c.ways, corrections.c.speed_limit).order_by(corrections.c.id))
        limits: dict[int, Floats] = {}
        for ways, limit in changes:  # each way comes with which of its four limits were corrected
            limits |= {way: np.where(which, limit, limits.get(way, np.nan)) for way, which in ways}
    if not areas:
        return Atlas(paths, None, limits, edition)
    import shapely

    from drivelens.roads.zones import Zone, Zones

    return Atlas(
        paths, Zones([Zone(name, shapely.from_wkb(wkb), limit) for name, wkb, limit in areas]), limits, edition
    )


def note_change(connection: Connection, boxes: Sequence[Box] = (), trip_ids: Sequence[int] = ()) -> None:
    """In the transaction that changes the atlas. Those trips, and any that touch those boxes, await analysis."""
    write_setting(connection, EDITION, secrets.token_hex(8))
    for box in boxes:
        connection.execute(
            update(trips).where(trips.c.id.in_(select(passages.c.trip_id).where(touching(box)))).values(OUTDATED)
        )
    outdate(connection, trip_ids)


def outdate_in_zones(connection: Connection) -> None:
    """For trips that were analysed without the store's zones."""
    if outlines := connection.scalars(select(zones.c.outline)).all():
        import shapely

        note_change(connection, shapely.bounds(shapely.from_wkb(outlines)).tolist())


def outdate(connection: Connection, trip_ids: Sequence[int]) -> None:
    for batch in batches(trip_ids):
        connection.execute(update(trips).where(trips.c.id.in_(batch)).values(OUTDATED))


def remove_unused_regions(store: Store) -> None:
    """A file is put in place during its writer's turn, so during this turn each is either listed or left over."""
    with store.writing(changes=False) as connection:
        used = region_files(store, connection)
        for path in regions_folder(store).glob("*"):
            if path not in used:
                with suppress(PermissionError):  # Windows keeps a file that is mapped; a later change removes it
                    path.unlink()
