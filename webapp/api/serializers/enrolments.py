from rest_framework import serializers
from rest_framework.reverse import reverse

from webapp.api.serializers.stations import ImagesOrStationSerializer
from webapp.enrolments.models import Duplicate, Enrolment, Replacement, Side


class EnrolSerializer(ImagesOrStationSerializer):
    upload_field = "images"
    side = serializers.ChoiceField(Side.choices)
    images = serializers.ListField(child=serializers.FileField(), required=False)
    replace = serializers.BooleanField(
        default=False,
        help_text="The side is enrolled with another wrist, and replacing it is meant.",
    )


class ReplacementSerializer(serializers.ModelSerializer[Replacement]):
    external_id = serializers.CharField(source="person.external_id")

    class Meta:
        model = Replacement
        fields = (
            "id",
            "person",
            "external_id",
            "side",
            "is_added_side",
            "enrolled_by",
            "created_at",
        )


class DuplicateSerializer(serializers.ModelSerializer[Duplicate]):
    external_id = serializers.CharField(source="person.external_id")
    holder_external_id = serializers.CharField(source="holder.external_id")

    class Meta:
        model = Duplicate
        fields = (
            *("id", "person", "external_id", "side"),
            *("holder", "holder_external_id", "score", "created_at"),
        )


class EnrolmentSerializer(serializers.ModelSerializer[Enrolment]):
    url = serializers.SerializerMethodField()
    external_id = serializers.CharField(source="person.external_id")
    samples = serializers.IntegerField(source="samples.count")
    qualities = serializers.SerializerMethodField(help_text="Of each sample, from 0 to 100.")

    class Meta:
        model = Enrolment
        fields = (
            *("id", "url", "person", "external_id", "side", "progress", "is_active"),
            *("reason", "advice", "samples", "qualities", "created_at"),
        )

    def get_url(self, enrolment: Enrolment) -> str:
        ids = [enrolment.person_id, enrolment.pk]
        return reverse("api:enrolment-detail", ids, request=self.context["request"])

    def get_qualities(self, enrolment: Enrolment) -> list[int]:
        return list(enrolment.samples.values_list("quality", flat=True))
