"""Write a planned import, in batches between which doors get their turn."""

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.outages import as_refusal
from webapp.people.access import Access, store_access
from webapp.people.batches import batches
from webapp.people.cards import store_cards
from webapp.people.consent import store_consents
from webapp.people.importing.plan import (
    ImportPlan,
    ImportRow,
    StoredPerson,
    holders_of_new_cards,
    stored_people,
)
from webapp.people.models import Group, Person, fold_id
from webapp.people.services import NAME_COLUMNS, store_group


def apply_import(*, plan: ImportPlan, actor: AuditActor) -> None:
    """Apply a plan that has no refused row and no question.

    Each person is changed whole or not at all. If it is cut off, the same file does the rest.
    """
    assert not plan.refused_rows
    assert not plan.questions
    done = 0
    try:
        for batch in batches(plan.changes):
            _write(plan, batch, actor)
            done += len(batch)
    except Exception as error:
        if not (done and (outage := as_refusal(error))):
            raise
        message = (
            f"Only {done:,} people were imported. The same file does the rest. {outage.message}"
        )
        raise Refusal(outage.code, message, outage.status, retry_after=5) from error
    with write_transaction():
        idempotency.record_effect()
        trail.record(actor, Action.PEOPLE_IMPORTED, added=plan.added, changed=plan.changed)
    plan.is_applied = True


@write_transaction()
def _write(plan: ImportPlan, batch: list[ImportRow], actor: AuditActor) -> None:
    wanted = {name for row in batch for name in row.access.groups}
    lacking = wanted - set(Group.objects.values_list("name", flat=True))
    for name in sorted(lacking.intersection(plan.new_groups)):
        store_group(name, actor)
        lacking.remove(name)
    stored = stored_people(row.external_id for row in batch)
    taken = set(map(fold_id, stored))
    added: list[Person] = []
    renamed: list[Person] = []
    access, consenting, cards = [], [], []
    holders = holders_of_new_cards(batch)
    for row in batch:
        now = stored.get(row.external_id)
        is_as_planned = _state(now) == _state(row.old) and (
            now or fold_id(row.external_id) not in taken
        )
        if not is_as_planned or row.access.groups & lacking or row.card_number in holders:
            plan.changed_meanwhile.append(row.external_id)
            plan.added -= not row.old
            plan.changed -= bool(row.old)
            continue
        person, old_access = (now.person, now.access) if now else (Person(), Access())
        if person.name != row.name:
            person.rename(row.name, row.external_id)
            (renamed if now else added).append(person)
        if row.access != old_access:
            access.append((person, old_access, row.access))
        if row.card_number != person.card_number:
            cards.append((person, row.card_number))
        if row.gives_consent:
            consenting.append(person)
    Person.objects.bulk_create(
        added + renamed, update_conflicts=True, update_fields=NAME_COLUMNS, unique_fields=["id"]
    )
    trail.record_each(actor, Action.PERSON_ADDED, ((each, {"by_import": True}) for each in added))
    details = {"changed_fields": ["the name"], "by_import": True}
    trail.record_each(actor, Action.PERSON_CHANGED, ((each, details) for each in renamed))
    store_access(access, actor)
    store_cards(cards, actor)
    if consenting and plan.consent_version:
        store_consents(consenting, plan.consent_version, actor)


def _state(stored: StoredPerson | None) -> object:
    # People are equal by their primary key alone.
    return stored and (stored, stored.person.name, stored.person.card_number)
