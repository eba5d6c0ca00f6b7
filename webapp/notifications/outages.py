"""Report a station that has stopped working, once, however often it comes and goes."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from webapp.core.database import write_transaction
from webapp.core.models import SiteRecord
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.notifications.models import Outage
from webapp.stations.models import Station

# In all, so that brief drops add up. It is longer than a restart of a station or of the server.
_SECONDS_DOWN = 60
_SECONDS_STEADY = 600
# A longer gap between two looks is a stopped server or a leap of the clock, and proves nothing.
_LONGEST_STEP_SECONDS = 10


def watch_stations() -> None:
    if Outage.objects.exists() or not all(station.is_healthy for station in _watched()):
        _update_outages()


def _watched() -> QuerySet[Station]:
    return Station.objects.exclude(credential_digest="").exclude(seen_at=None)


@write_transaction()
def _update_outages() -> None:
    # An outage that a copy could not report must still be reported after its promotion.
    if SiteRecord.current().is_copy:
        return
    Outage.objects.exclude(station__in=_watched()).delete()
    outages = Outage.objects.in_bulk()
    for station in _watched():
        if outage := outages.get(station.pk):
            _update(outage, station)
        elif not station.is_healthy:
            Outage.objects.create(station=station)


def _update(outage: Outage, station: Station) -> None:
    if outage.is_reported and not station.is_healthy and not outage.seconds_steady:
        return
    now = timezone.now()
    step = min(max(0, (now - outage.seen_at).total_seconds()), _LONGEST_STEP_SECONDS)
    outage.seen_at = now
    if station.is_healthy:
        outage.seconds_steady += step
    else:
        outage.seconds_down, outage.seconds_steady = outage.seconds_down + step, 0
        if outage.seconds_down >= _SECONDS_DOWN and not outage.is_reported:
            outage.is_reported = True
            kind = (
                IncidentKind.STATION_FAULTY if station.is_online else IncidentKind.STATION_OFFLINE
            )
            report_incident(kind, station.pk, at=outage.created_at)
    if outage.seconds_steady < _SECONDS_STEADY:
        outage.save()
        return
    if outage.is_reported:
        report_incident(
            IncidentKind.STATION_RECOVERED,
            station.pk,
            at=now - timedelta(seconds=outage.seconds_steady),
        )
    outage.delete()
