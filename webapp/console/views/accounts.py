from http import HTTPStatus
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.views import LoginView
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db.models import Exists, OuterRef
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.access import limits
from webapp.accounts import services
from webapp.accounts.models import ApiKey, SignInSettings, Staff
from webapp.accounts.roles import Right, Role
from webapp.audit.trail import NOBODY
from webapp.console.forms.accounts import (
    ApiKeyForm,
    FirstAdminForm,
    NewPasswordForm,
    NewStaffForm,
    StaffForm,
)
from webapp.console.pages import post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.console.repeats import redirect_with_secret, secret_in
from webapp.core.addresses import site_address
from webapp.core.errors import Refusal


@login_not_required
def sign_in(request: HttpRequest) -> Any:
    context = {"has_provider": bool(SignInSettings.current().issuer)}
    return LoginView.as_view(extra_context=context)(request)


@login_not_required
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    if not services.may_set_up(token=token):
        return _spent_link(request)
    form = FirstAdminForm(post_data(request))
    if admin := submit_form(form, services.add_staff, role=Role.ADMIN, actor=NOBODY, is_first=True):
        login(request, admin)
        return redirect("home")
    return render(request, "account/set_up.html", {"form": form})


@login_not_required
def sign_in_by_link(request: HttpRequest, staff_id: int, token: str) -> HttpResponse:
    """Sign in by a one-time link.

    Only choosing a password spends it, so that a chat's preview of the link does not.
    """
    if not (staff := services.staff_of_link(staff_id=staff_id, token=token)):
        return redirect("home") if request.user.is_authenticated else _spent_link(request)
    is_demo = settings.IS_DEMO and staff.last_login is None
    form = (Form if is_demo else NewPasswordForm)(post_data(request))
    if member := submit_form(form, services.use_sign_in_link, staff_id=staff_id, token=token):
        login(request, member)
        get_adapter()._delete_login_attempts_cached_email(request, username=member.username)
        return redirect("home")
    template = "account/demo_link.html" if is_demo else "account/password_set.html"
    return render(request, template, {"form": form, "member": staff})


def _spent_link(request: HttpRequest) -> HttpResponse:
    return render(request, "account/spent_link.html", status=HTTPStatus.FORBIDDEN)


@requires(Right.ADMINISTER)
def staff_list(request: StaffRequest) -> HttpResponse:
    form = NewStaffForm(post_data(request))
    if member := submit_form(form, services.add_staff, actor=request.user):
        messages.success(request, f"{member} can now sign in.")
        return redirect("staff")
    second_factors = Authenticator.objects.filter(user=OuterRef("pk"))
    staff = Staff.objects.annotate(has_second_factor=Exists(second_factors))
    described = [(member, limits.describe(member)) for member in staff]
    return render(request, "accounts/staff.html", {"form": form, "staff": described})


@requires(Right.ADMINISTER)
def edit_staff(request: StaffRequest, staff_id: int) -> HttpResponse:
    staff = get_object_or_404(Staff, pk=staff_id)
    form = StaffForm(post_data(request), row=staff)
    if submit_form(form, limits.change_staff_and_limits, staff=staff, actor=request.user):
        return redirect("home" if staff == request.user else "staff")
    return render(request, "accounts/edit_staff.html", {"form": form, "member": staff})


@requires(Right.ADMINISTER)
def reset_staff(request: StaffRequest, staff_id: int) -> HttpResponse:
    staff = get_object_or_404(Staff, pk=staff_id)
    if request.method != "POST":
        context = {"member": staff, "secret": secret_in(request)}
        return render(request, "accounts/reset_staff.html", context)
    if staff == request.user:
        raise Refusal("own_reset", "A reset would sign you out. Change your password instead.")
    link = site_address(request) + services.reset_staff(staff=staff, actor=request.user)
    return redirect_with_secret(request, request.path, link)


@requires(Right.ADMINISTER)
def api_keys(request: StaffRequest) -> HttpResponse:
    form = ApiKeyForm(post_data(request))
    if created := submit_form(form, limits.create_limited_key, actor=request.user):
        return redirect_with_secret(request, request.path, created[1])
    keys = [(key, limits.describe(key)) for key in ApiKey.objects.filter(is_revoked=False)]
    context = {"form": form, "secret": secret_in(request), "keys": keys}
    return render(request, "accounts/api_keys.html", context)


@require_POST
@requires(Right.ADMINISTER)
def revoke_api_key(request: StaffRequest, key_id: int) -> HttpResponse:
    services.revoke_api_key(key=get_object_or_404(ApiKey, pk=key_id), actor=request.user)
    messages.success(request, "The key no longer works.")
    return redirect("api-keys")


def api_docs(request: StaffRequest) -> HttpResponse:
    return render(request, "accounts/api_docs.html")
