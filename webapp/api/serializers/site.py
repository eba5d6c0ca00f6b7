from typing import Any

from rest_framework import serializers

from webapp import site_settings
from webapp.core.models import SiteRecord


class SettingsSerializer(serializers.ModelSerializer[SiteRecord]):
    class Meta:
        model = SiteRecord
        fields = (*site_settings.SETTINGS, "is_copy")


class PreviewSerializer(serializers.Serializer[Any]):
    threshold = serializers.IntegerField()
    false_match_rate = serializers.CharField()
    recognised = serializers.IntegerField()
    newly_rejected = serializers.IntegerField()
    newly_recognised = serializers.IntegerField()


class DaySerializer(serializers.Serializer[Any]):
    day = serializers.DateField()
    counts = serializers.DictField(child=serializers.IntegerField())


class RejectedSerializer(serializers.Serializer[Any]):
    person = serializers.UUIDField(source="person.pk")
    external_id = serializers.CharField(source="person.external_id")
    rejections = serializers.IntegerField()
    tries = serializers.IntegerField(help_text="Their verifies, and their identifies at stations.")
    verifies = serializers.IntegerField()


class ExpiringSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    external_id = serializers.CharField()
    expires_on = serializers.DateField()


class DashboardSerializer(serializers.Serializer[Any]):
    days = DaySerializer(many=True)
    retry_reasons = serializers.DictField(child=serializers.IntegerField())
    decision_milliseconds = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    often_rejected = RejectedSerializer(many=True)
    slowed = serializers.DictField(child=serializers.IntegerField())
    expiring_count = serializers.IntegerField()
    expiring = ExpiringSerializer(many=True)
