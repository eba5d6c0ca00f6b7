from django import forms

from webapp.attempts.models import Attempt
from webapp.console.forms.editing import EditForm


class FlagForm(EditForm):
    is_flagged = forms.BooleanField(label="Flag this attempt", required=False)
    note = forms.CharField(
        max_length=Attempt.MAX_NOTE_LENGTH, required=False, widget=forms.Textarea({"rows": 3})
    )
