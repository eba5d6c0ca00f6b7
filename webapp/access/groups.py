"""Remove a group without widening anyone's access."""

from http import HTTPStatus

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.models import Group


@write_transaction()
def remove_group(*, group: Group, actor: AuditActor) -> None:
    # An operator's station that lost its last group would be open to everybody.
    if station := group.stations.first():
        message = f"{station} allows this group. Change that first."
        raise Refusal("group_in_use", message, HTTPStatus.CONFLICT)
    trail.record(actor, Action.GROUP_REMOVED, group, before={"name": group.name})
    group.delete()
