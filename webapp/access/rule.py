"""The access rule. Every decision and every unlock asks `why_denied`, and nothing else."""

from datetime import datetime

from django.db import models

from webapp.access.models import Lockdown
from webapp.people.models import Person
from webapp.stations.models import Station


class Denial(models.TextChoices):
    """Why access is denied. The value is for programs, and the label for staff."""

    LOCKDOWN = "lockdown", "A lockdown is in force."
    SUSPENDED = "suspended", "They are suspended."
    OUT_OF_DATE = "out_of_date", "Their access is not valid now."
    NOT_ALLOWED = "not_allowed", "They are in no group that this station allows."


def why_denied(*, person: Person | None, station: Station | None, at: datetime) -> Denial | None:
    """Say why this person may not pass this station at this time, or None if they may.

    There is no station for an uploaded image, and no person when staff unlock a door by hand.
    """
    if {None, station and station.pk} & set(Lockdown.objects.values_list("station", flat=True)):
        return Denial.LOCKDOWN
    if person is None:
        return None
    if person.is_suspended:
        return Denial.SUSPENDED
    if not person.is_valid_at(at):
        return Denial.OUT_OF_DATE
    if station and not _allows_a_group_of(station, person):
        return Denial.NOT_ALLOWED
    return None


def _allows_a_group_of(station: Station, person: Person) -> bool:
    if station.allowed_groups.filter(people=person).exists():
        return True
    # A door with no groups lets nobody in. An operator's desk with none is open to all.
    return not station.is_unattended and not station.allowed_groups.exists()
