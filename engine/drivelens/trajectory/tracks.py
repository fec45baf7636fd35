"""Users' tracks: a table with a row per fix, cut into one `Fixes` per track."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from drivelens.arrays import Bools, Ints
from drivelens.errors import DriveLensError
from drivelens.ingest import NO_OPTIONS, ReadOptions
from drivelens.ingest.research_data import read_table
from drivelens.paths import BUNDLE
from drivelens.recording import Fixes

SAMPLE_PATH = BUNDLE / "sample_data" / "labelled" / "trajectory" / "travel_modes.csv.gz"
OWNERS = {"driver_id": "driver", "vehicle_id": "vehicle"}  # columns by which folds are kept apart, the better first
MIN_FIXES = 3  # the fewest that show a turn and a change of speed

_TEXT = ("trajectory_id", "trip_id", "label", *OWNERS)
_NAMING = ("trajectory_id", "trip_id", "vehicle_id", "driver_id")  # the first of these in a file tells its tracks apart


@dataclass(frozen=True)
class Tracks:
    fixes: list[Fixes]  # times are in epoch seconds
    about: pd.DataFrame  # a row per track: trajectory_id, label, driver_id and vehicle_id, missing where not given

    def __len__(self) -> int:
        return len(self.fixes)

    def __getitem__(self, keep: Bools | Ints) -> "Tracks":
        rows = np.arange(len(self))[keep]
        return Tracks([self.fixes[row] for row in rows], self.about.iloc[rows].reset_index(drop=True))

    @property
    def long_enough(self) -> Bools:
        return np.array([len(track) >= MIN_FIXES for track in self.fixes], bool)

    def to_table(self) -> pd.DataFrame:
        """The inverse of `tracks_of`."""
        time, latitude, longitude = np.hstack([[each.time, each.latitude, each.longitude] for each in self.fixes])
        rows = self.about.loc[self.about.index.repeat([len(track) for track in self.fixes])]
        return rows.assign(time=pd.to_datetime(time, unit="s", utc=True), latitude=latitude, longitude=longitude)


def read_tracks(paths: Sequence[Path], reading: ReadOptions = NO_OPTIONS) -> Tracks:
    """Tracks never join across files. Where two files use the same id, each id gets its file's name in front."""
    parts = [tracks_of(_table_of(path, reading), path.name) for path in paths]
    about = pd.concat([part.about for part in parts], ignore_index=True)
    if about["trajectory_id"].duplicated().any():
        files = np.repeat([f"{path.name}: " for path in paths], [len(part) for part in parts])
        about["trajectory_id"] = files + about["trajectory_id"]
    about["label"] = about["label"].groupby(about["label"].str.casefold()).transform("first")
    return Tracks([track for part in parts for track in part.fixes], about)


def tracks_of(table: pd.DataFrame, name: str = "The table") -> Tracks:
    """From columns `time`, `latitude` and `longitude`, and any of the others. Rows may come in any order."""
    table = table.reindex(columns=[*_TEXT, "time", "latitude", "longitude"]).astype(dict.fromkeys(_TEXT, "str"))
    placed = table[["time", "latitude", "longitude"]].notna().all(axis=1)
    if not placed.any():
        raise DriveLensError(f"{name} has no row with a time, a latitude and a longitude.")
    naming = next((column for column in _NAMING if table[column].notna().any()), None)
    table["trajectory_id"] = table[naming] if naming else name
    if (unnamed := (placed & table["trajectory_id"].isna()).sum()) > 0:
        raise DriveLensError(f"{name} has no {naming} on {unnamed:,} of its rows: fill it in on every row.")
    table = table[table["trajectory_id"].notna()]
    _refuse_two_labels(table, name)
    about = table.groupby("trajectory_id", sort=False)[["label", *OWNERS]].first().reset_index()
    return Tracks(_cut(table.assign(track=pd.factorize(table["trajectory_id"])[0])[placed], len(about)), about)


def _table_of(path: Path, reading: ReadOptions) -> pd.DataFrame:
    return read_table(path, reading, text=_TEXT, numbers=["latitude", "longitude"], times=["time"], optional=_TEXT)


def _refuse_two_labels(table: pd.DataFrame, name: str) -> None:
    pairs = table[["trajectory_id", "label"]].dropna().drop_duplicates()
    if (again := pairs["trajectory_id"].duplicated()).any():
        track = pairs.loc[again, "trajectory_id"].iloc[0]
        first, second, *_ = pairs.loc[pairs["trajectory_id"] == track, "label"]
        raise DriveLensError(
            f'Track "{track}" in {name} has two labels, "{first}" and "{second}": give it one, or split it in two.'
        )


def _cut(table: pd.DataFrame, count: int) -> list[Fixes]:
    """Of several fixes at one moment, the first stays."""
    since_epoch = pd.to_datetime(table["time"], utc=True) - pd.Timestamp(0, tz="UTC")
    track, seconds = table["track"].to_numpy(), np.asarray(since_epoch.dt.total_seconds(), np.float64)
    order = np.lexsort((seconds, track))
    track, seconds = track[order], seconds[order]
    fresh = np.r_[True, (np.diff(track) > 0) | (np.diff(seconds) > 0)]
    latitude, longitude = (table[name].to_numpy(float)[order[fresh]] for name in ("latitude", "longitude"))
    fixes = Fixes(seconds[fresh], latitude, longitude, np.full(len(latitude), np.nan))
    edges = np.searchsorted(track[fresh], np.arange(count + 1)).tolist()
    return [fixes[start:stop] for start, stop in pairwise(edges)]
