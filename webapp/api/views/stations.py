from http import HTTPStatus
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
from webapp.api.serializers.accounts import LinkSerializer
from webapp.api.serializers.stations import (
    HoldOpenSerializer,
    NewStationSerializer,
    PairingSerializer,
    StationSerializer,
    UnlockSerializer,
)
from webapp.core.addresses import site_address
from webapp.core.database import write_transaction
from webapp.doors import hold_open, unlocking
from webapp.stations import factors, holding, pairing, services
from webapp.stations.models import Station


@summaries(list="List the stations", retrieve="Get a station", destroy="Remove a station")
class StationViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, ApiViewSet
):
    queryset = Station.objects.in_use().prefetch_related("allowed_groups", "hold_open__event")
    serializer_class = StationSerializer
    rights = {
        **dict.fromkeys(["list", "retrieve"], Right.SEE_PEOPLE),
        **dict.fromkeys(
            ["create", "partial_update", "pair", "revoke", "kiosk", "destroy"], Right.ADMINISTER
        ),
        **dict.fromkeys(["unlock", "hold_open", "end_hold_open"], Right.UNLOCK),
        "capture": Right.VERIFY,
    }

    @extend_schema(
        summary="Add a station", request=NewStationSerializer, responses={201: StationSerializer}
    )
    def create(self, request: Request) -> Response:
        return self.respond_with(
            services.add_station(actor=self.api_key, **self.validated_data(NewStationSerializer))
        )

    @extend_schema(summary="Change a station")
    @write_transaction()
    def partial_update(self, request: Request, pk: UUID) -> Response:
        station = self.get_object()
        wanted = station.settings | self.validated_data(StationSerializer, partial=True)
        asks_for = wanted.pop("asks_for", station.asks_for)
        if wanted != station.settings or asks_for == station.asks_for:
            services.change_station(station=station, actor=self.api_key, **wanted)
        factors.change_factors(station=station, asks_for=asks_for, actor=self.api_key)
        return self.respond_with(station)

    def perform_destroy(self, instance: Station) -> None:
        services.remove_station(station=instance, actor=self.api_key)

    @extend_schema(summary="Issue a pairing code", request=None, responses=PairingSerializer)
    @action(detail=True, methods=["post"])
    def pair(self, request: Request, pk: UUID) -> Response:
        code = pairing.issue_code(station=self.get_object(), actor=self.api_key)
        return Response({"code": code, "command": pairing.pairing_command(request, code)})

    @extend_schema(summary="Revoke a station's credential", request=None)
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, pk: UUID) -> Response:
        pairing.revoke(station=self.get_object(), actor=self.api_key)
        return self.respond_with(self.get_object())

    @extend_schema(summary="Issue a kiosk link", request=None, responses=LinkSerializer)
    @action(detail=True, methods=["post"])
    def kiosk(self, request: Request, pk: UUID) -> Response:
        path = pairing.issue_kiosk_path(station=self.get_object(), actor=self.api_key)
        return Response({"link": site_address(request) + path})

    @extend_schema(summary="Cancel this key's call that is waiting at the station")
    @action(detail=True, methods=["delete"])
    def capture(self, request: Request, pk: UUID) -> Response:
        holding.cancel_call(station=self.get_object(), key=self.api_key)
        return Response(status=HTTPStatus.NO_CONTENT)

    @extend_schema(summary="Hold the door open until a time", request=HoldOpenSerializer)
    @action(detail=True, methods=["post"], url_path="hold-open")
    def hold_open(self, request: Request, pk: UUID) -> Response:
        hold_open.hold_open(
            station=self.get_object(), actor=self.api_key, **self.validated_data(HoldOpenSerializer)
        )
        return self.respond_with(self.get_object())

    @extend_schema(summary="Stop holding the door open")
    @hold_open.mapping.delete
    def end_hold_open(self, request: Request, pk: UUID) -> Response:
        hold_open.end_hold_open(station=self.get_object(), actor=self.api_key)
        return Response(status=HTTPStatus.NO_CONTENT)

    @extend_schema(summary="Unlock the door by hand", request=UnlockSerializer)
    @action(detail=True, methods=["post"])
    def unlock(self, request: Request, pk: UUID) -> Response:
        station = self.get_object()
        wanted = self.validated_data(UnlockSerializer, context={"key": self.api_key})
        unlocking.unlock_by_hand(station=station, actor=self.api_key, **wanted)
        return self.respond_with(station)
