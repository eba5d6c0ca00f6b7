from typing import Any

from django.contrib.auth.password_validation import validate_password
from rest_framework import serializers

from webapp.accounts.models import ApiKey, Staff
from webapp.accounts.roles import STAFF_ROLES
from webapp.core.models import max_length

_LIMITS = ("stations", "groups", "doors", "has_every_door")


class _LimitsSerializer(serializers.Serializer[Any]):
    stations = serializers.ListField(
        source="station_ids",
        child=serializers.UUIDField(),
        required=False,
        help_text="The only stations to capture at, with no uploads. Empty for no limit.",
    )
    groups = serializers.ListField(
        source="group_ids",
        child=serializers.IntegerField(),
        required=False,
        help_text="The groups whose people alone can be seen. Empty for no limit.",
    )
    doors = serializers.ListField(
        source="door_ids",
        child=serializers.UUIDField(),
        required=False,
        help_text="The stations that an operator may unlock by hand.",
    )


class StaffSerializer(_LimitsSerializer, serializers.ModelSerializer[Staff]):
    role = serializers.ChoiceField(
        STAFF_ROLES, allow_blank=True, help_text="Empty if the company's provider has removed it."
    )
    is_local = serializers.BooleanField(read_only=True, help_text="False for company sign-in.")

    class Meta:
        model = Staff
        fields = ("id", "username", "role", "is_active", "is_local", "last_login", *_LIMITS)
        read_only_fields = ("username", "last_login")


class NewStaffSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(
        max_length=max_length(Staff, "username"), validators=[Staff.username_validator]
    )
    password = serializers.CharField(trim_whitespace=False, validators=[validate_password])
    role = serializers.ChoiceField(STAFF_ROLES)


class LinkSerializer(serializers.Serializer[Any]):
    link = serializers.CharField(help_text="Shown only this once.")


class ApiKeySerializer(_LimitsSerializer, serializers.ModelSerializer[ApiKey]):
    key = serializers.CharField(read_only=True, allow_null=True, help_text="Null once created.")

    class Meta:
        model = ApiKey
        fields = ("id", "name", "role", "prefix", "key", "created_at", "expires_at", *_LIMITS)
        read_only_fields = ("prefix", "has_every_door")
