from rest_framework import serializers

from webapp.api.base import Plain
from webapp.audit.models import Event


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = ("sequence", "created_at", "actor", "action", "subject", "details")


class VerdictSerializer(Plain):
    events = serializers.IntegerField()
    has_ledger = serializers.BooleanField()
    problems = serializers.ListField(child=serializers.CharField())
