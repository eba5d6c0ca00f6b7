from django import forms
from django.contrib.auth.forms import UserCreationForm

from webapp.accounts.models import ApiKey, Staff


class FirstAdminForm(UserCreationForm[Staff]):
    class Meta:
        model = Staff
        fields: tuple[str, ...] = ("username",)
        help_texts = {"username": ""}


class NewStaffForm(FirstAdminForm):
    class Meta(FirstAdminForm.Meta):
        fields = ("username", "role")


class StaffForm(forms.ModelForm[Staff]):
    class Meta:
        model = Staff
        fields = ("role", "is_active")
        labels = {"is_active": "May sign in"}
        help_texts = {"is_active": ""}


class ApiKeyForm(forms.ModelForm[ApiKey]):
    class Meta:
        model = ApiKey
        fields = ("name", "role")
