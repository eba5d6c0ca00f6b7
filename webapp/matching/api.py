from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, status, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from webapp.accounts.api import key_of
from webapp.accounts.roles import Right
from webapp.core.api import REFUSED
from webapp.matching import attempts, enrolments, jobs
from webapp.matching.log import LogFilter
from webapp.matching.models import Attempt, Enrolment
from webapp.matching.serializers import (
    AttemptSerializer,
    EnrolmentSerializer,
    EnrolSerializer,
    IdentifySerializer,
    VerifySerializer,
)
from webapp.people.models import Person

_DECIDED = {200: AttemptSerializer, 202: AttemptSerializer, **REFUSED}


def _answer(data: dict[str, Any], finished: int | None) -> Response:
    if finished:
        return Response(data, finished)
    return Response(data, status.HTTP_202_ACCEPTED, headers={"Location": data["url"]})


@extend_schema_view(
    retrieve=extend_schema(
        summary="Get an enrolment", responses={200: EnrolmentSerializer, **REFUSED}
    )
)
class EnrolmentViewSet(mixins.RetrieveModelMixin, viewsets.GenericViewSet[Enrolment]):
    queryset = Enrolment.objects.none()
    serializer_class = EnrolmentSerializer
    parser_classes = (MultiPartParser,)
    lookup_value_converter = "uuid"
    rights = {"create": Right.OPERATE, "retrieve": Right.SEE_PEOPLE}

    def get_queryset(self) -> QuerySet[Enrolment]:
        return Enrolment.objects.filter(person=self.kwargs.get("person_id"))

    @extend_schema(
        summary="Enrol a wrist",
        request=EnrolSerializer,
        responses={201: EnrolmentSerializer, 202: EnrolmentSerializer, **REFUSED},
    )
    def create(self, request: Request, person_id: UUID) -> Response:
        person = get_object_or_404(Person, pk=person_id)
        form = EnrolSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        enrolment = enrolments.enrol_files(
            person=person,
            side=form.validated_data["side"],
            files=[file.read() for file in form.validated_data["images"]],
            actor=key_of(request),
        )
        finished = status.HTTP_201_CREATED if enrolments.await_enrolment(enrolment) else None
        return _answer(self.get_serializer(enrolment).data, finished)


@extend_schema_view(post=extend_schema(summary="Identify (1:N)", responses=_DECIDED))
class IdentifyView(APIView):
    serializer_class = IdentifySerializer
    parser_classes = (MultiPartParser,)
    rights = {"post": Right.OPERATE}

    def post(self, request: Request) -> Response:
        form = self.serializer_class(data=request.data)
        form.is_valid(raise_exception=True)
        person_id = form.validated_data.get("person")
        attempt = attempts.start_attempt(
            source=form.validated_data["image"].read(),
            claimed=get_object_or_404(Person, pk=person_id) if person_id else None,
            actor=key_of(request),
        )
        finished = status.HTTP_200_OK if jobs.wait(attempt) else None
        return _answer(AttemptSerializer(attempt, context={"request": request}).data, finished)


@extend_schema_view(post=extend_schema(summary="Verify (1:1)", responses=_DECIDED))
class VerifyView(IdentifyView):
    serializer_class = VerifySerializer


@extend_schema_view(
    list=extend_schema(
        summary="Read the match log",
        parameters=[LogFilter],
        responses={200: AttemptSerializer, **REFUSED},
    ),
    retrieve=extend_schema(summary="Get an attempt", responses={200: AttemptSerializer, **REFUSED}),
)
class AttemptViewSet(viewsets.ReadOnlyModelViewSet[Attempt]):
    queryset = Attempt.objects.none()
    serializer_class = AttemptSerializer
    lookup_value_converter = "uuid"
    rights = {"list": Right.REVIEW, "retrieve": Right.SEE_PEOPLE}

    def get_queryset(self) -> QuerySet[Attempt]:
        chosen = LogFilter(data=self.request.query_params)
        chosen.is_valid(raise_exception=True)
        return attempts.attempts_seen_by(key_of(self.request)).filter(**chosen.validated_data)
