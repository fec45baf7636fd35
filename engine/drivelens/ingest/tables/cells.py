"""Cells to numbers and names. A column that came typed costs nothing here."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from drivelens.arrays import Bools, Floats, Ints
from drivelens.ingest.context import Reading, quoted
from drivelens.ingest.tables.sheet import Cells
from drivelens.ingest.tables.vocabulary import UNITS, unit_named

_MISSING_WORDS = ("#N/A", "N/A", "NA", "<NA>", "NaN", "NaT", "Null", "None", "Nil", "Missing")
MISSING = frozenset(["", "-", "--", "–", "—", ".", "?", "∞", "-∞", "\\N"]).union(
    *((word, word.lower(), word.upper()) for word in _MISSING_WORDS)
)
MAX_UNREADABLE_SHARE = 0.05  # more than this is a spelling that we do not know, not a few damaged cells
FEW_CELLS = 2  # may be unreadable however short the table: a total and a footer
BATCH_ROWS = 2**14

_NUMBER_AND_UNIT = r"^(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?(?P<unit>[^-+\d.:/ ][^-+013-9.:]*|)$"
_ANGLE = (  # after NFKC, which makes "o" of "º"
    r"(?i)^[-+NSEW]? ?(?P<degrees>\d{1,3}(?:\.\d+)?)"
    r"(?:(?: ?° ?|(?-i:o) ?|[: ])(?P<minutes>[0-5]?\d(?:\.\d+)?)(?:(?:['′’] ?|[: ])(?P<seconds>[0-5]?\d(?:\.\d+)?))?)?"
    r"""[ °'′’"”]*[NSEW]?$"""
)


@dataclass(frozen=True)
class Names:
    """A column of text, as each row's place in `names`. An empty cell is -1."""

    codes: Ints
    names: list[str]


def compute(function: str, *arguments: Any, **options: Any) -> Any:
    """One of Arrow's functions on whole columns. They load slowly, and a clean log needs none."""
    import pyarrow.compute

    return getattr(pyarrow.compute, function)(*arguments, **options)


def latest(rows: Ints, length: int) -> Ints:
    """For each of `length` rows, the last of `rows` that is not after it, or else the first."""
    return rows[np.maximum(np.searchsorted(rows, np.arange(length), "right") - 1, 0)]


def is_numeric(cells: Cells) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type) or pa.types.is_decimal(cells.type))


def floats(cells: Cells) -> Floats:
    """Cells that are numbers already, or spell them plainly. Empty ones are NaN."""
    if cells.type != pa.float64():
        cells = cells.cast(pa.float64(), safe=False)
    values = np.empty(len(cells))
    start = 0
    for chunk in filter(len, cells.chunks):  # Arrow's own conversion would import pandas
        present, data = chunk.buffers()
        part = values[start : start + len(chunk)]
        part[:] = np.frombuffer(data, float, len(chunk), 8 * chunk.offset)
        if chunk.null_count:
            bits = np.unpackbits(np.frombuffer(present, np.uint8), bitorder="little")
            part[bits[chunk.offset : chunk.offset + len(chunk)] == 0] = np.nan
        start += len(chunk)
    values[np.isinf(values)] = np.nan
    return values


def tidy(cells: Cells) -> Cells:
    """Trimmed text, with every way of writing "nothing" made null."""
    text = compute("utf8_trim_whitespace", cells.cast(pa.string()))
    return compute("if_else", compute("is_in", text, pa.array(sorted(MISSING))), None, text)


def parse_numbers(cells: Cells, quantity: str, decimal_comma: bool) -> tuple[Floats, str | None, Bools]:
    """The values, the unit that the cells themselves give, and which of them could not be read."""
    if is_numeric(cells):
        return floats(cells), None, np.zeros(len(cells), bool)
    if decimal_comma or cells.type != pa.string():
        return _parse_spelled(cells, quantity, decimal_comma)
    # One bad cell should not slow the whole column, so only the batches that need it are taken apart.
    values, spelled, unreadable = np.empty(len(cells)), np.zeros(len(cells), bool), np.zeros(len(cells), bool)
    for start in range(0, len(cells), BATCH_ROWS):
        rows = slice(start, start + BATCH_ROWS)
        try:
            values[rows] = _plain_numbers(compute("if_else", compute("equal", cells[rows], ""), None, cells[rows]))
        except pa.ArrowInvalid:
            spelled[rows] = True
    values[spelled], unit, unreadable[spelled] = _parse_spelled(cells.filter(spelled), quantity, decimal_comma)
    return values, unit, unreadable


def _plain_numbers(text: Cells) -> Floats:
    floats(text[:200].drop_null()[:5])  # Arrow is slow to fail on many cells
    return floats(text)


def _parse_spelled(cells: Cells, quantity: str, decimal_comma: bool) -> tuple[Floats, str | None, Bools]:
    text = tidy(cells)
    if quantity not in UNITS or quantity == "time":  # nothing else reaches a thousand, so there 4,120 is 4.12
        text = _without_grouping(text, decimal_comma)
    text = compute("replace_substring", text, ",", ".")
    try:
        return _plain_numbers(text), None, np.zeros(len(cells), bool)
    except pa.ArrowInvalid:
        text = compute("replace_substring", compute("utf8_normalize", text, "NFKC"), "−", "-")
    text = compute("replace_substring_regex", text, r"^\(([\d.]+)\)$|^([\d.]+)-$", r"-\1\2")  # as accountants do
    parts = compute("extract_regex", text, _NUMBER_AND_UNIT)
    values = floats(compute("struct_field", parts, "number"))
    suffixes = names_of(compute("struct_field", parts, "unit"))
    units = [unit_named(suffix, quantity) for suffix in suffixes.names]
    unit = next(filter(None, units), None)
    factors = [UNITS[quantity][own] / UNITS[quantity][unit] if own and unit else np.nan for own in units]
    values *= np.array([*factors, 1.0])[suffixes.codes]
    if quantity == "coordinate":
        values = np.where(np.isnan(values), _degrees(text), values)
    return values, unit, np.isnan(values) & np.asarray(text.is_valid())


def _degrees(text: Cells) -> Floats:
    """Of angles such as 52°31'12"N and 13.4 W."""
    parts = compute("extract_regex", text, _ANGLE)
    degrees = sum(floats(compute("utf8_lpad", compute("struct_field", parts, at), 1, "0")) / 60**at for at in range(3))
    return np.where(np.asarray(compute("match_substring_regex", text, "[-SWsw]").fill_null(False)), -1.0, 1.0) * degrees


def _without_grouping(text: Cells, decimal_comma: bool) -> Cells:
    text = compute("replace_substring_regex", text, r"\b[ '’\x{a0}\x{202f}](\d{3})\b", r"\1")
    mark, point = (".", ",") if decimal_comma else (",", ".")
    grouped = rf"^[-+−]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{point}\d*)?$"
    marked = text.filter(compute("match_substring", text, mark))
    if len(marked) and np.mean(np.asarray(compute("match_substring_regex", marked, grouped))) > 0.95:
        return compute("replace_substring", text, mark, "")
    return text


def check_readable(cells: Cells, values: Floats, unreadable: Bools, header: str, what: str, reading: Reading) -> None:
    count = np.count_nonzero(unreadable)
    readable = np.count_nonzero(~np.isnan(values)) if count else 0
    if count and (reading.strict or count > max(FEW_CELLS, MAX_UNREADABLE_SHARE * readable) or not readable):
        row = int(np.argmax(unreadable))
        where = f"its column {quoted(header)} on {reading.locate(row)}"
        raise reading.refusal(f"has {quoted(cells[row].as_py())} in {where}, which is not a {what}")
    reading.drop(f"unreadable {what}", count)


def names_of(cells: Cells, merge_spellings: bool = False) -> Names:
    """Text as written, trimmed. Spellings that differ only in case and spacing may merge into the commonest."""
    encoded = cells.dictionary_encode().combine_chunks()
    codes = np.nan_to_num(floats(pa.chunked_array([encoded.indices])), copy=False, nan=-1).astype(np.int64)
    written = [_name(value) for value in encoded.dictionary.to_pylist()]
    if all(re.fullmatch(r"\d+\.0|", name) for name in written):  # whole numbers that passed through a float
        written = [name.removesuffix(".0") for name in written]
    if merge_spellings:
        counts = np.bincount(codes + 1, minlength=len(written) + 1)[1:]
        slugs = list(map(slug, written))
        commonest = {key: name for _, name, key in sorted(zip(counts.tolist(), written, slugs, strict=True))}
        written = [commonest[key] for key in slugs]
    places = {name: place for place, name in enumerate(filter(None, dict.fromkeys(written)))}
    return Names(np.array([*(places.get(name, -1) for name in written), -1])[codes], list(places))


def _name(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).replace("\0", "").strip()


def slug(name: str) -> str:
    """Lower case, with underscores between words."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold().rstrip(". ")) if name else ""
