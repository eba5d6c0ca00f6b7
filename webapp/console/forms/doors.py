from django import forms

from webapp.stations.models import Station, StationEvent


class UnlockForm(forms.Form):
    station = forms.ModelChoiceField(
        Station.objects.filter(reported__has_relay=True), empty_label=None
    )
    reason = forms.CharField(
        max_length=StationEvent.MAX_REASON_LENGTH,
        help_text="It is logged with your name, and kept.",
    )
