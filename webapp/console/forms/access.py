from typing import Any

from django import forms

from webapp.access.hours import hours_at
from webapp.access.models import Holiday
from webapp.access.weeks import tidy_hours
from webapp.console.forms.editing import EditForm
from webapp.console.forms.people import date_field
from webapp.core.errors import Refusal
from webapp.core.models import max_length
from webapp.people.models import Group
from webapp.stations.models import Station


class HoursField(forms.CharField):
    widget = forms.TextInput({"placeholder": "At any time", "list": "hours-in-use"})

    def clean(self, value: Any) -> str:
        try:
            return tidy_hours(super().clean(value))
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


class HoursForm(EditForm):
    """A field for each group that a station allows. Its one merged value is their `hours`."""

    def __init__(self, data: Any, *, row: Station) -> None:
        # A form that comes back keeps its own fields, whichever groups are allowed by now.
        groups = row.allowed_groups.all() if data is None else Group.objects.all()
        named = {f"group-{group.pk}": group for group in groups}
        self.station = row
        self.groups = {name: named[name] for name in named if data is None or name in data}
        super().__init__(data, row=row)
        for name, group in self.groups.items():
            self.fields[name] = HoursField(label=group.name, required=False)

    def values_of_row(self) -> dict[str, Any]:
        hours = hours_at(self.station)
        return {name: hours.get(group.pk, "") for name, group in self.groups.items()}

    def merge(self) -> dict[str, Any]:
        return {"hours": {self.groups[name]: text for name, text in super().merge().items()}}


class HolidayForm(forms.Form):
    name = forms.CharField(max_length=max_length(Holiday, "name"))
    first_day = date_field("Day", required=True)
    last_day = date_field("Last day, if it has several")
