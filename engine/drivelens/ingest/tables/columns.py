"""Which column is which, and in what unit."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from drivelens.errors import DriveLensError
from drivelens.ingest.context import Reading, quoted
from drivelens.ingest.tables.apps import TABLE
from drivelens.ingest.tables.sheet import Sheet
from drivelens.ingest.tables.vocabulary import (
    COLUMNS,
    FIX_SOURCES,
    UNITS,
    endings,
    is_unit,
    key,
    quantity_of,
    unit_named,
)

# In a file of one sensor the columns are just x, y and z. A word in its name, or else their unit, says which it is.
SENSOR_WORDS = {
    "linear": "linear",
    "withoutg": "linear",
    "gravity": "gravity",
    "acc": "accel",
    "gyr": "gyro",
    "magn": "mag",
}
SENSOR_UNITS = {"ms2": "accel", "g": "accel", "rads": "gyro", "degs": "gyro", key("µT"): "mag"}

NO_COLUMN = "none"  # chosen in place of a header, it says that the file has no such column

MOMENT = re.compile(r"\d{9}|\d\.\d+[Ee]\+?\d|\d+[-./]\w+[-./]\d+\W*T?\d\d?:\d\d")

_CLOCK_HEADER = re.compile("time|date|stamp|epoch|unix|utc|gmt|clock|zeit|^ts$|edat$")
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]|\*\w+$")  # RaceChrono stars the source of a column


@dataclass(frozen=True)
class Column:
    place: int
    header: str
    unit: str | None
    name: str = ""  # ours for it


def find_columns(sheet: Sheet, names: Iterable[str], reading: Reading) -> dict[str, Column]:
    """Those of our columns that the sheet has. The user's word comes first, then the format's, then common usage."""
    names = list(names)
    _check_options(names, reading)
    found = {name: _chosen(sheet, name, header) for name, header in reading.options.columns.items()}
    columns = {name: column for name, column in found.items() if column and name in names}
    columns = _swapped_longitudes(sheet, columns) | columns
    keys = [*map(key, sheet.header)]
    extras = sheet.format.extras_from
    ours = sheet.header[: keys.index(extras)] if extras and extras in keys else sheet.header
    absent = {name for name, header in reading.options.columns.items() if key(header) == NO_COLUMN}
    free, only_sensor = _untaken(ours, columns), _only_sensor(sheet)
    for name in sorted(names, key=lambda name: name not in sheet.format.columns):
        if name in columns or name in absent:
            continue
        if column := _best(_spellings(sheet, name, only_sensor), quantity_of(name), free):
            if sheet.format.name == TABLE.name and f"{column.header} #2" in sheet.header:
                twins = [header for header in sheet.header if header.partition(" #")[0] == column.header]
                raise which_column(name, f"has more than one column {quoted(column.header)}", twins, reading)
            columns[name] = column
            free = _untaken(ours, columns)
    if "time" in names and "time" not in found:
        _complete_time(sheet, columns, reading)
    if "vehicle_id" in columns.keys() - found.keys() and _names_no_vehicle(sheet, columns["vehicle_id"]):
        del columns["vehicle_id"]
    return {name: replace(column, name=name) for name, column in columns.items()}


def _untaken(header: Sequence[str], columns: Mapping[str, Column]) -> tuple[tuple[int, str], ...]:
    taken = {column.place for column in columns.values()}
    return tuple((place, cell) for place, cell in enumerate(header) if place not in taken)


def _complete_time(sheet: Sheet, columns: dict[str, Column], reading: Reading) -> None:
    """Where the time is missing or empty, a date with a clock serves, or the one other clock, or else the server's."""
    if "time" in columns and (sheet.examples(columns["time"].place) or "date" not in columns):
        return
    if "date" in columns:
        if "time" not in columns or any(map(MOMENT.match, sheet.examples(columns["date"].place))):
            columns["time"] = columns.pop("date")
    elif len(clocks := other_clocks(sheet, columns)) == 1:
        reading.note(f"The times were read from {quoted(clocks[0].header)}.")
        columns["time"] = clocks[0]
    elif "saved" in columns and not clocks:
        columns["time"] = columns.pop("saved")


def other_clocks(sheet: Sheet, columns: Mapping[str, Column]) -> list[Column]:
    """The further columns whose header speaks of time and whose cells are dates with a time."""
    taken = {column.place for column in columns.values()}
    return [
        Column(place, header, None, "clock")
        for place, header in enumerate(() if sheet.format.extras_from else sheet.header)
        if place not in taken and _CLOCK_HEADER.search(key(header))
        if (cells := sheet.examples(place)) and all(map(MOMENT.match, cells))
    ]


def _names_no_vehicle(sheet: Sheet, column: Column) -> bool:
    """A fleet's words for a vehicle have other uses: "unit" for that of the speed, "device" for a fix's source."""
    cells = sheet.examples(column.place)
    units = key(column.header) == "unit" and all(map(is_unit, cells))
    return bool(cells) and (units or set(map(key, cells)) <= FIX_SOURCES)


def _swapped_longitudes(sheet: Sheet, chosen: Mapping[str, Column]) -> dict[str, Column]:
    """Whoever says that the latitude is under "longitude" has also said where the longitude is."""
    swapped = {}
    for north in (name for name in chosen if name.endswith("latitude")):
        east = north.replace("latitude", "longitude")
        one, other = (
            _best(_spellings(sheet, at), "coordinate", tuple(enumerate(sheet.header))) for at in (north, east)
        )
        if one and other and other.place == chosen[north].place:
            swapped[east] = one
    return swapped


def given_unit(quantity: str, reading: Reading) -> str | None:
    return unit_named(reading.options.units.get(quantity, ""), quantity)


def which_column(name: str, cause: str, choices: Sequence[str], reading: Reading) -> DriveLensError:
    prompt = f"Which column holds the {name.removesuffix('_id').replace('_', ' ')}?"
    return reading.question(cause, "column", name, prompt, {header: header for header in choices})


def which_vehicle_column(cause: str, likely: list[str], reading: Reading) -> DriveLensError:
    choices = {header: header for header in likely or reading.header if header}
    choices[NO_COLUMN] = "None: it is all one vehicle"
    cause += ", as if from several vehicles"
    return reading.question(cause, "column", "vehicle_id", "Which column holds the vehicle?", choices)


def missing_column(name: str, found: Mapping[str, Column], reading: Reading, cause: str = "") -> DriveLensError:
    cause = cause or f"has no {name} column"
    if name in reading.options.columns:
        return reading.refusal(f"has no column {quoted(reading.options.columns[name])}")
    taken = {column.header for column in found.values()}
    choices = [header for header in reading.header if header and header not in taken]
    return which_column(name, cause, choices, reading) if choices and reading.preview else reading.refusal(cause)


def _check_options(names: Sequence[str], reading: Reading) -> None:
    for name in reading.options.columns:
        if name not in names and name not in COLUMNS:
            raise DriveLensError(f"--column takes one of {', '.join(names)}, not {quoted(name)}.")
    for quantity, unit in reading.options.units.items():
        if quantity not in UNITS:
            raise DriveLensError(f"--unit takes one of {', '.join(UNITS)}, not {quoted(quantity)}.")
        if not unit_named(unit, quantity):
            raise DriveLensError(f"The unit of {quantity} is one of {', '.join(UNITS[quantity])}, not {quoted(unit)}.")


def _chosen(sheet: Sheet, name: str, header: str) -> Column | None:
    for place, cell in enumerate(sheet.header):
        if key(header) in (key(cell), _without_remarks(cell)):
            last_word = [*_BRACKETS.findall(cell), *re.split(r"[\s_]", cell)[1:][-1:], ""][0]
            return Column(place, cell, unit_named(last_word, quantity_of(name)))
    return None


def _spellings(sheet: Sheet, name: str, only_sensor: str | None = None) -> tuple[str, ...]:
    if name in sheet.format.columns:
        return sheet.format.columns[name]
    sensor, _, axis = name.partition("_")
    bare = (axis,) if axis in ("x", "y", "z") and sensor == only_sensor else ()
    return (name, *COLUMNS.get(name, ()), *bare)


def _only_sensor(sheet: Sheet) -> str | None:
    title = key(sheet.path.stem)
    if sheet.format.sensor_files:
        return {key(file): sensor for file, sensor in sheet.format.sensor_files.items()}.get(title)
    by_name = (sensor for word, sensor in SENSOR_WORDS.items() if word in title)
    by_unit = (sensor for unit, sensor in SENSOR_UNITS.items() if f"x{unit}" in map(key, sheet.header))
    return next(by_name, None) or next(by_unit, None)


@lru_cache(maxsize=1024)  # a folder of files usually has one header
def _best(spellings: tuple[str, ...], quantity: str, by_place: tuple[tuple[int, str], ...]) -> Column | None:
    """A header is a spelling and perhaps a unit. Failing that, remarks in brackets are passed over."""
    units, headers = endings(quantity), dict(by_place)
    spellings = tuple(map(key, spellings))
    keys = {place: cell for place, header in headers.items() if (cell := key(header)).startswith(spellings)}
    for spelling in spellings if keys else ():
        for place, cell in keys.items():
            if cell.startswith(spelling) and (ending := cell[len(spelling) :]) in units:
                return Column(place, headers[place], units[ending] or unit_named(spelling, quantity))
    bare = {_without_remarks(header): place for place, header in reversed([*headers.items()])}
    for spelling in spellings:
        if spelling in bare:
            header = headers[bare[spelling]]
            named = (unit_named(remark, quantity) for remark in _BRACKETS.findall(header))
            return Column(bare[spelling], header, next(filter(None, named), None))
    return None


@lru_cache(maxsize=4096)
def _without_remarks(header: str) -> str:
    return key(_BRACKETS.sub("", header))
