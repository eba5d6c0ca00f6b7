from typing import Any

from rest_framework import serializers

from webapp.access.models import Holiday, Lockdown
from webapp.access.overview import Verdict
from webapp.access.rule import Denial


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


class HoursSerializer(serializers.Serializer[Any]):
    group = serializers.IntegerField(source="group.pk", read_only=True)
    hours = serializers.CharField(
        allow_blank=True,
        help_text="As in `Mon-Fri 08:00-18:00; Holidays 10:00-12:00`. Empty for any time.",
    )


class HolidaySerializer(serializers.ModelSerializer[Holiday]):
    last_day = serializers.DateField(required=False, help_text="By default, the first day.")

    class Meta:
        model = Holiday
        fields = ("id", "name", "first_day", "last_day")


class AccessVerdictSerializer(serializers.Serializer[Any]):
    person = serializers.UUIDField(source="person.pk")
    external_id = serializers.CharField(source="person.external_id")
    name = serializers.CharField(source="person.name")
    station = serializers.UUIDField(source="station.pk")
    station_name = serializers.CharField(source="station.name")
    may_pass = serializers.SerializerMethodField()
    reason = serializers.ChoiceField(
        Denial.choices, source="denial", allow_null=True, help_text="Null if they may pass."
    )
    groups = HoursSerializer(many=True, help_text="Those of theirs that the station allows.")
    lacks = serializers.CharField(help_text="The enrolment, card or PIN that they still need.")

    def get_may_pass(self, verdict: Verdict) -> bool:
        return verdict.denial is None
