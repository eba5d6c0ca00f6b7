"""One operator, or one API call, has a station at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from uuid import uuid4

from django.db.models import Q, QuerySet
from django.utils import timezone

from devicebridge import protocol
from webapp.accounts.models import ApiKey, Staff
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.clock import time_ahead
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import row_reference
from webapp.core.tokens import digest
from webapp.stations import messaging
from webapp.stations.models import LEASE, Station

# Long enough for the operator's next page to load.
_GRACE = timedelta(seconds=3)
TAKEN_FOR = timedelta(minutes=5)


def take(*, station: Station, session_key: str, name: str) -> None:
    """Take a desk's station, or keep a station for a little longer.

    An unattended door is only ever kept, once it has been taken over.
    """
    if not station.works_unattended:
        _take(station, digest(session_key), name)
        return
    taken = _held_by(session_key, station).filter(taken_until__range=time_ahead(TAKEN_FOR))
    if not taken.update(held_until=timezone.now() + LEASE):
        message = f"{station} is working by itself. Take it over before you capture there."
        raise Refusal("door_not_taken", message, HTTPStatus.CONFLICT)


@write_transaction()
def take_over(*, station: Station, session_key: str, staff: Staff) -> None:
    """Stop an unattended door for a few minutes, so that an operator can capture there."""
    _take(station, digest(session_key), str(staff), timezone.now() + TAKEN_FOR)
    trail.record(staff, Action.DOOR_TAKEN, station)


def hand_back(*, station: Station, session_key: str) -> None:
    _held_by(session_key, station).update(taken_until=None, held_until=None)


def _held_by(session_key: str, station: Station) -> QuerySet[Station]:
    return Station.objects.filter(
        pk=station.pk, holder=digest(session_key), held_until__range=time_ahead(LEASE)
    )


def _take(station: Station, holder: str, name: str, until: datetime | None = None) -> None:
    now = timezone.now()
    row = Station.objects.filter(pk=station.pk)
    free = row.filter(Q(holder=holder) | ~Q(held_until__range=time_ahead(LEASE)))
    if not free.update(holder=holder, holder_name=name, held_until=now + LEASE, taken_until=until):
        message = f"{row.get().holder_name} is using {station}. It is yours when they leave it."
        raise Refusal("station_taken", message, HTTPStatus.CONFLICT)


def release(*, station: Station, session_key: str) -> None:
    _held_by(session_key, station).update(held_until=timezone.now() + _GRACE)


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


def is_held_for(key: ApiKey, station: Station) -> bool:
    return station.is_taken and station.holder.startswith(_calls_of(key))


def _calls_of(key: ApiKey) -> str:
    return f"{row_reference(key)} "


def _cancelled() -> Refusal:
    return Refusal("cancelled", "The capture was cancelled.", HTTPStatus.CONFLICT)
