"""GPX, KML and TCX tracks, with or without their namespaces."""

import re
from pathlib import PurePosixPath
from typing import ClassVar
from xml.parsers import expat

import pyarrow as pa

from drivelens.ingest.context import Reading, quoted
from drivelens.ingest.tables.apps import GPX, Format
from drivelens.ingest.tables.sheet import Sheet, sheet_of

KML = Format("KML", utc=True, predates_phones=True)
TCX = Format("TCX", units={"speed": "m/s"}, utc=True, predates_phones=True)
CHUNK_BYTES = 2**22
PLANNED = "is a planned route with no times, not a recorded drive"

Point = dict[str, str]  # by our names for columns


class _Tracks:
    """Collects points as the parser meets them. Subclasses know one kind of document."""

    format: ClassVar[Format]
    columns: ClassVar[tuple[str, ...]]

    def __init__(self) -> None:
        self.points: list[Point] = []
        self.point: Point | None = None
        self.planned = False
        self.count = 0  # of tracks
        self.name = ""  # of the track that is being read
        self._tables: list[pa.Table] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str, text: str) -> None:
        raise NotImplementedError

    def begin_track(self) -> None:
        self.count += 1
        self.name = ""

    def keep(self, point: Point) -> None:
        point["track_name"] = self.name or f"Track {self.count}"
        self.points.append(point)
        self.point = None

    def pack(self) -> None:
        """As columns, points take a tenth of the memory."""
        self._tables.append(_table(self.points, self.columns))
        self.points = []

    def table(self) -> pa.Table:
        self.pack()
        return pa.concat_tables(self._tables)


def _table(points: list[Point], columns: tuple[str, ...]) -> pa.Table:
    names = ("time", "latitude", "longitude", *columns, "track_name")
    return pa.Table.from_pylist(points, pa.schema((name, pa.string()) for name in names))


class _Gpx(_Tracks):
    format = GPX
    columns = ("speed", "heading", "valid")
    # "elapsed" is DriveLens's own, for a trip with no date.
    FIELDS: ClassVar = {"time": "time", "elapsed": "time", "speed": "speed", "course": "heading", "fix": "valid"}
    saved = ""  # when the file was written

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "trkpt":
            self.point = {"latitude": attributes.get("lat", ""), "longitude": attributes.get("lon", "")}
        elif tag == "trk":
            self.begin_track()
        elif tag == "rtept":
            self.planned = True

    def end(self, tag: str, text: str) -> None:
        if self.point is None:
            if tag == "time":
                self.saved = self.saved or text
            elif tag == "name":
                self.name = self.name or text
        elif tag in self.FIELDS:
            self.point[self.FIELDS[tag]] = text
        elif tag == "trkpt":
            self.keep(self.point)

    def table(self) -> pa.Table:
        table = super().table()
        return table.append_column("saved", pa.repeat(self.saved, len(table)))


class _Tcx(_Tracks):
    format = TCX
    columns = ("speed",)
    FIELDS: ClassVar = {
        "Time": "time",
        "LatitudeDegrees": "latitude",
        "LongitudeDegrees": "longitude",
        "Speed": "speed",
    }

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("Activity", "Course"):
            self.begin_track()
            self.planned = tag == "Course"  # its times are made up from a chosen pace
        elif tag == "Trackpoint" and not self.planned:
            self.point = {}

    def end(self, tag: str, text: str) -> None:
        if self.point is not None and tag in self.FIELDS:
            self.point[self.FIELDS[tag]] = text
        elif self.point is not None and tag == "Trackpoint":
            self.keep(self.point)


class _Kml(_Tracks):
    """A Track lists its times, and then its places. Without one, each Placemark with a time and a place is a point."""

    format = KML
    columns = ()

    def __init__(self) -> None:
        super().__init__()
        self.times: list[str] = []
        self.places = 0  # met so far in this Track
        self.folder = ""
        self.marks: list[Point] = []
        self.parent = ""  # the latest element that has a name of its own

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("Document", "Folder", "Placemark"):
            self.parent = tag
        if tag == "Placemark":
            self.begin_track()
            self.point = {"track_name": self.folder}
        if tag in ("Placemark", "Track"):
            self.times, self.places = [], 0

    def end(self, tag: str, text: str) -> None:
        if tag == "name" and self.parent:
            self.folder, self.name = (self.folder, text) if self.parent == "Placemark" else (text, "")
            self.parent = ""
        elif tag in ("when", "begin"):
            self.times.append(text)
        elif tag == "coord":
            self.keep({"time": "".join(self.times[self.places : self.places + 1])} | _place(text))
            self.places += 1
        elif tag == "coordinates" and self.point is not None:
            self.point |= _place(text)
        elif tag == "LineString":
            self.planned, self.point = True, None
        elif tag == "Placemark":
            if self.point is not None and self.times:
                self.marks.append(self.point | {"time": self.times[0]})
            self.point = None

    def table(self) -> pa.Table:
        tracks = super().table()
        return tracks if len(tracks) else _table(self.marks, self.columns)


def _place(coordinates: str) -> Point:
    return dict(zip(("longitude", "latitude"), coordinates.replace(",", " ").split(maxsplit=2), strict=False))


KINDS: dict[str, type[_Tracks]] = {"gpx": _Gpx, "kml": _Kml, "trainingcenterdatabase": _Tcx}  # by root element


def xml_sheet(path: PurePosixPath, content: bytes, reading: Reading) -> Sheet:
    root = re.search(rb"<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)", re.sub(rb"(?s)<!--.*?(-->|$)", b"", content[:CHUNK_BYTES]))
    name = root[1].decode() if root else ""
    if name.lower() not in KINDS:
        raise reading.refusal(f"is XML or HTML that begins with {quoted(name)}, not GPX, KML or TCX")
    tracks = KINDS[name.lower()]()
    damage = _parse(content, tracks, reading)
    table = tracks.table()
    if not len(table):
        raise reading.refusal(damage or (PLANNED if tracks.planned else "holds no track"))
    if not any(table["time"].unique().slice(0, 3).to_pylist()):
        raise reading.refusal(PLANNED)
    if damage:
        reading.read_in_part(f"The file {damage}; only the points before that were read.")
    return sheet_of(path, table, tracks.format)


def _parse(content: bytes, tracks: _Tracks, reading: Reading) -> str:
    """Says what damage stopped it, if any."""
    text: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        text.clear()
        tracks.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        tracks.end(tag.rpartition(":")[2], "".join(text).strip())
        text.clear()

    def refuse_entities(*_: object) -> None:
        raise reading.refusal("uses XML entities, which DriveLens does not read because they can be unsafe")

    if b"&" in content:  # some apps leave it bare in a track's name
        content = re.sub(rb"&(?!#?\w+;)", b"&amp;", content)
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = text.append, refuse_entities
    try:
        for at in range(content.index(b"<"), len(content), CHUNK_BYTES):
            parser.Parse(content[at : at + CHUNK_BYTES], at + CHUNK_BYTES >= len(content))
            tracks.pack()
    except expat.ExpatError as error:
        return f"is damaged or cut short at line {error.lineno}"
    return ""
