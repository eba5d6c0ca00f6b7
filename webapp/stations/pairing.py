"""Giving a station its credential, and taking it away."""

from datetime import timedelta

from asgiref.sync import async_to_sync
from django.db import transaction
from django.utils import timezone

from devicebridge import protocol
from webapp.core.tokens import digest, new_token
from webapp.stations import messaging
from webapp.stations.models import Station

CODE_MINUTES = 15


def issue_code(*, station: Station) -> str:
    code = new_token("pair")
    station.pairing_digest = digest(code)
    station.pairing_expires_at = timezone.now() + timedelta(minutes=CODE_MINUTES)
    station.save(update_fields=["pairing_digest", "pairing_expires_at"])
    return code


def redeem_code(*, code: str) -> protocol.Paired | None:
    credential = new_token("station")
    with transaction.atomic():
        waiting = Station.objects.filter(
            pairing_digest=digest(code), pairing_expires_at__gt=timezone.now()
        )
        station = waiting.first()
        if not station or not waiting.update(
            pairing_digest="", credential_digest=digest(credential)
        ):
            return None
    async_to_sync(messaging.drop_bridges)(station)
    return protocol.Paired(station.name, credential)


def station_with(*, credential: str) -> Station | None:
    return Station.objects.filter(credential_digest=digest(credential)).first()


def issue_kiosk_token(*, station: Station) -> str:
    """Any earlier one stops working."""
    token = new_token("kiosk")
    Station.objects.filter(pk=station.pk).update(kiosk_digest=digest(token))
    return token


def revoke(*, station: Station) -> None:
    """The station stays, because the match log names it."""
    Station.objects.filter(pk=station.pk).update(
        credential_digest="", pairing_digest="", channel=""
    )
    async_to_sync(messaging.drop_bridges)(station)
    async_to_sync(messaging.show_status)(station, None)
    async_to_sync(messaging.show_on_kiosks)(station, "offline")
