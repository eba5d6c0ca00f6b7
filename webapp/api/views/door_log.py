from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.serializers.door_log import DailyTimesSerializer, DoorEventSerializer
from webapp.doors.daily_times import (
    DailyTimesExportFilter,
    DailyTimesFilter,
    daily_times,
    export_daily_times,
)
from webapp.doors.log import DoorLogFilter, export_door_log, filter_events
from webapp.stations.models import StationEvent

_CSV = {(200, "text/csv"): str}


@extend_schema_view(list=extend_schema(summary="Read the door log", parameters=[DoorLogFilter]))
class DoorEventViewSet(mixins.ListModelMixin, ApiViewSet):
    queryset = StationEvent.objects.all()
    serializer_class = DoorEventSerializer
    rights = Right.REVIEW

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return filter_events(**self.validated_data(DoorLogFilter)).prefetch_related("person")

    @extend_schema(summary="Export the door log", parameters=[DoorLogFilter], responses=_CSV)
    @action(detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        return export_door_log(actor=self.api_key, **self.validated_data(DoorLogFilter))


@extend_schema_view(
    list=extend_schema(
        summary="List each person's first in and last out", parameters=[DailyTimesFilter]
    )
)
class DailyTimesViewSet(mixins.ListModelMixin, ApiViewSet):
    queryset = StationEvent.objects.all()
    serializer_class = DailyTimesSerializer
    rights = Right.REVIEW

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return daily_times(**self.validated_data(DailyTimesFilter))

    @extend_schema(
        summary="Export first in and last out", parameters=[DailyTimesExportFilter], responses=_CSV
    )
    @action(detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        return export_daily_times(actor=self.api_key, **self.validated_data(DailyTimesExportFilter))
