"""Company sign-in, and the page on which an admin sets up how staff sign in."""

from typing import Any

from allauth.account.utils import get_next_redirect_url
from allauth.core import ratelimit
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from webapp.accounts import company, openid, second_factor
from webapp.accounts.models import SignInSettings
from webapp.accounts.roles import Right
from webapp.accounts.sessions import limit_session
from webapp.console.forms.sign_in import ProviderForm
from webapp.console.pages import post_data, refusal_as_message, submit_form
from webapp.console.permissions import StaffRequest, requires


# A link, since the content security policy lets no form lead to another site.
@login_not_required
@require_GET
def start(request: HttpRequest) -> Any:
    if too_many := ratelimit.consume_or_429(request, action="login", limit_get=True):
        return too_many
    with refusal_as_message(request):
        provider = get_adapter().get_provider(request, openid.PROVIDER_ID)
        return provider.redirect(request, AuthProcess.LOGIN, get_next_redirect_url(request))
    return redirect("account_login")


@login_not_required
@require_GET
def callback(request: HttpRequest) -> Any:
    adapter = openid.CompanyOAuth2Adapter(request, openid.PROVIDER_ID)
    with refusal_as_message(request):
        response = OAuth2CallbackView.adapter_view(adapter)(request)
        limit_session(request.session, hours=SignInSettings.current().session_hours)
        return response
    return redirect("account_login")


@requires(Right.ADMINISTER)
def edit_settings(request: StaffRequest) -> HttpResponse:
    form = ProviderForm(post_data(request), row=SignInSettings.stored())
    if submit_form(form, company.set_up_provider, actor=request.user):
        messages.success(request, "Company sign-in is set up.")
        return redirect("sign-in-settings")
    context = {
        "form": form,
        "saved": SignInSettings.current(),
        "callback_address": openid.callback_address(request),
    }
    return render(request, "accounts/sign_in_settings.html", context)


@require_POST
@requires(Right.ADMINISTER)
def remove_provider(request: StaffRequest) -> HttpResponse:
    company.remove_provider(actor=request.user)
    messages.success(request, "Company sign-in is off.")
    return redirect("sign-in-settings")


@require_POST
@requires(Right.ADMINISTER)
def require_second_factor(request: StaffRequest, is_required: bool) -> HttpResponse:
    second_factor.set_requirement(is_required=is_required, actor=request.user)
    return redirect("sign-in-settings")
