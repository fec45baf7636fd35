"""Samples as Parquet, exactly as they were read: many recordings to a file, one row for each, with a checksum."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from drivelens.arrays import Floats, mask_of
from drivelens.errors import DriveLensError
from drivelens.recording import Fixes, Recording, Sensor

FIX_FIELDS = ("time", "latitude", "longitude", "speed", "accuracy", "heading")
SENSORS = ("accel", "gyro", "mag")
COLUMNS = (
    *(f"fix_{name}" for name in FIX_FIELDS),
    *(f"{sensor}_{part}" for sensor in SENSORS for part in ("time", "xyz")),
    "device_id",
)
SAMPLES_PER_FILE = 250_000  # opening one trip reads its whole file, and deleting one rewrites it
FILES_KEPT = 8  # by a reader, since trips that are read together mostly lie together
SIMULATOR = "simulator"  # in place of a file's name, for the sample fleet: the row is a position in its plan
CHECKSUM = b"drivelens.crc32"
UNREADABLE = -1  # the checksum of a first-format file that was already damaged when its store was upgraded

_NOTHING = np.empty(0)


class Place(NamedTuple):
    """The samples of one row from one moment, and up to but not including another."""

    sample_file: str
    sample_row: int
    from_at: float = -math.inf
    until_at: float = math.inf
    file_checksum: int | None = None  # only for samples of the first format, whose files hold none of their own


class DamagedSamples(DriveLensError):
    """A sample file is missing, or is not what was written."""


def path_of(folder: Path, name: str) -> Path:
    return folder / name[:2] / f"{name}.parquet"


def clocks_of(recording: Recording) -> list[Floats]:
    """The times of its fixes and of each sensor that it has."""
    return [recording.fixes.time, *(sensor.time for name in SENSORS if (sensor := getattr(recording, name)))]


def sample_count(recording: Recording) -> int:
    return sum(map(len, clocks_of(recording)))


def samples_in(recording: Recording, windows: Sequence[tuple[float, float]]) -> Recording:
    """Only the samples in these windows, each a `from_at` and an `until_at`. What lies wholly inside is not copied."""
    edges = np.array(windows, float).reshape(-1, 2) - recording.origin.timestamp()

    def inside(time: Floats) -> np.ndarray | slice:
        firsts, stops = time.searchsorted(edges.T)
        if len(edges) != 1:
            return np.flatnonzero(mask_of(firsts, stops, len(time)))
        return slice(None) if stops[0] - firsts[0] == len(time) else np.arange(firsts[0], stops[0])

    accel, gyro, mag = (
        Sensor(time, sensor.xyz[rows]) if sensor and len(time := sensor.time[rows := inside(sensor.time)]) else None
        for sensor in (recording.accel, recording.gyro, recording.mag)
    )
    return replace(recording, fixes=recording.fixes[inside(recording.fixes.time)], accel=accel, gyro=gyro, mag=mag)


def tables_of(recordings: Sequence[Recording]) -> Iterator[pa.Table]:
    """The recordings in their order, a file's worth at a time."""
    first = samples = 0
    for index, recording in enumerate(recordings, start=1):
        samples += sample_count(recording)
        if samples >= SAMPLES_PER_FILE or index == len(recordings):
            yield _table_of(recordings[first:index])
            first, samples = index, 0


def _table_of(recordings: Sequence[Recording | None]) -> pa.Table:
    columns = {"origin": pa.array([one and one.origin for one in recordings], pa.timestamp("us", "UTC"))}
    for name, arrays in zip(COLUMNS, zip(*map(_arrays_of, recordings), strict=True), strict=True):
        values = np.concatenate(arrays, dtype=float)
        if name in COLUMNS[:2] or not np.isnan(values).all():  # what no recording gives takes no room
            columns[name] = pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, arrays)]), values)
    return pa.table(columns)


def _arrays_of(recording: Recording | None) -> list[Floats]:
    if recording is None:
        return [_NOTHING] * len(COLUMNS)
    arrays = [getattr(recording.fixes, name) for name in FIX_FIELDS]
    for sensor in (recording.accel, recording.gyro, recording.mag):
        arrays += (sensor.time, sensor.xyz.ravel()) if sensor else (_NOTHING, _NOTHING)
    return [*arrays, _NOTHING if recording.device_id is None else np.array([recording.device_id], float)]


def write_table(table: pa.Table, path: Path) -> None:
    """Parquet's own checksums cover its pages. Ours also covers the layout that says what those pages are."""
    table = table.replace_schema_metadata({CHECKSUM: _checksum(table)})
    options = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    pq.write_table(table, path, compression="zstd", **options)


def _checksum(table: pa.Table) -> bytes:
    crc = zlib.crc32(
        repr((table.column_names, table["origin"].type, table["origin"].cast(pa.int64()).to_pylist())).encode()
    )
    for column in table.columns[1:]:
        for lists in column.chunks:
            crc = zlib.crc32(lists.flatten().to_numpy(), crc)
        crc = zlib.crc32(np.concatenate([np.diff(lists.offsets) for lists in column.chunks], dtype="<i8").data, crc)
    return str(crc).encode()


def read_table(path: Path, file_checksum: int | None = None) -> pa.Table:
    """Only if it is what was written. A file that cannot be opened for another cause raises an OSError."""
    try:
        content = path.read_bytes()
    except FileNotFoundError as error:
        raise DamagedSamples(f"The sample file {path.name} is missing. Run `drivelens check`.") from error
    try:
        table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read(use_threads=False)
        if zlib.crc32(content) == file_checksum or (table.schema.metadata or {})[CHECKSUM] == _checksum(table):
            return table
    except (OSError, pa.ArrowException, LookupError, ValueError, AttributeError):
        pass
    raise DamagedSamples(f"The sample file {path.name} is damaged. Run `drivelens check`.")


def recording_in(table: pa.Table, row: int) -> Recording | None:
    """None if it was deleted. Its arrays are read-only views of the table."""
    if (origin := table["origin"][row].as_py()) is None:
        return None
    arrays = {name: table[name][row].values.to_numpy() for name in table.column_names[1:]}
    unknown = np.full(len(arrays["fix_time"]), np.nan)
    accel, gyro, mag = (
        Sensor(time, arrays[f"{name}_xyz"].reshape(-1, 3))
        if len(time := arrays.get(f"{name}_time", _NOTHING))
        else None
        for name in SENSORS
    )
    fixes = Fixes(*(arrays.get(f"fix_{name}", unknown) for name in FIX_FIELDS))
    return Recording(origin, fixes, accel, gyro, mag, device_id=next(map(int, arrays.get("device_id", ())), None))


def without_dead_samples(table: pa.Table, alive: Mapping[int, Sequence[tuple[float, float]]]) -> pa.Table | None:
    """Given each row's living windows. Dead rows are emptied, so the others keep their numbers. None if all lives."""
    before = [recording_in(table, row) for row in range(table.num_rows)]
    after = [samples_in(one, alive[row]) if one and row in alive else None for row, one in enumerate(before)]
    unchanged = sum(map(sample_count, filter(None, after))) == sum(map(sample_count, filter(None, before)))
    return None if unchanged else _table_of(after)


class SampleReader:
    def __init__(self, folder: Path) -> None:
        self._table = lru_cache(FILES_KEPT)(lambda name, checksum: read_table(path_of(folder, name), checksum))
        self._row = lru_cache(FILES_KEPT)(lambda name, checksum, row: recording_in(self._table(name, checksum), row))
        self._sound = {SIMULATOR: True}

    def read(self, place: Place, around_s: float = 0.0) -> Recording:
        """With `around_s`, also what its row holds of that time before and after."""
        recording = self._row(place.sample_file, place.file_checksum, place.sample_row)
        found = recording and samples_in(recording, [(place.from_at - around_s, place.until_at + around_s)])
        if not found or not sample_count(found):
            raise DriveLensError("A trip was deleted while it was being read. Try again.")
        return found

    def is_sound(self, place: Place) -> bool:
        if place.sample_file not in self._sound:
            try:
                self._table(place.sample_file, place.file_checksum)
                self._sound[place.sample_file] = True
            except DamagedSamples:
                self._sound[place.sample_file] = False
        return self._sound[place.sample_file]
