"""Add people and groups, and change their names and access."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from http import HTTPStatus
from typing import Any

from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.consent import record_consent
from webapp.people.models import Group, Person, fold_case_and_accents
from webapp.people.search import require_not_erased

_BATCH = 900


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
    _rename(person, name, external_id)
    person.save(update_fields=["name", "external_id", "search_text"])
    trail.record(actor, Action.PERSON_CHANGED, person)


def _rename(person: Person, name: str, external_id: str) -> None:
    if Person.objects.filter(external_id=external_id).exclude(pk=person.pk).exists():
        message = f"Someone with the ID {external_id} is already here."
        raise Refusal("duplicate_id", message, HTTPStatus.CONFLICT)
    person.rename(name, external_id)


@write_transaction()
def change_access(
    *,
    person: Person,
    groups: Collection[Group],
    is_suspended: bool,
    valid_from: date | None,
    valid_until: date | None,
    actor: AuditActor,
) -> None:
    require_not_erased(person)
    require_ordered_dates(valid_from, valid_until)
    person.is_suspended = is_suspended
    person.valid_from, person.valid_until = valid_from, valid_until
    person.save(update_fields=["is_suspended", "valid_from", "valid_until"])
    store_groups([(person, groups)])
    audit_access([(person, groups)], actor)


def require_ordered_dates(valid_from: date | None, valid_until: date | None) -> None:
    if valid_from and valid_until and valid_until < valid_from:
        raise Refusal("invalid", "The last valid day is before the first.")


def store_groups(groups_of: Sequence[tuple[Person, Collection[Group]]]) -> None:
    """Replace these people's groups. Call it in a transaction."""
    membership = Person.groups.through
    for start in range(0, len(groups_of), _BATCH):
        batch = groups_of[start : start + _BATCH]
        membership.objects.filter(person__in=[person.pk for person, _ in batch]).delete()
        membership.objects.bulk_create(
            membership(person_id=person.pk, group_id=group.pk)
            for person, groups in batch
            for group in set(groups)
        )


def audit_access(groups_of: Iterable[tuple[Person, Collection[Group]]], actor: AuditActor) -> None:
    """Audit the access that these people have now been given."""
    changes = ((person, access_of(person, groups)) for person, groups in groups_of)
    trail.record_each(actor, Action.ACCESS_CHANGED, changes)


def access_of(person: Person, groups: Collection[Group]) -> dict[str, Any]:
    """A person's access, in the form that is audited and that a restore replays."""
    return {
        "groups": sorted(group.pk for group in groups),
        "is_suspended": person.is_suspended,
        "valid_from": person.valid_from,
        "valid_until": person.valid_until,
    }


@write_transaction()
def add_group(*, name: str, actor: AuditActor) -> Group:
    if fold_case_and_accents(name) in {
        fold_case_and_accents(group.name) for group in Group.objects.all()
    }:
        raise Refusal("duplicate_name", "There is already such a group.", HTTPStatus.CONFLICT)
    group = Group.objects.create(name=name)
    idempotency.record_effect(group)
    trail.record(actor, Action.GROUP_ADDED, group)
    return group


def record_contact(person: Person) -> None:
    """Note that the person was enrolled or recognised today, which puts off their expiry.

    It does not for someone whose access has ended, or they could put it off for ever.
    """
    # A clock that is behind must not bring the expiry nearer.
    today = max(filter(None, [timezone.localdate(), person.last_contact]))
    has_left = person.valid_until is not None and person.valid_until < today
    expires_on = person.expires_on if has_left else None
    if (person.last_contact, person.expires_on) != (today, expires_on):
        Person.objects.filter(pk=person.pk).update(last_contact=today, expires_on=expires_on)
