from typing import Any

from django import forms

from webapp.accounts.models import Staff
from webapp.core.errors import Refusal
from webapp.core.models import max_length
from webapp.people.models import Person
from webapp.people.search import person_called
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
    person = forms.CharField(
        label="Who is let in",
        required=False,
        max_length=max_length(Person, "name"),
        help_text="Their ID or whole name, if they are under People. The door log then names them.",
    )
    reason = forms.CharField(
        max_length=StationEvent.MAX_REASON_LENGTH,
        help_text="It is logged with your name, and kept.",
    )

    def __init__(self, data: Any, *, doors: list[str], staff: Staff, **options: Any) -> None:
        super().__init__(data, **options)
        field: Any = self.fields["station"]
        field.queryset = DOORS.filter(pk__in=doors)
        self.staff = staff

    def clean_person(self) -> Person | None:
        text = self.cleaned_data["person"]
        try:
            return person_called(text, self.staff) if text else None
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None
