from copy import copy
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from webapp.accounts.roles import Right
from webapp.attempts.models import Attempt, Decision

_FOR_REVIEWERS: dict[str, Any] = {"score": None, "candidates": [], "is_flagged": False, "note": ""}


class IdentifySerializer(serializers.Serializer[Any]):
    image = serializers.FileField()


class VerifySerializer(IdentifySerializer):
    person = serializers.UUIDField()


class FlagSerializer(serializers.Serializer[Any]):
    is_flagged = serializers.BooleanField()
    note = serializers.CharField(max_length=Attempt.MAX_NOTE_LENGTH, allow_blank=True)


class CandidateSerializer(serializers.Serializer[Any]):
    person = serializers.UUIDField()
    score = serializers.FloatField()


@extend_schema_field(CandidateSerializer(many=True))
class _Candidates(serializers.JSONField):
    pass


class AttemptSerializer(serializers.Serializer[Any]):
    """With an operator's key, `score`, `candidates` and the flag are empty."""

    id = serializers.UUIDField()
    url = serializers.HyperlinkedIdentityField("api:attempt-detail")
    kind = serializers.ChoiceField(Attempt.Kind.choices)
    progress = serializers.ChoiceField(Attempt.Progress.choices)
    decision = serializers.ChoiceField(
        Decision.choices, allow_null=True, help_text="Null until `progress` is `done`."
    )
    person = serializers.SerializerMethodField(help_text="Who was recognised. Null but on a match.")
    claimed = serializers.SerializerMethodField(help_text="Whom a verify was asked about.")
    reason = serializers.CharField()
    advice = serializers.CharField()
    score = serializers.FloatField(allow_null=True)
    threshold = serializers.FloatField(allow_null=True)
    candidates = _Candidates()
    station = serializers.UUIDField(source="station_id", allow_null=True)
    model_version = serializers.CharField()
    milliseconds = serializers.IntegerField(allow_null=True)
    timings = serializers.DictField(help_text="Milliseconds for each step.")
    is_flagged = serializers.BooleanField()
    note = serializers.CharField()
    created_at = serializers.DateTimeField()

    def get_fields(self) -> dict[str, Any]:
        """Make shallow copies of the declared fields.

        The default builds each field anew for every answer. These hold no state of their own.
        """
        return {name: copy(field) for name, field in self._declared_fields.items()}

    def to_representation(self, instance: Attempt) -> dict[str, Any]:
        fields = super().to_representation(instance) | {"decision": instance.decision or None}
        # With a score to watch, an impostor could climb towards a match.
        may_review = Right.REVIEW in self.context["request"].user.rights
        return dict(fields if may_review else fields | _FOR_REVIEWERS)

    def get_person(self, attempt: Attempt) -> UUID | None:
        return attempt.matched_person_id

    def get_claimed(self, attempt: Attempt) -> UUID | None:
        return attempt.claimed_id
