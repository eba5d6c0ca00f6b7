"""Find the table of people in a CSV or XLSX file, as HR saves them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from http import HTTPStatus
from itertools import islice
from typing import Any
from zipfile import ZipFile

from charset_normalizer import from_bytes

from webapp.core.errors import Refusal
from webapp.people.models import fold_case_and_accents

MAX_ROWS = 100_000
_MAX_BYTES, _MAX_UNPACKED_BYTES = 25 * 2**20, 300 * 2**20
_MOST_COLUMNS, _MOST_ROWS_ABOVE_HEADER = 100, 50
# Where a file has several headings for one column, the earlier here wins.
_HEADINGS = {
    "external_id": "externalid employeeid employeenumber employeeno staffid staffnumber staffno "
    "personnelnumber personid id number no",
    "name": "fullname name employeename displayname",
    "first_name": "firstname givenname forename",
    "last_name": "lastname surname familyname",
    "groups": "groups group",
    "valid_from": "validfrom startdate from start",
    "valid_until": "validuntil validto enddate until expires expirydate end",
    "is_suspended": "suspended issuspended",
    "consent": "consent consented",
}

Cell = str | date


@dataclass(frozen=True)
class Sheet:
    """The table of people in a file.

    `rows` has the cells of each row that is not empty, by the row's number in the file.
    """

    rows: dict[int, dict[str, Cell]]
    ignored_columns: list[str]
    # Rows with more cells than the header has, whose cells may have slipped sideways.
    overlong: set[int]


def read_sheet(content: bytes) -> Sheet:
    if len(content) > _MAX_BYTES:
        raise _too_large(f"{_MAX_BYTES >> 20} MB")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise _unreadable("This is an old XLS file, or has a password. Save it as XLSX or CSV.")
    tables = _workbook(content) if content.startswith(b"PK\x03\x04") else _delimited(content)
    for table in tables:
        lines = enumerate(table, 1)
        for _, line in islice(lines, _MOST_ROWS_ABOVE_HEADER):
            if columns := _columns(line):
                return _sheet(line, columns, lines)
    raise _unreadable(
        "No row names the columns. One must be called ID, and another Name, or there must be both "
        "First name and Last name."
    )


def _sheet(
    header: list[Cell], columns: dict[str, int], lines: Iterable[tuple[int, list[Cell]]]
) -> Sheet:
    rows, overlong = {}, set()
    for number, line in lines:
        line += [""] * (len(header) - len(line))
        cells = {name: line[place] for name, place in columns.items()}
        if any(cells.values()) and line != header:
            rows[number] = cells
        if any(line[len(header) :]):
            overlong.add(number)
        if len(rows) > MAX_ROWS or number > 11 * MAX_ROWS:
            raise _too_large(f"{MAX_ROWS:,} people")
    if not rows:
        raise _unreadable("There is nobody under the header.")
    unused = [cell for place, cell in enumerate(header) if cell and place not in columns.values()]
    return Sheet(rows, list(map(str, unused)), overlong)


def _columns(line: list[Cell]) -> dict[str, int]:
    headings = [re.sub("[^a-z]", "", fold_case_and_accents(str(cell))) for cell in line]
    columns = {}
    for column, names in _HEADINGS.items():
        if name := next((name for name in names.split() if name in headings), None):
            columns[column] = headings.index(name)
    has_name = "name" in columns or {"first_name", "last_name"} <= columns.keys()
    if "external_id" not in columns or not has_name:
        return {}
    for place in columns.values():
        if headings.count(headings[place]) > 1:
            raise _unreadable(f"Two columns are called {line[place]}. Remove or rename one.")
    return columns


def _delimited(content: bytes) -> Iterator[Iterator[list[Cell]]]:
    """The file under each separator. The right one is that which gives a header."""
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    for separator in ",;\t|":
        yield _lines(str(text or ""), separator)


def _lines(text: str, separator: str) -> Iterator[list[Cell]]:
    reader = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True)
    try:
        for line in reader:
            yield [" ".join(cell.split()) if "\n" not in cell else cell for cell in line]
    except csv.Error as error:
        raise _unreadable(f"Line {reader.line_num} is not CSV: {error}.") from error


def _workbook(content: bytes) -> Iterator[Iterator[list[Cell]]]:
    from openpyxl import load_workbook

    # openpyxl has no error of its own, and passes on those of zipfile and of the XML parser.
    def lines(sheet: Any) -> Iterator[list[Cell]]:
        try:
            sheet.reset_dimensions()
            yield from (list(map(_cell, row)) for row in sheet.iter_rows(max_col=_MOST_COLUMNS))
        except Exception as error:
            raise _unreadable("The workbook is damaged.") from error

    try:
        unpacked = sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist())
        fits = unpacked <= _MAX_UNPACKED_BYTES
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True) if fits else None
    except Exception as error:
        raise _unreadable("The file is no XLSX workbook, or is damaged.") from error
    if book is None:
        raise _too_large(f"{_MAX_UNPACKED_BYTES >> 20} MB unpacked")
    return (lines(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible")


def _cell(cell: Any) -> Cell:
    """Read a cell as the spreadsheet shows it: an ID of 42 in the format 0000 is 0042."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if type(value) in (int, float) and value == int(value):
        width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(width)
    return " ".join(str(value).split())


def _unreadable(message: str) -> Refusal:
    return Refusal("unreadable_file", message)


def _too_large(limit: str) -> Refusal:
    message = f"The file is over the limit of {limit}. Split it."
    return Refusal("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
