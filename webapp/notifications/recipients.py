"""Add, test and remove the recipients of alerts."""

from collections.abc import Collection
from http import HTTPStatus

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import COPY_NOTICE, SiteRecord
from webapp.incidents.models import IncidentKind
from webapp.notifications import messages
from webapp.notifications.apprise_client import check_address
from webapp.notifications.models import Recipient

# Each may hold a thread of the long queue while its service is slow.
_MOST_RECIPIENTS = 5


def add_recipient(
    *, name: str, url: str, kinds: Collection[str] = IncidentKind.values, actor: trail.AuditActor
) -> Recipient:
    recipient = Recipient(name=name, service=check_address(url), kinds=sorted(set(kinds)))
    recipient.seal("url", url.encode())
    with write_transaction():
        idempotency.record_effect(recipient)
        if Recipient.objects.filter(name__iexact=name).exists():
            raise Refusal("duplicate_name", "Another recipient has this name.", HTTPStatus.CONFLICT)
        if Recipient.objects.count() >= _MOST_RECIPIENTS:
            raise Refusal("too_many", f"A site may have {_MOST_RECIPIENTS} recipients.")
        recipient.save()
        trail.record(actor, Action.RECIPIENT_ADDED, recipient, service=recipient.service)
    return recipient


@write_transaction()
def remove_recipient(*, recipient: Recipient, actor: trail.AuditActor) -> None:
    trail.record(actor, Action.RECIPIENT_REMOVED, recipient, before={"service": recipient.service})
    recipient.delete()


def send_test(*, recipient: Recipient, actor: trail.AuditActor) -> None:
    """Send a test message now, and refuse if the service does not take it."""
    if SiteRecord.current().is_copy:
        raise Refusal("site_is_copy", COPY_NOTICE, HTTPStatus.CONFLICT)
    body = f"{actor} sent this test. Alerts will reach you in the same way."
    if problem := messages.send_to(recipient, "Carpus: a test", body):
        message = f"The test did not reach {recipient}. {problem}"
        raise Refusal("not_delivered", message, HTTPStatus.BAD_GATEWAY)
    with write_transaction():
        idempotency.record_effect(recipient)
