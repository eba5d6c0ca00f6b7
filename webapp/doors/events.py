"""Store what a bridge reports of its door, once each and at the time when it happened."""

import logging
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from devicebridge import protocol
from webapp.core.database import write_transaction
from webapp.core.days import spell_moment
from webapp.doors import unlocking
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.stations.models import Station, StationEvent

logger = logging.getLogger(__name__)

_Kind = StationEvent.Kind
_ENTRIES = {
    "forced": (_Kind.FORCED, "It was opened while it was locked."),
    "held_open": (_Kind.HELD_OPEN, "It was not shut after it had locked again."),
    "exit_stuck": (_Kind.HELD_OPEN, "The exit button is held down, so the door stays unlocked."),
    "closed": (_Kind.CLOSED, ""),
    "exit": (_Kind.EXIT, ""),
    "fire": (_Kind.FIRE, "The door is unlocked while the alarm lasts."),
    "fire_ended": (_Kind.FIRE_ENDED, ""),
    "outage": (_Kind.OUTAGE, "The station could let nobody in until {now}."),
}
_INCIDENTS = {
    _Kind.FORCED: IncidentKind.DOOR_FORCED,
    _Kind.HELD_OPEN: IncidentKind.DOOR_HELD_OPEN,
    _Kind.FIRE: IncidentKind.FIRE_ALARM,
}
_UNCERTAIN = "The time is by the station's own clock, and may be wrong."


def record_event(*, station: Station, report: protocol.DoorEvent, bridge_clock: float) -> None:
    """`bridge_clock` is what the bridge's clock reads now."""
    if report.kind == "unlocked":
        unlocking.confirm(station=station, unlock_id=report.id)
        return
    if report.kind not in _ENTRIES:
        logger.warning("Station %s reports %r, which is of another release.", station, report.kind)
        return
    now = timezone.now()
    kind, reason = _ENTRIES[report.kind]
    reason = reason.format(now=spell_moment(now))
    if report.clock is not None:
        seconds_ago = min(bridge_clock - report.clock, now.timestamp())
        happened_at = now - timedelta(seconds=max(0, seconds_ago))
    else:
        happened_at = datetime.fromtimestamp(min(report.time, now.timestamp()), UTC)
        if not report.is_time_certain:
            reason = f"{reason} {_UNCERTAIN}".strip()
    columns = {"station": station, "kind": kind, "reason": reason, "created_at": happened_at}
    with write_transaction():
        _, is_new = StationEvent.objects.get_or_create(
            pk=report.id, defaults={**columns, "is_confirmed": True}
        )
        if is_new and kind in _INCIDENTS:
            report_incident(_INCIDENTS[kind], station.pk, at=happened_at)
