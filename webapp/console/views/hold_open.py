"""Holding a door open until a time."""

from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.forms.doors import DOORS
from webapp.console.forms.hold_open import HoldOpenForm
from webapp.console.pages import post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.doors import hold_open, unlocking
from webapp.stations.models import Station


@requires(Right.UNLOCK)
def doors(request: StaffRequest) -> HttpResponse:
    every_door = DOORS.select_related("hold_open__event")
    own = [door for door in every_door if request.user.may_unlock(door.pk)]
    return render(request, "doors/hold_open_list.html", {"doors": own})


@requires(Right.UNLOCK)
def start(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    unlocking.require_own_door(station, request.user)
    until = station.held_open_until or timezone.now() + timedelta(hours=1)
    form = HoldOpenForm(post_data(request), initial={"until": until})
    if submit_form(form, hold_open.hold_open, station=station, actor=request.user):
        messages.success(request, f"{station} was unlocked at {timezone.localtime():%H:%M:%S}.")
        return redirect("hold-open")
    return render(request, "doors/hold_open.html", {"form": form, "station": station})


@require_POST
@requires(Right.UNLOCK)
def end(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    hold_open.end_hold_open(station=station, actor=request.user)
    messages.success(request, f"{station} is no longer held open.")
    return redirect("hold-open")
