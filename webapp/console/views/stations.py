"""An admin's pages for stations."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.capturing import take_station
from webapp.console.forms.stations import FactorsForm, NewStationForm, StationForm
from webapp.console.pages import post_data, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.console.repeats import redirect_with_secret, secret_in
from webapp.console.views.simulator import SIMULATED_INPUTS
from webapp.core.addresses import site_address
from webapp.stations import pairing, services
from webapp.stations.factors import change_factors
from webapp.stations.led_calibration import calibrate_banks, is_complete
from webapp.stations.models import Station


@requires(Right.ADMINISTER)
def stations(request: StaffRequest) -> HttpResponse:
    form = NewStationForm(post_data(request))
    if station := submit_form(form, services.add_station, actor=request.user):
        return _issue_code(request, station)
    return render(
        request, "stations/list.html", {"form": form, "stations": Station.objects.in_use()}
    )


@requires(Right.ADMINISTER)
def station(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    form = StationForm(post_data(request), row=station)
    if submit_form(form, services.change_station, station=station, actor=request.user):
        messages.success(request, "The settings are saved.")
        return redirect(station)
    context = {"form": form, "station": station, "simulated_inputs": SIMULATED_INPUTS}
    return render(request, "stations/station.html", context)


@requires(Right.ADMINISTER)
def edit_factors(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    form = FactorsForm(post_data(request), row=station)
    if submit_form(form, change_factors, station=station, actor=request.user):
        return redirect(station)
    return render(request, "people/edit.html", {"form": form, "title": f"What {station} asks for"})


@requires(Right.ADMINISTER)
def banks(request: StaffRequest, station_id: UUID) -> HttpResponse:
    if request.method != "POST":
        station = get_object_or_404(Station.objects.in_use(), pk=station_id)
        return render(request, "stations/banks.html", {"station": station})
    station = take_station(request, station_id)
    trials = calibrate_banks(station=station, actor=request.user)
    context = {"station": station, "trials": trials, "is_stored": is_complete(trials)}
    return render(request, "stations/bank_trials.html", context)


@requires(Right.ADMINISTER)
def kiosk_link(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    if request.method == "POST":
        path = pairing.issue_kiosk_path(station=station, actor=request.user)
        return redirect_with_secret(request, request.path, site_address(request) + path)
    context = {"station": station, "secret": secret_in(request)}
    return render(request, "stations/kiosk_link.html", context)


@requires(Right.ADMINISTER)
def pair(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    if request.method == "POST":
        return _issue_code(request, station)
    code = secret_in(request)
    command = pairing.pairing_command(request, code) if pairing.station_awaiting(code) else ""
    return render(request, "stations/pair.html", {"station": station, "command": command})


@require_POST
@requires(Right.ADMINISTER)
def revoke(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    pairing.revoke(station=station, actor=request.user)
    messages.success(request, f"{station} can no longer connect.")
    return redirect("stations")


@require_POST
@requires(Right.ADMINISTER)
def remove(request: StaffRequest, station_id: UUID) -> HttpResponse:
    services.remove_station(station=get_object_or_404(Station, pk=station_id), actor=request.user)
    messages.success(request, "The station is removed. The logs still name it.")
    return redirect("stations")


def _issue_code(request: StaffRequest, station: Station) -> HttpResponse:
    code = pairing.issue_code(station=station, actor=request.user)
    return redirect_with_secret(request, reverse("pair-station", args=[station.pk]), code)
