"""Pages that only show what happens at stations."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from webapp.accounts.access import StaffRequest, requires
from webapp.accounts.roles import Right
from webapp.core.tokens import digest
from webapp.core.views import page_of
from webapp.stations.models import Station, StationEvent


@login_not_required
def kiosk(request: HttpRequest, token: str) -> HttpResponse:
    get_object_or_404(Station, kiosk_digest=digest(token))
    return render(request, "stations/kiosk.html", {"token": token})


@requires(Right.REVIEW)
def door_log(request: StaffRequest) -> HttpResponse:
    page = page_of(request, StationEvent.objects.select_related("station"))
    return render(request, "stations/door_log.html", {"page": page})
