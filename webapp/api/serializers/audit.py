from typing import Any

from rest_framework import serializers

from webapp.audit.models import Event


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = ("sequence", "created_at", "actor", "action", "subject", "details")


class VerdictSerializer(serializers.Serializer[Any]):
    events = serializers.IntegerField()
    has_ledger = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())
