"""Delete an attempt's frame before its usual time."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from webapp.attempts.models import Attempt, Probe
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.models import SiteRecord

# Under a day, with room for retention's round.
_POOR_FRAMES_KEPT = timedelta(hours=23)


@write_transaction()
def delete_frame(*, attempt: Attempt, actor: trail.AuditActor) -> None:
    deleted, _ = Probe.objects.filter(attempt=attempt).delete()
    if deleted:
        trail.record(actor, Action.FRAME_DELETED, attempt)
        transaction.on_commit(truncate_write_ahead_log, robust=True)


def mark_as_poor(attempt_id: UUID) -> None:
    Probe.objects.filter(pk=attempt_id).update(delete_at=F("created_at") + _POOR_FRAMES_KEPT)


def drop_if_overtaken_by_erasure(attempt: Attempt) -> None:
    """Delete an unrecognised frame that was on its way while someone was erased.

    It may be theirs, and nothing is left to compare it with.
    """
    erased_at = SiteRecord.current().erased_at
    if erased_at and erased_at <= timezone.now():
        Probe.objects.filter(pk=attempt.pk, created_at__lte=erased_at).only("pk").delete()
