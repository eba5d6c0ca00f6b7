from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from webapp.api.serializers.lab import MethodsField
from webapp.enrolments.models import Side
from webapp.lab import collecting
from webapp.lab.models import Study, StudyImage, Subject


class StudySerializer(serializers.ModelSerializer[Study]):
    sides = serializers.ListField(
        child=serializers.ChoiceField(Side.choices), min_length=1, default=Side.values
    )
    sessions = serializers.IntegerField(min_value=1, max_value=Study.MOST_SESSIONS, default=2)
    captures = serializers.IntegerField(min_value=1, max_value=Study.MOST_CAPTURES, default=3)
    has_every_bank = serializers.BooleanField(default=False)

    class Meta:
        model = Study
        fields = ("id", "name", "consent_text", "sides", "sessions", "captures", "has_every_bank")


class MissingSerializer(serializers.Serializer[Any]):
    session = serializers.IntegerField()
    side = serializers.ChoiceField(Side.choices)
    captures = serializers.IntegerField()


class SubjectSerializer(serializers.ModelSerializer[Subject]):
    consent = serializers.BooleanField(write_only=True, help_text="They agree to the study's text.")
    missing = serializers.SerializerMethodField(help_text="The captures that are still to take.")

    class Meta:
        model = Subject
        fields = ("id", "pseudonym", "consent", "consented_at", "withdrawn_at", "missing")
        read_only_fields = ("pseudonym", "withdrawn_at")

    @extend_schema_field(MissingSerializer(many=True))
    def get_missing(self, subject: Subject) -> list[dict[str, Any]]:
        return [
            {"session": each.series.session, "side": each.series.side, "captures": each.missing}
            for each in collecting.progress_of(subject.study, [subject])[subject]
            if each.missing and not subject.withdrawn_at
        ]


class StudyImageSerializer(serializers.ModelSerializer[StudyImage]):
    image = serializers.FileField(write_only=True)

    class Meta:
        model = StudyImage
        fields = ("id", "session", "side", "image", "number", "flaw")
        read_only_fields = ("number", "flaw")


class StudyEvaluationSerializer(serializers.Serializer[Any]):
    methods = MethodsField(default=["carpus"])
    bank = serializers.IntegerField(
        min_value=0,
        max_value=100_000,
        default=0,
        help_text="An LED bank, in nanometres. By default, the one that each station was using.",
    )
