"""Hold a door open until a time.

The bridge is only ever given a lease of a few seconds, which each of its heartbeats renews. So a
door that is out of a lockdown's reach locks by itself.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from http import HTTPStatus
from uuid import UUID

from django.conf import settings
from django.utils import dateformat, timezone

from devicebridge import protocol
from webapp.accounts.models import Actor
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency
from webapp.core.clock import time_ahead
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.doors import unlocking
from webapp.stations import messaging
from webapp.stations.models import HoldOpen, Station, StationEvent

LONGEST_HOURS = 24
_LEASE_SECONDS = 3 * protocol.HEARTBEAT_SECONDS
_UNCONFIRMED = "The order was withdrawn, because the station did not confirm it in time."


def hold_open(*, station: Station, until: datetime, reason: str, actor: Actor) -> None:
    """Order the door to stay unlocked, and wait until the station confirms it."""
    unlocking.require_own_door(station, actor)
    unlocking.require_relay(station)
    if not station.reported.get("can_hold_open"):
        message = f"The bridge of {station} needs an update before it can hold a door open."
        raise Refusal("needs_update", message, HTTPStatus.CONFLICT)
    if not timedelta(0) < until - timezone.now() <= timedelta(hours=LONGEST_HOURS):
        message = f"Choose a time in the next {LONGEST_HOURS} hours."
        raise Refusal("invalid", message, HTTPStatus.BAD_REQUEST)
    end = dateformat.format(timezone.localtime(until), "j M Y, H:i")
    with write_transaction():
        unlocking.require_access(None, station)
        end_holds([station], "A new time was set.", actor)
        event = station.events.create(
            kind=StationEvent.Kind.TIMED_UNLOCK,
            reason=f"Until {end}. {reason}",
            actor_name=str(actor),
        )
        HoldOpen.objects.create(station=station, event=event, until=until)
        idempotency.record_order(event.pk)
        trail.record(
            actor, Action.HOLD_OPEN_ORDERED, station, order=event.pk, until=until.isoformat()
        )
        messaging.on_commit(lambda: messaging.renew_hold_open(station))
    holds = HoldOpen.objects.filter(event=event)
    if not unlocking.await_confirmation(event):
        with write_transaction():
            for hold in holds:
                _end(hold, _UNCONFIRMED)
        message = f"{station} did not confirm it, so the door is not being held open."
        raise Refusal("station_silent", message, HTTPStatus.SERVICE_UNAVAILABLE)
    if not holds.exists():
        raise Refusal(
            "gone", "The hold has already ended. The door log says why.", HTTPStatus.CONFLICT
        )


@write_transaction()
def end_hold_open(*, station: Station, actor: Actor) -> None:
    unlocking.require_own_door(station, actor)
    if end_holds([station], "It was ended by hand.", actor):
        trail.record(actor, Action.HOLD_OPEN_ENDED, station)


def end_holds(stations: Iterable[Station], why: str, actor: trail.AuditActor) -> int:
    """End any hold at these stations, inside the caller's transaction. Returns how many."""
    holds = HoldOpen.objects.filter(station__in=stations)
    for hold in holds:
        _end(hold, why, str(actor))
    return len(holds)


def next_lease(*, station_id: UUID, bridge_clock: float) -> protocol.HoldOpen | None:
    """The order that keeps the door open a little longer, or None if it is not to be held.

    `bridge_clock` is what the bridge's clock reads now. A hold whose time is up is ended here.
    """
    holds = HoldOpen.objects.filter(station=station_id).select_related("event")
    if not (hold := holds.first()):
        return None
    if hold.began_on_bridge is None:
        hold.began_on_bridge = bridge_clock - max(0, _age(hold))
        holds.filter(event=hold.event).update(began_on_bridge=hold.began_on_bridge)
    # The bridge's clock cannot be set, so setting this one back does not make a hold longer.
    length = hold.until - hold.event.created_at
    age = max(_age(hold), bridge_clock - hold.began_on_bridge)
    lasts = length.total_seconds()
    if not hold.event.is_confirmed:
        lasts = min(lasts, settings.UNLOCK_WITHIN_SECONDS)
    if age < lasts and hold.until <= time_ahead(length)[1]:
        return protocol.HoldOpen(hold.event.pk, bridge_clock + min(lasts - age, _LEASE_SECONDS))
    with write_transaction():
        for ended in holds.filter(event=hold.event):
            _end(ended, HoldOpen.TIME_IS_UP if ended.event.is_confirmed else _UNCONFIRMED)
    return None


def _age(hold: HoldOpen) -> float:
    return (timezone.now() - hold.event.created_at).total_seconds()


def _end(hold: HoldOpen, why: str, actor_name: str = "") -> None:
    station = hold.station
    hold.end(why, actor_name)
    messaging.on_commit(lambda: messaging.renew_hold_open(station))
