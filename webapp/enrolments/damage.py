"""Keep track of the enrolments whose stored templates do not open."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet

from webapp.core.database import write_transaction
from webapp.enrolments.models import Enrolment

# An active enrolment's `reason`, before and after a repair from its images has been tried.
DAMAGED, BEYOND_REPAIR = "damaged", "beyond_repair"


def report(enrolment_ids: Collection[UUID]) -> None:
    if enrolment_ids:
        with write_transaction():
            Enrolment.objects.active().filter(pk__in=enrolment_ids, reason="").update(
                reason=DAMAGED
            )


def damaged_enrolments() -> QuerySet[Enrolment]:
    return Enrolment.objects.active().filter(reason__in=(DAMAGED, BEYOND_REPAIR))
