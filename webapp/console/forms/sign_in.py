from typing import Any

from django import forms

from webapp.accounts import company, openid
from webapp.accounts.models import SignInSettings
from webapp.console.forms.editing import EditForm
from webapp.core.errors import Refusal

_VALUES = company.VALUES_OF_ROLE.values()


class ProviderForm(EditForm, forms.ModelForm[SignInSettings]):
    field_order = ("issuer", "client_id", "client_secret")
    client_secret = forms.CharField(
        required=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="It is stored encrypted, and never shown. Leave it empty to keep the stored one.",
    )

    class Meta:
        model = SignInSettings
        fields = company.PROVIDER_FIELDS
        widgets = {name: forms.Textarea({"rows": 2}) for name in _VALUES}
        help_texts = {
            "issuer": "Such as https://login.example.org/realms/staff.",
            "scopes": "Some providers send the roles only for a scope such as groups.",
            "roles_claim": "Such as roles, groups or realm_access.roles.",
            "admin_values": "One on each line, spelt as the provider sends it.",
            "session_hours": "A role that the provider takes away ends within this time.",
        }

    def values_of_row(self) -> dict[str, Any]:
        return super().values_of_row() | {"client_secret": ""}

    def clean_issuer(self) -> str:
        """Give the issuer as the provider itself spells it."""
        try:
            return str(openid.discover(self.cleaned_data["issuer"])["issuer"])
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None

    def clean(self) -> dict[str, Any]:
        for name in self.cleaned_data.keys() & _VALUES:
            self.cleaned_data[name] = "\n".join(company.lines_of(self.cleaned_data[name]))
        if not any(self.cleaned_data.get(name) for name in _VALUES):
            self.add_error(None, "Give a value for at least one role, or nobody could sign in.")
        return self.cleaned_data
