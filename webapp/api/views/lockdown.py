from dataclasses import replace
from http import HTTPStatus

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.inputs import Inputs
from webapp.api.schema import summaries
from webapp.api.serializers.access import LockdownScopeSerializer, LockdownSerializer
from webapp.doors.lockdown import lift_lockdown, lockdowns, start_lockdown
from webapp.stations.models import Station


@summaries(list="List the lockdowns in force")
class LockdownViewSet(mixins.ListModelMixin, ApiViewSet):
    queryset = lockdowns()
    serializer_class = LockdownSerializer
    rights = {"list": Right.SEE_PEOPLE, "create": Right.ADMINISTER, "lift": Right.ADMINISTER}

    @property
    def inputs(self) -> Inputs:
        # OpenAPI cannot declare a body for a DELETE, but it takes the one that the POST does.
        inputs = super().inputs
        return replace(inputs, fields=inputs.filters) if self.action == "lift" else inputs

    @extend_schema(
        summary="Lock down a station or the site",
        request=LockdownScopeSerializer,
        responses={201: LockdownSerializer},
    )
    def create(self, request: Request) -> Response:
        return self.respond_with(start_lockdown(station=self._station(), actor=self.api_key))

    @extend_schema(
        summary="Lift the lockdown of a station or of the site",
        description="`station` may also be sent in the body. Neither lockdown lifts the other.",
        parameters=[LockdownScopeSerializer],
    )
    def lift(self, request: Request) -> Response:
        lift_lockdown(station=self._station(), actor=self.api_key)
        return Response(status=HTTPStatus.NO_CONTENT)

    def _station(self) -> Station | None:
        query, body = self.request.query_params, self.request.data
        if "station" in query and "station" in body:
            raise ValidationError({"station": "Give it only once."})
        scope = LockdownScopeSerializer(data=query if "station" in query else body)
        scope.is_valid(raise_exception=True)
        station_id = scope.validated_data.get("station")
        return get_object_or_404(Station.objects.in_use(), pk=station_id) if station_id else None
