"""Change the settings that an admin chooses on the Settings page."""

from http import HTTPStatus
from typing import Any

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.enrolments.models import Enrolment
from webapp.people.models import Person

SETTINGS = ("part", "threshold", "probe_days", "biometric_months", "leaver_days")


@write_transaction()
def change_settings(*, actor: trail.AuditActor, **changes: Any) -> SiteRecord:
    site = SiteRecord.current()
    changes = {name: value for name, value in changes.items() if getattr(site, name) != value}
    if "part" in changes and Enrolment.objects.active().exists():
        message = (
            f"People are enrolled by the {site.part}, and would no longer match. Remove them first."
        )
        raise Refusal("people_enrolled", message, HTTPStatus.CONFLICT)
    if "biometric_months" in changes:
        # Retention gives notice again, under the new period.
        Person.objects.filter(expires_on__isnull=False).update(expires_on=None)
    if changes:
        SiteRecord.objects.update(**changes)
        before = {name: getattr(site, name) for name in changes}
        trail.record(actor, Action.SITE_CHANGED, site, **changes, before=before)
    return SiteRecord.current()
