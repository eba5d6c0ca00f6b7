"""Filter and export the door log."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from rest_framework import serializers

from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.days import DayFilter
from webapp.core.exports import csv_chunks, download, newest_first
from webapp.people.log_filters import PersonAndStationFilter, audit_export, filter_log
from webapp.stations.models import StationEvent

_Kind = StationEvent.Kind
# The orders that let one person in.
ENTRY_KINDS = (_Kind.UNLOCK, _Kind.CARD_AND_PIN, _Kind.MANUAL_UNLOCK)
# The events that a station confirms. `is_confirmed` says nothing of any other.
ORDER_KINDS = (*ENTRY_KINDS, _Kind.TIMED_UNLOCK)
# Most of the log, so that a station narrows it down better than one of these does.
_EVERYDAY_KINDS = {*ENTRY_KINDS, _Kind.EXIT} - {_Kind.MANUAL_UNLOCK}
_COLUMNS = {
    "time": "created_at",
    "id": "id",
    "station": "station__name",
    "kind": "kind",
    "person": "person_id",
    "external_id": "person__external_id",
    "name": "person__name",
    "reason": "reason",
    "by": "actor_name",
    "confirmed": "is_confirmed",
}
_KIND_COLUMN = list(_COLUMNS).index("kind")


class DoorLogFilter(DayFilter, PersonAndStationFilter):
    """The door log's filters, for the page and the API alike."""

    kind = serializers.ChoiceField(_Kind.choices, required=False)


def filter_events(**chosen: Any) -> QuerySet[StationEvent]:
    is_rare = "kind" in chosen and chosen["kind"] not in _EVERYDAY_KINDS
    narrowest = "station" if "station" in chosen and not is_rare else "kind"
    return filter_log(StationEvent.objects.all(), narrowest=narrowest, **chosen)


def export_door_log(*, actor: AuditActor, **chosen: Any) -> StreamingHttpResponse:
    audit_export(actor, Action.DOOR_LOG_EXPORTED, chosen)
    return download("door-log.csv", door_log_csv(filter_events(**chosen)))


def door_log_csv(events: QuerySet[StationEvent]) -> Iterator[bytes]:
    rows = newest_first(events, _COLUMNS.values())
    return csv_chunks(
        list(_COLUMNS),
        (row if row[_KIND_COLUMN] in ORDER_KINDS else (*row[:-1], "") for row in rows),
    )
