from typing import Any

from django import forms

from webapp.stations.models import Station, StationEvent

DOORS = Station.objects.filter(reported__has_relay=True).exclude(credential_digest="")


class UnlockForm(forms.Form):
    station = forms.ModelChoiceField(
        DOORS,
        empty_label="Choose a door",
        error_messages={
            "invalid_choice": "That station has been revoked, or has no door now for you."
        },
    )
    reason = forms.CharField(
        max_length=StationEvent.MAX_REASON_LENGTH,
        help_text="It is logged with your name, and kept.",
    )

    def __init__(self, data: Any, *, doors: list[str], **options: Any) -> None:
        super().__init__(data, **options)
        field: Any = self.fields["station"]
        field.queryset = DOORS.filter(pk__in=doors)
