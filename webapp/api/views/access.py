from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.access import hours
from webapp.access.models import Holiday
from webapp.access.overview import (
    GroupHours,
    MomentFilter,
    StationPeople,
    StationPeopleFilter,
    verdicts_for_person,
)
from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
from webapp.api.serializers.access import (
    AccessVerdictSerializer,
    HolidaySerializer,
    HoursSerializer,
)
from webapp.core.database import write_transaction
from webapp.people.models import Group
from webapp.people.search import people_of
from webapp.stations.models import Station


def _station(station_id: UUID) -> Station:
    return get_object_or_404(Station.objects.in_use(), pk=station_id)


class HoursViewSet(ApiViewSet):
    queryset = Group.objects.all()
    serializer_class = HoursSerializer
    lookup_value_converter = "int"
    rights = {"list": Right.REVIEW, "partial_update": Right.ADMINISTER}

    def get_object(self) -> GroupHours:
        group, station = super().get_object(), _station(self.kwargs["station_id"])
        return GroupHours(group, hours.hours_at(station).get(group.pk, ""))

    @extend_schema(summary="List the hours of the groups that a station allows")
    def list(self, request: Request, station_id: UUID) -> Response:
        texts = hours.hours_at(station := _station(station_id))
        rows = [GroupHours(each, texts.get(each.pk, "")) for each in station.allowed_groups.all()]
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(
        summary="Set a group's hours at a station",
        description="They may be set before the station allows the group.",
    )
    @write_transaction()
    def partial_update(self, request: Request, station_id: UUID, pk: int) -> Response:
        wanted = {self.get_object().group: self.validated_data(HoursSerializer)["hours"]}
        hours.set_hours(station=_station(station_id), hours=wanted, actor=self.api_key)
        return Response(self.get_serializer(self.get_object()).data)


@summaries(list="List the holidays", destroy="Remove a holiday")
class HolidayViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset = Holiday.objects.all()
    serializer_class = HolidaySerializer
    rights = {"list": Right.SEE_PEOPLE, "create": Right.ADMINISTER, "destroy": Right.ADMINISTER}

    @extend_schema(summary="Add a holiday")
    def create(self, request: Request) -> Response:
        details = self.validated_data(HolidaySerializer)
        return self.respond_with(hours.add_holiday(actor=self.api_key, **details))

    def perform_destroy(self, instance: Holiday) -> None:
        hours.remove_holiday(holiday=instance, actor=self.api_key)


class PersonDoorsViewSet(ApiViewSet):
    serializer_class = AccessVerdictSerializer
    rights = Right.SEE_PEOPLE

    @extend_schema(summary="See which stations a person may pass", parameters=[MomentFilter])
    def list(self, request: Request, person_id: UUID) -> Response:
        person = get_object_or_404(people_of(self.api_key), pk=person_id)
        page = self.paginate_queryset(
            verdicts_for_person(person, **self.validated_data(MomentFilter))
        )
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class StationPeopleViewSet(ApiViewSet):
    serializer_class = AccessVerdictSerializer
    rights = Right.REVIEW

    @extend_schema(summary="See who may pass a station", parameters=[StationPeopleFilter])
    def list(self, request: Request, station_id: UUID) -> Response:
        people = StationPeople(_station(station_id), **self.validated_data(StationPeopleFilter))
        verdicts = people.verdicts(self.paginate_queryset(people.found) or [])
        return self.get_paginated_response(self.get_serializer(verdicts, many=True).data)
