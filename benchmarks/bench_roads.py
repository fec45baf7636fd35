"""Building a country's roads, and matching beside Valhalla in processor seconds.

DRIVELENS_VALHALLA_PYTHON names a Python 3.12 that has pyvalhalla. DRIVELENS_REAL_DATA adds the real tracks and taxis.
"""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import osmium
import pandas as pd

from benchmarks.timing import DRIVELENS, Result, run_process
from drivelens.paths import data_home
from drivelens.pipeline import read_trips
from drivelens.recording import Fixes
from drivelens.roads.atlas import Atlas, atlas_of
from drivelens.services import open_store
from drivelens.services.maps.roads import atlas_of_store

CITY, COUNTRY = 30, 726  # junctions along a side; the country has ten million nodes
BLOCK, NODES_PER_BLOCK = 0.003, 10  # degrees
CORNER = (10.0, 50.0)
TAXI_TRIPS_FOR_PEER = 300


def run() -> Iterator[Result]:
    data_home().mkdir(parents=True, exist_ok=True)
    yield from _country()
    if real := os.environ.get("DRIVELENS_REAL_DATA"):
        yield from _tracks(Path(real, "matching"))
        yield from _taxis(Path(real))


def _country() -> Iterator[Result]:
    city, country = _write_grid(CITY), _write_grid(COUNTRY)
    drives = [_drive(seed) for seed in range(50)]
    yield from _beside_valhalla(
        city, {f"simulated, every {step} s": [one[::step] for one in drives] for step in (1, 60)}
    )
    seconds, peak_mb = run_process(DRIVELENS, "roads", "add", country)
    atlas = atlas_of_store(open_store())
    note = f"{atlas.region_files[0].stat().st_size / 1e6:,.0f} MB on disk"
    yield Result("`drivelens roads add`: 10 million simulated road nodes", seconds, peak_mb=peak_mb, note=note)
    with atlas_of(city) as small:
        yield Result("Match 50 trips in that country", _seconds(atlas, drives), "in a city", _seconds(small, drives))


def _tracks(folder: Path) -> Iterator[Result]:
    columns = ["time", "latitude", "longitude"]
    tables = (
        rows[columns].to_numpy().T.copy() for _, rows in pd.read_parquet(folder / "fixes.parquet").groupby("trip_id")
    )
    tracks = [Fixes(at, latitude, longitude, at * np.nan) for at, latitude, longitude in tables]
    sets = {f"real tracks, every {step} s": [track[::step] for track in tracks] for step in (1, 60)}
    yield from _beside_valhalla(folder / "map.osm.pbf", sets)


def _taxis(real: Path) -> Iterator[Result]:
    extract, (trips, _) = real / "maps" / "san_francisco.osm.pbf", read_trips(real / "cabs" / "fixes.parquet")
    tracks = [trip.fixes for trip in trips]
    yield from _beside_valhalla(extract, {"real taxis, every minute": tracks[:: len(tracks) // TAXI_TRIPS_FOR_PEER]})
    with atlas_of(extract) as atlas:
        what = f"Match all the taxis' trips: {sum(map(len, tracks)):,} fixes"
        yield Result(what, _seconds(atlas, tracks, repeats=1), note="processor seconds")


def _beside_valhalla(extract: Path, sets: dict[str, list[Fixes]]) -> Iterator[Result]:
    theirs: list[tuple[float | None, int]] = [(None, 0)] * len(sets)
    if python := os.environ.get("DRIVELENS_VALHALLA_PYTHON"):
        files = [data_home() / f"tracks-{number}.json" for number in range(len(sets))]
        for file, tracks in zip(files, sets.values(), strict=True):
            tables = (pd.DataFrame({"time": one.time, "lat": one.latitude, "lon": one.longitude}) for one in tracks)
            file.write_text(json.dumps([table.dropna().to_dict("records") for table in tables]))
        theirs = json.loads(
            subprocess.check_output([python, Path(__file__).with_name("valhalla_side.py"), extract, *files])
        )
    with atlas_of(extract) as atlas:
        for (name, tracks), (peer_seconds, refused) in zip(sets.items(), theirs, strict=True):
            seconds, fixes = _seconds(atlas, tracks), sum(map(len, tracks))
            note = f"{fixes / seconds:,.0f} fixes a processor second" + f"; Valhalla refused {refused} tracks" * bool(
                refused
            )
            yield Result(f"Match {fixes:,} fixes: {name}", seconds, "Valhalla", peer_seconds, note=note)


def _seconds(atlas: Atlas, tracks: Sequence[Fixes], repeats: int = 2) -> float:
    timings = []
    for _ in range(repeats):
        began = time.process_time()
        for track in tracks:
            atlas.route_of(track)
        timings.append(time.process_time() - began)
    return min(timings)


def _drive(seed: int) -> Fixes:
    """Twenty minutes north and east through the city, with 4 m of GPS error."""
    rng = np.random.default_rng(seed)
    corners = np.cumsum(np.repeat(np.eye(2)[rng.permutation(18) % 2], 3, axis=0), axis=0)
    at = np.arange(1200.0)
    path = np.column_stack([np.interp(at, np.linspace(0, at[-1], len(corners)), axis) for axis in corners.T])
    longitude, latitude = (CORNER + path * BLOCK + rng.normal(0, 4e-5, path.shape)).T
    return Fixes(at, latitude, longitude, at * np.nan)


def _write_grid(side: int) -> Path:
    """A way for each side of each block. It is written as text, which osmium converts far quicker than objects."""
    text, span = data_home() / "grid.opl", (side - 1) * NODES_PER_BLOCK + 1
    unit = BLOCK / NODES_PER_BLOCK
    with text.open("w") as file:
        for y in range(span):
            xs = range(0, span, NODES_PER_BLOCK if y % NODES_PER_BLOCK else 1)
            file.writelines(
                f"n{y * span + x + 1} x{CORNER[0] + x * unit:.7f} y{CORNER[1] + y * unit:.7f}\n" for x in xs
            )
        number = 0
        for across, along in (span, 1), (1, span):
            for street, block in np.ndindex(side, side - 1):
                first, number = (street * across + block * along) * NODES_PER_BLOCK + 1, number + 1
                nodes = ",".join(f"n{first + step * along}" for step in range(NODES_PER_BLOCK + 1))
                kind = "residential" if street % 5 else "primary,maxspeed=60"
                file.write(f"w{number} Thighway={kind},name=S{across}-{street}-{block // 8} N{nodes}\n")
    with osmium.SimpleWriter(path := data_home() / f"grid-{side}.osm.pbf") as writer:
        osmium.apply(str(text), writer)
    text.unlink()
    return path
