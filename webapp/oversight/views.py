from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.audit.reading import names_of
from webapp.core.models import SiteRecord
from webapp.core.views import posted, submit
from webapp.matching.models import Decision, Duplicate, Enrolment
from webapp.matching.rebuilding import of_another_model
from webapp.oversight import chart, figures, policy
from webapp.people.models import ConsentText
from webapp.people.services import add_consent_text
from webapp.stations.models import Station

_MOST_LISTED = 10


class SettingsForm(forms.ModelForm[SiteRecord]):
    class Meta:
        model = SiteRecord
        fields = policy.SETTINGS
        help_texts = {
            "threshold": "How rarely a stranger may pass a verify. Stricter also turns more of "
            "the right people away."
        }


class ConsentTextForm(forms.ModelForm[ConsentText]):
    class Meta:
        model = ConsentText
        fields = ("text",)


@requires(Right.REVIEW)
def dashboard(request: StaffRequest) -> HttpResponse:
    found = figures.all_figures()
    names = names_of(found["slowed"])
    unusable = Enrolment.objects.active().filter(reason="unusable").select_related("person")
    context = found | {
        "today": found["days"][-1],
        "bars": chart.bars(found["days"]),
        "has_attempts": any(day.total for day in found["days"]),
        "decisions": Decision.choices,
        "retries": [(why.replace("_", " "), n) for why, n in found["retry_reasons"].items()],
        "slowed": [(names[source], runs) for source, runs in found["slowed"].items()],
        "stations": Station.objects.all(),
        "duplicates": Duplicate.objects.select_related("person", "holder")[:_MOST_LISTED],
        "to_rebuild": of_another_model().count(),
        "unusable": unusable[:_MOST_LISTED],
        "latest": figures.LATEST,
    }
    return render(request, "oversight/dashboard.html", context)


@requires(Right.ADMINISTER)
def site_settings(request: StaffRequest) -> HttpResponse:
    form = SettingsForm(posted(request), instance=SiteRecord.current())
    if submit(form, policy.change_settings, actor=request.user):
        messages.success(request, "The settings are saved.")
        return redirect("site-settings")
    context = {"form": form, "previews": policy.threshold_previews(), "site": SiteRecord.current()}
    return render(request, "oversight/settings.html", context | {"latest": figures.LATEST})


@requires(Right.ADMINISTER)
def consent_texts(request: StaffRequest) -> HttpResponse:
    form = ConsentTextForm(posted(request), initial={"text": ConsentText.objects.latest().text})
    if form.has_changed() and submit(form, add_consent_text, actor=request.user):
        return redirect("consent-texts")
    context = {"form": form, "texts": ConsentText.objects.all()}
    return render(request, "oversight/consent.html", context)
