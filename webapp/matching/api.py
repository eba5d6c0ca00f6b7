from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.core import jobs
from webapp.core.api import Calls, Plain
from webapp.matching import attempts, enrolments, serializers
from webapp.matching.log import LogFilter, export_log, filtered
from webapp.matching.models import Attempt, Duplicate, Enrolment
from webapp.matching.pictures import PICTURES, show_picture
from webapp.matching.serializers import AttemptSerializer, EnrolmentSerializer
from webapp.people.models import Person

_DECIDED = {200: AttemptSerializer, 202: AttemptSerializer}


def _finished_or_pending(data: dict[str, Any], finished: int | None) -> Response:
    if finished:
        return Response(data, finished)
    return Response(data, HTTPStatus.ACCEPTED, headers={"Location": data["url"]})


@extend_schema_view(
    list=extend_schema(summary="List a person's enrolments"),
    retrieve=extend_schema(summary="Get an enrolment"),
    destroy=extend_schema(summary="Remove an enrolment"),
)
class EnrolmentCalls(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, Calls
):
    queryset = Enrolment.objects.none()
    serializer_class = EnrolmentSerializer
    parser_classes = (MultiPartParser,)
    rights = {
        **dict.fromkeys(["list", "retrieve"], Right.SEE_PEOPLE),
        "create": Right.OPERATE,
        "destroy": Right.ADMINISTER,
    }

    def get_queryset(self) -> QuerySet[Enrolment]:
        own = Enrolment.objects.filter(person=self.kwargs.get("person_id")).order_by("created_at")
        return own if self.action == "retrieve" else own.active()

    @extend_schema(
        summary="Enrol one side",
        request=serializers.EnrolSerializer,
        responses={201: EnrolmentSerializer, 202: EnrolmentSerializer},
    )
    def create(self, request: Request, person_id: UUID) -> Response:
        person = get_object_or_404(Person, pk=person_id)
        form = self.valid(serializers.EnrolSerializer)
        files = [file.read() for file in form["images"]]
        return self.answer(
            enrolments.enrol_files(person=person, side=form["side"], files=files, actor=self.key)
        )

    def answer(self, row: Model, **extra: object) -> Response:
        assert isinstance(row, Enrolment)
        finished = HTTPStatus.CREATED if enrolments.await_enrolment(row) else None
        return _finished_or_pending(self.get_serializer(row).data, finished)

    def perform_destroy(self, instance: Enrolment) -> None:
        enrolments.remove_enrolment(person=instance.person, side=instance.side, actor=self.key)


class IdentifyCalls(Calls):
    queryset = Attempt.objects.none()
    serializer_class = AttemptSerializer
    form: type[Plain] = serializers.IdentifySerializer
    parser_classes = (MultiPartParser,)
    rights = Right.OPERATE

    @extend_schema(summary="Identify (1:N)", request=form, responses=_DECIDED)
    def create(self, request: Request) -> Response:
        form = self.valid(self.form)
        try:
            claimed = Person.objects.get(pk=form["person"]) if "person" in form else None
        except Person.DoesNotExist:
            raise NotFound("There is no such person.") from None
        attempt = attempts.prepare_attempt(claimed=claimed, station=None, actor=self.key)
        return self.answer(attempts.submit_attempt(attempt=attempt, file=form["image"].read()))

    def answer(self, row: Model, **extra: object) -> Response:
        assert isinstance(row, Attempt)
        finished = HTTPStatus.OK if jobs.wait(row) else None
        return _finished_or_pending(self.get_serializer(row).data, finished)


@extend_schema_view(
    create=extend_schema(summary="Verify (1:1)", request=serializers.VerifySerializer)
)
class VerifyCalls(IdentifyCalls):
    form = serializers.VerifySerializer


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
        seen = attempts.attempts_seen_by(self.key).prefetch_related(None)
        return filtered(seen, **self.valid(LogFilter)) if self.action == "list" else seen

    @extend_schema(summary="Flag an attempt", request=serializers.FlagSerializer)
    def partial_update(self, request: Request, pk: UUID) -> Response:
        attempt = self.get_object()
        wanted = {"is_flagged": attempt.is_flagged, "note": attempt.note}
        wanted |= self.valid(serializers.FlagSerializer, partial=True)
        attempts.flag(attempt=attempt, actor=self.key, **wanted)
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


@extend_schema_view(
    list=extend_schema(summary="List the enrolments that were stopped as duplicates"),
    destroy=extend_schema(summary="Dismiss one"),
)
class DuplicateCalls(mixins.ListModelMixin, mixins.DestroyModelMixin, Calls):
    queryset = Duplicate.objects.all()
    serializer_class = serializers.DuplicateSerializer
    lookup_value_converter = "int"
    rights = {"list": Right.REVIEW, "destroy": Right.ADMINISTER}

    def perform_destroy(self, instance: Duplicate) -> None:
        enrolments.dismiss_duplicate(duplicate=instance, actor=self.key)
