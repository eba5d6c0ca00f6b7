"""Days and moments in the site's time zone: spelling them, and filtering a log by them."""

from datetime import date, datetime, time, timedelta
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.utils import dateformat, timezone
from rest_framework import serializers

_Row = TypeVar("_Row", bound=Model)


class DayFilter(serializers.Serializer[Any]):
    since = serializers.DateField(required=False, help_text="A day in the site's time zone.")
    until = serializers.DateField(required=False, help_text="This day is included.")


def spell_moment(moment: datetime) -> str:
    return dateformat.format(timezone.localtime(moment), "j M Y, H:i:s")


def start_of_day(day: date) -> datetime:
    day = min(max(day, date(1970, 1, 1)), date(9000, 1, 1))
    return timezone.make_aware(datetime.combine(day, time()))


def created_between(rows: QuerySet[_Row], since: date | None, until: date | None) -> QuerySet[_Row]:
    if since:
        rows = rows.filter(created_at__gte=start_of_day(since))
    if until:
        rows = rows.filter(created_at__lt=start_of_day(start_of_day(until).date() + timedelta(1)))
    return rows
