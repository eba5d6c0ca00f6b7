"""Read the lines of cells in a CSV or XLSX file, as HR saves them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from http import HTTPStatus
from itertools import repeat
from typing import Any
from zipfile import ZipFile

from charset_normalizer import from_bytes

from ml.archives import unpack
from webapp.core.errors import Refusal

_MAX_BYTES, _MAX_UNPACKED_BYTES = 25 * 2**20, 300 * 2**20
_MOST_COLUMNS = 100
# A spreadsheet keeps 15 digits of a number.
_FIRST_ROUNDED_NUMBER = 10**15
# A Strict workbook has other names for the same things, and openpyxl knows only the usual ones.
_USUAL_NAMESPACES = {
    b"purl.oclc.org/ooxml/spreadsheetml/": b"schemas.openxmlformats.org/spreadsheetml/2006/",
    b"purl.oclc.org/ooxml/officeDocument/": b"schemas.openxmlformats.org/officeDocument/2006/",
}
UNCALCULATED = "#UNCALCULATED!"

Cell = str | date
# The last line of a file in which a quotation mark is never closed. No cell is just a space.
OPEN_QUOTE: list[Cell] = [" "]


@dataclass(frozen=True)
class Table:
    """A workbook's sheet, or a text file read under one separator."""

    lines: Iterator[list[Cell]]
    sheet_name: str = ""
    is_unicode: bool = True
    ends_mid_line: bool = False


def read_tables(content: bytes) -> list[Table]:
    if len(content) > _MAX_BYTES:
        raise too_large(f"{_MAX_BYTES >> 20} MB")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise unreadable("This is an old XLS file, or has a password. Save it as XLSX or CSV.")
    return _workbook(content) if content.startswith(b"PK\x03\x04") else _delimited(content)


def _delimited(content: bytes) -> list[Table]:
    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None:
        raise unreadable("The file's letters cannot be read. Save it as CSV UTF-8, or as XLSX.")
    lines = io.StringIO(str(found), None).readlines()
    ends_mid_line = bool(lines) and not lines[-1].endswith("\n")
    return [
        Table(_split(lines, separator), "", found.encoding != "cp1252", ends_mid_line)
        for separator in ",;\t|"
    ]


def _split(lines: list[str], separator: str) -> Iterator[list[Cell]]:
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    # With a line after it, a quote that is left open on the last line also spans lines.
    reader, start = csv.reader([*lines, "\n"], **dialect), 0
    try:
        for cells in reader:
            if reader.line_num - start > 1:
                spanned = lines[start : reader.line_num]
                list(csv.reader(spanned, strict=True, **dialect))
                if any(_looks_like_a_row(line, separator, len(cells)) for line in spanned[1:]):
                    raise csv.Error
            start = reader.line_num
            yield [" ".join(cell.split()) if "\n" not in cell else cell for cell in cells]
    except csv.Error:
        yield OPEN_QUOTE


def _looks_like_a_row(line: str, separator: str, width: int) -> bool:
    cells = line.split(separator)
    return len(cells) == width and bool(re.fullmatch(r"\S*\d\S*", cells[0]))


def _workbook(content: bytes) -> list[Table]:
    from openpyxl import load_workbook

    # openpyxl has no error of its own, and passes on those of zipfile and of the XML parser.
    try:
        usual, has_formulas = _in_usual_namespaces(ZipFile(io.BytesIO(content)))
        values = load_workbook(io.BytesIO(usual), read_only=True, data_only=True)
        formulas = load_workbook(io.BytesIO(usual), read_only=True) if has_formulas else None
    except Refusal:
        raise
    except Exception as error:
        raise unreadable("The file is no XLSX workbook, or is damaged.") from error
    return [
        Table(_sheet_lines(sheet, formulas and formulas[sheet.title]), sheet.title)
        for sheet in values.worksheets
        if sheet.sheet_state == "visible"
    ]


def _in_usual_namespaces(archive: ZipFile) -> tuple[bytes, bool]:
    """Copy a workbook into the form that openpyxl reads, and say whether it has any formula."""
    if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
        raise too_large(f"{_MAX_UNPACKED_BYTES >> 20} MB unpacked")
    has_formulas = False
    with ZipFile(copy := io.BytesIO(), "w") as written:
        for name in dict.fromkeys(archive.namelist()):
            part = unpack(archive, archive.getinfo(name))
            for strict, usual in _USUAL_NAMESPACES.items():
                part = part.replace(strict, usual)
            has_formulas |= any(tag in part for tag in (b"</f>", b":f>"))
            written.writestr(name, part)
    return copy.getvalue(), has_formulas


def _sheet_lines(values: Any, formulas: Any) -> Iterator[list[Cell]]:
    def rows(sheet: Any) -> Any:
        sheet.reset_dimensions()
        return sheet.iter_rows(max_col=_MOST_COLUMNS)

    previous = None
    try:
        for row, typed in zip(
            rows(values), rows(formulas) if formulas else repeat(()), strict=False
        ):
            # openpyxl gives one tuple for all missing rows. A stray format can leave a million.
            if row is previous:
                yield []
                continue
            previous = row
            line = ["" if cell.value is None else _shown(cell) for cell in row]
            for place, cell in enumerate(typed):
                # A formula whose result is an empty text has the type "str".
                if cell.data_type == "f" and not line[place] and row[place].data_type == "n":
                    line[place] = UNCALCULATED
            yield line
    except Exception as error:
        raise unreadable("The workbook is damaged.") from error


def _shown(cell: Any) -> Cell:
    """Read a cell as the spreadsheet shows it: an ID of 42 in the format 0000 is 0042."""
    value = cell.value
    if isinstance(value, date):
        return value
    if type(value) in (int, float) and value == int(value):
        if value >= _FIRST_ROUNDED_NUMBER:
            return f"{value:.5E}"
        width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(width)
    return " ".join(str(value).split())


def unreadable(message: str) -> Refusal:
    return Refusal("unreadable_file", message)


def too_large(limit: str) -> Refusal:
    message = f"The file is over the limit of {limit}. Split it."
    return Refusal("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
