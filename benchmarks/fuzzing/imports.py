"""Files of people, which are imported over REST."""

import csv
import io
import re
from datetime import datetime
from functools import partial
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.base import ContentFile
from django.test import Client
from hypothesis import strategies as st
from openpyxl import Workbook

from benchmarks.fuzzing.damage import COMPRESSIONS, Target, damaged, phrases, with_bomb, zipped
from webapp.core.errors import Refusal

_DATES = (
    "2031-01-02|1/2/31|31.12.9999|0001-01-01|9999-12-31|5 May 2031| |T|23:59|9am|Z|+14:00|-99:99"
)
_COLUMNS = {
    "Groups": phrases(["Lab", "Ward", ";", ",", " "]),
    "Valid from": phrases(_DATES.split("|"), 4),
    "Valid until": phrases(_DATES.split("|"), 4),
    "Suspended": phrases(["yes", "no", ""], 1),
    "Consent": phrases(["yes", "no", ""], 1),
    "Card": phrases(["4711", "0x", "A2", ":", " ", ".0", "1E+15"], 3),
    "Facility code": phrases(["12", ".0", ""], 2),
    "Last name": phrases(["Lee", "-", "é"], 2),
}
_ID, _NAME = phrases(["A-", "7", "00", ".0", "'"], 3), phrases(["Ada", " ", "Müller", "'="], 3)
_SHEET = "xl/worksheets/sheet1.xml"
_VALUES = phrases(["0", "1", "45000", "2958466", ".5", "-", "1e400", "nan", "2031-01-02T"], 2)
_ANSWERS = {"date_order": "day_first", "allow_renames": True, "allow_wider_access": True}


def api_client(key: str) -> Client:
    return Client(headers={"Authorization": f"Bearer {key}", "Host": "localhost"})


def csv_target(key: str) -> Target:
    encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    files = st.builds(_csv, _tables(), st.sampled_from(",;\t|"), encodings)
    return Target(files | damaged(files), partial(_import_twice, api_client(key)), (Refusal,))


def xlsx_target(key: str) -> Target:
    book = Workbook()
    book.worksheets[0].append(["ID", "Name", "Valid until"])
    book.worksheets[0].append([7, "Ada", datetime(2031, 1, 2)])
    book.save(saved := io.BytesIO())
    with ZipFile(saved) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    bomb = with_bomb(saved.getvalue(), "xl/media/image1.png", ZIP_DEFLATED, 400)
    files = st.one_of(
        _sheets(parts[_SHEET]).map(lambda sheet: zipped(parts | {_SHEET: sheet})),
        _with_odd_attribute(parts),
        damaged(st.builds(zipped, st.just(parts), COMPRESSIONS), [b"PK"]),
        st.just(bomb),
    )
    return Target(files, partial(_import_twice, api_client(key)), (Refusal,))


def _import_twice(client: Client, content: bytes) -> None:
    """A file that is taken must be stored as it was read, and so change nothing the second time."""

    def send() -> Any:
        form = {"file": ContentFile(content, "people"), **_ANSWERS}
        return client.post("/api/v1/people/import/", form)

    if (first := send()).status_code in (400, 413, 422):
        raise Refusal(first.json()["code"], first.json()["detail"])
    assert first.status_code == 200, first.content
    again = send().json()
    assert (again.get("added"), again.get("changed")) == (0, 0), again


@st.composite
def _tables(draw: st.DrawFn) -> list[list[str]]:
    headings = draw(st.lists(st.sampled_from(list(_COLUMNS)), max_size=2, unique=True))
    row = st.tuples(_ID, _NAME, *(_COLUMNS[heading] for heading in headings)).map(list)
    return [["ID", "Name", *headings], *draw(st.lists(row, min_size=1, max_size=2))]


def _csv(table: list[list[str]], separator: str, encoding: str) -> bytes:
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(table)
    return text.getvalue().encode(encoding, "replace")


@st.composite
def _sheets(draw: st.DrawFn, good: bytes) -> bytes:
    def cell(text: str) -> str:
        if draw(st.integers(0, 5)) < 5:
            return f'<c t="inlineStr"><is><t>{escape(text)}</t></is></c>'
        kind, style = (
            draw(st.sampled_from(["n", "n", "d", "b", "e", "s", "str"])),
            draw(st.booleans()),
        )
        formula = draw(st.sampled_from(["", "<f>A1</f>", '<f t="shared" si="0">"</f>']))
        return f'<c t="{kind}" s="{style:d}">{formula}<v>{escape(draw(_VALUES))}</v></c>'

    header, *people = draw(_tables())
    first = "".join(f'<c t="inlineStr"><is><t>{heading}</t></is></c>' for heading in header)
    gap = draw(st.sampled_from([*[2] * 20, 0, 1_048_575, 10**12]))
    rows = (f'<row r="{n}">{"".join(map(cell, row))}</row>' for n, row in enumerate(people, gap))
    data = f'<sheetData><row r="1">{first}</row>{"".join(rows)}</sheetData>'.encode()
    return re.sub(b"<sheetData>.*</sheetData>", lambda _: data, good)


@st.composite
def _with_odd_attribute(draw: st.DrawFn, parts: dict[str, bytes]) -> bytes:
    name = draw(st.sampled_from([name for name in parts if "theme" not in name]))
    quoted = draw(st.sampled_from(list(re.finditer(b'(?<==")[^"]*', parts[name]))))
    value = draw(phrases(["", "0", "-1", "A1", ":", "XFD1048576", "999999999", "hidden", "/"], 3))
    part = parts[name][: quoted.start()] + value.encode() + parts[name][quoted.end() :]
    return zipped(parts | {name: part})
