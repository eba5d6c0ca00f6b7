"""Give a person a card, and find whose a card is."""

from collections.abc import Sequence
from http import HTTPStatus

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.card_numbers import card_number_in, read_card_number
from webapp.people.models import Person
from webapp.people.search import require_not_erased


def holder_of(typed: str) -> Person | None:
    """Find whose card a reader has typed."""
    number = card_number_in(typed)
    return Person.objects.filter(card_number=number).first() if number else None


@write_transaction()
def change_card(*, person: Person, card_number: str, actor: AuditActor) -> None:
    """Give a person a card in place of their last one. An empty number takes it away."""
    require_not_erased(person)
    person.refresh_from_db(fields=["card_number"])
    number = card_number.strip() and read_card_number(card_number)
    if number == person.card_number:
        return
    if number and (holder := holder_of(number)):
        raise Refusal("duplicate_card", already_held(number, holder), HTTPStatus.CONFLICT)
    store_cards([(person, number)], actor)


def already_held(number: str, holder: Person) -> str:
    return f"{holder.name_and_id} has the card {number}. Take it from them first."


def store_cards(changes: Sequence[tuple[Person, str]], actor: AuditActor) -> None:
    """Store and audit a batch of people's new card numbers. Call it in a transaction."""
    # The audit log outlives an erasure, so it never has the number.
    events = [
        (
            person,
            {"card": "replaced" if person.card_number and new else "given" if new else "taken"},
        )
        for person, new in changes
    ]
    for person, number in changes:
        person.card_number = number
    people = [person for person, _ in changes]
    if people:
        Person.objects.bulk_create(
            people, update_conflicts=True, update_fields=["card_number"], unique_fields=["id"]
        )
        trail.record_each(actor, Action.CARD_CHANGED, events)


@write_transaction()
def change_exemption(*, person: Person, is_wrist_exempt: bool, actor: AuditActor) -> None:
    """Say whether a person's card and PIN open a door without their wrist."""
    require_not_erased(person)
    person.is_wrist_exempt = is_wrist_exempt
    differing = Person.objects.filter(pk=person.pk).exclude(is_wrist_exempt=is_wrist_exempt)
    if differing.update(is_wrist_exempt=is_wrist_exempt):
        trail.record(actor, Action.EXEMPTION_CHANGED, person, is_wrist_exempt=is_wrist_exempt)
