from typing import Any

from django import forms

from webapp.core.models import max_length
from webapp.enrolments.models import Side
from webapp.lab.methods import NAME_ERRORS, method_choices
from webapp.lab.models import LabImage, Matcher, Study
from webapp.people.models import Person


def _methods_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        choices=method_choices,
        initial=["carpus"],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one method."},
    )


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
    methods = _methods_field()


class MatcherForm(forms.Form):
    name = forms.SlugField(
        max_length=max_length(Matcher, "name"),
        help_text="Letters, digits and hyphens.",
        error_messages=NAME_ERRORS,
    )
    file = forms.FileField(
        label="TFLite file", help_text="It takes two vein masks, and gives one probability."
    )


class StudyForm(forms.Form):
    name = forms.CharField(max_length=max_length(Study, "name"))
    consent_text = forms.CharField(
        max_length=max_length(Study, "consent_text"),
        widget=forms.Textarea(attrs={"rows": 6}),
        help_text="Say what the images are for, who gets them, for how long, and how to withdraw.",
    )
    sides = forms.MultipleChoiceField(
        choices=Side,
        initial=Side.values,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one side."},
    )
    sessions = forms.IntegerField(
        min_value=1,
        max_value=Study.MOST_SESSIONS,
        initial=2,
        help_text="The first is enrolled, and the later ones are compared with it.",
    )
    captures = forms.IntegerField(
        label="Captures of each side in a session",
        min_value=1,
        max_value=Study.MOST_CAPTURES,
        initial=3,
    )
    has_every_bank = forms.BooleanField(label="Capture under every LED bank", required=False)


class SubjectForm(forms.Form):
    consent = forms.BooleanField(
        label="They have read this, and agree",
        error_messages={"required": "Nobody is added without their consent."},
    )


class StudyEvaluationForm(forms.Form):
    methods = _methods_field()

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        banks = study.images.exclude(bank=0).order_by("bank").values_list("bank", flat=True)
        self.fields["bank"] = forms.TypedChoiceField(
            label="LED bank",
            choices=[(0, "The station's own"), *((b, f"{b} nm") for b in banks.distinct())],
            coerce=int,
            initial=0,
            widget=forms.Select if study.has_every_bank else forms.HiddenInput,
        )
