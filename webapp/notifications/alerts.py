"""Group incidents into alerts, queue each for its recipients and webhooks, and dismiss it."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.clock import time_ahead
from webapp.core.database import write_transaction
from webapp.core.models import max_length
from webapp.incidents.models import Incident, IncidentKind
from webapp.notifications import delivery, messages
from webapp.notifications.models import Alert, Delivery, Outage, Recipient

# After an alert, more of its kind at its station wait this long, and then go as one.
_USUAL_QUIET = timedelta(minutes=5)
_QUIET: dict[str, timedelta] = {
    IncidentKind.CAPTURE_REFUSED: timedelta(hours=1),
    IncidentKind.WINDOW_DIRTY: timedelta(days=1),
}
# These tell of a state, which would have changed by the time that a later alert went.
_NEVER_HELD_BACK = (
    IncidentKind.LOCKDOWN_STARTED,
    IncidentKind.LOCKDOWN_LIFTED,
    IncidentKind.STATION_OFFLINE,
    IncidentKind.STATION_FAULTY,
    IncidentKind.STATION_RECOVERED,
)
_OUTAGES = (IncidentKind.STATION_OFFLINE, IncidentKind.STATION_FAULTY)
# The other kinds are the staff's own doing, or have a notice of their own.
_NEEDING_ATTENTION = (
    *_OUTAGES,
    IncidentKind.CAPTURE_REFUSED,
    IncidentKind.DOOR_FORCED,
    IncidentKind.DOOR_HELD_OPEN,
    IncidentKind.FIRE_ALARM,
)
_KEPT_FOR = timedelta(days=30)


def raise_alerts() -> None:
    groups = Incident.objects.values_list("kind", "station_id")
    # In the order of their last incidents, so that the last word on a lockdown is the true one.
    for kind, station_id, _ in list(groups.annotate(last=Max("pk")).order_by("last")):
        if not _is_held_back(kind, station_id):
            _raise_alert(kind, station_id)


def undismissed() -> QuerySet[Alert]:
    return Alert.objects.filter(needs_attention=True).select_related("station")


@write_transaction()
def dismiss(*, alert_id: int, with_earlier: bool, actor: trail.AuditActor) -> None:
    """Take an alert off the Alerts page. One that is off it already is passed over."""
    first_id = 0 if with_earlier else alert_id
    chosen = undismissed().filter(pk__range=(first_id, alert_id))
    told = [(alert.station or "", {"about": alert.get_kind_display()}) for alert in chosen]
    trail.record_each(actor, Action.ALERT_DISMISSED, told)
    chosen.update(needs_attention=False)


def delete_expired(now: datetime) -> None:
    Alert.objects.filter(created_at__lt=now - _KEPT_FOR).delete()


def drop_untold() -> None:
    """Forget what an old database was still to tell. The real site has told it since."""
    Incident.objects.all().delete()
    Outage.objects.all().delete()
    Recipient.untold.through.objects.all().delete()
    waiting = Delivery.objects.filter(state=Delivery.State.WAITING)
    waiting.update(state=Delivery.State.FAILED, last_answer="Not sent again after a restore")


def _is_held_back(kind: str, station_id: UUID | None) -> bool:
    if kind in _NEVER_HELD_BACK:
        return False
    alike = Alert.objects.filter(kind=kind, station=station_id)
    return alike.filter(quiet_until__range=time_ahead(_QUIET.get(kind, _USUAL_QUIET))).exists()


@write_transaction()
def _raise_alert(kind: str, station_id: UUID | None) -> None:
    incidents = Incident.objects.filter(kind=kind, station_id=station_id)
    found = incidents.aggregate(
        count=Count("pk"), first_at=Min("happened_at"), last_at=Max("happened_at")
    )
    # Another worker may have been quicker.
    if not found["count"] or _is_held_back(kind, station_id):
        return
    actors = ", ".join(sorted(set(incidents.values_list("actor_name", flat=True)) - {""}))
    alert = Alert.objects.create(
        kind=kind,
        station_id=station_id,
        actor_names=actors[: max_length(Alert, "actor_names")],
        quiet_until=timezone.now() + _QUIET.get(kind, _USUAL_QUIET),
        needs_attention=kind in _NEEDING_ATTENTION,
        **found,
    )
    if kind == IncidentKind.STATION_RECOVERED:
        undismissed().filter(kind__in=_OUTAGES, station=station_id).update(needs_attention=False)
    incidents.delete()
    delivery.queue_alert(alert)
    messages.queue_alert(alert)
