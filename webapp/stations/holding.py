"""One operator, or one API call, has a station at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from uuid import uuid4

from django.db.models import Q
from django.utils import timezone

from devicebridge import protocol
from webapp.accounts.models import ApiKey
from webapp.core.clock import time_ahead
from webapp.core.errors import Refusal
from webapp.core.models import row_reference
from webapp.core.tokens import digest
from webapp.stations import messaging
from webapp.stations.models import LEASE, Station

# Long enough for the operator's next page to load.
_GRACE = timedelta(seconds=3)


def take(*, station: Station, session_key: str, name: str) -> None:
    """Take the station, or keep it for a little longer."""
    _take(station, digest(session_key), name)


def _take(station: Station, holder: str, name: str) -> None:
    now = timezone.now()
    row = Station.objects.filter(pk=station.pk)
    free = row.filter(Q(holder=holder) | ~Q(held_until__range=time_ahead(LEASE)))
    if not free.update(holder=holder, holder_name=name, held_until=now + LEASE):
        message = f"{row.get().holder_name} is using {station}. It is yours when they leave it."
        raise Refusal("station_taken", message, HTTPStatus.CONFLICT)


def release(*, station: Station, session_key: str) -> None:
    held = Station.objects.filter(pk=station.pk, holder=digest(session_key))
    held.update(held_until=timezone.now() + _GRACE)


@dataclass(frozen=True)
class CallHold:
    """An API call's hold on a station. Cancelling the call takes the hold away."""

    station: Station
    holder: str

    def renew(self) -> None:
        if not self.change(held_until=timezone.now() + LEASE):
            raise _cancelled()

    def change(self, **columns: object) -> bool:
        """Change the station's row. False if the call no longer has the station."""
        return bool(
            Station.objects.filter(pk=self.station.pk, holder=self.holder).update(**columns)
        )


@contextmanager
def held_for_call(*, station: Station, key: ApiKey) -> Iterator[CallHold]:
    """Hold a station for one call. The block ends in a refusal if it was cancelled meanwhile."""
    key.require_station(station.pk)
    hold = CallHold(station, _calls_of(key) + uuid4().hex)
    _take(station, hold.holder, str(key))
    try:
        yield hold
    finally:
        was_held = hold.change(holder="", held_until=None)
        messaging.from_thread(messaging.command(station, protocol.Unwatch()))
        messaging.from_thread(messaging.ask_viewers_to_watch(station))
    if not was_held:
        raise _cancelled()


def cancel_call(*, station: Station, key: ApiKey) -> None:
    held = Station.objects.filter(pk=station.pk, holder__startswith=_calls_of(key))
    if not held.update(holder="", held_until=None):
        message = f"No call with this key is waiting at {station}."
        raise Refusal("not_waiting", message, HTTPStatus.CONFLICT)


def _calls_of(key: ApiKey) -> str:
    return f"{row_reference(key)} "


def _cancelled() -> Refusal:
    return Refusal("cancelled", "The capture was cancelled.", HTTPStatus.CONFLICT)
