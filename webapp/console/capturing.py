"""Choose a station for a page, and get images from it or from an upload."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import BadRequest
from django.shortcuts import get_object_or_404

from webapp.access.limits import stations_of
from webapp.console.permissions import StaffRequest
from webapp.stations import holding
from webapp.stations.captures import capture_frame
from webapp.stations.models import Station


@dataclass(frozen=True)
class ImageSource:
    """An uploaded file, or a station's camera. `label` goes before a message about it."""

    read_or_capture: Callable[[], bytes]
    station: Station | None = None
    label: str = ""


def station_choice(request: StaffRequest) -> dict[str, Any]:
    """The context of a page with a preview: the paired stations, and the one in use."""
    stations = list(stations_of(request.user).exclude(credential_digest=""))
    if "station" in request.GET:
        request.session["station"] = request.GET["station"]
    chosen = request.session.get("station")
    # A door must be taken over before it captures, so a desk comes first.
    station = max(
        stations,
        key=lambda s: (str(s.pk) == chosen, not s.is_unattended, s.is_online),
        default=None,
    )
    return {"stations": stations, "station": station}


def take_station(request: StaffRequest, station_id: UUID) -> Station:
    station = get_object_or_404(Station.objects.in_use(), pk=station_id)
    request.user.require_station(station.pk)
    holding.take(
        station=station, session_key=str(request.session.session_key), name=str(request.user)
    )
    return station


def image_sources_in(request: StaffRequest) -> Iterator[ImageSource]:
    """The files that a capture page sent, or else its station."""
    for file in request.FILES.getlist("images"):
        request.user.require_station(None)
        yield ImageSource(file.read, label=f"{file.name}: ")
    if not request.FILES:
        try:
            station_id = UUID(request.POST.get("station", ""))
        except ValueError:
            raise BadRequest from None
        station = take_station(request, station_id)
        yield ImageSource(partial(capture_frame, station=station), station)
