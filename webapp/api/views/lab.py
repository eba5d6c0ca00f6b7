from uuid import UUID

from django.db.models import Model
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import Calls
from webapp.api.serializers.lab import (
    EnrolledSerializer,
    EvaluationSerializer,
    LabImageSerializer,
    MatcherSerializer,
    TrialSerializer,
)
from webapp.core import jobs
from webapp.lab import services
from webapp.lab.models import Evaluation, LabImage, Matcher, Trial


class _LabCalls(mixins.DestroyModelMixin, Calls):
    rights = Right.ADMINISTER

    def perform_destroy(self, instance: Model) -> None:
        services.remove(row=instance, actor=self.key)


class ImageCalls(mixins.ListModelMixin, _LabCalls):
    """The images that trials choose from."""

    queryset = LabImage.objects.defer("image")
    serializer_class = LabImageSerializer
    parser_classes = (MultiPartParser,)

    def create(self, request: Request) -> Response:
        file = self.valid(LabImageSerializer)["image"]
        return self.answer(services.add_image(file=file.read(), label=file.name, actor=self.key))

    @extend_schema(
        summary="Copy a person's samples into the lab",
        request=EnrolledSerializer,
        responses=LabImageSerializer(many=True),
    )
    @action(detail=False, methods=["post"], pagination_class=None)
    def enrolled(self, request: Request) -> Response:
        images = services.add_enrolled(actor=self.key, **self.valid(EnrolledSerializer))
        return Response(LabImageSerializer(images, many=True).data)


class MatcherCalls(mixins.ListModelMixin, _LabCalls):
    """TFLite matchers. Each is then the method `tflite:NAME`."""

    queryset = Matcher.objects.only("name")
    serializer_class = MatcherSerializer
    parser_classes = (MultiPartParser,)
    lookup_value_converter = "slug"

    def create(self, request: Request) -> Response:
        return self.answer(services.add_matcher(actor=self.key, **self.valid(MatcherSerializer)))


class TrialCalls(mixins.RetrieveModelMixin, _LabCalls):
    """One method on two images. If `progress` is not yet `done`, ask again."""

    queryset = Trial.objects.all()
    serializer_class = TrialSerializer

    def create(self, request: Request) -> Response:
        jobs.wait(trial := services.start_trial(actor=self.key, **self.valid(TrialSerializer)))
        return self.answer(trial)


@extend_schema_view(create=extend_schema(summary="Start an evaluation"))
class EvaluationCalls(mixins.ListModelMixin, mixins.RetrieveModelMixin, _LabCalls):
    """Evaluations. Deleting one also stops it."""

    queryset = Evaluation.objects.defer("archive", "result")
    serializer_class = EvaluationSerializer
    parser_classes = (MultiPartParser,)

    def create(self, request: Request) -> Response:
        options = self.valid(EvaluationSerializer)
        return self.answer(services.start_evaluation(actor=self.key, **options))

    @extend_schema(summary="Read the report", responses={(200, "text/html"): str})
    @action(detail=True)
    def report(self, request: Request, pk: UUID) -> HttpResponseBase:
        return services.show_report(evaluation=self.get_object(), actor=self.key)
