from typing import Any

from django import forms

from webapp.people import services
from webapp.people.models import Group, Person


class PersonForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))
    external_id = forms.CharField(
        label="ID", max_length=100, help_text="The number that your other records use for them."
    )
    consent = forms.BooleanField(
        required=False,
        label="They have read this statement and agree to it",
        help_text=services.CONSENT_TEXT,
    )


class AccessForm(forms.ModelForm[Person]):
    class Meta:
        model = Person
        fields = ("groups", "valid_from", "valid_until", "is_suspended")
        widgets = {
            "groups": forms.CheckboxSelectMultiple,
            "valid_from": forms.DateInput({"type": "date"}, "%Y-%m-%d"),
            "valid_until": forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        }

    def clean(self) -> dict[str, Any]:
        first, last = (self.cleaned_data.get(name) for name in ("valid_from", "valid_until"))
        if first and last and last < first:
            self.add_error("valid_until", "The last day is before the first.")
        return self.cleaned_data


class GroupForm(forms.ModelForm[Group]):
    class Meta:
        model = Group
        fields = ("name",)
