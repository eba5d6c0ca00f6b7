"""Tell other systems of decisions and alerts, signed as Standard Webhooks are."""

import json
import ssl
from datetime import datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q, QuerySet
from django.utils import timezone

from webapp.attempts.models import Attempt
from webapp.core.clock import time_ahead
from webapp.core.database import release_connection, write_transaction
from webapp.core.jobs import stopping
from webapp.core.models import SiteRecord
from webapp.core.queues import LONG, send
from webapp.notifications.models import DECIDED, Alert, Delivery, Webhook
from webapp.notifications.wording import line_of

if TYPE_CHECKING:
    import httpx

TASK = "carpus.webhook"
RETRY_AFTER_SECONDS = (5, 30, 300, 1800, 7200, 18_000, 36_000, 36_000)
_TIMEOUT_SECONDS = 5
_LEASE = timedelta(seconds=30)
_KEPT_FOR = timedelta(days=30)


def queue_deliveries(attempt: Attempt) -> None:
    """Queue a decision for each webhook.

    Call it in the transaction that decides the attempt, so that no decision goes untold.
    """
    _queue(DECIDED, attempt=attempt)


def queue_alert(alert: Alert) -> None:
    """Call it in the transaction that makes the alert."""
    _queue(alert.kind, alert=alert)


def queue_due() -> None:
    for webhook in _in_use():
        if _due(webhook.pk).exists():
            send(LONG, TASK, webhook.pk)


def deliver_due(webhook_id: str) -> None:
    row = Webhook.objects.filter(pk=webhook_id)
    free = row.exclude(busy_until__range=time_ahead(_LEASE))
    while not stopping.is_set():
        with write_transaction():
            if not free.update(busy_until=timezone.now() + _LEASE):
                return
            # The newest first: it is the one that someone may be waiting for.
            due = _due(webhook_id).select_related("webhook", "attempt__person", "alert__station")
            if not (delivery := due.order_by("-next_try_at").first()):
                row.update(busy_until=timezone.now() - _LEASE)
                return
        release_connection()
        _deliver(delivery)
        free = row


def release_leases() -> None:
    Webhook.objects.update(busy_until=timezone.now() - _LEASE)


def delete_expired(now: datetime) -> None:
    Delivery.objects.filter(created_at__lt=now - _KEPT_FOR).delete()


def _queue(event_type: str, **subject: Alert | Attempt) -> None:
    for webhook in _in_use():
        if event_type in webhook.events:
            Delivery.objects.create(webhook=webhook, **subject)
            send(LONG, TASK, webhook.pk)


def _in_use() -> list[Webhook]:
    """The webhooks, or none on a copy, whose receivers are the real site's."""
    webhooks = list(Webhook.objects.order_by())
    return [] if webhooks and SiteRecord.current().is_copy else webhooks


def _due(webhook_id: Any) -> QuerySet[Delivery]:
    waiting = Delivery.objects.filter(state=Delivery.State.WAITING, webhook=webhook_id)
    pausing = Q()
    for tries, seconds in enumerate(RETRY_AFTER_SECONDS, 1):
        pausing |= Q(tries=tries, next_try_at__range=time_ahead(timedelta(seconds=seconds)))
    return waiting.exclude(pausing)


def _deliver(delivery: Delivery) -> None:
    is_delivered, answer = _post(delivery)
    state, pause = Delivery.State.DELIVERED, 0
    if not is_delivered and delivery.tries < len(RETRY_AFTER_SECONDS):
        state, pause = Delivery.State.WAITING, RETRY_AFTER_SECONDS[delivery.tries]
    elif not is_delivered:
        state = Delivery.State.FAILED
    with write_transaction():
        Delivery.objects.filter(pk=delivery.pk).update(
            state=state,
            tries=delivery.tries + 1,
            next_try_at=timezone.now() + timedelta(seconds=pause),
            last_answer=answer[:200],
        )


def _post(delivery: Delivery) -> tuple[bool, str]:
    import httpx
    import standardwebhooks

    body, now, message_id = _payload(delivery), timezone.now(), str(delivery.pk)
    signer = standardwebhooks.Webhook(delivery.webhook.unseal("secret").decode())
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(message_id, now, body),
    }
    try:
        # The answer's body is never read, and a redirect never followed.
        with _client().stream(
            "POST", delivery.webhook.url, content=body, headers=headers
        ) as answer:
            return answer.is_success, f"HTTP {answer.status_code}"
    except (httpx.HTTPError, UnicodeError) as error:
        return False, f"{type(error).__name__}: {error}"


def _payload(delivery: Delivery) -> str:
    if alert := delivery.alert:
        timestamp, data = alert.last_at, _alert_data(alert)
    else:
        assert delivery.attempt
        timestamp, data = delivery.attempt.created_at, _attempt_data(delivery.attempt)
    event = {"type": delivery.type, "timestamp": timestamp, "data": data}
    return json.dumps(event, cls=DjangoJSONEncoder)


def _alert_data(alert: Alert) -> dict[str, Any]:
    return {
        "station": alert.station_id,
        "count": alert.count,
        "first_at": alert.first_at,
        "message": line_of(alert),
    }


def _attempt_data(attempt: Attempt) -> dict[str, Any]:
    matched = attempt.person if attempt.matched_person_id else None
    claimed = attempt.person if attempt.claimed_id else None
    return {
        **{name: getattr(attempt, name) for name in ("id", "kind", "decision", "reason")},
        "person": attempt.matched_person_id,
        "external_id": matched and matched.external_id,
        "claimed": attempt.claimed_id,
        "claimed_external_id": claimed and claimed.external_id,
        "station": attempt.station_id,
        "expires_at": attempt.created_at + timedelta(seconds=settings.UNLOCK_WITHIN_SECONDS),
    }


@cache
def _client() -> "httpx.Client":
    import httpx

    trust = ssl.create_default_context()
    return httpx.Client(timeout=_TIMEOUT_SECONDS, verify=trust, trust_env=False)
