"""Read one cell of an import. What cannot be read without guessing raises `ValueError`."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime
from functools import lru_cache

from dateutil import parser
from django.db import models

from webapp.core.models import max_length
from webapp.people.importing.sheets import Cell
from webapp.people.models import Person

_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d\d)(?:[ T,].*)?")
_YES = {"yes", "y", "true", "1", "x", "ja", "oui", "si", "sí", "wahr"}
_NO = {"no", "n", "false", "0", "nein", "non", "falsch"}
_NO_VALUE = {"", "-", "n/a", "na", "none", "null"}


class DateOrder(models.TextChoices):
    DAY_FIRST = "day_first", "Day first"
    MONTH_FIRST = "month_first", "Month first"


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
def read_date(cell: Cell, order: str) -> date | None:
    if isinstance(cell, date):
        return cell
    if cell.lower() in _NO_VALUE:
        return None
    found = _YEAR_LAST.fullmatch(cell)
    if found and not order and int(found[1]) != int(found[3]):
        raise ValueError(f"{cell} could have the day or the month first. Say which.")
    try:
        if found:
            first, second, year = (int(found[group]) for group in (1, 3, 4))
            day, month = (first, second) if order == DateOrder.DAY_FIRST else (second, first)
            return date(year + 2000 * (year < 100), month, day)
        # dateutil fills what is missing from the default, so two defaults show a gap.
        [whole] = {
            parser.parse(cell, default=datetime(2000 + n, n, n), ignoretz=True).date()
            for n in (1, 3)
        }
        if not re.search(r"\d{4}|[A-Za-z]{3}", cell) or (cell.isdecimal() and len(cell) != 8):
            raise ValueError
        return whole
    except (ValueError, OverflowError):
        raise ValueError(f"{cell[:40]} is no date. Write it like 2027-03-31.") from None


def read_flag(cell: Cell, heading: str) -> bool | None:
    word = str(cell).lower()
    if word not in _YES | _NO | _NO_VALUE:
        raise ValueError(f"{heading} must be yes or no, not {word[:40]}.")
    return None if word in _NO_VALUE else word in _YES


def read_text(cell: Cell, heading: str, longest: int) -> str:
    # The apostrophe is how a spreadsheet, or this site's export, keeps a formula as text.
    text = re.sub("^'(?=[=+@-])", "", unicodedata.normalize("NFC", str(cell)).strip())
    if not text:
        raise ValueError(f"The {heading} is missing.")
    if len(text) > longest:
        raise ValueError(f"The {heading} is longer than {longest} characters.")
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError(f"The {heading} has a line break in it. Is a quotation mark left open?")
    return text


def read_id(cell: Cell) -> str:
    text = read_text(cell, "ID", max_length(Person, "external_id"))
    if isinstance(cell, date) or re.fullmatch(r"\d[.,]\d+E\+\d+", text):
        raise ValueError(f"The spreadsheet has turned the ID into {text}. Store the IDs as text.")
    # Some programs write every number with a decimal point.
    return re.sub(r"^(\d+)\.0$", r"\1", text)
