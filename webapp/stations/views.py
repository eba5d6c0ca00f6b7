from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.stations import pairing
from webapp.stations.models import Station


class StationForm(forms.ModelForm[Station]):
    class Meta:
        model = Station
        fields = ("name",)


def station_choice(request: StaffRequest) -> dict[str, Any]:
    """For a page with a preview: the paired stations, and the one that this operator uses."""
    stations = list(Station.objects.exclude(credential_digest=""))
    if "station" in request.GET:
        request.session["station"] = request.GET["station"]
    chosen = request.session.get("station")
    station = max(stations, key=lambda s: (str(s.pk) == chosen, s.is_online), default=None)
    return {"stations": stations, "station": station}


@requires(Right.ADMINISTER)
def stations(request: StaffRequest) -> HttpResponse:
    form = StationForm(request.POST or None)
    if form.is_valid():
        return _pairing_page(request, form.save())
    return render(request, "stations/list.html", {"form": form, "stations": Station.objects.all()})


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
        "code": pairing.issue_code(station=station),
        "minutes": pairing.CODE_MINUTES,
    }
    return render(request, "stations/pair.html", context)
