from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django import forms

from webapp.console.forms.editing import EditForm
from webapp.core.errors import Refusal
from webapp.core.models import max_length
from webapp.people.access import Access
from webapp.people.models import ConsentText, Group, Person
from webapp.people.validity import join_limit


def date_field(label: str | None = None, required: bool = False) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label=label, required=required, widget=widget)


def time_field(label: str) -> forms.TimeField:
    widget = forms.TimeInput({"type": "time", "step": "any"})
    return forms.TimeField(label=label, required=False, widget=widget)


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=max_length(Person, "name"), widget=forms.TextInput({"autofocus": True})
    )
    external_id = forms.CharField(
        label="ID",
        max_length=max_length(Person, "external_id"),
        help_text="The number that your other records use for them.",
    )


class RenameForm(EditForm, NameForm):
    pass


class ConsentForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)


class PersonForm(ConsentForm, NameForm):
    consent = forms.BooleanField(
        required=False, label="They have read this statement and agree to it"
    )

    def ask_again_for(self, text: ConsentText) -> None:
        """Take back a consent that was given to an earlier text than the one now shown."""
        if self.is_bound and self.data.get("version") != str(text.version):
            self.data = {**dict(self.data.items()), "version": text.version, "consent": False}


class AccessForm(EditForm):
    groups = forms.ModelMultipleChoiceField(
        Group.objects.all(), required=False, widget=forms.CheckboxSelectMultiple
    )
    valid_from = date_field()
    valid_from_time = time_field("Time on the first day, if not all of it")
    valid_until = date_field()
    valid_until_time = time_field("Time on the last day, if not all of it")
    is_suspended = forms.BooleanField(label="Suspended", required=False)

    def merge(self) -> dict[str, Any]:
        values = super().merge()
        for name in ("valid_from", "valid_until"):
            if (time := values.pop(f"{name}_time")) is not None and not values[name]:
                raise Refusal("invalid", "A time needs its day.")
            values[name] = join_limit(values[name], time)
        return values


class GroupForm(forms.Form):
    name = forms.CharField(max_length=max_length(Group, "name"))


class BulkChangeForm(forms.Form):
    """Its one cleaned value is the `change` to make to each person's access."""

    what = forms.ChoiceField(
        label="Change",
        choices={
            "": "Choose",
            "suspend": "Suspend them",
            "lift": "Lift their suspension",
            "join": "Add them to the group",
            "leave": "Take them out of the group",
            "end": "Set their last valid day",
        },
    )
    group = forms.ModelChoiceField(Group.objects.all(), required=False)
    day = date_field("Last valid day")

    def clean(self) -> dict[str, Any]:
        what, group, day = (self.cleaned_data.get(name) for name in ("what", "group", "day"))
        if what and (bool(group), bool(day)) != (what in ("join", "leave"), what == "end"):
            raise forms.ValidationError(
                "Give a group or a day where the change needs it, and only there."
            )
        names = {str(group)}
        changes: dict[Any, Callable[[Access], Access]] = {
            "suspend": lambda old: replace(old, is_suspended=True),
            "lift": lambda old: replace(old, is_suspended=False),
            "join": lambda old: replace(old, groups=old.groups | names),
            "leave": lambda old: replace(old, groups=old.groups - names),
            "end": lambda old: replace(old, valid_until=day),
        }
        return {"change": changes.get(what)}
