from typing import Any

from rest_framework import serializers

from webapp.core.models import max_length
from webapp.notifications.models import EVENT_TYPES, Delivery, Webhook


class WebhookSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    url = serializers.CharField(max_length=max_length(Webhook, "url"))
    events = serializers.ListField(
        child=serializers.ChoiceField(EVENT_TYPES),
        allow_empty=False,
        required=False,
        help_text="The types of event to post. By default, `attempt.decided` alone.",
    )
    signing_secret = serializers.CharField(
        read_only=True, allow_null=True, help_text="Null once created."
    )


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    type = serializers.CharField(read_only=True)

    class Meta:
        model = Delivery
        fields = (
            "id",
            "type",
            "attempt",
            "created_at",
            "state",
            "tries",
            "next_try_at",
            "last_answer",
        )
