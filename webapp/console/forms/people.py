from django import forms

from webapp.core.models import max_length
from webapp.people.importing.cells import DateOrder
from webapp.people.models import Group, Person


def date_field(label: str | None = None) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label=label, required=False, widget=widget)


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=max_length(Person, "name"), widget=forms.TextInput({"autofocus": True})
    )
    external_id = forms.CharField(
        label="ID",
        max_length=max_length(Person, "external_id"),
        help_text="The number that your other records use for them.",
    )


class ConsentForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)


class PersonForm(ConsentForm, NameForm):
    consent = forms.BooleanField(
        required=False, label="They have read this statement and agree to it"
    )


class AccessForm(forms.Form):
    groups = forms.ModelMultipleChoiceField(
        Group.objects.all(), required=False, widget=forms.CheckboxSelectMultiple
    )
    valid_from = date_field()
    valid_until = date_field()
    is_suspended = forms.BooleanField(label="Suspended", required=False)


class GroupForm(forms.Form):
    name = forms.CharField(max_length=max_length(Group, "name"))


class ImportForm(forms.Form):
    file = forms.FileField(label="CSV or XLSX file")
    date_order = forms.ChoiceField(
        label="Dates such as 01/02/2027",
        choices=[("", "Tell from the file"), *DateOrder.choices],
        required=False,
    )
