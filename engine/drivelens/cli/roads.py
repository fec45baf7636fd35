"""`drivelens roads`: OpenStreetMap's roads and their speed limits."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drivelens.cli.reading import with_reading_options
from drivelens.cli.terminal import printable, progress_bar
from drivelens.errors import DriveLensError
from drivelens.files import replacing
from drivelens.ingest import ReadOptions

if TYPE_CHECKING:
    from drivelens.services.maps.roads import HeldRegion

roads = typer.Typer(help="Roads, street names and speed limits from OpenStreetMap.", no_args_is_help=True)


@roads.command()
def add(
    extract: Annotated[Path, typer.Argument(help="An OpenStreetMap extract, such as andorra.osm.pbf.")],
    name: Annotated[
        str | None, typer.Option(help="By default, the file's name. A region with the same name is replaced.")
    ] = None,
) -> None:
    """Add a region's roads, and check the stored trips there against its speed limits."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.maps.roads import add_region

    with progress_bar() as progress:
        region = add_region(open_store(), LOCAL_MANAGER, extract, name, progress)
    print(f"Added {_described(region)}.")
    _score_again()


@roads.command("list")
def list_held() -> None:
    """List the regions that have been added."""
    from drivelens.services import open_store
    from drivelens.services.maps.roads import list_regions

    print("\n".join(map(_described, list_regions(open_store()))) or "No roads yet: see `drivelens roads add`.")


@roads.command()
def remove(name: Annotated[str, typer.Argument(help="As `drivelens roads list` shows it.")]) -> None:
    """Remove a region. Its trips lose their speed limits and street names, and keep their reviews."""
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.maps.roads import list_regions, remove_region

    held = {region.name.casefold(): region.id for region in list_regions(open_store())}
    if name.casefold() not in held:
        raise DriveLensError(f"There is no region called “{name}”: see `drivelens roads list`.")
    remove_region(open_store(), LOCAL_MANAGER, held[name.casefold()])
    print(printable(f"“{name}” was removed."))
    _score_again()


def _described(region: "HeldRegion") -> str:
    road_km, posted_km = region.summary.road_km, region.summary.posted_km
    facts = f"{road_km:,.0f} km of roads, {posted_km / road_km:.0%} with a posted limit"
    return printable(f"{region.name}: {'its map is missing or damaged, so add it again' if region.lost else facts}")


def _score_again() -> None:
    from drivelens.services import LOCAL_MANAGER, open_store
    from drivelens.services.reanalysis import reanalyze

    with progress_bar() as progress:
        reanalyze(open_store(), LOCAL_MANAGER, progress, only_outdated=True)
    print("The stored trips are up to date.")


@roads.command()
@with_reading_options
def match(
    file: Annotated[Path, typer.Argument(help="A trip log in any supported format.")],
    extract: Annotated[Path, typer.Option("--map", help="An OpenStreetMap extract, such as andorra.osm.pbf.")],
    out: Annotated[Path, typer.Option(help="The GeoJSON file to write.")],
    reading: ReadOptions,
) -> None:
    """Write the roads that a file's trips took, with their names and limits. Stores nothing."""
    from drivelens.pipeline import read_trips
    from drivelens.roads.atlas import atlas_of
    from drivelens.roads.geojson import features_of
    from drivelens.roads.scenery import CREDIT

    trips, _ = read_trips(file, reading)
    features, matched = [], 0
    with progress_bar() as progress, atlas_of(extract, progress) as atlas:
        for number, trip in enumerate(trips, 1):
            if (route := atlas.route_of(trip.fixes)) and route.on_roads_m:
                features += list(features_of(route, trip.trip_id or str(number)))
                matched += 1
    if not matched:
        raise DriveLensError(f"No trip in {file.name} runs on the roads of {extract.name}.")
    with replacing(out) as draft:
        collection = {"type": "FeatureCollection", "attribution": CREDIT, "features": features}
        draft.write_text(json.dumps(collection), encoding="utf-8")
    print(f"Matched {matched:,} of {len(trips):,} trips.")
