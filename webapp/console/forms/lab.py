from django import forms

from webapp.core.models import max_length
from webapp.lab.methods import method_choices
from webapp.lab.models import LabImage, Matcher
from webapp.people.models import Person


class TrialForm(forms.Form):
    probe = forms.ModelChoiceField(LabImage.objects.defer("image"))
    reference = forms.ModelChoiceField(LabImage.objects.defer("image"))
    method = forms.ChoiceField(choices=method_choices)


class EnrolledForm(forms.Form):
    external_id = forms.CharField(
        label="ID of an enrolled person", max_length=max_length(Person, "external_id")
    )


class EvaluationForm(forms.Form):
    file = forms.FileField(
        label="Images, as a ZIP file",
        required=False,
        help_text="One folder for each hand, up to 100 MB. With no file: synthetic wrists.",
    )
    methods = forms.MultipleChoiceField(
        choices=method_choices, initial=["carpus"], widget=forms.CheckboxSelectMultiple
    )


class MatcherForm(forms.Form):
    name = forms.SlugField(
        max_length=max_length(Matcher, "name"), help_text="Letters, digits and hyphens."
    )
    file = forms.FileField(
        label="TFLite file", help_text="It takes two vein masks, and gives one probability."
    )
