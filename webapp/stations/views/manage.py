"""An admin's pages for stations."""

import socket
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit
from uuid import UUID

from asgiref.sync import async_to_sync
from django import forms
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from devicebridge import protocol
from devicebridge.link import LOOPBACK_HOSTS
from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.errors import Refusal
from webapp.matching.banks import calibrate_banks
from webapp.stations import messaging, pairing
from webapp.stations.models import Station
from webapp.stations.views.operate import taken_station
from webapp.tls import pin_of


class NewStationForm(forms.ModelForm[Station]):
    class Meta:
        model = Station
        fields = ("name",)


class StationForm(forms.ModelForm[Station]):
    class Meta:
        model = Station
        fields = ("name", "allowed_groups", "is_unattended")
        widgets = {"allowed_groups": forms.CheckboxSelectMultiple}
        labels = {"is_unattended": "Unattended: identify each wrist, and unlock on a match"}
        help_texts = {
            "allowed_groups": "With none ticked, an unattended station lets nobody in, and an "
            "operator's station is open to everybody."
        }


@requires(Right.ADMINISTER)
def stations(request: StaffRequest) -> HttpResponse:
    form = NewStationForm(request.POST or None)
    if form.is_valid():
        return _pairing_page(request, form.save())
    return render(request, "stations/list.html", {"form": form, "stations": Station.objects.all()})


@requires(Right.ADMINISTER)
def station(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station, pk=station_id)
    form = StationForm(request.POST or None, instance=station)
    if form.is_valid():
        with transaction.atomic():
            # Saving the whole row could undo a revocation made meanwhile.
            station.save(update_fields=["name", "is_unattended"])
            station.allowed_groups.set(form.cleaned_data["allowed_groups"])
        async_to_sync(messaging.send_settings)(station)
        messages.success(request, "The settings are saved.")
        return redirect(station)
    return render(request, "stations/station.html", {"form": form, "station": station})


@require_POST
@requires(Right.ADMINISTER)
def hold(request: StaffRequest, station_id: UUID) -> HttpResponse:
    """Lets the demo try an unattended station, which a preview would pause."""
    station = get_object_or_404(Station, pk=station_id)
    async_to_sync(messaging.command)(station, protocol.Hold(request.POST.get("subject", "")[:100]))
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


@requires(Right.ADMINISTER)
def banks(request: StaffRequest, station_id: UUID) -> HttpResponse:
    if request.method != "POST":
        return render(
            request, "stations/banks.html", {"station": get_object_or_404(Station, pk=station_id)}
        )
    try:
        station = taken_station(request, station_id)
    except Refusal as refusal:
        return render(request, "parts/problem.html", {"problem": refusal.message})
    trials = calibrate_banks(station=station)
    return render(request, "stations/bank_trials.html", {"station": station, "trials": trials})


@require_POST
@requires(Right.ADMINISTER)
def kiosk_link(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station, pk=station_id)
    path = reverse("kiosk", args=[pairing.issue_kiosk_token(station=station)])
    context = {"station": station, "path": path, "address": _address(request)}
    return render(request, "stations/kiosk_link.html", context)


@require_POST
@requires(Right.ADMINISTER)
def pair_again(request: StaffRequest, station_id: UUID) -> HttpResponse:
    return _pairing_page(request, get_object_or_404(Station, pk=station_id))


@require_POST
@requires(Right.ADMINISTER)
def revoke(request: StaffRequest, station_id: UUID) -> HttpResponse:
    station = get_object_or_404(Station, pk=station_id)
    pairing.revoke(station=station)
    messages.success(request, f"{station} can no longer connect.")
    return redirect("stations")


def _pairing_page(request: StaffRequest, station: Station) -> HttpResponse:
    context = {
        "station": station,
        "address": _address(request),
        "code": pairing.issue_code(station=station),
        "pin": pin_of(Path(settings.CERTIFICATE)) if settings.CERTIFICATE else "",
        "minutes": pairing.CODE_MINUTES,
    }
    return render(request, "stations/pair.html", context)


def _address(request: StaffRequest) -> str:
    """The site as another machine reaches it, also when the admin sits at the server."""
    here = urlsplit(request.build_absolute_uri("/"))
    if settings.CERTIFICATE and here.hostname in LOOPBACK_HOSTS:
        return f"https://{socket.gethostname()}:{here.port or 443}"
    return f"{here.scheme}://{here.netloc}"
