"""Append to the audit log. Each event's MAC covers the one before it."""

import hmac
import json
import logging
from collections.abc import Iterable
from datetime import UTC
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from webapp.audit import ledger
from webapp.audit.harmless import HARMLESS
from webapp.audit.models import Action, Event
from webapp.core.database import write_transaction
from webapp.core.models import SiteRecord, row_reference
from webapp.site import Site

logger = logging.getLogger(__name__)

# A member of staff, an API key, a station, or one of the names below.
AuditActor = Model | str
SYSTEM, COMMAND_LINE, NOBODY = "system", "command line", "nobody"
# These cannot wait for a disk, so their lines are written when there is room again.
_URGENT = {Action.LOCKDOWN_STARTED, Action.PIN_BLOCKED}
# Without its line in the ledger, a promotion would count for no later restore.
_NEEDS_NO_LEDGER = HARMLESS - {Action.SITE_PROMOTED} | _URGENT


def record(actor: AuditActor, action: Action, subject: Model | str = "", **details: Any) -> None:
    """Append an event to the audit log.

    Call it in the transaction that makes the change, so that there is both or neither.
    """
    record_each(actor, action, [(subject, details)])


def record_each(
    actor: AuditActor, action: Action, subjects: Iterable[tuple[Model | str, dict[str, Any]]]
) -> None:
    with write_transaction():
        # A MAC under an old key would break the chain.
        SiteRecord.current().require_own_key()
        last, events = Event.objects.first(), []
        for subject, details in subjects:
            event = Event(
                sequence=last.sequence + 1 if last else 1,
                created_at=timezone.now(),
                actor=row_reference(actor),
                action=action,
                subject=row_reference(subject),
                details=json.loads(json.dumps(details, default=str)),
            )
            event.mac = mac_of(event, last.mac if last else "", settings.SITE)
            logger.info(action, extra={"actor": event.actor, "subject": event.subject})
            events.append(last := event)
        if events and action not in _NEEDS_NO_LEDGER:
            ledger.require_room(events)
        Event.objects.bulk_create(events)
        transaction.on_commit(ledger.try_to_catch_up)


def mac_of(event: Event, previous_mac: str, site: Site) -> str:
    when = event.created_at.astimezone(UTC).isoformat(timespec="microseconds")
    fields = [event.sequence, when, event.actor, event.action, event.subject, event.details]
    message = json.dumps([previous_mac, *fields], sort_keys=True)
    return hmac.digest(site.key_for("audit"), message.encode(), "sha256").hex()
