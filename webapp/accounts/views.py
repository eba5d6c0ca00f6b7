from http import HTTPStatus

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from webapp.accounts import services
from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.forms import ApiKeyForm, FirstAdminForm, NewStaffForm, StaffForm
from webapp.accounts.models import ApiKey, Staff
from webapp.accounts.roles import Right, Role
from webapp.core.errors import Refusal


@login_not_required
@transaction.atomic
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    if not services.may_set_up(token=token):
        return _spent_link(request)
    form = FirstAdminForm(request.POST or None, instance=Staff(role=Role.ADMIN))
    if form.is_valid():
        login(request, form.save())
        return redirect("home")
    return render(request, "account/set_up.html", {"form": form})


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, staff_id: int, token: str) -> HttpResponse:
    if staff := services.use_sign_in_link(staff_id=staff_id, token=token):
        login(request, staff)
    return redirect("home") if request.user.is_authenticated else _spent_link(request)


def _spent_link(request: HttpRequest) -> HttpResponse:
    return render(request, "account/spent_link.html", status=HTTPStatus.FORBIDDEN)


@requires(Right.ADMINISTER)
def staff_list(request: StaffRequest) -> HttpResponse:
    form = NewStaffForm(request.POST or None)
    if form.is_valid():
        messages.success(request, f"{form.save()} can now sign in.")
        return redirect("staff")
    return render(request, "accounts/staff.html", {"form": form, "staff": Staff.objects.all()})


@requires(Right.ADMINISTER)
def edit_staff(request: StaffRequest, staff_id: int) -> HttpResponse:
    staff = get_object_or_404(Staff, pk=staff_id)
    form = StaffForm(request.POST or None, instance=staff)
    if form.is_valid():
        try:
            services.change_staff(staff=staff, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, refusal.message)
        else:
            return redirect("home" if staff == request.user else "staff")
    return render(request, "accounts/edit_staff.html", {"form": form, "member": staff})


@requires(Right.ADMINISTER)
def api_keys(request: StaffRequest) -> HttpResponse:
    form = ApiKeyForm(request.POST or None)
    new_key = None
    if form.is_valid():
        new_key = services.create_api_key(**form.cleaned_data)
        form = ApiKeyForm()
    context = {"form": form, "new_key": new_key, "keys": ApiKey.objects.all()}
    return render(request, "accounts/api_keys.html", context)


@require_POST
@requires(Right.ADMINISTER)
def revoke_api_key(request: StaffRequest, key_id: int) -> HttpResponse:
    get_object_or_404(ApiKey, pk=key_id).delete()
    messages.success(request, "The key no longer works.")
    return redirect("api-keys")
