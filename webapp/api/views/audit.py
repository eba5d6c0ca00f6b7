from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.serializers.audit import EventSerializer, VerdictSerializer
from webapp.audit import verification
from webapp.audit.filters import EventFilter, find_events
from webapp.audit.models import Event
from webapp.reports.sentences import sentences_of


@extend_schema_view(list=extend_schema(summary="Read the audit log", parameters=[EventFilter]))
class AuditViewSet(mixins.ListModelMixin, ApiViewSet):
    queryset = Event.objects.none()
    serializer_class = EventSerializer
    rights = Right.REVIEW

    def get_queryset(self) -> QuerySet[Event]:
        return find_events(**self.validated_data(EventFilter))

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        events = list(super().paginate_queryset(queryset) or ())
        for sentence in sentences_of(events):
            vars(sentence.event)["sentence"] = str(sentence)
        return events

    @extend_schema(summary="Verify the audit log's chain", responses=VerdictSerializer)
    @action(detail=False)
    def verify(self, request: Request) -> Response:
        return Response(VerdictSerializer(verification.verify()).data)
