import unicodedata
from http import HTTPStatus

from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet

from webapp.accounts.models import Actor
from webapp.core.errors import Refusal
from webapp.matching.erasure import erase_biometrics
from webapp.people.models import Consent, Person

CONSENT_TEXT = (
    "I agree that near-infrared images of my wrist, and the vein templates made from them, are "
    "stored and used to recognise me at this site. I can withdraw at any time, and they will then "
    "be erased."
)
_LONGEST_QUERY = 200


def add_person(*, external_id: str, name: str, consent: bool, actor: Actor) -> Person:
    try:
        with transaction.atomic():
            person = Person.objects.create(
                external_id=external_id, name=name, search_text=_folded(f"{name} {external_id}")
            )
            if consent:
                record_consent(person=person, actor=actor)
    except IntegrityError:
        message = f"Someone with the ID {external_id} is already here."
        raise Refusal("duplicate_id", message, HTTPStatus.CONFLICT) from None
    return person


def record_consent(*, person: Person, actor: Actor) -> None:
    defaults = {"text": CONSENT_TEXT, "recorded_by": str(actor)}
    person.consent, _ = Consent.objects.get_or_create(person=person, defaults=defaults)


def erase_person(*, person: Person) -> None:
    with transaction.atomic():
        erase_biometrics(person=person)
        person.delete()
    # Until a checkpoint, the erased rows can still be read from SQLite's write-ahead log.
    transaction.on_commit(lambda: connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)"))


def find_people(*, query: str) -> QuerySet[Person]:
    people = Person.objects.all()
    for word in _folded(query[:_LONGEST_QUERY]).split():
        people = people.filter(search_text__contains=word)
    return people


def _folded(text: str) -> str:
    """Without letter case and accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
