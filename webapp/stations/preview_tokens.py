"""Short-lived tokens with which another application's page shows one station's preview.

They are signed and not stored, so a restore or a new master key ends them all.
"""

from datetime import UTC, datetime, timedelta

from django.core import signing
from django.utils import timezone

from webapp.accounts.models import ApiKey
from webapp.core import idempotency
from webapp.core.clock import time_ahead
from webapp.core.database import write_transaction
from webapp.stations.models import Station

_LIFE = timedelta(minutes=5)
_SALT = "preview token"


@write_transaction()
def issue_token(*, station: Station, key: ApiKey) -> tuple[str, datetime]:
    """Make a token, and return it with the time at which it expires."""
    key.require_station(station.pk)
    idempotency.record_effect()
    expires_at = min(timezone.now() + _LIFE, key.expires_at or datetime.max.replace(tzinfo=UTC))
    grant = [key.pk, station.pk.hex, expires_at.isoformat()]
    return signing.Signer(salt=_SALT).sign_object(grant), expires_at


def grant_of(token: str) -> tuple[ApiKey, Station] | None:
    """The key that asked for a token, and its station. None if the token does not work now."""
    try:
        key_id, station_id, expires_at = signing.Signer(salt=_SALT).unsign_object(token)
    except signing.BadSignature:
        return None
    earliest, latest = time_ahead(_LIFE)
    if not earliest < datetime.fromisoformat(expires_at) <= latest:
        return None
    key = ApiKey.objects.filter(pk=key_id, is_revoked=False).first()
    station = Station.objects.in_use().filter(pk=station_id).first()
    return (key, station) if key and station else None
