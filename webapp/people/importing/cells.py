"""Read the cells of an import. What cannot be read without guessing raises `ValueError`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from functools import lru_cache

from dateutil import parser
from django.utils import timezone

from webapp.core.models import max_length
from webapp.people.card_numbers import read_card_number
from webapp.people.importing.files import UNCALCULATED, Cell
from webapp.people.importing.options import DateOrder, Field
from webapp.people.models import Person, fold_case_and_accents
from webapp.people.validity import Limit, join_limit, split_limit

_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d\d)(?:[ T,]+(.*))?")
_YES = {"yes", "y", "true", "1", "x", "ja", "oui", "si", "sí", "wahr"}
_NO = {"no", "n", "false", "0", "nein", "non", "falsch"}
_PLACEHOLDERS = {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "n.a."}
# Na and Null are also names, so these count only outside a name.
NO_VALUE = _PLACEHOLDERS | {"", "na", "none", "null"}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#+)")
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|(sum|count):?", re.IGNORECASE)
# What the letters of other code pages turn into, when they are read as Windows-1252.
_GARBLED = re.compile(r"[¡-©«-³µ-¹»-¿\xd7÷]|[À-ÿ]{4}|[ÂÃÄÅ][^\x00-\x7fÀ-ÿ]")
# A two-digit year further ahead than this is of the last century.
_MOST_YEARS_AHEAD = 30


class DateOrderError(ValueError):
    """A date could have its day or its month first."""


def require_values(row: Mapping[Field, Cell], is_unicode: bool) -> None:
    """Refuse a row with a cell that does not hold what its author meant."""
    for name, cell in row.items():
        if cell == UNCALCULATED:
            raise ValueError(
                f"{name.label} is a formula with no result. Open the file in a spreadsheet, and "
                "save it again."
            )
        if _SPREADSHEET_ERROR.fullmatch(str(cell)):
            raise ValueError(f"{name.label} holds the spreadsheet's error {cell}.")
        if not is_unicode and _GARBLED.search(str(cell)):
            raise ValueError(
                f"{str(cell)[:40]} is garbled. Save the file as CSV UTF-8, or as XLSX."
            )


def date_order_of(cells: Iterable[Cell]) -> str:
    """Tell from a file's dates whether the day or the month comes first.

    The answer is empty if they do not show it. Dots are not used with the month first.
    """
    shown = set()
    for found in filter(None, (_YEAR_LAST.fullmatch(str(cell)) for cell in cells)):
        if int(found[3]) > 12:
            shown.add(DateOrder.MONTH_FIRST)
        elif int(found[1]) > 12 or found[2] == ".":
            shown.add(DateOrder.DAY_FIRST)
    return shown.pop() if len(shown) == 1 else ""


@lru_cache(4096)
def read_limit(cell: Cell, order: str, is_end: bool) -> Limit:
    """Read a day, or a day and a time.

    Midnight stands for the whole day, since that is how spreadsheets write one.
    """
    if isinstance(cell, date):
        moment = cell
    elif cell.lower() in NO_VALUE:
        return None
    else:
        moment = _parse(cell, order)
        if not re.search(r"(?<![+\d])\d{4}", cell):
            moment = _in_likely_century(moment, cell, is_end)
    if isinstance(moment, datetime) and moment.time() == time.min:
        return moment.date()
    try:
        return join_limit(*split_limit(moment))
    except OverflowError:
        raise ValueError(f"{cell} is too far from today.") from None


def _parse(cell: str, order: str) -> datetime:
    text, found = cell, _YEAR_LAST.fullmatch(cell)
    if found and not order and int(found[1]) != int(found[3]):
        raise DateOrderError(f"{cell} could have the day or the month first.")
    try:
        if found:
            first, second, year = (int(found[group]) for group in (1, 3, 4))
            day, month = (first, second) if order == DateOrder.DAY_FIRST else (second, first)
            text = f"{date(year + 2000 * (year < 100), month, day)} {found[5] or ''}"
        if not re.search(r"\d{4}|[A-Za-z]{3}", text) or (text.isdecimal() and len(text) != 8):
            raise ValueError
        # dateutil would pass over the minutes of 09.30, and take "9-12" for a time zone.
        if re.search(r"\d{4}[ ,T]+(?:\d\d?(?:[.-]|$))", text) and text[:4].isdecimal():
            raise ValueError
        # dateutil fills what is missing from the default, so two defaults show a gap.
        [whole] = {
            parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_offset) for n in (1, 3)
        }
    except (ValueError, OverflowError):
        message = f"{cell[:40]} is no date. Write it like 2027-03-31, or 2027-03-31 17:00."
        raise ValueError(message) from None
    return whole


def _offset(zone_name: str | None, seconds: int | None) -> int | None:
    if zone_name and seconds is None:
        raise ValueError
    return seconds


def _in_likely_century(moment: datetime, cell: str, is_end: bool) -> datetime:
    year = 2000 + moment.year % 100
    if year <= timezone.localdate().year + _MOST_YEARS_AHEAD:
        return moment.replace(year=year)
    if is_end:
        raise ValueError(f"{cell} could be in {year - 100} or {year}. Write the year in full.")
    return moment.replace(year=year - 100)


def read_flag(cell: Cell, heading: str) -> bool | None:
    word = str(cell).lower()
    if word not in _YES | _NO | NO_VALUE:
        raise ValueError(f"{heading} must be yes or no, not {word[:40]}.")
    return None if word in NO_VALUE else word in _YES


def read_text(cell: Cell, heading: str, longest: int) -> str:
    # The apostrophe is how a spreadsheet, or this site's export, keeps a formula as text.
    text = re.sub("^'(?=[=+@-])", "", unicodedata.normalize("NFC", str(cell)).strip())
    if not text or text.lower() in _PLACEHOLDERS:
        raise ValueError(f"The {heading} is missing.")
    if len(text) > longest:
        raise ValueError(f"The {heading} is longer than {longest} characters.")
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"The {heading} has a line break or a control character in it.")
    return text


def read_id(cell: Cell) -> str:
    text = read_text(cell, "ID", max_length(Person, "external_id"))
    if isinstance(cell, date) or re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d+", text):
        raise ValueError(f"The spreadsheet has turned the ID into {text}. Store the IDs as text.")
    if _TOTAL.fullmatch(text):
        raise ValueError(f"{text} is no person. Delete this row.")
    # Some programs write every number with a decimal point.
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def read_card(row: Mapping[Field, Cell]) -> str:
    """Read a card's number, with its facility code if that has a column. Empty for no card."""
    cell, code = row[Field.CARD_NUMBER], str(row.get(Field.FACILITY_CODE, ""))
    if isinstance(cell, date):
        raise ValueError(
            "The spreadsheet has turned the card number into a date. Store it as text."
        )
    if (text := cell.removeprefix("'")).lower() in NO_VALUE:
        return ""
    number = read_card_number(text)
    if code.lower() in NO_VALUE:
        return number
    if not (found := re.fullmatch(r"'?([0-9]{1,10})([.,]00?)?", code)):
        raise ValueError(f"The facility code must be a whole number, not {code[:40]}.")
    return read_card_number(f"{found[1]}:{number.removeprefix(f'{int(found[1])}:')}")


def read_name(row: Mapping[Field, Cell]) -> str:
    """Read a whole name.

    Beside a first or a last name alone, a column called Name may hold just the other part.
    """
    name, first, last = (
        "" if str(cell).lower() in _PLACEHOLDERS else str(cell)
        for cell in (row.get(part, "") for part in (Field.NAME, Field.FIRST_NAME, Field.LAST_NAME))
    )
    if not (name and first and last):
        is_whole = name and words_of(f"{first} {last}") <= words_of(name)
        name = name if is_whole else " ".join(filter(None, [first, name, last]))
    return read_text(name, "name", max_length(Person, "name"))


def words_of(name: str) -> set[str]:
    """A name's words, without their order, letter case and accents."""
    return set(re.findall(r"\w+", fold_case_and_accents(name)))
