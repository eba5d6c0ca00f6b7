from typing import Any

from django import forms
from django.contrib.auth import password_validation

from webapp.accounts.models import ApiKey, Staff
from webapp.accounts.roles import Role
from webapp.console.forms.editing import EditForm
from webapp.core.models import max_length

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
    role = forms.ChoiceField(choices=Role, initial=Role.OPERATOR)


class StaffForm(EditForm):
    role = forms.ChoiceField(choices=Role)
    is_active = forms.BooleanField(label="May sign in", required=False)


class ApiKeyForm(forms.ModelForm[ApiKey]):
    class Meta:
        model = ApiKey
        fields = ("name", "role")
