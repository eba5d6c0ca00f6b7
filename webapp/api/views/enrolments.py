from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet, job_response
from webapp.api.schema import summaries
from webapp.api.serializers.enrolments import (
    DuplicateSerializer,
    EnrolmentSerializer,
    EnrolSerializer,
    ReplacementSerializer,
)
from webapp.enrolments import enrolling
from webapp.enrolments.at_station import enrol_at_station
from webapp.enrolments.models import Duplicate, Enrolment, Replacement
from webapp.people.search import people_of


@summaries(
    list="List a person's enrolments", retrieve="Get an enrolment", destroy="Remove an enrolment"
)
class EnrolmentViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, ApiViewSet
):
    queryset = Enrolment.objects.none()
    serializer_class = EnrolmentSerializer
    parser_classes = (MultiPartParser, JSONParser)
    rights = {
        **dict.fromkeys(["list", "retrieve"], Right.SEE_PEOPLE),
        "create": Right.OPERATE,
        "destroy": Right.ADMINISTER,
    }

    def get_queryset(self) -> QuerySet[Enrolment]:
        person = people_of(self.api_key).filter(pk=self.kwargs["person_id"])
        own = Enrolment.objects.filter(person__in=person).order_by("created_at")
        return own if self.action == "retrieve" else own.active()

    @extend_schema(
        summary="Enrol one side",
        request=EnrolSerializer,
        responses={201: EnrolmentSerializer, 202: EnrolmentSerializer},
    )
    def create(self, request: Request, person_id: UUID) -> Response:
        person = get_object_or_404(people_of(self.api_key), pk=person_id)
        form = self.validated_data(EnrolSerializer)
        if "station" in form:
            return self.respond_with(enrol_at_station(person=person, **form, actor=self.api_key))
        return self.respond_with(
            enrolling.enrol_files(
                person=person, files=form.pop("images"), **form, actor=self.api_key
            )
        )

    def respond_with(self, row: Model, **extra: object) -> Response:
        assert isinstance(row, Enrolment)
        finished = HTTPStatus.CREATED if enrolling.await_enrolment(row) else None
        return job_response(self.get_serializer(row).data, finished)

    def perform_destroy(self, instance: Enrolment) -> None:
        enrolling.remove_enrolment(person=instance.person, side=instance.side, actor=self.api_key)


@summaries(list="List the enrolments that were stopped as duplicates", destroy="Dismiss one")
class DuplicateViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    queryset: QuerySet[Any] = Duplicate.objects.select_related("person", "holder")
    serializer_class: Any = DuplicateSerializer
    lookup_value_converter = "int"
    rights = {"list": Right.REVIEW, "destroy": Right.ADMINISTER}

    def perform_destroy(self, instance: Duplicate | Replacement) -> None:
        enrolling.dismiss_alert(alert=instance, actor=self.api_key)


@extend_schema_view(
    list=extend_schema(
        summary="List the wrists that replaced another, or were added without a match"
    )
)
class ReplacementViewSet(DuplicateViewSet):
    queryset = Replacement.objects.select_related("person")
    serializer_class = ReplacementSerializer
