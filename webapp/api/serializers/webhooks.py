from typing import Any

from rest_framework import serializers

from webapp.core.models import max_length
from webapp.notifications.models import Delivery, Webhook


class WebhookSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    url = serializers.CharField(max_length=max_length(Webhook, "url"))
    signing_secret = serializers.CharField(
        read_only=True, allow_null=True, help_text="Null once created."
    )


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    class Meta:
        model = Delivery
        fields = ("id", "attempt", "created_at", "state", "tries", "next_try_at", "last_answer")
