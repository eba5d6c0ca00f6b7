from django import forms

from webapp.console.forms.editing import EditForm
from webapp.core.models import max_length
from webapp.people.models import Group
from webapp.stations.models import Station


class NewStationForm(forms.Form):
    name = forms.CharField(max_length=max_length(Station, "name"))


class StationForm(EditForm, NewStationForm):
    allowed_groups = forms.ModelMultipleChoiceField(
        Group.objects.all(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, an unattended station lets nobody in, and an operator's "
        "station is open to everybody.",
    )
    is_unattended = forms.BooleanField(
        label="Unattended: identify whoever comes, and unlock on a match", required=False
    )
