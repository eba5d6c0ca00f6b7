"""Filter and export the match log."""

from collections.abc import Iterator
from datetime import date
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact
from django.http import StreamingHttpResponse
from rest_framework import serializers

from webapp.attempts.models import Attempt, Decision
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.days import DayFilter, created_between
from webapp.core.exports import csv_chunks, download
from webapp.people.search import filter_people, find_people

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
_BATCH = 2000
_FEW_PEOPLE = 200


class LogFilter(DayFilter):
    """The match log's filters, for the page and the API alike."""

    person = serializers.UUIDField(required=False)
    external_id = serializers.CharField(required=False, help_text="Whole, in any letter case.")
    q = serializers.CharField(required=False, help_text="Part of a person's name or external id.")
    station = serializers.UUIDField(required=False)
    decision = serializers.ChoiceField(Decision.choices, required=False)
    flagged = serializers.BooleanField(required=False, help_text="True for flagged ones alone.")


def filter_attempts(
    attempts: QuerySet[Attempt],
    q: str = "",
    since: date | None = None,
    until: date | None = None,
    flagged: bool = False,
    person: UUID | None = None,
    external_id: str = "",
    **columns: Any,
) -> QuerySet[Attempt]:
    is_narrow = flagged or bool(person or external_id)
    attempts = attempts.filter(person=person) if person else attempts
    if external_id:
        attempts = attempts.filter(person__in=list(filter_people(external_id=external_id)))
    if q:
        people = find_people(query=q).order_by().values_list("pk", flat=True)
        # A few people's attempts are quickest found from the people, and many's from the log.
        if len(few := list(people[:_FEW_PEOPLE])) < _FEW_PEOPLE:
            attempts, is_narrow = attempts.filter(person__in=few), True
        else:
            attempts = attempts.filter(Exists(people.filter(pk=OuterRef("person"))))
    for column, value in columns.items():
        # Wrapped, a column cannot lure SQLite away from the narrower filter's index.
        attempts = attempts.filter(
            Exact(Coalesce(column, column) if is_narrow else F(column), value)
        )
    attempts = created_between(attempts, since, until)
    return attempts.filter(is_flagged=True) if flagged else attempts


def export_log(*, actor: trail.AuditActor, **chosen: Any) -> StreamingHttpResponse:
    # Not the words searched for, which are names.
    trail.record(
        actor, Action.LOG_EXPORTED, filters=sorted(name for name in chosen if chosen[name])
    )
    return download("match-log.csv", log_csv(filter_attempts(Attempt.objects.all(), **chosen)))


def log_csv(attempts: QuerySet[Attempt]) -> Iterator[bytes]:
    return csv_chunks(list(_COLUMNS), _rows(attempts))


def _rows(attempts: QuerySet[Attempt]) -> Iterator[tuple[Any, ...]]:
    """Read the attempts as rows of the export, the newest first.

    It reads in batches, so that a slow download holds no snapshot of the database open.
    """
    everything = rows = attempts.order_by("-created_at").values_list(*_COLUMNS.values())
    while len(batch := list(rows[:_BATCH])) == _BATCH:
        edge = batch[-1][0]
        yield from (row for row in batch if row[0] != edge)
        yield from everything.filter(created_at=edge)
        rows = everything.filter(created_at__lt=edge)
    yield from batch
