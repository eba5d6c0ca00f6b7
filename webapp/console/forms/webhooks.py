from django import forms

from webapp.core.models import max_length
from webapp.notifications.models import Webhook


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="Address", max_length=max_length(Webhook, "url"), widget=forms.URLInput
    )
