from typing import Any

from rest_framework import serializers

from webapp.access.models import Lockdown


class LockdownScopeSerializer(serializers.Serializer[Any]):
    station = serializers.UUIDField(required=False, help_text="Without it, the whole site.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A script's empty variable must not pass for the whole site.
        if "station" in self.initial_data and "station" not in attrs:
            raise serializers.ValidationError({"station": "This field may not be blank."})
        return attrs


class LockdownSerializer(serializers.ModelSerializer[Lockdown]):
    station = serializers.UUIDField(
        source="station_id", allow_null=True, help_text="Null for the whole site."
    )

    class Meta:
        model = Lockdown
        fields = ("id", "station", "actor_name", "created_at")
