"""Where the bars of the dashboard's chart go, in a box of 700 by 180."""

from dataclasses import dataclass

from webapp.reports.figures import DailyOutcomes

_WIDTH, _BASE, _TALLEST = 700, 160, 140


@dataclass(frozen=True)
class Bar:
    """One day's bar.

    Each piece is a decision, its top and its height.
    """

    day: DailyOutcomes
    x: int
    top: int
    pieces: list[tuple[str, int, int]]


def bars(days: list[DailyOutcomes]) -> list[Bar]:
    scale = _TALLEST / max(1, *(day.total for day in days))
    found = []
    for place, day in enumerate(days):
        top, pieces = _BASE, []
        for decision, count in day.counts.items():
            if count:
                top -= (height := max(1, round(count * scale)))
                pieces.append((decision, top, height))
        found.append(Bar(day, round((place + 0.5) * _WIDTH / len(days)), top, pieces))
    return found
