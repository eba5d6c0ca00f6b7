from typing import Any

from rest_framework import serializers

from webapp.stations.models import StationEvent


class DoorEventSerializer(serializers.ModelSerializer[StationEvent]):
    external_id = serializers.CharField(source="person.external_id", allow_null=True)
    name = serializers.CharField(source="person.name", allow_null=True)

    class Meta:
        model = StationEvent
        fields = (
            *("id", "station", "kind", "person", "external_id", "name"),
            *("reason", "actor_name", "is_confirmed", "created_at"),
        )


class DailyTimesSerializer(serializers.Serializer[Any]):
    day = serializers.DateField()
    person = serializers.UUIDField()
    external_id = serializers.CharField()
    name = serializers.CharField()
    first_in = serializers.DateTimeField()
    last_out = serializers.DateTimeField(allow_null=True, help_text="Null after a single passage.")
    passages = serializers.IntegerField()
