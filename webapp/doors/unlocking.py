"""Unlock a door. Every order is logged before it is sent, and goes stale in seconds."""

import time
from datetime import datetime
from http import HTTPStatus
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from devicebridge import protocol
from webapp.access.rule import why_denied
from webapp.accounts.models import Actor
from webapp.attempts.models import Attempt
from webapp.audit import trail
from webapp.audit.models import Action, Event
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal, gone
from webapp.core.models import COPY_NOTICE, SiteRecord
from webapp.core.waiting import announce, wait_until
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.people.models import Person
from webapp.people.search import require_not_erased
from webapp.stations import messaging
from webapp.stations.models import Station, StationEvent


def unlock_on_match(*, station: Station, attempt: Attempt) -> StationEvent | None:
    """Order the door to open for the person whom this attempt matched, at most once.

    It waits for the station's answer, and returns the order's line in the door log. A station
    without a door gets no order.
    """
    factor = attempt.second_factor and f"With their {attempt.get_second_factor_display()}."
    order = StationEvent(
        attempt.pk, kind=StationEvent.Kind.UNLOCK, person_id=attempt.person_id, reason=factor
    )
    return _let_in(station, order, attempt.created_at)


def unlock_on_card_and_pin(*, station: Station, person: Person) -> StationEvent | None:
    """As `unlock_on_match`, for someone whose card and PIN have been checked."""
    order = StationEvent(kind=StationEvent.Kind.CARD_AND_PIN, person=person)
    return _let_in(station, order, timezone.now())


def _let_in(station: Station, order: StationEvent, since: datetime) -> StationEvent | None:
    if not (station.reported.get("has_relay") or station.has_controller):
        return None
    with write_transaction():
        # They may have been suspended or erased, or have lost their card, since the decision.
        if not (person := order.person_id and Person.objects.filter(pk=order.person_id).first()):
            raise gone()
        require_access(person, station)
        if is_new := not station.events.filter(pk=order.pk).exists():
            station.events.add(order, bulk=False)
    if is_new:
        card = person.card_number if station.has_controller else ""
        messaging.from_thread(messaging.unlock(station, order.pk, since, card))
    await_confirmation(order)
    return station.events.get(pk=order.pk)


def await_confirmation(event: StationEvent, age: float = 0) -> bool:
    """Wait until the station answers an order that is `age` seconds old, or it is stale."""
    row = StationEvent.objects.filter(pk=event.pk)
    is_open = row.filter(kind=event.kind, is_confirmed=False).exists
    stale_at = time.monotonic() + settings.UNLOCK_WITHIN_SECONDS - age
    if event.station.has_controller:
        stale_at += protocol.CONTROLLER_SECONDS
    wait_until(event.pk, lambda: time.monotonic() > stale_at or not is_open())
    return row.filter(is_confirmed=True).exists()


def unlock_by_hand(
    *, station: Station, reason: str, person: Person | None = None, actor: Actor
) -> None:
    """Order the door to open, perhaps for a named person, and wait until the station confirms it.

    Staff may let someone in whom the door's groups and hours would not, but nobody who is
    suspended or out of date.
    """
    require_own_door(station, actor)
    require_relay(station)
    with write_transaction():
        require_access(None, station)
        if person:
            require_not_erased(person)
            person.refresh_from_db()
            require_access(person, None)
        event = station.events.create(
            kind=StationEvent.Kind.MANUAL_UNLOCK,
            person=person,
            reason=reason,
            actor_name=str(actor),
        )
        idempotency.record_order(event.pk)
        named = {"for_person": person.pk} if person else {}
        trail.record(actor, Action.UNLOCK_ORDERED, station, order=event.pk, **named)
    messaging.from_thread(messaging.unlock(station, event.pk, event.created_at))
    if not wait_until(event.pk, station.events.filter(pk=event.pk, is_confirmed=True).exists):
        message = f"{station} did not confirm the unlock, and the order has expired."
        raise Refusal("station_silent", message, HTTPStatus.SERVICE_UNAVAILABLE)


def confirm(*, station: Station, unlock_id: UUID) -> None:
    unconfirmed = station.events.filter(pk=unlock_id, is_confirmed=False)
    with write_transaction():
        if by_hand := unconfirmed.filter(kind__in=StationEvent.ORDERED_BY_HAND).first():
            kind = IncidentKind.UNLOCKED_BY_HAND
            report_incident(kind, station.pk, actor_name=by_hand.actor_name, at=by_hand.created_at)
            idempotency.confirm_order(unlock_id, station)
            orders = Event.objects.filter(action=Action.UNLOCK_ORDERED)
            if order := orders.filter(details__order=str(unlock_id)).first():
                trail.record(order.actor, Action.UNLOCKED_BY_HAND, station, order=unlock_id)
        unconfirmed.update(is_confirmed=True)
    announce(unlock_id)


def record_failure(*, station: Station, report: protocol.NotUnlocked) -> None:
    """Turn an order's line in the door log into what the controller made of it."""
    kind = StationEvent.Kind.REFUSED_ENTRY if report.is_refused else StationEvent.Kind.NO_ANSWER
    with write_transaction():
        unconfirmed = station.events.filter(pk=report.id, is_confirmed=False)
        unconfirmed.update(kind=kind, reason=report.reason)
    announce(report.id)


def require_own_door(station: Station, actor: Actor) -> None:
    if not actor.may_unlock(station.pk):
        message = f"{actor} may not unlock {station}. An admin can allow it."
        raise Refusal("permission_denied", message, HTTPStatus.FORBIDDEN)


def require_relay(station: Station) -> None:
    if not (station.is_online and station.reported.get("has_relay")):
        message = f"{station} has no door relay." if station.is_online else station.why_offline
        raise Refusal("no_door", message, HTTPStatus.CONFLICT)


def require_access(person: Person | None, station: Station | None) -> None:
    if SiteRecord.current().is_copy:
        raise Refusal("site_is_copy", COPY_NOTICE, HTTPStatus.CONFLICT)
    if denial := why_denied(person=person, station=station, at=timezone.now()):
        raise Refusal(denial.value, denial.label, HTTPStatus.FORBIDDEN)
