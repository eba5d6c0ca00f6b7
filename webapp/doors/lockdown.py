"""Start and lift a lockdown. `access.rule` enforces it."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from devicebridge.protocol import CONTROLLER_SECONDS
from webapp.access.models import Lockdown
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.models import SiteRecord
from webapp.doors.hold_open import end_holds
from webapp.doors.log import ORDER_KINDS
from webapp.doors.unlocking import await_confirmation
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.stations.models import Station, StationEvent


def lockdowns() -> QuerySet[Lockdown]:
    """The lockdowns in force, the site's first."""
    in_force = Lockdown.objects.exclude(station__is_removed=True).select_related("station")
    return in_force.order_by(F("station__name").asc(nulls_first=True))


@write_transaction()
def start_lockdown(*, station: Station | None, actor: AuditActor) -> Lockdown:
    """Lock down a station, or with None the whole site. One that is in force stays as it is.

    It is in force at once, and returns when no earlier order can open a door any more.
    """
    lockdown, is_new = Lockdown.objects.get_or_create(
        station=station, defaults={"actor_name": str(actor)}
    )
    idempotency.record_effect(lockdown)
    if is_new:
        trail.record(actor, Action.LOCKDOWN_STARTED, station or SiteRecord.current())
        _log(StationEvent.Kind.LOCKDOWN, station, actor)
        _report(IncidentKind.LOCKDOWN_STARTED, station, actor)
        end_holds(_covered_by(station), "A lockdown ended it.", actor)
    transaction.on_commit(lambda: _await_earlier_orders(station), robust=True)
    return lockdown


@write_transaction()
def lift_lockdown(*, station: Station | None, actor: AuditActor) -> None:
    """Lift a station's lockdown, or with None the site's. Neither lifts the other."""
    if Lockdown.objects.filter(station=station).delete()[0]:
        trail.record(actor, Action.LOCKDOWN_LIFTED, station or SiteRecord.current())
        _log(StationEvent.Kind.LOCKDOWN_LIFTED, station, actor)
        _report(IncidentKind.LOCKDOWN_LIFTED, station, actor)


def _await_earlier_orders(station: Station | None) -> None:
    now = timezone.now()
    lately = now - timedelta(seconds=settings.UNLOCK_WITHIN_SECONDS + CONTROLLER_SECONDS), now
    orders = StationEvent.objects.filter(
        kind__in=ORDER_KINDS, is_confirmed=False, created_at__range=lately
    )
    for order in list(orders.filter(station=station) if station else orders):
        await_confirmation(order, abs(timezone.now() - order.created_at).total_seconds())


def _covered_by(station: Station | None) -> list[Station]:
    return [station] if station else list(Station.objects.in_use())


def _log(kind: str, station: Station | None, actor: AuditActor) -> None:
    scope = "This door" if station else "The whole site"
    StationEvent.objects.bulk_create(
        StationEvent(station=each, kind=kind, reason=scope, actor_name=str(actor))
        for each in _covered_by(station)
    )


def _report(kind: IncidentKind, station: Station | None, actor: AuditActor) -> None:
    report_incident(kind, station.pk if station else None, actor_name=str(actor))
