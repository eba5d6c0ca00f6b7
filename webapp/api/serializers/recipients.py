from typing import Any

from rest_framework import serializers

from webapp.core.models import max_length
from webapp.incidents.models import IncidentKind
from webapp.notifications.models import Recipient


class RecipientSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=max_length(Recipient, "name"))
    url = serializers.CharField(
        write_only=True, max_length=Recipient.MAX_URL_LENGTH, help_text="An Apprise URL."
    )
    kinds = serializers.ListField(
        child=serializers.ChoiceField(IncidentKind.choices),
        allow_empty=False,
        required=False,
        help_text="The alerts to send. By default, all.",
    )
    service = serializers.CharField(read_only=True)
    tried_at = serializers.DateTimeField(read_only=True, allow_null=True)
    problem = serializers.CharField(read_only=True, help_text="Empty unless the last try failed.")
