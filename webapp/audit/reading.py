"""Filter the audit log, and put today's names to its ids."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Model, QuerySet
from rest_framework import serializers

from webapp.accounts.models import ApiKey, Staff
from webapp.audit.models import Action, Event
from webapp.core.models import reference
from webapp.people.models import Group, Person
from webapp.stations.models import Station

_NAMED: dict[str, type[Model]] = {
    "apikey": ApiKey,
    "group": Group,
    "person": Person,
    "staff": Staff,
    "station": Station,
}


class EventFilter(serializers.Serializer[Any]):
    action = serializers.ChoiceField(Action.choices, required=False)
    actor = serializers.CharField(required=False, help_text="Such as `staff:1`.")
    subject = serializers.CharField(required=False, help_text="Such as `person:ID`.")


def find_events(**chosen: str) -> QuerySet[Event]:
    return Event.objects.filter(**chosen)


def names_of(references: Iterable[str]) -> dict[str, str]:
    names, wanted = {}, defaultdict(list)
    for each in references:
        kind, _, row_id = each.partition(":")
        names[each] = (
            f"Erased {kind}" if kind in _NAMED else kind.replace("record", "").capitalize()
        )
        wanted[kind].append(row_id)
    for kind in wanted.keys() & _NAMED.keys():
        rows = _NAMED[kind]._default_manager.filter(pk__in=wanted[kind])
        names |= {reference(row): str(row) for row in rows}
    return names
