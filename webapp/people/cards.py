"""Read card numbers as readers and people type them, and give each person at most one."""

import re
from collections.abc import Sequence
from http import HTTPStatus

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.models import Person
from webapp.people.search import require_not_erased

_WHOLE = re.compile(r"(?:0X)?([0-9A-F]{1,32})|([0-9]{1,32})[.,]00?")
_HEX_BYTES = re.compile(r"[0-9A-F]{2}(?:[ :-][0-9A-F]{2}){3,15}")
_THOUSANDS = re.compile(r"[0-9]{1,3}([ ,.'])[0-9]{3}(?:\1[0-9]{3}){0,4}")
_WITH_FACILITY_CODE = re.compile(r"([0-9]{1,10}) ?[ :,/-] ?([0-9]{1,20})")


def read_card_number(text: str) -> str:
    """Spell a card's number the one way in which it is stored: `4711`, `12:4711` or `4A2B3C4`.

    Leading zeros go, since readers add them and spreadsheets drop them.
    """
    typed = " ".join(text.upper().split())
    if whole := _WHOLE.fullmatch(typed):
        parts = [whole[1] or whole[2]]
    elif _HEX_BYTES.fullmatch(typed):
        parts = [re.sub("[ :-]", "", typed)]
    elif _THOUSANDS.fullmatch(typed):
        if len(groups := re.findall("[0-9]+", typed)) == 2:
            raise _unreadable(typed, f"could be {''.join(groups)} or {':'.join(groups)}. Write one")
        parts = ["".join(groups)]
    elif pair := _WITH_FACILITY_CODE.fullmatch(typed):
        parts = [pair[1], pair[2]]
    elif re.fullmatch(r"[0-9]([.,][0-9]+)?E\+[0-9]+", typed):
        raise _unreadable(typed, "was rounded by a spreadsheet. Store card numbers as text")
    else:
        raise _unreadable(typed, "cannot be read. Write it like 4711, 12:4711 or 04A2B3C4")
    if not parts[-1].strip("0"):
        raise _unreadable(typed, "is no card's")
    return ":".join(part.lstrip("0") or "0" for part in parts)


def _unreadable(typed: str, why: str) -> Refusal:
    return Refusal("invalid", f"The card number {typed[:40]} {why}.")


def holder_of(typed: str) -> Person | None:
    """Find whose card a reader has typed."""
    try:
        return Person.objects.filter(card_number=read_card_number(typed)).first()
    except Refusal:
        return None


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
