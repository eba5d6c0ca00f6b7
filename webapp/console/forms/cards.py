from typing import Any

from django import forms

from devicebridge.cards import LONGEST_PIN, SHORTEST_PIN
from webapp.console.forms.editing import EditForm

# A browser must not offer to keep a PIN, or fill in the admin's own password.
_PIN_INPUT = {"inputmode": "numeric", "autocomplete": "one-time-code"}


class CardForm(EditForm):
    card_number = forms.CharField(
        required=False,
        max_length=100,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}),
        help_text="As the door's reader types it, or as 12:4711 with a facility code. Empty it to "
        "withdraw the card.",
    )
    is_wrist_exempt = forms.BooleanField(
        required=False,
        label="Their card and PIN together open a door",
        help_text="For someone who cannot or will not enrol.",
    )


class PinForm(forms.Form):
    pin = forms.CharField(
        label="PIN",
        widget=forms.PasswordInput(_PIN_INPUT | {"autofocus": True}),
        help_text=f"{SHORTEST_PIN} to {LONGEST_PIN} digits. Let them type it: nobody can read it "
        "afterwards.",
    )
    again = forms.CharField(label="The same again", widget=forms.PasswordInput(_PIN_INPUT))

    def clean(self) -> dict[str, Any]:
        pin = self.cleaned_data.get("pin")
        if not self.errors and pin != self.cleaned_data["again"]:
            raise forms.ValidationError("The two PINs differ.")
        return {"pin": pin}
