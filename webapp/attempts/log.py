"""Filter and export the match log."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from rest_framework import serializers

from webapp.attempts.models import Attempt, Decision
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.days import DayFilter
from webapp.core.exports import csv_chunks, download, newest_first
from webapp.people.log_filters import PersonAndStationFilter, audit_export, filter_log

_COLUMNS = {
    "time": "created_at",
    "id": "id",
    **{name: name for name in ("kind", "decision", "reason")},
    "person": "person_id",
    "external_id": "person__external_id",
    "name": "person__name",
    "station": "station__name",
    "asked_by": "actor_name",
    **{name: name for name in ("score", "threshold", "milliseconds", "model_version")},
    "flagged": "is_flagged",
    "note": "note",
}


class LogFilter(DayFilter, PersonAndStationFilter):
    """The match log's filters, for the page and the API alike."""

    decision = serializers.ChoiceField(Decision.choices, required=False)
    flagged = serializers.BooleanField(required=False, help_text="True for flagged ones alone.")


def filter_attempts(
    attempts: QuerySet[Attempt], flagged: bool = False, **chosen: Any
) -> QuerySet[Attempt]:
    if flagged:
        return filter_log(attempts.filter(is_flagged=True), narrowest="is_flagged", **chosen)
    return filter_log(attempts, **chosen)


def export_log(*, actor: trail.AuditActor, **chosen: Any) -> StreamingHttpResponse:
    audit_export(actor, Action.LOG_EXPORTED, chosen)
    return download("match-log.csv", log_csv(filter_attempts(Attempt.objects.all(), **chosen)))


def log_csv(attempts: QuerySet[Attempt]) -> Iterator[bytes]:
    return csv_chunks(list(_COLUMNS), newest_first(attempts, _COLUMNS.values()))
