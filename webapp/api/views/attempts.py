from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet, job_response
from webapp.api.serializers.attempts import (
    AttemptSerializer,
    FlagSerializer,
    IdentifySerializer,
    VerifySerializer,
)
from webapp.api.serializers.people import person_named_in
from webapp.attempts import frames, services
from webapp.attempts.log import LogFilter, export_log, filter_attempts
from webapp.attempts.models import Attempt
from webapp.attempts.pictures import PICTURES, show_picture
from webapp.core import jobs
from webapp.core.database import write_transaction

_DECIDED = {200: AttemptSerializer, 202: AttemptSerializer}


class IdentifyViewSet(ApiViewSet):
    queryset = Attempt.objects.none()
    serializer_class = AttemptSerializer
    form: type[Serializer[Any]] = IdentifySerializer
    parser_classes = (MultiPartParser, JSONParser)
    rights = Right.IDENTIFY

    @extend_schema(summary="Identify (1:N)", request=form, responses=_DECIDED)
    def create(self, request: Request) -> Response:
        form = self.validated_data(self.form)
        claimed = person_named_in(form, self.api_key)
        if station := form.get("station"):
            attempt = services.attempt_at_station(
                claimed=claimed, station=station, key=self.api_key
            )
            return self.respond_with(attempt)
        attempt = services.prepare_attempt(claimed=claimed, station=None, actor=self.api_key)
        return self.respond_with(
            services.submit_attempt(attempt=attempt, file=form["image"].read())
        )

    def respond_with(self, row: Model, **extra: object) -> Response:
        assert isinstance(row, Attempt)
        claimed = row.person
        finished = HTTPStatus.OK if jobs.wait(row) else None
        # Waiting forgets the person, and a verify should not read them twice.
        if claimed and claimed.pk == row.person_id:
            row.person = claimed
        return job_response(self.get_serializer(row).data, finished)


@extend_schema_view(create=extend_schema(summary="Verify (1:1)", request=VerifySerializer))
class VerifyViewSet(IdentifyViewSet):
    form = VerifySerializer
    rights = Right.VERIFY


@extend_schema_view(
    list=extend_schema(summary="Read the match log", parameters=[LogFilter]),
    retrieve=extend_schema(summary="Get an attempt"),
)
class AttemptViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ApiViewSet):
    queryset = Attempt.objects.none()
    serializer_class = AttemptSerializer
    rights = {
        **dict.fromkeys(["list", "partial_update", "export"], Right.REVIEW),
        "retrieve": Right.SEE_OUTCOMES,
        "picture": Right.SEE_PEOPLE,
        "frame": Right.ADMINISTER,
    }

    def get_queryset(self) -> QuerySet[Attempt]:
        seen = services.attempts_seen_by(self.api_key).prefetch_related(None)
        seen = seen.prefetch_related("person")
        return (
            filter_attempts(seen, **self.validated_data(LogFilter))
            if self.action == "list"
            else seen
        )

    @extend_schema(summary="Flag an attempt", request=FlagSerializer)
    @write_transaction()
    def partial_update(self, request: Request, pk: UUID) -> Response:
        attempt = self.get_object()
        wanted = {"is_flagged": attempt.is_flagged, "note": attempt.note}
        wanted |= self.validated_data(FlagSerializer, partial=True)
        services.flag(attempt=attempt, actor=self.api_key, **wanted)
        return self.respond_with(attempt)

    @extend_schema(
        summary="Export the match log", parameters=[LogFilter], responses={(200, "text/csv"): str}
    )
    @action(detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        return export_log(actor=self.api_key, **self.validated_data(LogFilter))

    @extend_schema(
        summary="Get a picture of an attempt",
        parameters=[OpenApiParameter("name", location="path", enum=PICTURES)],
        responses={(200, "image/jpeg"): bytes},
    )
    @action(detail=True, url_path="pictures/<name>")
    def picture(self, request: Request, pk: UUID, name: str) -> HttpResponseBase:
        return show_picture(attempt=self.get_object(), name=name, actor=self.api_key)

    @extend_schema(summary="Delete an attempt's frame")
    @action(detail=True, methods=["delete"])
    def frame(self, request: Request, pk: UUID) -> Response:
        frames.delete_frame(attempt=self.get_object(), actor=self.api_key)
        return Response(status=HTTPStatus.NO_CONTENT)
