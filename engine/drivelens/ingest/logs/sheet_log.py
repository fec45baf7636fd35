"""One sheet of a trip log, as a stream for each sensor."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.errors import DriveLensError
from drivelens.ingest.context import Reading, quoted
from drivelens.ingest.logs.fixes import HELD, one_per_time, without_held
from drivelens.ingest.logs.physics import looks_swapped
from drivelens.ingest.logs.speed_units import check_speed
from drivelens.ingest.logs.streams import Stream, in_order, rising, without_frozen, without_strays
from drivelens.ingest.logs.vehicles import from_tracks, separating_column, spare_columns
from drivelens.ingest.named_table import Table, grouped, rows_by_group
from drivelens.ingest.tables.apps import PHYPHOX, TABLE, Format
from drivelens.ingest.tables.cells import Names, parse_numbers, slug
from drivelens.ingest.tables.columns import (
    MOMENT,
    NO_COLUMN,
    Column,
    find_columns,
    given_unit,
    missing_column,
    other_clocks,
)
from drivelens.ingest.tables.sheet import Kind, Sheet
from drivelens.ingest.tables.vocabulary import SENSORS, axes, key
from drivelens.ingest.time.corrections import (
    Track,
    beside_fix_times,
    from_either_epoch,
    to_utc,
    undo_rollover,
    which_zone,
)
from drivelens.ingest.time.parsing import which_time_unit
from drivelens.ingest.time.restarts import continue_restarts, spread_ticks
from drivelens.ingest.time.spellings import YEAR_S, Times

IDS = ("vehicle_id", "driver_id", "trip_id")
KINDS: dict[str, Kind] = {
    "saved": "spare",  # first, so that "Time (server)" is not taken for the time
    **dict.fromkeys(("time", "date", "fix_time"), "time"),
    **dict.fromkeys(("latitude", "longitude", "speed", "wheel_speed", "accuracy", "heading"), "number"),
    **{name: "number" for sensor in SENSORS for name in axes(sensor)},
    **dict.fromkeys(
        (*IDS, "track_name", "label", "valid", "north_south", "east_west", "half_day", "time_zone"), "text"
    ),
}
NOT_VALID = "false|0|no|n|v|invalid|none|no_fix|falsch|faux|falso"
MAX_FIX_AGE_S = 10.0
SLOWEST_SENSOR_S = 4.0  # whole-number steps this long between motion samples are more likely milliseconds
SLOWEST_GPS_S = 900.0
MAX_UPTIME = 9.4e8  # as seconds since 1970, the year 1999; as milliseconds since a phone was started, 11 days
MAX_READING = 1e6  # beyond any sensor, even in raw counts

Key = tuple[str | None, ...]  # the ids of one recording


@dataclass
class Log:
    path: PurePosixPath
    format: Format
    keys: list[Key]  # of each group
    relative: bool  # times count from the start of the log, not from 1970
    dated: bool
    streams: dict[str, Stream] = field(default_factory=dict)  # "fixes", "label" and the sensors
    units: dict[str, str | None] = field(default_factory=dict)  # of each sensor, if the file gave one
    labels: list[str] = field(default_factory=list)
    first_row_s: float = np.inf  # whether or not anything on that row could be used


def log_columns(sheet: Sheet, reading: Reading) -> dict[str, Column]:
    """Raises if the sheet is not a trip log."""
    if sheet.format.refusal:
        raise reading.refusal(sheet.format.refusal)
    columns = find_columns(sheet, KINDS, reading)
    if "time" not in columns:
        raise missing_column("time", columns, reading)
    if sheet.format is PHYPHOX and f"{columns['time'].header} #2" in sheet.header:
        raise reading.refusal("has several sensors' tables side by side, each with its own times: import the app's zip")
    for together in (["latitude", "longitude"], list(axes("accel"))):
        absent = [name for name in together if name not in columns]
        asked_for = any(name in reading.options.columns for name in together)
        if absent and (asked_for or (len(absent) < len(together) and "latitude" in together)):
            raise missing_column(absent[0], columns, reading)
    sensors = [sensor for sensor in SENSORS if all(name in columns for name in axes(sensor))]
    if not sensors and not {"latitude", "speed", "wheel_speed"} & columns.keys():
        raise missing_column(
            "latitude", columns, reading, "has no latitude and longitude, speed or motion sensor columns"
        )
    unused = {name for sensor in SENSORS if sensor not in sensors for name in axes(sensor)}
    if "accel" in sensors:
        unused |= axes("linear").keys()
    if "latitude" not in columns and not sensors:
        reading.note("No latitude and longitude columns were recognised, so only the speed was read.")
    columns = {name: column for name, column in columns.items() if name not in unused}
    if not sensors and "fix_time" not in columns and "time" not in reading.options.columns:
        columns["time"] = _devices_time(sheet, columns["time"], reading)
    if "fix_time" not in columns and not sheet.format.sensor_files and (clocks := other_clocks(sheet, columns)):
        columns["clock"] = clocks[0]  # it is believed only where it keeps step with the times
    for name in reading.options.columns.keys() & IDS - columns.keys():
        if key(reading.options.columns[name]) != NO_COLUMN and "latitude" in columns:
            raise missing_column(name, columns, reading)
    if "latitude" in columns and not sensors and not sheet.format.extras_from:
        columns |= spare_columns(sheet, columns)
    return columns


def _devices_time(sheet: Sheet, time: Column, reading: Reading) -> Column:
    """Beside a device's own time, written in the same way, a plain "time" is when the row was stored."""
    for place, header in enumerate(sheet.header if key(time.header) in ("time", "timestamp", "datetime") else ()):
        pairs = [(row[time.place].strip(), row[place].strip()) for row in sheet.preview if row[place].strip()]
        alike = pairs and all(MOMENT.match(a) and (len(a), a[:3]) == (len(b), b[:3]) for a, b in pairs)
        # Written out, a GPS time may be in UTC without saying so.
        whose = "device|tracker|fix" + "|gps" * all(a.isdigit() for a, _ in pairs)
        if alike and re.fullmatch(f"({whose})(date)?time(stamp)?", key(header)):
            reading.note(f"The times were read from {quoted(header)}, not from {quoted(time.header)}.")
            return replace(time, place=place, header=header)
    return time


def read_log(sheet: Sheet, columns: dict[str, Column], reading: Reading) -> Log:
    table = Table.load(sheet, columns, {name: KINDS.get(name, "spare") for name in columns}, reading)
    reading.receipt.rows += table.length
    times, fix_age = _times(table)
    log = Log(sheet.path, sheet.format, [], times.basis == "start", times.dated)
    position = _position(table, log)
    ids = _ids(table, times, position)
    group, firsts = grouped(ids, table.length)
    log.keys = list(zip(*(_at(each, firsts) for each in ids), strict=True))
    if sheet.format.vehicle_per_sheet and sheet.path.suffix.lower() != ".csv" and not ids[0].names:
        log.keys = [(sheet.path.name, *each[1:]) for each in log.keys]
    rows = rows_by_group(group, times.seconds)
    sensors = {sensor: _sensor(table, sensor, log) for sensor in SENSORS if f"{sensor}_x" in columns}
    if not isinstance(rows, slice):
        with_data = np.any([~np.isnan(values[0]) for values in (position, *sensors.values())], axis=0)
        reading.drop("no time", np.count_nonzero(np.isnan(times.seconds) & with_data))
        position, sensors = position[:, rows], {sensor: values[:, rows] for sensor, values in sensors.items()}
    track = Track(group[rows], ids[0].codes[rows], position[0], position[1])
    if not len(track.group):
        return log
    time = _settled(table, replace(times, seconds=times.seconds[rows]), rows, track, next(iter(sensors.values()), None))
    log.first_row_s = time.min()
    group = track.group
    _add_fixes(table, log, Stream(group, time, position), None if fix_age is None else fix_age[rows])
    del position, track  # beside motion sensors they are nearly all blank, and the sensors can use their memory
    for sensor in list(sensors):
        _add_sensor(log, sensor, Stream(group, time, sensors.pop(sensor)), reading)
    if (labels := table.names("label")).names:
        stream, shared = in_order(Stream(group, time, labels.codes[rows][None].astype(float)))
        if shared is not None:  # of the rows of one time, one that has a label speaks for all
            stream = replace(stream[shared], values=np.maximum.reduceat(stream.values, shared, axis=1))
        log.streams["label"] = stream
        log.labels = [slug(name) for name in labels.names]
    return log


def _ids(table: Table, times: Times, position: Floats) -> list[Names]:
    """Each row's vehicle, driver and trip."""
    ids = [_filled(table.names(name), name) for name in IDS]
    if times.basis == "start" or "latitude" not in table.columns:
        return ids
    if len((tracks := table.names("track_name")).names) > 1 and not ids[0].names:
        ids[0] = from_tracks(tracks, times.seconds, position, table.reading) or ids[0]
    if len(ids[0].names) < 2:
        ids[0] = separating_column(table, grouped(ids, table.length)[0], times.seconds, position) or ids[0]
    return ids


def _at(ids: Names, rows: Ints) -> list[str | None]:
    names = [*ids.names, None]
    return [names[code] for code in ids.codes[rows].tolist()]


def _filled(ids: Names, name: str) -> Names:
    """A lone vehicle or driver holds throughout. Names written once each, as in merged cells, hold until the next."""
    if len(ids.names) == 1 and name != "trip_id":
        return Names(np.zeros_like(ids.codes), ids.names)
    if ids.names and ids.codes[0] >= 0 and np.count_nonzero(ids.codes >= 0) == len(ids.names):
        return Names(np.maximum.accumulate(ids.codes), ids.names)  # codes rise in order of appearance
    return ids


def _times(table: Table) -> tuple[Times, Floats | None]:
    """Each row's time, and the age of its fix. Where one of two clocks cannot be read, the other serves."""
    if "fix_time" not in table.cells:
        return table.times("time"), None
    clocks, problems = [], []
    for name in ("time", "fix_time"):
        try:
            clocks.append(table.times(name))
        except DriveLensError as problem:
            problems.append(problem)
    clocks = [clock for clock in clocks if not np.isnan(clock.seconds).all()]
    if not clocks:
        raise problems[0] if problems else table.reading.refusal("has no rows with a time")
    return beside_fix_times(clocks[0], clocks[1]) if len(clocks) == 2 else (clocks[0], None)


def _position(table: Table, log: Log) -> Floats:
    """Latitude, longitude, speed, accuracy and heading, blank where the device says that it had no fix."""
    position = np.empty((5, table.length))
    latitude, longitude, speed, accuracy, heading = position
    latitude[:], longitude[:], wrong = table.positions()
    speed[:], log.units["speed"] = table.numbers("speed")
    speed[wrong] = np.nan
    if "wheel_speed" in table.cells and np.isnan(speed).all():
        speed[:], log.units["speed"] = table.numbers("wheel_speed")
    speed[speed < 0] = np.nan
    accuracy[:] = _remark(table, "accuracy")
    heading[:] = _remark(table, "heading")
    heading[heading < 0] = np.nan
    if "valid" in table.cells:
        invalid = table.says("valid", NOT_VALID)
        table.reading.drop("marked invalid", np.count_nonzero(invalid & ~np.isnan(latitude)))
        position[:, invalid] = np.nan
    return position


def _remark(table: Table, name: str) -> Floats | float:
    """A column that a log can do without, so that words in it, such as a heading of "NE", are no error."""
    if name not in table.cells:
        return np.nan
    return parse_numbers(table.cells.pop(name), name, table.sheet.decimal_comma)[0]


def _sensor(table: Table, sensor: str, log: Log) -> Floats:
    values = np.empty((3, table.length))
    for axis, name in zip(values, axes(sensor), strict=True):
        axis[:], log.units[sensor] = table.numbers(name)
    return values


def _settled(table: Table, times: Times, rows: Ints | slice, track: Track, sensor: Floats | None) -> Floats:
    reading, known = table.reading, table.sheet.format
    if len(track.group) > 2 and not track.group.any() and times.seconds.min() == times.seconds.max():
        raise reading.refusal("has the same time on every row")
    if not table.columns["time"].unit and not given_unit("time", reading):
        _check_time_unit(times, sensor is not None, reading)
    if known.server_zone and times.basis == "wall" and not reading.options.zone:
        raise which_zone(known.name, track, reading)
    time = to_utc(times, track, reading)
    if times.basis == "utc" and times.unit and known is TABLE:
        time = from_either_epoch(time, reading)
    if times.dated:
        undo_rollover(time, _saved(table, rows), known.predates_phones, reading)
    if not (time[1:] > time[:-1]).all() or time[-1] - time[0] > YEAR_S:
        signal = np.full(len(time), np.nan) if sensor is None else sensor[0]
        continue_restarts(time, track, signal, times.basis == "start", reading)
        spread_ticks(time, track, signal, reading)
    return time


def _check_time_unit(times: Times, with_sensors: bool, reading: Reading) -> None:
    """A count of milliseconds from the start, or since the phone was switched on, passes for slow seconds."""
    first = np.unique(times.seconds[:1000])
    from_the_start = times.basis == "start" and times.unit is None and not (first % 1).any()
    uptime = times.basis == "utc" and times.unit is not None and times.seconds[-1] < MAX_UPTIME
    slowest_s = SLOWEST_SENSOR_S if with_sensors else SLOWEST_GPS_S
    if (from_the_start or uptime) and len(first) > 20 and np.median(np.diff(first)) >= slowest_s:
        raise which_time_unit(reading)


def _saved(table: Table, rows: Ints | slice) -> Floats | None:
    try:
        return table.times("saved").seconds[rows] if "saved" in table.cells else None
    except DriveLensError:
        return None  # it is only a witness


def _add_fixes(table: Table, log: Log, fixes: Stream, age: Floats | None) -> None:
    reading, empty = table.reading, np.isnan(fixes.values[0]) & np.isnan(fixes.values[2])
    if age is not None:
        age = np.nan_to_num(age)
        fixes = replace(fixes, time=np.round(fixes.time - age, 3))
        held = (np.abs(age) > MAX_FIX_AGE_S) | np.r_[False, (np.diff(fixes.time) == 0) & fixes.follows() & ~empty[:-1]]
        if (held & ~empty).any():
            reading.note(HELD)
        empty |= held
    fixes = fixes.without(empty, None, reading)
    if len(fixes):
        fixes = without_strays(without_held(one_per_time(fixes, reading), reading), reading)
        if "latitude" not in reading.options.columns and looks_swapped(fixes):
            raise table.swapped("has speeds that fit its positions only if latitude and longitude are swapped")
        check_speed(fixes, log.units.get("speed"), reading)
        log.streams["fixes"] = fixes


def _add_sensor(log: Log, sensor: str, stream: Stream, reading: Reading) -> None:
    x, y, z = stream.values
    size = np.abs(x) + np.abs(y) + np.abs(z)
    unset = size == 0 if sensor in ("accel", "gravity", "mag") or not np.nansum(size) else False
    stream = stream.without(~(size < MAX_READING) | unset, None, reading)
    if len(stream) > 1:
        counted = "repeated time" if not {"accel", "linear", "gyro"} & log.streams.keys() else None
        stream = without_strays(rising(stream, counted, reading), reading)
        log.streams[sensor] = without_frozen(stream, reading) if sensor in ("accel", "gyro") else stream
