"""Add and remove webhooks."""

import secrets
from base64 import b64encode
from collections.abc import Collection

from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency
from webapp.core.addresses import is_secure_address
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.notifications.models import DECIDED, Delivery, Webhook

# Each may hold a thread of the long queue while its receiver is slow.
_MOST_WEBHOOKS = 5


@write_transaction()
def add_webhook(
    *, url: str, events: Collection[str] = (DECIDED,), actor: trail.AuditActor
) -> tuple[Webhook, str]:
    """Add a webhook, and return it with the secret that signs its deliveries."""
    _check_address(url)
    if Webhook.objects.count() >= _MOST_WEBHOOKS:
        raise Refusal("too_many", f"A site may have {_MOST_WEBHOOKS} webhooks.")
    webhook = Webhook(url=url, events=sorted(set(events)))
    secret = f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"
    webhook.seal("secret", secret.encode())
    webhook.save()
    idempotency.record_effect(webhook)
    trail.record(actor, Action.WEBHOOK_ADDED, webhook)
    return webhook, secret


@write_transaction()
def remove_webhook(*, webhook: Webhook, actor: trail.AuditActor) -> None:
    trail.record(actor, Action.WEBHOOK_REMOVED, webhook, before={"host": webhook.host})
    webhook.delete()


@write_transaction()
def retry_failed(*, webhook: Webhook, actor: trail.AuditActor) -> None:
    undelivered = webhook.deliveries.exclude(state=Delivery.State.DELIVERED)
    undelivered.update(state=Delivery.State.WAITING, tries=0, next_try_at=timezone.now())
    idempotency.record_effect(webhook)
    trail.record(actor, Action.WEBHOOK_RETRIED, webhook)


def _check_address(url: str) -> None:
    if not is_secure_address(url):
        raise Refusal(
            "invalid",
            "Give an https:// address without a password in it. Plain http:// is for this machine "
            "alone.",
        )
