"""A trip log in, recordings out."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np

from drivelens.arrays import compact
from drivelens.batch import slices_of
from drivelens.errors import DriveLensError
from drivelens.ingest.context import Reading
from drivelens.ingest.formats.sources import sheets_of
from drivelens.ingest.logs.devices import Folder
from drivelens.ingest.logs.sheet_log import Log, log_columns, read_log
from drivelens.ingest.logs.streams import Stream
from drivelens.ingest.options import ReadOptions
from drivelens.ingest.receipt import ReadResult
from drivelens.ingest.tables.apps import TABLE
from drivelens.ingest.tables.coordinates import with_coordinates
from drivelens.ingest.time.corrections import assumed_day_s
from drivelens.ingest.zones import wall_to_utc, zone_named, zone_of_track
from drivelens.recording import NO_FIXES, Fixes, Recording, Sensor
from drivelens.spans import Span
from drivelens.units import DAY_S

SENSOR_NAMES = {"fixes": "GPS", "accel": "accelerometer", "gyro": "gyroscope", "mag": "magnetometer"}
MAX_WAIT_S = 3600.0  # a first row longer than this before the first usable sample is a stray one
SECOND_DIGITS = 6  # the same moment, spelled in two ways, differs in later ones


def read_recordings(path: Path, options: ReadOptions) -> ReadResult:
    reading = Reading.of(path, options)
    with np.errstate(all="ignore"):  # damaged cells overflow before they are dropped
        folders = _read_folders(path, reading)
        if not any(name != "label" for folder in folders for log in folder.logs for name in log.streams):
            raise _nothing_usable(reading)
        logs = [log for folder in folders for log in folder.devices(reading)]
    _describe(logs, reading)
    logs = [log for log in logs if log.streams.keys() - {"label"}]
    spans = [(_first_s(log), _shift_s(log, reading)) for log in logs]
    origin_s = min((first + shift for first, shift in spans), default=0.0)
    origin = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=origin_s)
    timed = [
        each for log, (_, shift) in zip(logs, spans, strict=True) for each in _recordings(log, origin, origin_s - shift)
    ]
    return ReadResult([recording for _, recording in sorted(timed, key=lambda each: each[0])], reading.receipt)


def _read_folders(path: Path, reading: Reading) -> list[Folder]:
    folders: defaultdict[PurePosixPath, Folder] = defaultdict(Folder)
    passed_over: list[tuple[int, str, DriveLensError]] = []
    last_resorts = []
    for sheet in sheets_of(path, reading):
        within, parent = sheet.within(reading), sheet.path.parent
        folder = folders[parent.parent if parent.name == "meta" else parent]  # where phyphox keeps its clock
        if folder.take_metadata(sheet, within):
            continue
        try:
            sheet = with_coordinates(sheet, within)
            within = sheet.within(reading)
            columns = log_columns(sheet, within)
        except DriveLensError as problem:
            passed_over.append((len(sheet.header), "" if sheet.format.sensor_files else sheet.path.name, problem))
            continue
        if sheet.path.stem == sheet.format.last_resort:
            last_resorts.append((folder, partial(read_log, sheet, columns, within)))
        else:
            folder.logs.append(read_log(sheet, columns, within))
    for folder, read in last_resorts:
        if not any({"accel", "gravity"} & log.streams.keys() for log in folder.logs):
            folder.logs.append(read())
    if not any(folder.logs for folder in folders.values()):
        raise max(passed_over, key=lambda each: each[0])[2] if passed_over else reading.refusal("holds no trip log")
    if names := [name for width, name, _ in passed_over if name and width > 2]:
        reading.note(
            f"These files were skipped, because they have no times, or no positions or motion: {', '.join(names[:10])}."
        )
    return list(folders.values())


def _nothing_usable(reading: Reading) -> DriveLensError:
    if not reading.receipt.rows:
        return reading.refusal("has a header but no rows")
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in reading.receipt.dropped.items())
    return reading.refusal(f"has no row with a time and a usable position or reading{reasons and f' ({reasons})'}")


def _describe(logs: list[Log], reading: Reading) -> None:
    formats = dict.fromkeys(log.format.name for log in logs if log.format is not TABLE)
    reading.receipt.format = ", ".join(formats) or TABLE.name
    for name, sensor in SENSOR_NAMES.items():
        longest = max((log.streams[name] for log in logs if name in log.streams), key=len, default=None)
        if longest and (step_s := longest.step_s()) > 0:
            reading.receipt.sample_rate_hz[sensor] = float(f"{1 / step_s:.3g}")


def _first_s(log: Log) -> float:
    first_sample_s = min(stream.time.min() for name, stream in log.streams.items() if name != "label")
    return float(log.first_row_s if 0 < first_sample_s - log.first_row_s < MAX_WAIT_S else first_sample_s)


def _shift_s(log: Log, reading: Reading) -> float:
    """A log with no clock time is put at noon, so that it falls on its date wherever it is shown."""
    if not log.relative:
        return 0.0
    noon = np.array([assumed_day_s(reading) + DAY_S / 2])
    zone = zone_of_track(*log.streams["fixes"].values[:2]) if "fixes" in log.streams else None
    zone = zone_named(reading.options.zone) if reading.options.zone else zone
    return float((wall_to_utc(noon, np.zeros(1, np.int64), zone) if zone else noon)[0]) - _first_s(log)


def _recordings(log: Log, origin: datetime, zero_s: float) -> Iterator[tuple[float, Recording]]:
    """Each with its start. There may be a hundred thousand, so each is only slices of the log's arrays."""
    streams = {name: _on_the_clock(log.streams.pop(name), zero_s) for name in list(log.streams)}
    rows = {name: slices_of(stream.group, len(log.keys)) for name, stream in streams.items()}
    all_fixes = _fixes_of(streams.pop("fixes")) if "fixes" in streams else None
    for group, (vehicle, driver, trip_id) in enumerate(log.keys):
        fixes = all_fixes[rows["fixes"][group]] if all_fixes else NO_FIXES
        own = {name: part for name, stream in streams.items() if len(part := stream[rows[name][group]]) > 1}
        labels = _spans(own.pop("label"), log.labels) if "label" in own else ()
        if starts := [time.item(0) for time in (fixes.time, *(part.time for part in own.values())) if len(time)]:
            accel, gyro, mag = (
                Sensor(own[n].time, own[n].values.T) if n in own else None for n in ("accel", "gyro", "mag")
            )
            recording = Recording(
                origin, fixes or NO_FIXES, accel, gyro, mag, not log.dated, vehicle, driver, trip_id, labels
            )
            yield min(starts), recording


def _on_the_clock(stream: Stream, zero_s: float) -> Stream:
    stream = Stream(stream.group, np.round(stream.time - zero_s, SECOND_DIGITS), stream.values)
    if (merged := (stream.time[1:] <= stream.time[:-1]) & stream.follows()).any():
        return stream[np.flatnonzero(np.r_[True, ~merged])]
    return stream


def _fixes_of(stream: Stream) -> Fixes:
    """Most logs give only some of the columns, and the others should take no memory."""
    return Fixes(stream.time, *(compact(column.copy()) for column in stream.values))


def _spans(labels: Stream, kinds: list[str]) -> tuple[Span, ...]:
    time, codes = labels.time, labels.values[0].astype(int)
    edges = [0, *(np.flatnonzero(np.diff(codes)) + 1).tolist(), len(codes)]
    return tuple(Span(kinds[codes[a]], float(time[a]), float(time[b - 1])) for a, b in pairwise(edges) if codes[a] >= 0)
