from typing import Any
from uuid import UUID

from django.db.models import Model
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.roles import Right
from webapp.core import jobs
from webapp.core.api import Calls, Plain
from webapp.core.models import max_length
from webapp.lab import services
from webapp.lab.methods import method_choices
from webapp.lab.models import Evaluation, LabImage, Matcher, Trial
from webapp.people.models import Person


def _known_method(name: str) -> None:
    if name not in (known := dict(method_choices())):
        raise serializers.ValidationError(f"Use one of {', '.join(known)}.")


def _image_id() -> Any:
    images = LabImage.objects.defer("image")
    return serializers.PrimaryKeyRelatedField(queryset=images, pk_field=serializers.UUIDField())


class LabImageSerializer(Plain):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(source="label", read_only=True)
    image = serializers.FileField(write_only=True)


class EnrolledSerializer(Plain):
    external_id = serializers.CharField(max_length=max_length(Person, "external_id"))


class MatcherSerializer(Plain):
    name = serializers.SlugField(max_length=max_length(Matcher, "name"))
    file = serializers.FileField(write_only=True)


class _JobSerializer(Plain):
    id = serializers.UUIDField(read_only=True)
    progress = serializers.CharField(read_only=True)
    advice = serializers.CharField(read_only=True, help_text="Why it failed, if it did.")


class TrialSerializer(_JobSerializer):
    probe = _image_id()
    reference = _image_id()
    method = serializers.CharField(validators=[_known_method])
    result = serializers.SerializerMethodField(help_text="Score, times, and each stage's picture.")

    def get_result(self, trial: Trial) -> dict[str, Any] | None:
        return services.read_result(trial=trial, actor=self.context["request"].user)


class EvaluationSerializer(_JobSerializer):
    methods = serializers.ListField(
        child=serializers.CharField(validators=[_known_method]), min_length=1
    )
    file = serializers.FileField(write_only=True, default=None, help_text="A ZIP file of images.")
    stage = serializers.CharField(read_only=True)
    percent = serializers.IntegerField(read_only=True)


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
