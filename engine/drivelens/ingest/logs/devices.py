"""Apps write a sheet for each sensor, and more for metadata. Those of one folder or workbook are one device's log."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from drivelens.arrays import Floats
from drivelens.ingest.context import Reading
from drivelens.ingest.logs.fixes import one_per_time
from drivelens.ingest.logs.physics import check_against_route, with_gravity
from drivelens.ingest.logs.sheet_log import Log
from drivelens.ingest.logs.streams import Stream, in_order, rising
from drivelens.ingest.named_table import Table
from drivelens.ingest.tables.apps import PHYPHOX, SENSOR_LOGGER, TABLE
from drivelens.ingest.tables.columns import find_columns
from drivelens.ingest.tables.sheet import Sheet
from drivelens.ingest.tables.vocabulary import key

MIN_SHARED_FIXES = 5
MAX_ACCELERATION = 500.0  # m/s²; beyond any phone's range, so a damaged cell
NO_GRAVITY = (
    "The acceleration was not used: the app removed gravity from it, which also removes most braking and turning. "
    "Next time, record the accelerometer with gravity (with g), not linear acceleration."
)


@dataclass
class Folder:
    logs: list[Log] = field(default_factory=list)
    accel_sign: int | None = None  # from Sensor Logger's metadata
    starts: tuple[Floats, Floats] | None = None  # from phyphox's: each start, on its own clock and since 1970

    def take_metadata(self, sheet: Sheet, reading: Reading) -> bool:
        """Whether the sheet was metadata."""
        first = dict(zip(map(key, sheet.header), [*sheet.preview, ()][0], strict=False))
        if "platform" in first and {"appversion", "recordingtime"} & first.keys():
            standardised = key(first.get("standardisation", "")) == "true"
            self.accel_sign = -1 if key(first["platform"]) == "ios" and not standardised else 1
        elif {"event", "experimenttime", "systemtime"} <= first.keys():
            names = ["event", "experiment_time", "system_time"]
            table = Table.load(sheet, find_columns(sheet, names, reading), {"event": "text"}, reading)
            started, (own, _), (epoch, _) = table.says("event", "start"), *map(table.numbers, names[1:])
            started &= (np.abs(own) < 1e8) & (epoch > 1e9) & (epoch < 4e9)
            self.starts = (np.sort(own[started]), np.sort(epoch[started])) if started.any() else None
        else:
            return False
        return True

    def devices(self, reading: Reading) -> list[Log]:
        logs = [log for log in self.logs if log.streams]
        own_files = {key(file) for file in SENSOR_LOGGER.sensor_files}
        if any(log.format is SENSOR_LOGGER and key(log.path.stem) in own_files for log in logs):  # not a watch's too
            logs = [log for log in logs if log.format is not SENSOR_LOGGER or key(log.path.stem) in own_files]
        files: dict[object, list[Log]] = {}
        for log in logs:
            files.setdefault((log.path, log.relative), []).append(log)
        logs = [_joined(parts, reading) for parts in files.values()]
        if self.starts or self.accel_sign:  # metadata says that this is one device, so one sheet of a sensor will do
            for earlier, later in combinations(sorted(logs, key=_felt, reverse=True), 2):
                later.streams = {name: each for name, each in later.streams.items() if name not in earlier.streams}
        streams = Counter(name for log in logs for name in log.streams)
        if len({log.relative for log in logs}) == 1 and max(streams.values()) == 1:
            logs = [_joined(logs, reading)]
        elif len(logs) > 1:
            logs = [_joined(parts, reading) for parts in _by_device(logs)]
        for log in logs:
            if self.starts and log.relative:
                _set_clock(log, *self.starts, reading)
            _check_sensors(log, self.accel_sign or log.format.accel_sign, reading)
        return logs


def _felt(log: Log) -> float:
    """Of two accelerometers, the one that feels more has kept gravity."""
    return float(np.abs(log.streams["accel"].values[:, :1000]).mean()) if "accel" in log.streams else 0.0


def _by_device(logs: list[Log]) -> list[list[Log]]:
    """Logs that name their vehicles belong together, as do those that were in one place at the very same second."""
    marks = [np.empty(0, np.int64)] * len(logs)
    for place, log in enumerate(logs):
        if "fixes" in log.streams and not log.relative:
            time, (latitude, longitude) = log.streams["fixes"].time, log.streams["fixes"].values[:2]
            whole = np.round([time, latitude * 1e5, longitude * 1e5])[:, ~np.isnan(latitude)].astype(np.int64)
            marks[place] = whole[0] << 32 ^ whole[1] << 16 ^ whole[2]
    owner = np.repeat(np.arange(len(logs)), [len(each) for each in marks])
    _, first, same = np.unique(np.concatenate(marks), return_index=True, return_inverse=True)
    pairs, shared = np.unique(owner[first][same] * len(logs) + owner, return_counts=True)
    device = np.arange(len(logs))
    named = [not log.relative and all(vehicle for vehicle, _, _ in log.keys) for log in logs]
    device[named] = np.argmax(named)
    for earlier, later in zip(*np.divmod(pairs[shared >= MIN_SHARED_FIXES], len(logs)), strict=True):
        device[device == device[later]] = device[earlier]
    return [[logs[place] for place in np.flatnonzero(device == each)] for each in np.unique(device)]


def _joined(logs: list[Log], reading: Reading) -> Log:
    if len(logs) == 1:
        return logs[0]
    known = next((log.format for log in logs if log.format is not TABLE), TABLE)
    keys = list(dict.fromkeys(each for log in logs for each in log.keys))
    places = {each: place for place, each in enumerate(keys)}
    labels = list(dict.fromkeys(label for log in logs for label in log.labels))
    joined = Log(logs[0].path, known, keys, logs[0].relative, all(log.dated for log in logs), labels=labels)
    joined.first_row_s = min(log.first_row_s for log in logs)
    parts: dict[str, list[Stream]] = {}
    for log in logs:
        joined.units |= {name: unit for name, unit in log.units.items() if name in log.streams}
        for name, stream in log.streams.items():
            if name == "label":
                codes = np.array([*map(labels.index, log.labels), -1.0])
                stream = replace(stream, values=codes[stream.values.astype(int)])
            groups = np.array([places[each] for each in log.keys])
            parts.setdefault(name, []).append(replace(stream, group=groups[stream.group]))
    for name, each in parts.items():
        if len(each) == len(keys) == 1:
            joined.streams[name] = each[0]
            continue
        stream = Stream(*(np.hstack([getattr(part, of) for part in each]) for of in ("group", "time", "values")))
        if name == "fixes":
            joined.streams[name] = one_per_time(stream, reading)
        else:
            joined.streams[name] = in_order(stream)[0] if name == "label" else rising(stream, None, reading)
    return joined


def _set_clock(log: Log, own_starts: Floats, epoch_starts: Floats, reading: Reading) -> None:
    """phyphox's clock stands still while the experiment is paused."""
    ahead = np.maximum.accumulate(epoch_starts - own_starts)
    for name, stream in log.streams.items():
        run = np.maximum(np.searchsorted(own_starts, stream.time, "right") - 1, 0)
        log.streams[name] = replace(stream, time=stream.time + ahead[run])
    log.first_row_s += ahead[0]
    log.format, log.relative, log.dated = PHYPHOX, False, True
    reading.receipt.time_zone = "UTC"


def _check_sensors(log: Log, accel_sign: int | None, reading: Reading) -> None:
    streams = log.streams
    whole, linear, gravity = (streams.pop(name, None) for name in ("accel", "linear", "gravity"))
    accel = whole and with_gravity(whole, log.units.get("accel"), reading)
    if not accel and gravity and (part := linear or whole):
        held = np.stack([np.interp(part.time, gravity.time, axis) for axis in gravity.values])
        added = gravity.values if np.array_equal(part.time, gravity.time) else held
        accel = with_gravity(replace(part, values=part.values + added), log.units.get("gravity"), reading)
    if accel:
        if max(accel.values.max(), -accel.values.min()) > MAX_ACCELERATION:
            accel = accel.without(np.abs(accel.values).max(axis=0) > MAX_ACCELERATION, "impossible reading", reading)
        streams["accel"] = replace(accel, values=-accel.values) if accel_sign == -1 else accel
    elif whole or linear:
        reading.note(NO_GRAVITY)
    if "gyro" in streams:
        reading.receipt.units["rotation"] = log.units.get("gyro") or "rad/s"
    check_against_route(streams, log.units.get("gyro"), accel_sign is not None, reading)
