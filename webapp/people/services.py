"""Add people and groups, and change their names."""

from http import HTTPStatus

from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.consent import record_consent
from webapp.people.models import Group, Person, fold_case_and_accents, fold_id
from webapp.people.search import require_not_erased

NAME_COLUMNS = ("name", "external_id", "folded_id", "search_text")

# How the audit log, and so the ledger, says that a rename changed the ID.
ID_CHANGED = "the ID"


@write_transaction()
def add_person(
    *, external_id: str, name: str, consent: bool, actor: AuditActor, version: int | None = None
) -> Person:
    person = Person()
    _rename(person, name, external_id)
    person.save(force_insert=True)
    idempotency.record_effect(person)
    trail.record(actor, Action.PERSON_ADDED, person)
    if consent:
        record_consent(person=person, version=version, actor=actor)
    return person


@write_transaction()
def rename_person(*, person: Person, name: str, external_id: str, actor: AuditActor) -> None:
    require_not_erased(person)
    is_new = {"the name": name != person.name, ID_CHANGED: external_id != person.external_id}
    _rename(person, name, external_id)
    person.save(update_fields=NAME_COLUMNS)
    if changed := [what for what in is_new if is_new[what]]:
        trail.record(actor, Action.PERSON_CHANGED, person, changed_fields=changed)


def _rename(person: Person, name: str, external_id: str) -> None:
    others = Person.objects.filter(folded_id=fold_id(external_id)).exclude(pk=person.pk)
    if external_id != person.external_id and (other := others.first()):
        message = f"Someone with the ID {other.external_id} is already here."
        raise Refusal("duplicate_id", message, HTTPStatus.CONFLICT)
    person.rename(name, external_id)


@write_transaction()
def add_group(*, name: str, actor: AuditActor) -> Group:
    if fold_case_and_accents(name) in {
        fold_case_and_accents(group.name) for group in Group.objects.all()
    }:
        raise Refusal("duplicate_name", "There is already such a group.", HTTPStatus.CONFLICT)
    idempotency.record_effect(group := store_group(name, actor))
    return group


def store_group(name: str, actor: AuditActor) -> Group:
    """Store and audit a group whose name is new. Call it in a transaction."""
    group = Group.objects.create(name=name)
    trail.record(actor, Action.GROUP_ADDED, group)
    return group


def record_contact(person: Person) -> None:
    """Note that the person was enrolled or recognised today, which puts off their expiry.

    It does not for someone whose access has ended, or they could put it off for ever.
    """
    # A clock that is behind must not bring the expiry nearer.
    today = max(filter(None, [timezone.localdate(), person.last_contact]))
    has_left = person.is_suspended or (person.valid_until or today) < today
    expires_on = person.expires_on if has_left else None
    if (person.last_contact, person.expires_on) != (today, expires_on):
        Person.objects.filter(pk=person.pk).update(last_contact=today, expires_on=expires_on)
