"""The one way that tables become CSV and Excel files. What a user typed stays text: it never runs as a formula."""

import gzip
import io
from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from drivelens.errors import DriveLensError

MAX_EXCEL_ROWS = 200_000  # a fifth of what a sheet holds: more takes minutes to write
GZIP_LEVEL = 3
_FORMULA_START = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"


def writer_for(file_name: str, sheet: str) -> Callable[[pd.DataFrame], bytes]:
    """What makes a file of the kind that its name says."""
    writers: dict[str, Callable[[pd.DataFrame], bytes]] = {
        ".csv": to_csv,
        ".csv.gz": lambda table: gzip.compress(to_csv(table), GZIP_LEVEL),
        ".parquet": lambda table: table.to_parquet(index=False),
        ".xlsx": lambda table: to_excel(table, sheet),
    }
    for ending, writer in writers.items():
        if file_name.lower().endswith(ending):
            return writer
    raise DriveLensError(f"{file_name} must end in .csv, .csv.gz, .parquet or .xlsx.")


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run gets a leading apostrophe. The byte order mark tells Excel of UTF-8."""
    columns = [pa.array(_for_csv(column), from_pandas=True) for _, column in table.items()]
    names = _defused(pd.Series(table.columns)).tolist()
    file = io.BytesIO()
    file.write("\N{BYTE ORDER MARK}".encode())
    csv.write_csv(pa.table(columns, names), file)  # quotes all text, so a semicolon in a name cannot start a cell
    return file.getvalue()


def to_excel(table: pd.DataFrame, name: str = "Data") -> bytes:
    """Excel has no time zones, so times are written as their own zone's clock shows them."""
    import xlsxwriter

    if len(table) > MAX_EXCEL_ROWS:
        raise DriveLensError(f"Excel files hold up to {MAX_EXCEL_ROWS:,} rows. Choose fewer days, or use CSV.")
    file = io.BytesIO()
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "constant_memory": True,
        "remove_timezone": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet(name)
        sheet.add_write_handler(str, type(sheet).write_string)  # else {=...} is a formula whatever the options
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(table.shape[1] - 1, 0), 19)
        sheet.write_row(0, 0, [str(header) for header in table.columns], book.add_format({"bold": True}))
        for row, cells in enumerate(table.astype(object).where(table.notna(), None).to_numpy(), 1):
            sheet.write_row(row, 0, cells)
    return file.getvalue()


def _for_csv(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return _iso_times(column) if isinstance(column.dtype, pd.DatetimeTZDtype) else _defused(column)


def _iso_times(times: pd.Series) -> pd.Series:
    """Arrow spells the clock times, and each offset is spelled once: strftime takes seconds on a million rows."""
    local = times.dt.tz_localize(None)
    clock = pc.replace_substring_regex(pa.array(local).cast(pa.string()), r"\.0+$", "")
    offset_min = (local - times.dt.tz_convert(None)).dt.total_seconds() // 60
    spelled = offset_min.astype("category").cat.rename_categories(
        lambda minutes: f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02.0f}:{abs(minutes) % 60:02.0f}"
    )
    return pd.Series(clock, times.index, "str") + _as_text(spelled)


def _defused(column: pd.Series) -> pd.Series:
    text = _as_text(column)
    return text.mask(text.str.contains(_FORMULA_START), "'" + text)


def _as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):  # pandas would go through Python objects
        names = column.cat.categories.astype("str").array
        return pd.Series(names.take(column.cat.codes.to_numpy(), allow_fill=True), column.index)
    return column.astype("str")
