"""Say which stations a person may pass, and who may pass a station, and if not, why."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db.models import Prefetch, QuerySet, prefetch_related_objects
from django.utils import timezone
from rest_framework import serializers

from webapp.access.rule import AccessRule, Denial
from webapp.enrolments.models import Enrolment
from webapp.people.models import Group, Person
from webapp.people.search import find_people
from webapp.stations.models import Station

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class MomentFilter(serializers.Serializer[Any]):
    at = serializers.DateTimeField(
        required=False, help_text="By default, now. Without an offset, in the site's time zone."
    )

    def validate_at(self, at: datetime) -> datetime:
        if not _EARLIEST <= at <= _LATEST:
            raise serializers.ValidationError("The year must be from 1970 to 9000.")
        return at


class StationPeopleFilter(MomentFilter):
    q = serializers.CharField(required=False, help_text="Part of a name or of an external id.")
    may_pass = serializers.BooleanField(
        required=False, help_text="True for those alone who may pass at that time."
    )


@dataclass(frozen=True)
class GroupHours:
    group: Group
    hours: str


@dataclass(frozen=True)
class Verdict:
    """What the rule says of one person at one station."""

    person: Person
    station: Station
    denial: Denial | None
    # The person's groups that the station allows.
    groups: list[GroupHours]

    @property
    def lacks(self) -> str:
        """What the person must still be given to pass this station, if anything."""
        person, is_door = self.person, self.station.works_unattended
        is_enrolled = bool(person.enrolments.all())
        if is_door and person.is_wrist_exempt and not is_enrolled:
            wanted = {"a card": not person.card_number, "a PIN": not person.has_pin}
        elif is_door and self.station.has_controller:
            wanted = {"an enrolment": not is_enrolled, "a card": not person.card_number}
        else:
            has_either = person.card_number or person.has_pin
            wanted = {
                "an enrolment": not is_enrolled,
                "a card or a PIN": is_door and self.station.needs_second_factor and not has_either,
            }
        return " and ".join(name for name, is_lacking in wanted.items() if is_lacking)


def verdicts_for_person(person: Person, at: datetime | None = None) -> list[Verdict]:
    """Judge a person at every station. Those that allow them at some time come first."""
    stations = list(Station.objects.in_use())
    rule = AccessRule(stations, at or timezone.now())
    _prefetch([person])
    verdicts = [_verdict(rule, person, station) for station in stations]
    return sorted(verdicts, key=lambda each: bool(each.denial) and not each.groups)


class StationPeople:
    """The people whom a station's groups allow. Take a page of `found`, and judge that."""

    def __init__(
        self, station: Station, at: datetime | None = None, q: str = "", may_pass: bool = False
    ) -> None:
        self.station, self.rule = station, AccessRule([station], at or timezone.now())
        people = self.rule.people_let_in if may_pass else self.rule.people_allowed
        self.found: QuerySet[Person] = people(station) & find_people(query=q)

    def verdicts(self, people: Iterable[Person]) -> list[Verdict]:
        _prefetch(page := list(people))
        return [_verdict(self.rule, person, self.station) for person in page]


def _prefetch(people: list[Person]) -> None:
    active = Prefetch("enrolments", Enrolment.objects.active().only("person"))
    prefetch_related_objects(people, "groups", "pin", active)


def _verdict(rule: AccessRule, person: Person, station: Station) -> Verdict:
    hours = rule.hours_at(station)
    groups = [GroupHours(each, hours[each.pk]) for each in person.groups.all() if each.pk in hours]
    return Verdict(person, station, rule.why_denied(person, station), groups)
