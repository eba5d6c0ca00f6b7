from django import forms

from webapp.doors.hold_open import LONGEST_HOURS
from webapp.stations.models import StationEvent


class HoldOpenForm(forms.Form):
    until = forms.DateTimeField(
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
        help_text=f"At most {LONGEST_HOURS} hours from now.",
    )
    reason = forms.CharField(
        max_length=StationEvent.MAX_REASON_LENGTH,
        help_text="It is logged with your name, and kept.",
    )
