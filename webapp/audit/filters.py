"""Filter the audit log, for the page and the API alike."""

from datetime import date

from django.db.models import QuerySet
from rest_framework import serializers

from webapp.audit.models import Action, Event
from webapp.core.days import DayFilter, created_between


class EventFilter(DayFilter):
    action = serializers.ChoiceField(Action.choices, required=False)
    actor = serializers.CharField(required=False, help_text="Such as `staff:1`.")
    subject = serializers.CharField(required=False, help_text="Such as `person:ID`.")


def find_events(
    since: date | None = None, until: date | None = None, **chosen: str
) -> QuerySet[Event]:
    return created_between(Event.objects.filter(**chosen), since, until)
