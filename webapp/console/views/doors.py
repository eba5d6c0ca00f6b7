"""Unlocking by hand and the kiosk."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone

from devicebridge.cards import LONGEST_PIN
from webapp.accounts.roles import Right
from webapp.console.forms.doors import DOORS, UnlockForm
from webapp.console.pages import post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.core.tokens import digest
from webapp.doors import unlocking
from webapp.stations.models import Station


@login_not_required
def kiosk(request: HttpRequest, token: str) -> HttpResponse:
    get_object_or_404(Station, kiosk_digest=digest(token))
    return render(request, "doors/kiosk.html", {"token": token, "longest_pin": LONGEST_PIN})


@requires(Right.UNLOCK)
def unlock(request: StaffRequest) -> HttpResponse:
    doors = [str(pk) for pk in DOORS.values_list("pk", flat=True) if request.user.may_unlock(pk)]
    # The address keeps each tab's own door, and the session the last one for a new tab.
    last = request.GET.get("station") or request.session.get("door")
    chosen = doors[0] if len(doors) == 1 and not last else last
    form = UnlockForm(
        post_data(request), doors=doors, staff=request.user, initial={"station": chosen}
    )
    if submit_form(form, unlocking.unlock_by_hand, actor=request.user):
        station, person = form.cleaned_data["station"], form.cleaned_data["person"]
        request.session["door"] = str(station.pk)
        done = f"{station} was unlocked at {timezone.localtime():%H:%M:%S}"
        messages.success(request, f"{done} for {person.name_and_id}." if person else f"{done}.")
        return redirect(reverse("unlock", query={"station": station.pk}))
    context = {"form": form, "has_doors": doors or form.is_bound}
    return render(request, "doors/unlock.html", context)
