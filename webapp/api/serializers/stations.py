from typing import Any, ClassVar

from django.shortcuts import get_object_or_404
from rest_framework import serializers

from webapp.api.serializers.people import group_ids, person_named_in
from webapp.core.models import max_length
from webapp.stations.models import Station, StationEvent


class ImagesOrStationSerializer(serializers.Serializer[Any]):
    """Upload images, or else name a station to capture at. With a station, JSON works too."""

    upload_field: ClassVar[str]
    station = serializers.UUIDField(
        required=False, help_text="Capture here, in place of an upload."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("station" in attrs) == (self.upload_field in attrs):
            raise serializers.ValidationError({self.upload_field: "Give either this or station."})
        if "station" in attrs:
            attrs["station"] = get_object_or_404(Station.objects.in_use(), pk=attrs["station"])
        return attrs


def _door_reading() -> serializers.BooleanField:
    help_text = "Null while the station is offline, or if it cannot tell."
    return serializers.BooleanField(read_only=True, allow_null=True, help_text=help_text)


class StationSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=max_length(Station, "name"))
    is_unattended = serializers.BooleanField(required=False)
    allowed_groups = group_ids(required=False)
    asks_for = serializers.ChoiceField(
        Station.Factors.choices, required=False, help_text="While it is unattended."
    )
    needs_second_factor = serializers.BooleanField(read_only=True)
    is_open_to_prints = serializers.BooleanField(
        read_only=True, help_text="It opens to the wrist alone, with no skin check."
    )
    is_online = serializers.BooleanField(read_only=True)
    seen_at = serializers.DateTimeField(read_only=True, allow_null=True)
    fault = serializers.CharField(source="reported.fault", read_only=True, allow_null=True)
    has_controller = serializers.BooleanField(read_only=True, help_text="It is an OSDP reader.")
    controller_fault = serializers.CharField(read_only=True)
    keyboard_fault = serializers.CharField(
        read_only=True, help_text="Of its card reader or keypad."
    )
    needs_update = serializers.BooleanField(read_only=True)
    has_own_lamp = serializers.BooleanField(read_only=True, help_text="Its light check is off.")
    has_skin_check = serializers.SerializerMethodField()
    taken_by = serializers.CharField(read_only=True, allow_null=True)
    held_open_until = serializers.DateTimeField(read_only=True, allow_null=True)
    is_unlocked = _door_reading()
    is_door_open = _door_reading()
    has_fire_alarm = _door_reading()

    def get_has_skin_check(self, station: Station) -> bool:
        return station.skin_check is not None


class NewStationSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=max_length(Station, "name"))


class PairingSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    command = serializers.CharField(help_text="To run on the station.")


class HoldOpenSerializer(serializers.Serializer[Any]):
    until = serializers.DateTimeField(help_text="Without an offset, it is in the site's time zone.")
    reason = serializers.CharField(max_length=StationEvent.MAX_REASON_LENGTH)


class UnlockSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=StationEvent.MAX_REASON_LENGTH)
    person = serializers.UUIDField(required=False, help_text="Who is let in, for the door log.")
    external_id = serializers.CharField(required=False, help_text="In place of `person`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "person" in attrs and "external_id" in attrs:
            raise serializers.ValidationError({"person": "Give either this or external_id."})
        person = person_named_in(attrs, self.context["key"])
        return attrs | {"person": person}
