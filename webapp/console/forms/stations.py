from typing import Any, cast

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


class FactorsForm(EditForm):
    asks_for = forms.ChoiceField(label="While it is unattended", widget=forms.RadioSelect)
    is_risk_accepted = forms.BooleanField(
        required=False,
        label="I know that a print of someone's veins may then open this door",
        help_text="Needed only for the wrist alone. Your choice goes in the audit log.",
    )

    def __init__(self, data: Any, *, row: Station) -> None:
        super().__init__(data, row=row)
        offered = {*Station.Factors} - {Station.Factors.INHERITED} | {row.asks_for}
        cast(forms.ChoiceField, self.fields["asks_for"]).choices = [
            choice for choice in Station.Factors.choices if choice[0] in offered
        ]

    def clean(self) -> dict[str, Any]:
        is_accepted = self.cleaned_data.pop("is_risk_accepted", False)
        is_alone = self.cleaned_data.get("asks_for") == Station.Factors.WRIST_ALONE
        if is_alone and self.initial["asks_for"] != Station.Factors.WRIST_ALONE and not is_accepted:
            self.add_error("is_risk_accepted", "Tick this to choose the wrist alone.")
        return self.cleaned_data
