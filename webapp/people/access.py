"""Change what people may do: their groups, their dates and their suspension."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.people.batches import batches
from webapp.people.models import Group, Person
from webapp.people.search import require_not_erased
from webapp.people.validity import (
    Limit,
    first_moment,
    last_moment,
    require_ordered_limits,
    split_limit,
)

_Membership = Person.groups.through
_COLUMNS = (
    "is_suspended",
    "suspended_on",
    "valid_from",
    "valid_from_time",
    "valid_until",
    "valid_until_time",
)


@dataclass(frozen=True, slots=True)
class Access:
    """A person's access at one time. `groups` has the groups' names."""

    groups: frozenset[str] = frozenset()
    is_suspended: bool = False
    valid_from: Limit = None
    valid_until: Limit = None

    def is_wider_than(self, other: "Access") -> bool:
        """Whether this lifts a suspension, adds a group, starts earlier or ends later."""
        return (
            (other.is_suspended and not self.is_suspended)
            or not self.groups <= other.groups
            or first_moment(self.valid_from) < first_moment(other.valid_from)
            or last_moment(self.valid_until) > last_moment(other.valid_until)
        )


def access_of_each(people: Collection[Person]) -> dict[UUID, Access]:
    groups: dict[UUID, set[str]] = defaultdict(set)
    memberships = _Membership.objects.filter(person__in=[person.pk for person in people])
    for person_id, name in memberships.values_list("person", "group__name"):
        groups[person_id].add(name)
    return {
        each.pk: Access(frozenset(groups[each.pk]), each.is_suspended, each.starts, each.ends)
        for each in people
    }


@write_transaction()
def change_access(*, person: Person, actor: AuditActor, **changes: Any) -> None:
    """Change some of the fields of a person's `Access`. `groups` is given as rows."""
    require_not_erased(person)
    if "groups" in changes:
        changes["groups"] = frozenset(group.name for group in changes["groups"])
    change_access_of_each(
        person_ids=[person.pk], change=lambda access: replace(access, **changes), actor=actor
    )
    person.refresh_from_db()


def change_access_of_each(
    *, person_ids: Sequence[UUID], change: Callable[[Access], Access], actor: AuditActor
) -> int:
    """Apply a change to each person's present access, and count those to whom it made a difference.

    If the change would leave anyone's dates out of order, nobody is changed.
    """

    def changes_in(batch: Sequence[UUID]) -> list[tuple[Person, Access, Access]]:
        people = Person.objects.filter(pk__in=batch).order_by()
        before = access_of_each(people)
        changes = [(each, before[each.pk], change(before[each.pk])) for each in people]
        for _, _, after in changes:
            require_ordered_limits(after.valid_from, after.valid_until)
        return [(person, old, new) for person, old, new in changes if old != new]

    for batch in batches(person_ids):
        changes_in(batch)
    changed = 0
    for batch in batches(person_ids):
        with write_transaction():
            store_access(changes := changes_in(batch), actor)
        changed += len(changes)
    return changed


def store_access(changes: Sequence[tuple[Person, Access, Access]], actor: AuditActor) -> None:
    """Store and audit a batch of people's access, old and new. Call it in a transaction."""
    if not changes:
        return
    today = timezone.localdate()
    for person, _, access in changes:
        person.is_suspended = access.is_suspended
        person.suspended_on = (person.suspended_on or today) if access.is_suspended else None
        person.valid_from, person.valid_from_time = split_limit(access.valid_from)
        person.valid_until, person.valid_until_time = split_limit(access.valid_until)
    people = [person for person, _, _ in changes]
    Person.objects.bulk_create(
        people, update_conflicts=True, update_fields=_COLUMNS, unique_fields=["id"]
    )
    group_ids = dict(Group.objects.values_list("name", "pk"))
    _Membership.objects.filter(person__in=[person.pk for person in people]).delete()
    _Membership.objects.bulk_create(
        _Membership(person_id=person.pk, group_id=group_ids[name])
        for person, _, access in changes
        for name in access.groups
    )
    events: Iterable[tuple[Person, dict[str, Any]]] = (
        (person, _audited(new, group_ids) | {"before": _audited(old, group_ids)})
        for person, old, new in changes
    )
    trail.record_each(actor, Action.ACCESS_CHANGED, events)


def _audited(access: Access, group_ids: Mapping[str, int]) -> dict[str, Any]:
    """A person's access, in the form that is audited and that a restore replays."""
    return {
        "groups": sorted(group_ids[name] for name in access.groups),
        "is_suspended": access.is_suspended,
        "valid_from": access.valid_from,
        "valid_until": access.valid_until,
    }
