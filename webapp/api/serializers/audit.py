from typing import Any

from rest_framework import serializers

from webapp.audit.filters import EventFilter
from webapp.audit.models import Event


class EventOrPersonFilter(EventFilter):
    external_id = serializers.CharField(
        required=False, help_text="A person, in place of `subject`."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.keys() >= {"external_id", "subject"}:
            raise serializers.ValidationError({"subject": "Give either this or external_id."})
        return dict(super().validate(attrs))


class EventSerializer(serializers.ModelSerializer[Event]):
    sentence = serializers.CharField(help_text="The event in words, with today's names.")
    details = serializers.DictField(help_text="Its keys depend on the action.")

    class Meta:
        model = Event
        fields = ("sequence", "created_at", "actor", "action", "subject", "details", "sentence")


class VerdictSerializer(serializers.Serializer[Any]):
    events = serializers.IntegerField()
    has_ledger = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())
