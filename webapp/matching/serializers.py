from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.reverse import reverse

from webapp.accounts.api import key_of
from webapp.accounts.roles import Right
from webapp.matching.models import Attempt, Decision, Enrolment, Side


class EnrolSerializer(serializers.Serializer[Any]):
    side = serializers.ChoiceField(Side.choices)
    images = serializers.ListField(child=serializers.FileField())


class IdentifySerializer(serializers.Serializer[Any]):
    image = serializers.FileField()


class VerifySerializer(IdentifySerializer):
    person = serializers.UUIDField()


class EnrolmentSerializer(serializers.ModelSerializer[Enrolment]):
    url = serializers.SerializerMethodField()
    samples = serializers.IntegerField(source="samples.count")

    class Meta:
        model = Enrolment
        fields = (
            *("id", "url", "person", "side", "progress", "is_active"),
            *("reason", "advice", "samples", "created_at"),
        )

    def get_url(self, enrolment: Enrolment) -> str:
        ids = [enrolment.person_id, enrolment.pk]
        return reverse("api:enrolment-detail", ids, request=self.context["request"])


class AttemptSerializer(serializers.ModelSerializer[Attempt]):
    url = serializers.HyperlinkedIdentityField("api:attempt-detail")
    decision = serializers.ChoiceField(
        Decision.choices, allow_null=True, help_text="Null until `progress` is `done`."
    )
    person = serializers.SerializerMethodField(help_text="Who was recognised. Null but on a match.")
    claimed = serializers.SerializerMethodField(help_text="Whom a verify was asked about.")
    score = serializers.SerializerMethodField(help_text="Null for an operator's key.")

    class Meta:
        model = Attempt
        fields = (
            *("id", "url", "kind", "progress", "decision", "person", "claimed", "reason", "advice"),
            *("score", "threshold", "station", "model_version", "milliseconds", "created_at"),
        )

    def to_representation(self, instance: Attempt) -> dict[str, Any]:
        return super().to_representation(instance) | {"decision": instance.decision or None}

    def get_person(self, attempt: Attempt) -> UUID | None:
        return attempt.person_id if attempt.decision == Decision.MATCH else None

    def get_claimed(self, attempt: Attempt) -> UUID | None:
        return attempt.person_id if attempt.kind == Attempt.Kind.VERIFY else None

    def get_score(self, attempt: Attempt) -> float | None:
        # With a score to watch, an impostor could climb towards a match.
        return attempt.score if Right.REVIEW in key_of(self.context["request"]).rights else None
