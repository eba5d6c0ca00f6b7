from django import forms

from webapp import site_settings
from webapp.console.forms.editing import EditForm
from webapp.core.models import SiteRecord
from webapp.people.models import ConsentText


class SettingsForm(EditForm, forms.ModelForm[SiteRecord]):
    class Meta:
        model = SiteRecord
        fields = site_settings.SETTINGS
        help_texts = {
            "threshold": "How rarely a stranger may pass a verify. Stricter also turns more of "
            "the right people away."
        }


class ConsentTextForm(EditForm, forms.ModelForm[ConsentText]):
    class Meta:
        model = ConsentText
        fields = ("text",)
