from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.stations.models import Station
from webapp.stations.preview_tokens import issue_token


class PreviewTokenSerializer(serializers.Serializer[Any]):
    token = serializers.CharField(read_only=True, help_text="For the `carpus-preview` element.")
    expires_at = serializers.DateTimeField(read_only=True)


class PreviewTokenViewSet(ApiViewSet):
    serializer_class = PreviewTokenSerializer
    rights = Right.VERIFY

    @extend_schema(summary="Let a page show a station's preview", request=None)
    def create(self, request: Request, station_id: UUID) -> Response:
        station = get_object_or_404(Station.objects.in_use(), pk=station_id)
        token, expires_at = issue_token(station=station, key=self.api_key)
        issued = PreviewTokenSerializer({"token": token, "expires_at": expires_at})
        return Response(issued.data, HTTPStatus.CREATED)
