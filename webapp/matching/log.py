from typing import Any

from rest_framework import serializers

from webapp.matching.models import Decision


class LogFilter(serializers.Serializer[Any]):
    """The match log's filter, for the page and the API alike. Each field is a column of Attempt."""

    person = serializers.UUIDField(required=False)
    station = serializers.UUIDField(required=False)
    decision = serializers.ChoiceField(Decision.choices, required=False)
