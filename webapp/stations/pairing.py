"""Giving a station its credential, and taking it away."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from devicebridge import protocol
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency
from webapp.core.addresses import site_address
from webapp.core.clock import time_ahead
from webapp.core.database import write_transaction
from webapp.core.tokens import digest, new_token
from webapp.stations import messaging
from webapp.stations.models import HoldOpen, Station
from webapp.tls import pin_of

CODE_MINUTES = 15


@write_transaction()
def issue_code(*, station: Station, actor: trail.AuditActor) -> str:
    code = new_token("pair")
    station.pairing_digest = digest(code)
    station.pairing_expires_at = timezone.now() + timedelta(minutes=CODE_MINUTES)
    station.save(update_fields=["pairing_digest", "pairing_expires_at"])
    idempotency.record_effect(station)
    trail.record(actor, Action.CODE_ISSUED, station)
    return code


def pairing_command(request: HttpRequest, code: str) -> str:
    """The command that pairs a station, with the pin of the site's own certificate.

    Behind a proxy, the station sees the proxy's certificate and not this server's.
    """
    is_own = settings.CERTIFICATE and not settings.PUBLIC_URL
    pin = pin_of(Path(settings.CERTIFICATE or "")) if is_own else ""
    return f"carpus-bridge pair {site_address(request)} {code}" + (f" --pin {pin}" if pin else "")


def station_awaiting(code: str) -> Station | None:
    """Find the station that this pairing code still works for."""
    waiting = Station.objects.filter(
        pairing_expires_at__range=time_ahead(timedelta(minutes=CODE_MINUTES))
    )
    return waiting.filter(pairing_digest=digest(code)).first()


@write_transaction()
def redeem_code(*, code: str) -> protocol.Paired | None:
    credential = new_token("station")
    if not (station := station_awaiting(code)):
        return None
    Station.objects.filter(pk=station.pk).update(
        pairing_digest="", credential_digest=digest(credential)
    )
    trail.record(station, Action.STATION_PAIRED, station)
    messaging.on_commit(lambda: messaging.drop_bridges(station))
    return protocol.Paired(station.name, credential)


def station_with(*, credential: str) -> Station | None:
    return Station.objects.filter(credential_digest=digest(credential)).first()


@write_transaction()
def issue_kiosk_path(*, station: Station, actor: trail.AuditActor) -> str:
    """Make a station's secret kiosk link.

    Any earlier one stops working.
    """
    token = new_token("kiosk")
    Station.objects.filter(pk=station.pk).update(kiosk_digest=digest(token))
    idempotency.record_effect(station)
    trail.record(actor, Action.KIOSK_LINKED, station)
    return reverse("kiosk", args=[token])


@write_transaction()
def revoke(*, station: Station, actor: trail.AuditActor) -> None:
    """Take a station's credential away, and drop its socket.

    The station stays, because the match log names it.
    """
    Station.objects.filter(pk=station.pk).update(
        credential_digest="", pairing_digest="", channel=""
    )
    for hold in HoldOpen.objects.filter(station=station):
        hold.end("The station was revoked.", str(actor))
    idempotency.record_effect(station)
    trail.record(actor, Action.STATION_REVOKED, station)
    messaging.on_commit(lambda: messaging.drop_bridges(station))
    messaging.on_commit(lambda: messaging.show_status(station, None))
    messaging.on_commit(lambda: messaging.show_on_kiosks(station, "offline"))
