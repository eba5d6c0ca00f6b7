from typing import Any

from django import forms
from django.contrib.auth import password_validation

from webapp.accounts.models import Actor, ApiKey, Staff
from webapp.accounts.roles import STAFF_ROLES, Role
from webapp.console.forms.editing import EditForm
from webapp.core.models import max_length
from webapp.people.models import Group
from webapp.stations.models import Station

_NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"})


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        widget=_NEW_PASSWORD,
        validators=[password_validation.validate_password],
        help_text="Ten characters or more, and not a common one.",
    )
    confirmation = forms.CharField(label="Password again", strip=False, widget=_NEW_PASSWORD)

    def clean(self) -> dict[str, Any]:
        again = self.cleaned_data.pop("confirmation", None)
        if again and self.cleaned_data.get("password", again) != again:
            self.add_error("confirmation", "The two passwords differ.")
        return self.cleaned_data


class FirstAdminForm(NewPasswordForm):
    field_order = ("username",)
    username = forms.CharField(
        max_length=max_length(Staff, "username"), validators=[Staff.username_validator]
    )


class NewStaffForm(FirstAdminForm):
    role = forms.ChoiceField(choices=STAFF_ROLES, initial=Role.OPERATOR)


def _limit_fields(holder: Actor, data: Any) -> dict[str, forms.Field]:
    """The fields of an operator's or a key's limits. One with nothing to choose is left out."""
    stations = {str(each.pk): each.name for each in Station.objects.in_use()}
    groups = dict(Group.objects.values_list("pk", "name"))
    fields: dict[str, forms.Field] = {}
    names: dict[Any, str]
    for name, names, label, help_text in (
        (
            "station_ids",
            stations,
            "Only at these stations",
            "With none ticked, every station and uploaded images are allowed.",
        ),
        (
            "group_ids",
            groups,
            "Only people in these groups",
            "With none ticked, everybody. With any, nobody else is recognised, seen or added.",
        ),
        (
            "door_ids",
            stations,
            "May unlock by hand",
            "For operators. An admin may unlock any door.",
        ),
    ):
        choices = dict.fromkeys(getattr(holder, name), "One that has been removed") | names
        # A tick on one that has been removed since must be refused, and not taken for no limit.
        if choices or name in (data or ()):
            fields[name] = forms.TypedMultipleChoiceField(
                choices=list(choices.items()),
                coerce=int if name == "group_ids" else str,
                widget=forms.CheckboxSelectMultiple,
                required=False,
                label=label,
                help_text=help_text,
            )
    if holder.has_every_door:
        fields["has_every_door"] = forms.BooleanField(
            label="May unlock every door",
            required=False,
            help_text="Once this is off, only the doors that are ticked can be given.",
        )
    return fields


class StaffForm(EditForm):
    role = forms.ChoiceField(choices=STAFF_ROLES)
    is_active = forms.BooleanField(label="May sign in", required=False)

    def __init__(self, data: Any, *, row: Staff) -> None:
        super().__init__(data, row=row)
        if not row.is_local:
            self.fields["role"] = forms.ChoiceField(
                choices=[(row.role, row.get_role_display() or "No role")],
                disabled=True,
                required=False,
                help_text="The company's provider gives it at each sign-in.",
            )
        self.fields |= _limit_fields(row, data)
        self.initial = self.values_of_row()


class ApiKeyForm(forms.Form):
    name = forms.CharField(max_length=max_length(ApiKey, "name"))
    role = forms.ChoiceField(
        choices=Role,
        initial=Role.RECOGNISER,
        help_text="A recogniser only verifies and identifies.",
    )
    expires_at = forms.DateTimeField(
        label="Expires",
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}),
        help_text="Leave it empty for a key that lasts.",
    )

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields |= _limit_fields(ApiKey(), data)
