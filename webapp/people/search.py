"""Find people."""

from http import HTTPStatus

from django.db.models import QuerySet

from webapp.core.errors import Refusal
from webapp.people.models import Person, fold_case_and_accents

_LONGEST_QUERY = 200


def find_people(*, query: str) -> QuerySet[Person]:
    people = Person.objects.all()
    for word in fold_case_and_accents(query[:_LONGEST_QUERY]).split():
        people = people.filter(search_text__contains=word)
    return people


def require_not_erased(person: Person) -> None:
    """Refuse if the person was erased since the request began. Call it in a transaction."""
    if not Person.objects.filter(pk=person.pk).exists():
        raise Refusal("not_found", "This person has been erased.", HTTPStatus.NOT_FOUND)
