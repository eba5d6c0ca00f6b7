"""Require a second factor of all local staff."""

from allauth.mfa.models import Authenticator

from webapp.accounts.models import SignInSettings, Staff
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.models import SiteRecord


@write_transaction()
def set_requirement(*, is_required: bool, actor: AuditActor) -> None:
    row = SignInSettings.stored()
    if row.requires_second_factor != is_required:
        row.requires_second_factor = is_required
        row.save(update_fields=["requires_second_factor"])
        site = SiteRecord.current()
        trail.record(actor, Action.SECOND_FACTOR_REQUIRED, site, is_required=is_required)


def is_lacking(staff: Staff) -> bool:
    """Whether they must set up a second factor before they do anything else."""
    return (
        staff.is_local
        and SignInSettings.objects.filter(requires_second_factor=True).exists()
        and not Authenticator.objects.filter(user=staff).exists()
    )
