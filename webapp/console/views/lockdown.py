"""Start and lift lockdowns."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.permissions import StaffRequest, requires
from webapp.core.database import write_transaction
from webapp.doors.lockdown import lift_lockdown, lockdowns, start_lockdown
from webapp.stations.models import Station


@requires(Right.ADMINISTER)
def overview(request: StaffRequest) -> HttpResponse:
    in_force = {lockdown.station_id: lockdown for lockdown in lockdowns()}
    stations = [(each, in_force.get(each.pk)) for each in Station.objects.in_use()]
    context = {"site_lockdown": in_force.get(None), "stations": stations}
    return render(request, "access/lockdown.html", context)


@require_POST
@requires(Right.ADMINISTER)
def start(request: StaffRequest, station_id: UUID | None = None) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id) if station_id else None
    start_lockdown(station=station, actor=request.user)
    return redirect("lockdown")


@require_POST
@requires(Right.ADMINISTER)
@write_transaction()
def lift(request: StaffRequest, lockdown_id: UUID) -> HttpResponse:
    """Lift the very lockdown that the page showed, and never one that was started since."""
    if lockdown := lockdowns().filter(pk=lockdown_id).first():
        lift_lockdown(station=lockdown.station, actor=request.user)
        messages.success(request, f"The lockdown of {lockdown.station or 'the site'} is lifted.")
    else:
        messages.warning(request, "That lockdown had already been lifted. Nothing was changed.")
    return redirect("lockdown")
