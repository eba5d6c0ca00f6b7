from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from webapp import site_settings
from webapp.accounts.roles import Right
from webapp.console.forms.site_settings import ConsentTextForm, SettingsForm
from webapp.console.pages import post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.core.models import SiteRecord
from webapp.people.consent import add_consent_text
from webapp.people.models import ConsentText
from webapp.reports import figures, thresholds


@requires(Right.ADMINISTER)
def edit_settings(request: StaffRequest) -> HttpResponse:
    form = SettingsForm(post_data(request), row=SiteRecord.current())
    if submit_form(form, site_settings.change_settings, actor=request.user):
        messages.success(request, "The settings are saved.")
        return redirect("site-settings")
    context = {
        "form": form,
        "previews": thresholds.threshold_previews(),
        "site": SiteRecord.current(),
    }
    return render(
        request, "site_settings/settings.html", context | {"latest": figures.LATEST_ATTEMPTS}
    )


@requires(Right.ADMINISTER)
def consent_texts(request: StaffRequest) -> HttpResponse:
    form = ConsentTextForm(post_data(request), row=ConsentText.objects.latest())
    if submit_form(form, add_consent_text, actor=request.user):
        return redirect("consent-texts")
    context = {"form": form, "texts": ConsentText.objects.all()}
    return render(request, "site_settings/consent.html", context)
