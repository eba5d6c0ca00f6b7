import io
import re
import tracemalloc
from datetime import date, datetime
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from benchmarks.fuzzing.damage import with_bomb
from tests.webapp.conftest import refusal, upload
from webapp.people.models import Person

CLEAN = """ID,Name,Groups,Valid until,Suspended,Consent
007,Zoë Müller,Lab,2027-03-31,no,yes
8,=1+1,Lab|Night,2027-04-02,yes,
"""
EXPECTED = [
    ("007", "Zoë Müller", ["Lab"], date(2027, 3, 31), False, True),
    ("8", "=1+1", ["Lab", "Night"], date(2027, 4, 2), True, False),
]


def send(api, content, **options):
    content = content.encode() if isinstance(content, str) else content
    return api.post("/api/v1/people/import/", {"file": upload(content, "people"), **options})


def people():
    return [
        (
            p.external_id,
            p.name,
            list(map(str, p.groups.all())),
            p.valid_until,
            p.is_suspended,
            p.has_consented,
        )
        for p in Person.objects.order_by("external_id")
    ]


def workbook():
    book = Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet()
    for row in (
        ["Staff list"],
        [],
        [None, "Employee No.", "Name", "Group", "End date", "Suspended", "Consent"],
        [None, 7, "Zoë Müller", "Lab", datetime(2027, 3, 31), False, True],
        [None, 8.0, "'=1+1", "lab, Night", "2 April 2027", "X", None],
    ):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_strict(content):
    with ZipFile(io.BytesIO(content)) as usual, ZipFile(file := io.BytesIO(), "w") as strict:
        for name in usual.namelist():
            part = re.sub(
                rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/",
                rb"purl.oclc.org/ooxml/\1/",
                usual.read(name),
            )
            strict.writestr(name, part)
    return file.getvalue()


def dated(first, second):
    return CLEAN.replace("2027-03-31", first).replace("2027-04-02", second)


FORMS = {
    "clean": CLEAN,
    "semicolons from Excel": ("sep=;\n" + CLEAN.replace(",", ";"))
    .replace("\n", "\r\n")
    .encode("cp1252"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "a byte order mark": CLEAN.encode("utf-8-sig"),
    "a title and empty rows": "Staff, March\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "other case and spaces": CLEAN.replace("Valid until", " VALID_UNTIL ").replace("yes", "Yes "),
    "split accents": CLEAN.replace("ë", "e\u0308"),
    "decimal points": CLEAN.replace("\n8,", "\n8.0,"),
    "day first": dated("31/03/2027", "02/04/2027"),
    "month first": dated("3/31/27", "4/2/27"),
    "dots": dated("31.03.2027 00:00", "2.4.2027"),
    "month names": dated("31-Mar-2027", '"April 2, 2027"'),
    "xlsx": workbook(),
    "strict xlsx": as_strict(workbook()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_people_and_is_safe_to_repeat(api, form):
    assert send(api, FORMS[form]).json()["added"] == 2
    assert people() == EXPECTED
    assert send(api, CLEAN).json()["unchanged"] == 2


def test_a_preview_changes_nothing_and_a_later_file_only_its_own_columns(api):
    preview = send(api, CLEAN, is_preview=True).json()
    assert (preview["added"], preview["new_groups"], people()) == (2, ["Lab", "Night"], [])
    send(api, CLEAN)
    answer = send(api, "Last name;First name;ID;Suspended;Room\nØrsted;Hans;8;;12").json()
    assert (answer["changed"], answer["ignored_columns"]) == (1, ["Room"])
    assert people() == [EXPECTED[0], ("8", "Hans Ørsted", *EXPECTED[1][2:])]
    assert api.read("people/", q="orsted")["count"] == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (",Cleo", "ID is missing"),
        ("9,", "name is missing"),
        ("8,Cleo", "also in row 3"),
        ("1.23E+11,Cleo", "Store the IDs as text"),
        ("9,Cleo,,soon", "soon is no date"),
        ("9,Cleo,,March 2027", "is no date"),
        ("9,Cleo,,01/02/2027", "day or the month first"),
        ("9,Cleo,,2027-03-31 09.30", "is no date"),
        ("9,Cleo,,31-Dec-99", "1999 or 2099"),
        ("9,Cleo,,2027-03-31 09:00 XYZ", "is no date"),
        ('9,Cleo,"Lab,,,\n10,Dan,Vault",,,', "quotation mark left open"),
        ("9,Cleo,,,maybe", "must be yes or no"),
        ("9,Smith, Cleo,Lab,,no,yes", "more cells than the header"),
        ('9,"Cleo\n10,Dan', "quotation mark left open"),
    ],
)
def test_one_bad_row_is_named_and_stops_all(api, line, cause):
    answer = send(api, f"{CLEAN}{line}\n")
    assert refusal(answer) == (422, "invalid_rows")
    assert answer.json()["detail"].startswith("Row 4: ")
    assert cause in answer.json()["detail"]
    assert people() == []


def test_the_order_of_ambiguous_dates_can_be_given(api):
    send(api, "ID,Name,Valid until\n1,Ada,01/02/2027", date_order="month_first")
    assert Person.objects.get().valid_until == date(2027, 1, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Who,What\n1,Ada", "No row names the columns"),
        ("ID,Name\n", "nobody under the header"),
        ("ID,Name,name\n1,A,B", "Two columns"),
        (workbook()[:900], "damaged"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX"),
        ("ID,Name\n" + "1,A\n" * 100_001, "100,000 people"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "binary",
)
def test_an_unusable_file_names_its_cause(api, content, cause):
    assert cause in send(api, content).json()["detail"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(max_size=40) | st.text('0123456789/.-,;"\n\0aT: ', max_size=40).map(str.encode))
def test_no_file_is_a_server_error(api, tail):
    content = b"ID,Name,Valid from,Groups\n1,Ada," + tail
    assert send(api, content, is_preview=True).status_code in (200, 400)


@pytest.mark.parametrize("compression", [ZIP_DEFLATED, ZIP_BZIP2])
def test_a_part_that_is_larger_than_it_says_is_refused_without_unpacking_it(api, compression):
    content = with_bomb(workbook(), "xl/media/image1.png", compression, megabytes=40)
    assert send(api, CLEAN, is_preview=True).status_code == 200
    tracemalloc.start()
    try:
        assert refusal(send(api, content)) == (400, "unreadable_file")
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_rows_keep_their_numbers_after_a_long_gap(api):
    book = load_workbook(io.BytesIO(workbook()))
    book.worksheets[1]["B5000"] = "9"
    book.save(file := io.BytesIO())
    assert send(api, file.getvalue()).json()["detail"] == "Row 5000: The name is missing."
