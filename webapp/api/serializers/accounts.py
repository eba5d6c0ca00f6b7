from typing import Any

from django.contrib.auth.password_validation import validate_password
from rest_framework import serializers

from webapp.accounts.models import ApiKey, Staff
from webapp.accounts.roles import Role
from webapp.core.models import max_length


class StaffSerializer(serializers.ModelSerializer[Staff]):
    class Meta:
        model = Staff
        fields = ("id", "username", "role", "is_active", "last_login")
        read_only_fields = ("username", "last_login")


class NewStaffSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(
        max_length=max_length(Staff, "username"), validators=[Staff.username_validator]
    )
    password = serializers.CharField(trim_whitespace=False, validators=[validate_password])
    role = serializers.ChoiceField(Role.choices)


class LinkSerializer(serializers.Serializer[Any]):
    link = serializers.CharField(help_text="Shown only this once.")


class ApiKeySerializer(serializers.ModelSerializer[ApiKey]):
    key = serializers.CharField(read_only=True, allow_null=True, help_text="Null once created.")

    class Meta:
        model = ApiKey
        fields = ("id", "name", "role", "prefix", "key", "created_at")
        read_only_fields = ("prefix",)
