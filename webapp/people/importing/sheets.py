"""Find the table of people in a file, and which column feeds which field."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice

from webapp.people.batches import batches
from webapp.people.importing.files import (
    OPEN_QUOTE,
    Cell,
    Table,
    read_tables,
    too_large,
    unreadable,
)
from webapp.people.importing.options import UNUSED, Field, ImportOptions, Question
from webapp.people.models import fold_case_and_accents

MAX_ROWS = 100_000
_MOST_ROWS_ABOVE_HEADER = 50
# Where a file has several headings for one field, the earlier here wins.
_HEADINGS = {
    Field.ID: "externalid employeeid employeenumber employeeno empid empno staffid staffnumber "
    "staffno personnelnumber personid id number no",
    Field.NAME: "fullname name employeename displayname",
    Field.FIRST_NAME: "firstname givenname forename",
    Field.LAST_NAME: "lastname surname familyname",
    Field.GROUPS: "groups group",
    Field.VALID_FROM: "validfrom startdate from start",
    Field.VALID_UNTIL: "validuntil validto enddate until expires expirydate end",
    Field.SUSPENDED: "suspended issuspended",
    Field.CONSENT: "consent consented",
    Field.CARD_NUMBER: "cardnumber cardno cardnr cardnum cardid card",
    Field.FACILITY_CODE: "facilitycode",
}
# A column of this name may only count the rows.
_COUNTERS = ("number", "no")
_UNCLOSED = "The rest of the file cannot be read from here. Is a quotation mark left open?"


@dataclass
class Sheet:
    """The table of people in a file.

    `rows` has the cells of each row that is not empty, by the row's number in the file. A row that
    ends early lacks its last fields. There are no rows while there is a question about the columns.
    """

    table: Table
    sheet_names: list[str]
    headings: list[str]
    columns: dict[Field, int]
    questions: list[Question] = field(default_factory=list)
    rows: dict[int, dict[Field, Cell]] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)

    @property
    def heading_of(self) -> dict[str, str]:
        return {name: self.headings[place] for name, place in self.columns.items()}

    @property
    def ignored_columns(self) -> list[str]:
        used = self.columns.values()
        return [
            heading for place, heading in enumerate(self.headings) if heading and place not in used
        ]


@dataclass(frozen=True)
class _Header:
    """A line near the top of a table that may be its header, and the lines read after it."""

    table: Table
    number: int
    cells: list[Cell]
    columns: dict[Field, int]
    lines_after: Iterable[list[Cell]]

    @property
    def is_complete(self) -> bool:
        names = {Field.FIRST_NAME, Field.LAST_NAME}
        return Field.ID in self.columns and (
            Field.NAME in self.columns or names <= self.columns.keys()
        )

    @property
    def likelihood(self) -> tuple[bool, int]:
        return self.is_complete, 0 if self.is_complete else sum(map(bool, self.cells))


def read_sheet(content: bytes, options: ImportOptions) -> Sheet:
    headers = [_header(table, options.columns) for table in read_tables(content)]
    names = [each.table.sheet_name for each in headers if each.table.sheet_name and any(each.cells)]
    chosen = [each for each in headers if each.table.sheet_name.lower() == options.sheet.lower()]
    header = max(chosen or headers, key=lambda each: each.likelihood, default=None)
    if header is None or not any(header.cells):
        raise unreadable("The file is empty.")
    sheet = Sheet(header.table, names, list(map(str, header.cells)), header.columns)
    with_people = [each for each in headers if each.table.sheet_name and each.is_complete]
    if names and not chosen and (options.sheet or len(with_people) > 1):
        text = f"Which sheet has the people: {' or '.join(names)}? One is imported at a time."
        sheet.questions.append(Question("sheet", text))
    sheet.questions += _column_questions(sheet, header, options.columns)
    if not sheet.questions:
        _read_rows(sheet, header)
        if Field.ID not in options.columns and (question := _id_question(sheet)):
            del sheet.columns[Field.ID]
            sheet.questions, sheet.rows = [question], {}
    return sheet


def _header(table: Table, chosen: Mapping[Field, str]) -> _Header:
    top = list(islice(table.lines, _MOST_ROWS_ABOVE_HEADER))
    candidates = (
        _Header(table, number, line, _columns(line, chosen), chain(top[number:], table.lines))
        for number, line in enumerate(top or [[]], 1)
    )
    return max(candidates, key=lambda each: each.likelihood)


def _key(heading: Cell) -> str:
    return re.sub("[^a-z]", "", fold_case_and_accents(str(heading)))


def _columns(line: list[Cell], chosen: Mapping[Field, str]) -> dict[Field, int]:
    spelt = [fold_case_and_accents(str(cell)) for cell in line]
    wanted = {name: fold_case_and_accents(heading) for name, heading in chosen.items()}
    columns = {name: spelt.index(each) for name, each in wanted.items() if each in spelt}
    keys = ["" if place in columns.values() else _key(cell) for place, cell in enumerate(line)]
    for name, headings in _HEADINGS.items():
        if name not in chosen and (found := [each for each in headings.split() if each in keys]):
            columns[name] = keys.index(found[0])
    return columns


def _column_questions(sheet: Sheet, header: _Header, chosen: Mapping[Field, str]) -> list[Question]:
    for name, place in sheet.columns.items():
        same = str.casefold if name in chosen else _key
        if list(map(same, sheet.headings)).count(same(sheet.headings[place])) > 1:
            raise unreadable(
                f"Two columns are called {sheet.headings[place]}. Remove or rename one."
            )
    questions = [
        Question(name.option, f"No column is called {heading}.")
        for name, heading in chosen.items()
        if heading != UNUSED and name not in sheet.columns
    ]
    if questions or header.is_complete:
        return questions
    lacking = Field.NAME if Field.ID in sheet.columns else Field.ID
    text = f"No row names the columns of both the ID and the name. Which is the {lacking.label}?"
    return [Question(lacking.option, text)]


def _id_question(sheet: Sheet) -> Question | None:
    """Ask which column is the ID, if another one could be, or if this one may count the rows."""
    heading = sheet.heading_of[Field.ID]
    others = sheet.ignored_columns
    if _key(heading) in _COUNTERS:
        rivals = [each for each in others if re.search(r"(?i:\bid\b|_id|code|badge)|I[Dd]$", each)]
        ids = [str(row.get(Field.ID)).rstrip(".") for row in sheet.rows.values()]
        if ids == [str(count) for count in range(1, len(ids) + 1)]:
            text = f"The column {heading} seems to count the rows. Which column is the ID?"
            return Question(Field.ID.option, text)
    else:
        rivals = [each for each in others if _key(each) in _HEADINGS[Field.ID].split()]
        rivals = [each for each in rivals if _key(each) not in _COUNTERS]
    text = f"Which column is the ID: {' or '.join([heading, *rivals])}?"
    return Question(Field.ID.option, text) if rivals else None


def _read_rows(sheet: Sheet, header: _Header) -> None:
    width, last_short = len(header.cells), 0
    lines = chain.from_iterable(batches(header.lines_after))
    for number, line in enumerate(lines, header.number + 1):
        cells = {name: line[place] for name, place in sheet.columns.items() if place < len(line)}
        if line is OPEN_QUOTE:
            sheet.rows[number], sheet.problems[number], last_short = {}, _UNCLOSED, 0
        elif any(cells.values()) and line != header.cells:
            sheet.rows[number] = cells
            last_short = number if len(line) < width else 0
        if any(line[width:]):
            sheet.problems[number] = "It has more cells than the header. Put quotes around a name."
        if len(sheet.rows) > MAX_ROWS or number > 11 * MAX_ROWS:
            raise too_large(f"{MAX_ROWS:,} people")
    if last_short and sheet.table.ends_mid_line:
        sheet.problems[last_short] = "The file stops in the middle of this row. Is it cut off?"
    if not sheet.rows:
        raise unreadable("There is nobody under the header.")
