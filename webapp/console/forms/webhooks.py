from django import forms

from webapp.core.models import max_length
from webapp.notifications.models import DECIDED, EVENT_TYPES, Webhook


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Address", max_length=max_length(Webhook, "url"), widget=forms.URLInput
    )
    events = forms.MultipleChoiceField(
        label="Post to it when",
        choices=EVENT_TYPES,
        initial=[DECIDED],
        widget=forms.CheckboxSelectMultiple,
    )
