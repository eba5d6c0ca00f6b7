"""Report an incident."""

from datetime import datetime
from uuid import UUID

from django.utils import timezone

from webapp.core.models import SiteRecord
from webapp.incidents.models import Incident, IncidentKind


def report_incident(
    kind: IncidentKind,
    station_id: UUID | None = None,
    *,
    actor_name: str = "",
    at: datetime | None = None,
) -> None:
    """Call it in the transaction that records what happened, so that a kill loses neither.

    What happens on a restored copy is told to nobody, not even after its promotion.
    """
    if not SiteRecord.current().is_copy:
        Incident.objects.create(
            kind=kind,
            station_id=station_id,
            actor_name=actor_name,
            happened_at=at or timezone.now(),
        )
