from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.audit import verification
from webapp.audit.models import Event
from webapp.audit.reading import EventFilter, find_events
from webapp.core.api import Calls, Plain


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = ("sequence", "created_at", "actor", "action", "subject", "details")


class VerdictSerializer(Plain):
    events = serializers.IntegerField()
    has_ledger = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())


@extend_schema_view(list=extend_schema(summary="Read the audit log", parameters=[EventFilter]))
class AuditCalls(mixins.ListModelMixin, Calls):
    queryset = Event.objects.none()
    serializer_class = EventSerializer
    rights = Right.REVIEW

    def get_queryset(self) -> QuerySet[Event]:
        return find_events(**self.valid(EventFilter))

    @extend_schema(summary="Verify the audit log's chain", responses=VerdictSerializer)
    @action(detail=False)
    def verify(self, request: Request) -> Response:
        return Response(VerdictSerializer(verification.verify()).data)
