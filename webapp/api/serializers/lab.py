from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from webapp.core.models import max_length
from webapp.lab import services
from webapp.lab.methods import NAME_ERRORS, method_choices
from webapp.lab.models import LabImage, Matcher, Trial
from webapp.people.models import Person


def _known_method(name: str) -> None:
    if name not in (known := dict(method_choices())):
        raise serializers.ValidationError(f"Use one of {', '.join(known)}.")


class MethodsField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        child = serializers.CharField(validators=[_known_method])
        super().__init__(child=child, min_length=1, **options)


def _image_id() -> Any:
    images = LabImage.objects.defer("image")
    return serializers.PrimaryKeyRelatedField(queryset=images, pk_field=serializers.UUIDField())


class LabImageSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(source="label", read_only=True)
    image = serializers.FileField(write_only=True)


class EnrolledSerializer(serializers.Serializer[Any]):
    external_id = serializers.CharField(max_length=max_length(Person, "external_id"))


class MatcherSerializer(serializers.Serializer[Any]):
    name = serializers.SlugField(max_length=max_length(Matcher, "name"), error_messages=NAME_ERRORS)
    file = serializers.FileField(write_only=True)


class _JobSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    progress = serializers.CharField(read_only=True)
    advice = serializers.CharField(
        read_only=True, help_text="Why it failed, or one of its methods."
    )


class TrialResultSerializer(serializers.Serializer[Any]):
    score = serializers.FloatField()
    threshold = serializers.FloatField()
    is_alike = serializers.BooleanField()
    extract_milliseconds = serializers.FloatField()
    compare_milliseconds = serializers.FloatField()
    template_bytes = serializers.IntegerField()
    stages = serializers.ListField(
        child=serializers.DictField(child=serializers.CharField()),
        help_text="For the probe and then the reference, each stage's picture as a data URL.",
    )
    overlay = serializers.CharField(allow_null=True, help_text="A data URL.")


class TrialSerializer(_JobSerializer):
    probe = _image_id()
    reference = _image_id()
    method = serializers.CharField(validators=[_known_method])
    result = serializers.SerializerMethodField(help_text="Score, times, and each stage's picture.")

    @extend_schema_field(TrialResultSerializer(allow_null=True))
    def get_result(self, trial: Trial) -> dict[str, Any] | None:
        return services.read_result(trial=trial, actor=self.context["request"].user)


class FoundHandSerializer(serializers.Serializer[Any]):
    person = serializers.CharField()
    hand = serializers.CharField()
    images = serializers.CharField(help_text="How many there are in each session, in words.")


class FoundSerializer(serializers.Serializer[Any]):
    overview = serializers.CharField()
    hands = FoundHandSerializer(many=True)


class EvaluationSerializer(_JobSerializer):
    methods = MethodsField()
    file = serializers.FileField(write_only=True, default=None, help_text="A ZIP file of images.")
    found = FoundSerializer(
        read_only=True, allow_null=True, help_text="The people, hands and sessions."
    )
    stage = serializers.CharField(read_only=True)
    percent = serializers.IntegerField(read_only=True)
