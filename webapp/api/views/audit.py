from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.serializers.audit import EventOrPersonFilter, EventSerializer, VerdictSerializer
from webapp.audit import verification
from webapp.audit.filters import find_events
from webapp.audit.models import Event
from webapp.core.models import row_reference
from webapp.people.search import person_with_id
from webapp.reports.sentences import sentences_of


@extend_schema_view(
    list=extend_schema(summary="Read the audit log", parameters=[EventOrPersonFilter])
)
class AuditViewSet(mixins.ListModelMixin, ApiViewSet):
    queryset = Event.objects.none()
    serializer_class = EventSerializer
    rights = Right.REVIEW

    def get_queryset(self) -> QuerySet[Event]:
        chosen = self.validated_data(EventOrPersonFilter)
        if "external_id" in chosen:
            chosen["subject"] = row_reference(person_with_id(chosen.pop("external_id")))
        return find_events(**chosen)

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        events = list(super().paginate_queryset(queryset) or ())
        for sentence in sentences_of(events):
            vars(sentence.event)["sentence"] = str(sentence)
        return events

    @extend_schema(summary="Verify the audit log's chain", responses=VerdictSerializer)
    @action(detail=False)
    def verify(self, request: Request) -> Response:
        return Response(VerdictSerializer(verification.verify()).data)
