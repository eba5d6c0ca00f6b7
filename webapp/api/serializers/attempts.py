from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from webapp.accounts.roles import Right
from webapp.api.serializers.stations import ImagesOrStationSerializer
from webapp.attempts.models import Attempt, Decision
from webapp.people.models import Person

_FOR_REVIEWERS: dict[str, Any] = {"score": None, "candidates": [], "is_flagged": False, "note": ""}


class IdentifySerializer(ImagesOrStationSerializer):
    upload_field = "image"
    image = serializers.FileField(required=False)


class VerifySerializer(IdentifySerializer):
    person = serializers.UUIDField(required=False, help_text="Give this or `external_id`.")
    external_id = serializers.CharField(required=False, help_text="In any letter case.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("person" in attrs) == ("external_id" in attrs):
            raise serializers.ValidationError({"person": "Give either this or external_id."})
        return super().validate(attrs)


class FlagSerializer(serializers.Serializer[Any]):
    is_flagged = serializers.BooleanField()
    note = serializers.CharField(max_length=Attempt.MAX_NOTE_LENGTH, allow_blank=True)


class CandidateSerializer(serializers.Serializer[Any]):
    person = serializers.UUIDField()
    external_id = serializers.CharField()
    score = serializers.FloatField()


@extend_schema_field(CandidateSerializer(many=True))
class _Candidates(serializers.JSONField):
    pass


class AttemptSerializer(serializers.Serializer[Any]):
    """With an operator's or a recogniser's key, `score`, `candidates` and the flag are empty."""

    id = serializers.UUIDField()
    url = serializers.HyperlinkedIdentityField("api:attempt-detail")
    kind = serializers.ChoiceField(Attempt.Kind.choices)
    progress = serializers.ChoiceField(Attempt.Progress.choices)
    decision = serializers.ChoiceField(
        Decision.choices, allow_null=True, help_text="Null until `progress` is `done`."
    )
    person = serializers.SerializerMethodField(help_text="Who was recognised. Null but on a match.")
    external_id = serializers.SerializerMethodField(help_text="Of `person`. Null but on a match.")
    claimed = serializers.SerializerMethodField(help_text="Whom a verify was asked about.")
    claimed_external_id = serializers.SerializerMethodField(help_text="Of `claimed`.")
    reason = serializers.CharField()
    advice = serializers.CharField()
    score = serializers.FloatField(allow_null=True)
    threshold = serializers.FloatField(allow_null=True)
    candidates = _Candidates()
    station = serializers.UUIDField(source="station_id", allow_null=True)
    model_version = serializers.CharField()
    milliseconds = serializers.IntegerField(allow_null=True)
    timings = serializers.DictField(
        child=serializers.IntegerField(), help_text="Milliseconds for each step."
    )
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
        caller = self.context["request"].user
        # An identify's threshold tells how many people the whole site has enrolled.
        if caller.has_group_limit and instance.kind == Attempt.Kind.IDENTIFY:
            fields |= {"threshold": None, "timings": {}}
        if Right.REVIEW not in caller.rights:
            return fields | _FOR_REVIEWERS
        known = self._external_ids_of_candidates
        candidates = [each for each in instance.candidates if each["person"] in known]
        return fields | {
            "candidates": [each | {"external_id": known[each["person"]]} for each in candidates]
        }

    @cached_property
    def _external_ids_of_candidates(self) -> dict[str, str]:
        """Read those of a whole page at once. A verify has only the one that it has read."""
        attempts: Any = self.parent.instance if self.parent else [self.instance]
        known = {str(each.person_id): own for each in attempts if (own := _external_id_in(each))}
        wanted = {
            each["person"] for attempt in attempts for each in attempt.candidates
        } - known.keys()
        # Building a query costs more than running it, even one that is never run.
        if not wanted:
            return known
        others = Person.objects.filter(pk__in=wanted).values_list("pk", "external_id")
        return known | {str(pk): external_id for pk, external_id in others}

    def get_person(self, attempt: Attempt) -> UUID | None:
        return attempt.matched_person_id

    def get_claimed(self, attempt: Attempt) -> UUID | None:
        return attempt.claimed_id

    def get_external_id(self, attempt: Attempt) -> str | None:
        return _external_id_in(attempt) if attempt.matched_person_id else None

    def get_claimed_external_id(self, attempt: Attempt) -> str | None:
        return _external_id_in(attempt) if attempt.claimed_id else None


def _external_id_in(attempt: Attempt) -> str | None:
    # They may have been erased since the attempt was read.
    with suppress(Person.DoesNotExist):
        return attempt.person.external_id if attempt.person else None
    return None
