from django.db.models import QuerySet

from webapp.people.models import Person, folded

_LONGEST_QUERY = 200


def find_people(*, query: str) -> QuerySet[Person]:
    people = Person.objects.all()
    for word in folded(query[:_LONGEST_QUERY]).split():
        people = people.filter(search_text__contains=word)
    return people
