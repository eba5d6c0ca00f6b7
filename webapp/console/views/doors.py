"""Unlocking by hand, the door log and the kiosk."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.roles import Right
from webapp.console.forms.doors import UnlockForm
from webapp.console.pages import page_of, post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.core.tokens import digest
from webapp.doors import unlocking
from webapp.stations.models import Station, StationEvent


@login_not_required
def kiosk(request: HttpRequest, token: str) -> HttpResponse:
    get_object_or_404(Station, kiosk_digest=digest(token))
    return render(request, "doors/kiosk.html", {"token": token})


@requires(Right.REVIEW)
def door_log(request: StaffRequest) -> HttpResponse:
    page = page_of(request, StationEvent.objects.select_related("station"))
    return render(request, "doors/door_log.html", {"page": page})


@requires(Right.OPERATE)
def unlock(request: StaffRequest) -> HttpResponse:
    form = UnlockForm(post_data(request))
    if submit_form(form, unlocking.unlock_by_hand, actor=request.user):
        messages.success(request, f"{form.cleaned_data['station']} is unlocked.")
        return redirect("unlock")
    has_doors = Station.objects.filter(reported__has_relay=True).exists()
    return render(request, "doors/unlock.html", {"form": form, "has_doors": has_doors})
