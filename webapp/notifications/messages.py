"""Send each recipient the alerts that they have not been told of, as one message."""

import logging
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from webapp.core.clock import time_ahead
from webapp.core.database import release_connection, write_transaction
from webapp.core.models import SiteRecord
from webapp.core.queues import LONG, send
from webapp.core.vault import VaultError
from webapp.notifications import apprise_client
from webapp.notifications.models import Alert, Recipient
from webapp.notifications.wording import message_of

logger = logging.getLogger(__name__)

TASK = "carpus.tell_recipient"
# The last pause is repeated for as long as the alerts are kept.
RETRY_AFTER_SECONDS = (5, 30, 60, 300)
_LEASE = timedelta(seconds=apprise_client.TIMEOUT_SECONDS + 10)


def queue_alert(alert: Alert) -> None:
    """Call it in the transaction that makes the alert."""
    alert.recipients.set([each for each in Recipient.objects.all() if alert.kind in each.kinds])


def queue_due() -> None:
    for recipient_id in _due().values_list("pk", flat=True):
        send(LONG, TASK, recipient_id)


def tell(recipient_id: str) -> None:
    row = Recipient.objects.filter(pk=recipient_id)
    with write_transaction():
        if not (recipient := _due().filter(pk=recipient_id).first()):
            return
        row.update(next_try_at=timezone.now() + _LEASE)
        alerts = list(recipient.untold.select_related("station").order_by("pk"))
    problem = send_to(recipient, *message_of(alerts))
    pause = RETRY_AFTER_SECONDS[min(recipient.failures, len(RETRY_AFTER_SECONDS) - 1)]
    with write_transaction():
        if problem:
            next_try_at = timezone.now() + timedelta(seconds=pause)
            row.update(failures=recipient.failures + 1, next_try_at=next_try_at)
        else:
            row.update(failures=0, next_try_at=None)
            recipient.untold.remove(*alerts)


def send_to(recipient: Recipient, title: str, body: str) -> str:
    """Send a message now, and note how that went. Return the problem, if there was one."""
    release_connection()
    try:
        problem = apprise_client.send_message(recipient.unseal("url").decode(), title, body)
    except VaultError:
        problem = "The stored address cannot be decrypted. Add the recipient again."
    if problem:
        logger.warning("The recipient %s was not told. %s", recipient.pk, problem)
    with write_transaction():
        Recipient.objects.filter(pk=recipient.pk).update(problem=problem, tried_at=timezone.now())
    return problem


def release_leases() -> None:
    Recipient.objects.update(next_try_at=None)


def _due() -> QuerySet[Recipient]:
    longest = max(_LEASE, timedelta(seconds=RETRY_AFTER_SECONDS[-1]))
    waiting = Recipient.objects.filter(untold__isnull=False).distinct()
    due = waiting.exclude(next_try_at__range=time_ahead(longest))
    return due if due.exists() and not SiteRecord.current().is_copy else due.none()
