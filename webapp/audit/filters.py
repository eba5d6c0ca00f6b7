"""Filter the audit log, for the page and the API alike."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from webapp.audit.models import Action, Event


class EventFilter(serializers.Serializer[Any]):
    action = serializers.ChoiceField(Action.choices, required=False)
    actor = serializers.CharField(required=False, help_text="Such as `staff:1`.")
    subject = serializers.CharField(required=False, help_text="Such as `person:ID`.")


def find_events(**chosen: str) -> QuerySet[Event]:
    return Event.objects.filter(**chosen)
