from http import HTTPStatus
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import Calls, Plain, finished_or_pending
from webapp.api.serializers.attempts import (
    AttemptSerializer,
    FlagSerializer,
    IdentifySerializer,
    VerifySerializer,
)
from webapp.attempts import services
from webapp.attempts.log import LogFilter, export_log, filtered
from webapp.attempts.models import Attempt
from webapp.attempts.pictures import PICTURES, show_picture
from webapp.core import jobs
from webapp.people.models import Person

_DECIDED = {200: AttemptSerializer, 202: AttemptSerializer}


class IdentifyCalls(Calls):
    queryset = Attempt.objects.none()
    serializer_class = AttemptSerializer
    form: type[Plain] = IdentifySerializer
    parser_classes = (MultiPartParser,)
    rights = Right.OPERATE

    @extend_schema(summary="Identify (1:N)", request=form, responses=_DECIDED)
    def create(self, request: Request) -> Response:
        form = self.valid(self.form)
        try:
            claimed = Person.objects.get(pk=form["person"]) if "person" in form else None
        except Person.DoesNotExist:
            raise NotFound("There is no such person.") from None
        attempt = services.prepare_attempt(claimed=claimed, station=None, actor=self.key)
        return self.answer(services.submit_attempt(attempt=attempt, file=form["image"].read()))

    def answer(self, row: Model, **extra: object) -> Response:
        assert isinstance(row, Attempt)
        finished = HTTPStatus.OK if jobs.wait(row) else None
        return finished_or_pending(self.get_serializer(row).data, finished)


@extend_schema_view(create=extend_schema(summary="Verify (1:1)", request=VerifySerializer))
class VerifyCalls(IdentifyCalls):
    form = VerifySerializer


@extend_schema_view(
    list=extend_schema(summary="Read the match log", parameters=[LogFilter]),
    retrieve=extend_schema(summary="Get an attempt"),
)
class AttemptCalls(mixins.ListModelMixin, mixins.RetrieveModelMixin, Calls):
    queryset = Attempt.objects.none()
    serializer_class = AttemptSerializer
    rights = {
        **dict.fromkeys(["list", "partial_update", "export"], Right.REVIEW),
        **dict.fromkeys(["retrieve", "picture"], Right.SEE_PEOPLE),
    }

    def get_queryset(self) -> QuerySet[Attempt]:
        seen = services.attempts_seen_by(self.key).prefetch_related(None)
        return filtered(seen, **self.valid(LogFilter)) if self.action == "list" else seen

    @extend_schema(summary="Flag an attempt", request=FlagSerializer)
    def partial_update(self, request: Request, pk: UUID) -> Response:
        attempt = self.get_object()
        wanted = {"is_flagged": attempt.is_flagged, "note": attempt.note}
        wanted |= self.valid(FlagSerializer, partial=True)
        services.flag(attempt=attempt, actor=self.key, **wanted)
        return self.answer(attempt)

    @extend_schema(
        summary="Export the match log", parameters=[LogFilter], responses={(200, "text/csv"): str}
    )
    @action(detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        return export_log(actor=self.key, **self.valid(LogFilter))

    @extend_schema(
        summary="Get a picture of an attempt",
        parameters=[OpenApiParameter("name", location="path", enum=PICTURES)],
        responses={(200, "image/jpeg"): bytes},
    )
    @action(detail=True, url_path="pictures/<name>")
    def picture(self, request: Request, pk: UUID, name: str) -> HttpResponseBase:
        return show_picture(attempt=self.get_object(), name=name, actor=self.key)
