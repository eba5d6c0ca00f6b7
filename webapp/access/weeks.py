"""Read, spell and apply weekly hours, such as "Mon-Fri 08:00-18:00; Sat 09:00-13:00"."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from webapp.core.errors import Refusal

MAX_LENGTH = 1000
HOLIDAY = 7
_DAY_MINUTES = 24 * 60
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holidays")
_DAY_SETS = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7)}
_TO = r"(?:\s*[-\u2010-\u2015]\s*|\s+to\s+)"
_TIME = r"(?:\d{4}|\d{1,2}(?:[:.]\d\d)?)(?:\s*[ap]m\b)?"
_PIECE = re.compile(
    rf"(?P<start>{_TIME}){_TO}(?P<end>{_TIME})(?![\d:])|(?P<all_day>all\s+day\b)|and\b|&"
    rf"|(?P<first>[a-z]+)(?:{_TO}(?P<last>[a-z]+))?[.:]?|(?P<other>[^\s,;]+)"
)
_EXAMPLE = "Write hours as in “Mon-Fri 08:00-18:00; Sat 09:00-13:00”."


class Period(NamedTuple):
    """A stretch of time that begins on a weekday, with Monday as 0, or on a `HOLIDAY`.

    `start` and `end` are minutes after that day's midnight, so a night's end is over 1440.
    """

    day: int
    start: int
    end: int


def is_within(periods: Iterable[Period], clock: datetime, holidays: Container[date]) -> bool:
    """Whether the site's clocks show a time in one of these periods.

    A night belongs to the day on which it begins. On a holiday, only holiday periods begin.
    """
    for days_back in (0, 1):
        begun_on = clock.date() - timedelta(days_back)
        day = HOLIDAY if begun_on in holidays else begun_on.weekday()
        minute = days_back * _DAY_MINUTES + clock.hour * 60 + clock.minute
        if any(each.day == day and each.start <= minute < each.end for each in periods):
            return True
    return False


@lru_cache(1024)
def read_hours(text: str) -> frozenset[Period]:
    """Read lists of days, each followed by its times."""
    if text.strip() == "24/7":
        text = "daily, holidays all day"
    periods: set[Period] = set()
    days: set[int] = set()
    has_times = False
    for piece in _PIECE.finditer(text.lower()):
        if piece["other"]:
            raise _unreadable(f"“{piece[0]}” is neither a day nor a range of times.")
        if piece["first"]:
            days = (set() if has_times else days) | _days(piece["first"], piece["last"])
            has_times = False
        elif piece["start"] or piece["all_day"]:
            if not days:
                raise _unreadable(f"“{piece[0]}” needs its days before it.")
            times = _times(piece["start"], piece["end"]) if piece["start"] else (0, _DAY_MINUTES)
            periods |= {Period(day, *times) for day in days}
            has_times = True
    if text.strip() and not has_times:
        raise _unreadable("Days need times after them, or “all day”.")
    return frozenset(periods)


def spell_hours(periods: Iterable[Period]) -> str:
    days_of: dict[tuple[int, int], list[int]] = defaultdict(list)
    for period in sorted(periods):
        days_of[period.start, period.end].append(period.day)
    times_of: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for (start, end), days in sorted(days_of.items()):
        last = end if end == _DAY_MINUTES else end % _DAY_MINUTES
        times_of[tuple(days)].append("-".join(f"{t // 60:02}:{t % 60:02}" for t in (start, last)))
    return "; ".join(
        f"{_spell_days(days)} {', '.join(times)}" for days, times in sorted(times_of.items())
    )


def tidy_hours(text: str) -> str:
    """Spell hours as they are stored. Empty means at any time."""
    if len(text) > MAX_LENGTH or len(tidy := spell_hours(read_hours(text))) > MAX_LENGTH:
        raise Refusal("invalid", f"Hours may take {MAX_LENGTH:,} characters, written in full.")
    return tidy


def _days(first: str, last: str | None) -> set[int]:
    if not last:
        sets = (days for name, days in _DAY_SETS.items() if first in (name, name.removesuffix("s")))
        return set(next(sets, None) or [_day(first)])
    start, end = _day(first), _day(last)
    if HOLIDAY in (start, end):
        raise _unreadable("Holidays cannot be part of a range of days.")
    return {(start + step) % 7 for step in range((end - start) % 7 + 1)}


def _day(word: str) -> int:
    for number, name in enumerate(_DAYS):
        if len(word) > 1 and name.startswith(word):
            return number
    raise _unreadable(f"“{word}” is not a day.")


def _times(first: str, last: str) -> tuple[int, int]:
    start, end = _minutes(first), _minutes(last) or _DAY_MINUTES
    if start == _DAY_MINUTES or start == _minutes(last):
        raise _unreadable(f"“{first}-{last}” is unclear. A whole day is 00:00-24:00.")
    if first.endswith("m") != last.endswith("m"):
        raise _unreadable(f"“{first}-{last}” is unclear. Give am or pm for both, or for neither.")
    # "9-5", and even "09:00-05:00", is far likelier to be an office day than twenty hours.
    if end < start < 13 * 60:
        problem = "Use the 24-hour clock, or am and pm. A night cannot begin before 13:00."
        raise _unreadable(f"“{first}-{last}” is unclear. {problem}")
    return start, end if end > start else end + _DAY_MINUTES


def _minutes(text: str) -> int:
    hour, minute, *_ = *map(int, re.findall(r"\d\d?", text)), 0
    has_half = text.endswith("m")
    if minute > 59 or (not 1 <= hour <= 12 if has_half else hour * 60 + minute > _DAY_MINUTES):
        raise _unreadable(f"“{text}” is not a time of day.")
    return (hour % 12 + 12 * text.endswith("pm") if has_half else hour) * 60 + minute


def _spell_days(days: tuple[int, ...]) -> str:
    names = []
    weekdays = enumerate(day for day in days if day != HOLIDAY)
    for _, in_a_row in groupby(weekdays, lambda pair: pair[1] - pair[0]):
        run = [_DAYS[day][:3].title() for _, day in in_a_row]
        names.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else run[0])
    return ", ".join([*names, "Holidays"] if HOLIDAY in days else names)


def _unreadable(problem: str) -> Refusal:
    return Refusal("invalid", f"{problem} {_EXAMPLE}")
