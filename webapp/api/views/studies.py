from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
from webapp.api.serializers.lab import EvaluationSerializer
from webapp.api.serializers.studies import (
    StudyEvaluationSerializer,
    StudyImageSerializer,
    StudySerializer,
    SubjectSerializer,
)
from webapp.lab import collecting, services, studies, study_export
from webapp.lab.models import Evaluation, Study, StudyImage, Subject


class _StudyPartViewSet(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, ApiViewSet
):
    rights = {
        **dict.fromkeys(["list", "retrieve", "create"], Right.OPERATE),
        "destroy": Right.ADMINISTER,
    }


@summaries(
    list="List the studies", create="Add a study", retrieve="Get a study", destroy="Delete a study"
)
class StudyViewSet(_StudyPartViewSet):
    """Studies, which collect labelled images. Deleting one deletes its images and reports."""

    queryset = Study.objects.all()
    serializer_class = StudySerializer
    rights = {
        **dict.fromkeys(["list", "retrieve"], Right.OPERATE),
        **dict.fromkeys(["create", "destroy", "download"], Right.ADMINISTER),
    }

    def create(self, request: Request) -> Response:
        plan = self.validated_data(StudySerializer)
        return self.respond_with(studies.add_study(actor=self.api_key, **plan))

    def perform_destroy(self, instance: Model) -> None:
        services.remove(row=instance, actor=self.api_key)

    @extend_schema(summary="Download a study", responses={(200, "application/zip"): bytes})
    @action(detail=True)
    def download(self, request: Request, pk: UUID) -> HttpResponseBase:
        return study_export.download_study(study=self.get_object(), actor=self.api_key)


class StudyEvaluationViewSet(ApiViewSet):
    queryset = Evaluation.objects.none()
    serializer_class = EvaluationSerializer
    rights = Right.ADMINISTER

    @extend_schema(summary="Evaluate a study", request=StudyEvaluationSerializer)
    def create(self, request: Request, study_id: UUID) -> Response:
        study = get_object_or_404(Study, pk=study_id)
        options = self.validated_data(StudyEvaluationSerializer)
        return self.respond_with(
            services.evaluate_study(study=study, actor=self.api_key, **options)
        )


@summaries(
    list="List a study's subjects",
    create="Add a subject",
    retrieve="Get a subject",
    destroy="Withdraw a subject",
)
class SubjectViewSet(_StudyPartViewSet):
    """A study's subjects. A withdrawal deletes their images, and the study's reports."""

    queryset = Subject.objects.none()
    serializer_class = SubjectSerializer

    def get_queryset(self) -> QuerySet[Subject]:
        return Subject.objects.filter(study=self.kwargs.get("study_id")).select_related("study")

    def create(self, request: Request, study_id: UUID) -> Response:
        study, fields = (
            get_object_or_404(Study, pk=study_id),
            self.validated_data(SubjectSerializer),
        )
        return self.respond_with(studies.add_subject(study=study, actor=self.api_key, **fields))

    def perform_destroy(self, instance: Subject) -> None:
        studies.withdraw(subject=instance, actor=self.api_key)


@summaries(list="List a subject's captures", create="Add a capture", destroy="Delete a capture")
class StudyImageViewSet(mixins.ListModelMixin, mixins.DestroyModelMixin, ApiViewSet):
    """A subject's captures."""

    queryset = StudyImage.objects.none()
    serializer_class = StudyImageSerializer
    parser_classes = (MultiPartParser,)
    rights = Right.OPERATE

    def get_queryset(self) -> QuerySet[Any]:
        own = StudyImage.objects.filter(subject=self.kwargs.get("subject_id"))
        return own.filter(is_other_bank=False).defer("image")

    def create(self, request: Request, subject_id: UUID) -> Response:
        subject = get_object_or_404(Subject, pk=subject_id)
        fields = self.validated_data(StudyImageSerializer)
        series = collecting.Series(subject, fields["session"], fields["side"])
        return self.respond_with(
            collecting.add_file(file=fields["image"].read(), series=series, actor=self.api_key)
        )

    def perform_destroy(self, instance: StudyImage) -> None:
        series = collecting.Series(instance.subject, instance.session, instance.side)
        collecting.remove_capture(series=series, image_id=str(instance.pk), actor=self.api_key)
