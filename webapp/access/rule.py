"""The access rule. Every decision and every unlock asks `why_denied`, and nothing else."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, datetime, timedelta
from functools import cached_property
from uuid import UUID

from django.db import models
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.lookups import In
from django.utils import timezone

from webapp.access import weeks
from webapp.access.models import Holiday, Hours, Lockdown
from webapp.people.models import Person
from webapp.people.search import AccessState, in_state
from webapp.stations.models import Station


class Denial(models.TextChoices):
    """Why access is denied. The value is for programs, and the label for staff."""

    LOCKDOWN = "lockdown", "A lockdown is in force."
    SUSPENDED = "suspended", "They are suspended."
    OUT_OF_DATE = "out_of_date", "Their access is not valid now."
    NOT_ALLOWED = "not_allowed", "They are in no group that this station allows."
    OUT_OF_HOURS = "out_of_hours", "This is outside their hours at this station."


def why_denied(*, person: Person | None, station: Station | None, at: datetime) -> Denial | None:
    """Say why this person may not pass this station at this time, or None if they may.

    There is no station for an uploaded image, and may be no person for an unlock by hand.
    """
    return AccessRule([station] if station else [], at).why_denied(person, station)


class AccessRule:
    """The rule for some stations at one time. It reads each table once, and only if it must."""

    def __init__(self, stations: Collection[Station], at: datetime) -> None:
        self.stations, self.at = stations, at
        self._clock = timezone.localtime(at)

    def why_denied(self, person: Person | None, station: Station | None) -> Denial | None:
        if self._is_locked_down(station):
            return Denial.LOCKDOWN
        if person is None:
            return None
        if person.is_suspended:
            return Denial.SUSPENDED
        if not person.is_valid_at(self.at):
            return Denial.OUT_OF_DATE
        if station is None or self.allows_everybody(station):
            return None
        groups = {group.pk for group in person.groups.all()}
        if groups.isdisjoint(self.hours_at(station)):
            return Denial.NOT_ALLOWED
        return None if groups & self._groups_in_hours(station) else Denial.OUT_OF_HOURS

    def people_let_in(self, station: Station) -> QuerySet[Person]:
        """Find all those for whom `why_denied` gives None."""
        if self._is_locked_down(station):
            return Person.objects.none()
        people = self._people_in(self._groups_in_hours(station), station)
        return people.filter(in_state(AccessState.ACTIVE, self.at))

    def people_allowed(self, station: Station) -> QuerySet[Person]:
        """Find all those whom the station's groups allow, whatever else keeps them out."""
        return self._people_in(self.hours_at(station), station)

    def allows_everybody(self, station: Station) -> bool:
        # A door with no groups lets nobody in. An operator's desk with none is open to all.
        return not station.is_unattended and not self.hours_at(station)

    def hours_at(self, station: Station) -> dict[int, str]:
        """By the id of each group that the station allows, its hours. Empty means at any time."""
        return self._hours[station.pk]

    def _is_locked_down(self, station: Station | None) -> bool:
        return None in self._locked_down or (
            station is not None and station.pk in self._locked_down
        )

    def _people_in(self, groups: Collection[int], station: Station) -> QuerySet[Person]:
        if self.allows_everybody(station):
            return Person.objects.all()
        # With the zero added, SQLite reads a person's few groups, and does not seek each of these.
        own = Person.groups.through.objects.filter(person=OuterRef("pk"))
        return Person.objects.filter(Exists(own.filter(In(F("group") + 0, list(groups)))))

    def _groups_in_hours(self, station: Station) -> set[int]:
        return {
            group
            for group, text in self.hours_at(station).items()
            if not text or weeks.is_within(weeks.read_hours(text), self._clock, self._holidays)
        }

    @cached_property
    def _locked_down(self) -> set[UUID | None]:
        return set(Lockdown.objects.values_list("station", flat=True))

    @cached_property
    def _hours(self) -> dict[UUID, dict[int, str]]:
        own = Hours.objects.filter(station=OuterRef("station"), group=OuterRef("group"))
        allowed = Station.allowed_groups.through.objects.filter(station__in=self.stations)
        rows = allowed.values_list("station", "group", Subquery(own.values("text")))
        hours: dict[UUID, dict[int, str]] = defaultdict(dict)
        for station, group, text in rows:
            hours[station][group] = text or ""
        return hours

    @cached_property
    def _holidays(self) -> set[date]:
        """Which of today and yesterday are holidays."""
        days = yesterday, today = self._clock.date() - timedelta(1), self._clock.date()
        near = Holiday.objects.filter(first_day__lte=today, last_day__gte=yesterday)
        return {day for each in near for day in days if each.first_day <= day <= each.last_day}
