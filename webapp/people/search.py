"""Find people."""

from datetime import datetime
from http import HTTPStatus
from typing import Any

from django.db import models
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from rest_framework import serializers

from webapp.accounts.models import Actor
from webapp.core.errors import Refusal
from webapp.people.card_numbers import card_number_in
from webapp.people.models import Person, fold_case_and_accents, fold_id
from webapp.people.validity import latest_clock_reading

_LONGEST_QUERY = 200
_MOST_NAMESAKES, _MOST_SUGGESTED = 100, 5


class AccessState(models.TextChoices):
    ACTIVE = "active"
    SUSPENDED = "suspended"
    OUT_OF_DATE = "out_of_date", "Not valid now"


class PeopleFilter(serializers.Serializer[Any]):
    """The filters of the list of people, for the page and the API alike."""

    q = serializers.CharField(
        required=False,
        help_text="Part of a name or of an external id. For an admin, also a whole card number.",
    )
    external_id = serializers.CharField(required=False, help_text="Whole, in any letter case.")
    group = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    access = serializers.ChoiceField(AccessState.choices, required=False)
    not_enrolled = serializers.BooleanField(required=False, help_text="True for those alone.")


def within_limits(people: QuerySet[Person], actor: Actor) -> QuerySet[Person]:
    """Leave out those whom an actor who is limited to groups may not know of."""
    if not actor.has_group_limit:
        return people
    members = Person.groups.through.objects.filter(group__in=actor.group_ids)
    return people.filter(pk__in=members.values("person"))


def people_of(actor: Actor) -> QuerySet[Person]:
    return within_limits(Person.objects.all(), actor)


def find_people(*, query: str) -> QuerySet[Person]:
    people = Person.objects.all()
    for word in fold_case_and_accents(query[:_LONGEST_QUERY]).split():
        people = people.filter(search_text__contains=word)
    return people


def filter_people(
    *,
    q: str = "",
    external_id: str = "",
    group: int = 0,
    access: str = "",
    not_enrolled: bool = False,
    actor: Actor | None = None,
) -> QuerySet[Person]:
    """Find people, within the actor's limits if there is one."""
    people = find_people(query=q)
    # Anyone else could learn the numbers by trying them all.
    if actor and actor.may_see_cards and (number := card_number_in(q[:_LONGEST_QUERY])):
        people |= Person.objects.filter(card_number=number)
    if actor:
        people = within_limits(people, actor)
    if external_id:
        people = people.filter(folded_id=fold_id(external_id))
    if group:
        people = people.filter(groups=group)
    if access:
        people = people.filter(in_state(access, timezone.now()))
    return people.exclude(enrolments__is_active=True) if not_enrolled else people


def in_state(state: str, at: datetime) -> Q:
    now = latest_clock_reading(at)
    out_of_date = (
        Q(valid_from__gt=now.date())
        | Q(valid_until__lt=now.date())
        | Q(valid_from=now.date(), valid_from_time__gt=now.time())
        | Q(valid_until=now.date(), valid_until_time__lt=now.time())
    )
    if state == AccessState.SUSPENDED:
        return Q(is_suspended=True)
    return Q(is_suspended=False) & (
        out_of_date if state == AccessState.OUT_OF_DATE else ~out_of_date
    )


def person_with_id(external_id: str, actor: Actor | None = None) -> Person:
    """Find the person with this ID, whatever its letter case."""
    among = people_of(actor) if actor else Person.objects.all()
    people = list(among.filter(folded_id=fold_id(external_id)))
    if not people:
        raise Refusal("not_found", f"Nobody has the ID {external_id}.", HTTPStatus.NOT_FOUND)
    spelling = stored_spelling(external_id, [person.external_id for person in people])
    return next(person for person in people if person.external_id == spelling)


def person_called(text: str, actor: Actor) -> Person:
    """Find the one person with this ID, or else with this whole name."""
    if people_of(actor).filter(folded_id=fold_id(text)).exists():
        return person_with_id(text, actor)
    words, found = (
        fold_case_and_accents(text).split(),
        within_limits(find_people(query=text), actor),
    )
    named = [
        each
        for each in found.filter(search_text__startswith=" ".join(words))[:_MOST_NAMESAKES]
        if fold_case_and_accents(each.name).split() == words
    ]
    if len(named) == 1:
        return named[0]
    if likely := ", ".join(each.name_and_id for each in (named or found)[:_MOST_SUGGESTED]):
        raise Refusal("invalid", f"Give the ID of the one you mean, such as {likely}.")
    raise Refusal("invalid", "Nobody has this name or ID.")


def stored_spelling(external_id: str, stored: list[str]) -> str:
    """Choose among the stored IDs that differ from this one in letter case alone.

    Release 0.1.0 allowed several. Only the exact spelling tells those apart.
    """
    if external_id in stored:
        return external_id
    if len(stored) > 1:
        message = (
            f"The ID {external_id} could be {' or '.join(sorted(stored))}. Spell it as one of them."
        )
        raise Refusal("ambiguous_id", message, HTTPStatus.CONFLICT)
    return stored[0]


def people_with_clashing_ids() -> QuerySet[Person]:
    """Find those whose ID differs from someone else's in letter case alone."""
    counted = Person.objects.order_by().values("folded_id").annotate(count=Count("*"))
    shared = counted.filter(count__gt=1).values("folded_id")
    return Person.objects.filter(folded_id__in=shared).order_by("folded_id", "external_id")


def require_not_erased(person: Person) -> None:
    """Refuse if the person was erased since the request began. Call it in a transaction."""
    if not Person.objects.filter(pk=person.pk).exists():
        raise Refusal("not_found", "This person has been erased.", HTTPStatus.NOT_FOUND)
