"""The filters that the match log and the door log share."""

from datetime import date
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Exists, Model, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact
from rest_framework import serializers

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.days import created_between
from webapp.people.search import filter_people, find_people

_Row = TypeVar("_Row", bound=Model)
_FEW_PEOPLE = 200


class PersonAndStationFilter(serializers.Serializer[Any]):
    person = serializers.UUIDField(required=False)
    external_id = serializers.CharField(required=False, help_text="Whole, in any letter case.")
    q = serializers.CharField(required=False, help_text="Part of a person's name or external id.")
    station = serializers.UUIDField(required=False)


def filter_log(
    rows: QuerySet[_Row],
    *,
    q: str = "",
    since: date | None = None,
    until: date | None = None,
    person: UUID | None = None,
    external_id: str = "",
    narrowest: str = "",
    **columns: Any,
) -> QuerySet[_Row]:
    """Filter by person, day and the values of columns.

    `narrowest` names a column whose index is the one to use, unless a few people's is.
    """
    if person:
        rows, narrowest = rows.filter(person=person), "person"
    if external_id:
        people = list(filter_people(external_id=external_id))
        rows, narrowest = rows.filter(person__in=people), "person"
    if q:
        found = find_people(query=q).order_by().values_list("pk", flat=True)
        # A few people's rows are quickest found from the people, and many's from the log.
        if len(few := list(found[:_FEW_PEOPLE])) < _FEW_PEOPLE:
            rows, narrowest = rows.filter(person__in=few), "person"
        else:
            rows = rows.filter(Exists(found.filter(pk=OuterRef("person"))))
    for column, value in columns.items():
        if narrowest in ("", column):
            rows = rows.filter(**{column: value})
        else:
            # Wrapped, a column cannot lure SQLite away from the narrower filter's index.
            rows = rows.filter(Exact(Coalesce(column, column), value))
    return created_between(rows, since, until)


def audit_export(actor: trail.AuditActor, action: Action, chosen: dict[str, Any]) -> None:
    # Not the words searched for, which are names.
    trail.record(actor, action, filters=sorted(name for name in chosen if chosen[name]))
