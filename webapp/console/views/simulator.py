"""The controls of a simulated station: its wrist, its door's inputs and its card reader."""

from http import HTTPStatus
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from devicebridge import protocol
from webapp.accounts.roles import Right
from webapp.console.permissions import StaffRequest, requires
from webapp.stations import messaging
from webapp.stations.models import Station

SIMULATED_INPUTS = {
    "contact": "The door is open",
    "exit": "The exit button is pressed",
    "fire": "The fire alarm is sounding",
}


@require_POST
@requires(Right.ADMINISTER)
def hold(request: StaffRequest, station_id: UUID) -> HttpResponse:
    """Choose the wrist that a simulated station sees, without taking the station."""
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    subject = request.POST.get("subject", "")[:100]
    messaging.from_thread(messaging.command(station, protocol.Hold(subject)))
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


@require_POST
@requires(Right.ADMINISTER)
def simulate_input(
    request: StaffRequest, station_id: UUID, name: protocol.DoorInput
) -> HttpResponse:
    simulated = Station.objects.in_use().filter(reported__are_inputs_simulated=True)
    station = get_object_or_404(simulated, pk=station_id)
    if name not in SIMULATED_INPUTS:
        raise Http404
    command = protocol.SimulateInput(name, is_active="is_active" in request.POST)
    messaging.from_thread(messaging.command(station, command))
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


@require_POST
@requires(Right.ADMINISTER)
def simulate_card(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    # Only the simulated camera has subjects, and it works no real door.
    if not station.reported.get("subjects"):
        raise Http404
    card = protocol.CardRead(request.POST.get("number", "")[:100])
    messaging.from_thread(messaging.pass_on_typed(station, card))
    return HttpResponse(status=HTTPStatus.NO_CONTENT)
