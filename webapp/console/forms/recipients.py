from django import forms

from webapp.core.models import max_length
from webapp.incidents.models import IncidentKind
from webapp.notifications.models import Recipient


class SecretTextInput(forms.PasswordInput):
    """Can be read while it is typed, and is never sent back to the browser."""

    input_type = "text"


class RecipientForm(forms.Form):
    name = forms.CharField(
        max_length=max_length(Recipient, "name"), help_text="Such as “Facilities by mail”."
    )
    url = forms.CharField(
        label="Address",
        max_length=Recipient.MAX_URL_LENGTH,
        widget=SecretTextInput({"autocomplete": "off", "spellcheck": "false"}),
        help_text="It is stored encrypted, and never shown again.",
    )
    kinds = forms.MultipleChoiceField(
        label="Tell them when",
        choices=IncidentKind.choices,
        initial=IncidentKind.values,
        widget=forms.CheckboxSelectMultiple,
    )
