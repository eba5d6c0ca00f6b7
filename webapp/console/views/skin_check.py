"""An admin's pages for setting up a station's skin check."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.capturing import take_station
from webapp.console.permissions import StaffRequest, requires
from webapp.core.errors import Refusal
from webapp.stations import skin_check
from webapp.stations.models import SkinTrial, Station
from webapp.stations.printable_wrist import sheet_pdf


@requires(Right.ADMINISTER)
def set_up(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    reason = skin_check.why_impossible(station)
    if station.skin_check or reason:
        return render(request, "stations/skin_check.html", {"station": station, "reason": reason})
    return render(request, "stations/skin_set_up.html", _progress(station))


@require_POST
@requires(Right.ADMINISTER)
def measure(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    if (kind := request.POST.get("sample", "")) not in SkinTrial.Kind.values:
        raise BadRequest
    problem = ""
    try:
        skin_check.add_trial(station=take_station(request, station.pk), kind=SkinTrial.Kind(kind))
    except Refusal as refusal:
        problem = refusal.message
    context = _progress(station) | {"problem": problem}
    if problem or kind in context["needed"]:
        context["chosen"] = kind
    return render(request, "stations/skin_trials.html", context)


@require_POST
@requires(Right.ADMINISTER)
def change(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    try:
        match request.POST.get("action"):
            case "on":
                skin_check.switch_on(station=station, actor=request.user)
            case "off":
                skin_check.switch_off(station=station, actor=request.user)
            case "clear":
                skin_check.clear_trials(station=station)
            case _:
                raise BadRequest
    except Refusal as refusal:
        messages.error(request, refusal.message)
    return redirect("skin-check", station.pk)


@requires(Right.ADMINISTER)
def sheet(request: StaffRequest) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="carpus-test-sheet.pdf"'}
    return HttpResponse(sheet_pdf(), content_type="application/pdf", headers=headers)


def _progress(station: Station) -> dict[str, Any]:
    trials = skin_check.trials_of(station)
    needed = skin_check.kinds_still_needed(trials)
    return {
        "station": station,
        "steps": [
            (kind, sum(trial.kind == kind for trial in trials), count)
            for kind, count in skin_check.TRIALS_NEEDED.items()
        ],
        "has_trials": bool(trials),
        "needed": needed,
        "chosen": needed[0] if needed else SkinTrial.Kind.WRIST,
        "separations": skin_check.separations(station, trials),
    }
