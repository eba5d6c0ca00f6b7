from uuid import UUID

from django.db.models import Model
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.api.base import ApiViewSet
from webapp.api.schema import summaries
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


class _LabViewSet(mixins.DestroyModelMixin, ApiViewSet):
    rights = Right.ADMINISTER

    def perform_destroy(self, instance: Model) -> None:
        services.remove(row=instance, actor=self.api_key)


@summaries(list="List the lab's images", create="Add an image", destroy="Delete an image")
class ImageViewSet(mixins.ListModelMixin, _LabViewSet):
    """The images that trials choose from."""

    queryset = LabImage.objects.defer("image")
    serializer_class = LabImageSerializer
    parser_classes = (MultiPartParser,)

    def create(self, request: Request) -> Response:
        file = self.validated_data(LabImageSerializer)["image"]
        return self.respond_with(
            services.add_image(file=file.read(), label=file.name, actor=self.api_key)
        )

    @extend_schema(
        summary="Copy a person's samples into the lab",
        request=EnrolledSerializer,
        responses=LabImageSerializer(many=True),
    )
    @action(detail=False, methods=["post"], pagination_class=None)
    def enrolled(self, request: Request) -> Response:
        images = services.add_enrolled(
            actor=self.api_key, **self.validated_data(EnrolledSerializer)
        )
        return Response(LabImageSerializer(images, many=True).data)


@summaries(list="List the matchers", create="Add a matcher", destroy="Delete a matcher")
class MatcherViewSet(mixins.ListModelMixin, _LabViewSet):
    """TFLite matchers. Each is then the method `tflite:NAME`."""

    queryset = Matcher.objects.only("name")
    serializer_class = MatcherSerializer
    parser_classes = (MultiPartParser,)
    lookup_value_converter = "slug"

    def create(self, request: Request) -> Response:
        return self.respond_with(
            services.add_matcher(actor=self.api_key, **self.validated_data(MatcherSerializer))
        )


@summaries(create="Compare two images", retrieve="Get a trial", destroy="Delete a trial")
class TrialViewSet(mixins.RetrieveModelMixin, _LabViewSet):
    """One method on two images. If `progress` is not yet `done`, ask again."""

    queryset = Trial.objects.all()
    serializer_class = TrialSerializer

    def create(self, request: Request) -> Response:
        jobs.wait(
            trial := services.start_trial(
                actor=self.api_key, **self.validated_data(TrialSerializer)
            )
        )
        return self.respond_with(trial)


@summaries(
    list="List the evaluations",
    create="Start an evaluation",
    retrieve="Get an evaluation",
    destroy="Stop and delete an evaluation",
)
class EvaluationViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, _LabViewSet):
    """Evaluations. Deleting one also stops it."""

    queryset = Evaluation.objects.without_files()
    serializer_class = EvaluationSerializer
    parser_classes = (MultiPartParser,)

    def create(self, request: Request) -> Response:
        options = self.validated_data(EvaluationSerializer)
        return self.respond_with(services.start_evaluation(actor=self.api_key, **options))

    @extend_schema(summary="Read the report", responses={(200, "text/html"): str})
    @action(detail=True)
    def report(self, request: Request, pk: UUID) -> HttpResponseBase:
        return services.show_report(evaluation=self.get_object(), actor=self.api_key)
