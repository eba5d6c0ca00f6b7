"""One operator has a station at a time."""

from datetime import timedelta
from http import HTTPStatus

from django.db.models import Q
from django.utils import timezone

from webapp.core.clock import time_ahead
from webapp.core.errors import Refusal
from webapp.core.tokens import digest
from webapp.stations.models import Station

_LEASE = timedelta(seconds=8)
# Long enough for the operator's next page to load.
_GRACE = timedelta(seconds=3)


def take(*, station: Station, session_key: str, name: str) -> None:
    """Take the station, or keep it for a little longer."""
    now, holder = timezone.now(), digest(session_key)
    row = Station.objects.filter(pk=station.pk)
    free = row.filter(Q(holder=holder) | ~Q(held_until__range=time_ahead(_LEASE)))
    if not free.update(holder=holder, holder_name=name, held_until=now + _LEASE):
        message = f"{row.get().holder_name} is using {station}. It is yours when they leave it."
        raise Refusal("station_taken", message, HTTPStatus.CONFLICT)


def release(*, station: Station, session_key: str) -> None:
    held = Station.objects.filter(pk=station.pk, holder=digest(session_key))
    held.update(held_until=timezone.now() + _GRACE)
