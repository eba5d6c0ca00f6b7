"""First in and last out: the first and last time that each person passed a door, day by day."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import Case, Count, F, Max, Min, QuerySet, Value, When
from django.db.models.functions import TruncDate
from django.http import StreamingHttpResponse
from django.utils import timezone
from rest_framework import serializers

from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.days import DayFilter, start_of_day
from webapp.core.exports import csv_chunks, download
from webapp.doors.log import ENTRY_KINDS, filter_events
from webapp.people.log_filters import PersonAndStationFilter, audit_export

_COLUMNS = ("day", "person", "external_id", "name", "first_in", "last_out", "passages")


class DailyTimesFilter(PersonAndStationFilter):
    day = serializers.DateField(
        required=False, help_text="By default today, or every day of a `person` or `external_id`."
    )


class DailyTimesExportFilter(DayFilter, PersonAndStationFilter):
    pass


def day_asked_for(day: date | None = None, **chosen: Any) -> date | None:
    """None for every day, which only one person's times may be asked for."""
    return day or (None if chosen.keys() & {"person", "external_id"} else timezone.localdate())


def daily_times(day: date | None = None, **chosen: Any) -> QuerySet[Any]:
    """Give a dictionary of `_COLUMNS` for each person and day, the latest day first."""
    day = day_asked_for(day, **chosen)
    passages = filter_events(since=day, until=day, **chosen).filter(
        # Not a filter on the kinds themselves, for which SQLite would leave a person's index.
        Case(When(kind__in=ENTRY_KINDS, then=True), default=False),
        is_confirmed=True,
        person__isnull=False,
    )
    return (
        passages.values(
            "person",
            day=Value(day) if day else TruncDate("created_at"),
            external_id=F("person__external_id"),
            name=F("person__name"),
        )
        .annotate(first_in=Min("created_at"), passages=Count("*"))
        .annotate(last_out=Case(When(passages__gt=1, then=Max("created_at"))))
        .order_by("-day", "person__search_text", "person_id")
    )


def export_daily_times(*, actor: AuditActor, **chosen: Any) -> StreamingHttpResponse:
    audit_export(actor, Action.DAILY_TIMES_EXPORTED, chosen)
    return download("first-in-last-out.csv", csv_chunks(_COLUMNS, _rows(**chosen)))


def _rows(
    since: date | None = None, until: date | None = None, **chosen: Any
) -> Iterator[list[Any]]:
    """Read a day at a time, and pass over the days on which nothing happened."""
    times = left = filter_events(since=since, until=until, **chosen).values_list(
        "created_at", flat=True
    )
    while latest := left.first():
        day = timezone.localdate(latest)
        yield from ([row[name] for name in _COLUMNS] for row in daily_times(day, **chosen))
        left = times.filter(created_at__lt=min(latest, start_of_day(day)))
