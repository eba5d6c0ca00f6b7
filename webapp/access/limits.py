"""Limit an operator or a key to stations and groups, and give it doors to unlock."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from webapp.accounts import company, services
from webapp.accounts.models import Actor, ApiKey, Staff
from webapp.accounts.roles import LIMITED_ROLES, Role
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.people.models import Group
from webapp.stations.models import Station

# Each field of an actor's limits, and its name in the audit log.
AUDITED_AS = {
    "station_ids": "stations",
    "group_ids": "groups",
    "door_ids": "doors",
    "has_every_door": "every_door",
}


def stations_of(actor: Actor) -> QuerySet[Station]:
    """The stations at which this actor may capture."""
    stations = Station.objects.in_use()
    return stations.filter(pk__in=actor.station_ids) if actor.has_station_limit else stations


def describe(holder: Actor) -> list[str]:
    """An actor's limits and doors, in a few words each."""

    def names(rows: QuerySet[Any], ids: list[Any]) -> str:
        return ", ".join(map(str, rows.filter(pk__in=ids))) or "one that has been removed"

    parts, stations = [], Station.objects.in_use()
    if holder.has_station_limit:
        parts.append(f"Only at {names(stations, holder.station_ids)}")
    if holder.has_group_limit:
        parts.append(f"Only people in {names(Group.objects.all(), holder.group_ids)}")
    if holder.role == Role.OPERATOR and holder.has_every_door:
        parts.append("Unlocks every door")
    elif holder.role == Role.OPERATOR and holder.door_ids:
        parts.append(f"Unlocks {names(stations, holder.door_ids)}")
    return parts


@write_transaction()
def create_limited_key(
    *, name: str, role: str, actor: AuditActor, expires_at: datetime | None = None, **limits: Any
) -> tuple[ApiKey, str]:
    key, token = services.create_api_key(name=name, role=role, expires_at=expires_at, actor=actor)
    change_limits(holder=key, actor=actor, **limits)
    return key, token


@write_transaction()
def change_staff_and_limits(
    *, staff: Staff, role: str, is_active: bool, actor: AuditActor, **limits: Any
) -> None:
    services.change_staff(staff=staff, role=role, is_active=is_active, actor=actor)
    staff.refresh_from_db()
    change_limits(holder=staff, actor=actor, **limits)


@write_transaction()
def change_limits(*, holder: Actor, actor: AuditActor, **limits: Any) -> None:
    """Change some of the fields in `AUDITED_AS`."""
    old = {name: getattr(holder, name) for name in AUDITED_AS}
    new = old | {name: _as_stored(value) for name, value in limits.items()}
    if new == old:
        return
    _require_fitting(holder.role, {name for name in new if new[name] and new[name] != old[name]})
    for name, rows in (
        ("station_ids", Station.objects.in_use()),
        ("door_ids", Station.objects.in_use()),
        ("group_ids", Group.objects.all()),
    ):
        # One that has been removed since it was named may stay, so that a limit never lapses.
        known = _as_stored(list(rows.values_list("pk", flat=True)))
        if unknown := set(new[name]) - {*old[name], *known}:
            raise Refusal("invalid", f"{AUDITED_AS[name]}: There is no {min(unknown)}.")
    vars(holder).update(new)
    holder.save(update_fields=list(new))
    trail.record(actor, Action.LIMITS_CHANGED, holder, **_audited(new), before=_audited(old))
    if isinstance(holder, Staff) and (holder.station_ids or holder.group_ids):
        company.note_restriction(staff=holder, actor=actor)


def _require_fitting(role: str, given: set[str]) -> None:
    if "has_every_door" in given:
        raise Refusal("invalid", "Name the doors that they may unlock.")
    if "door_ids" in given and role != Role.OPERATOR:
        message = "Only an operator is given doors. An admin has them all, and other roles none."
        raise Refusal("invalid", message)
    if given and role not in LIMITED_ROLES:
        message = "Only an operator or a recogniser can be limited to stations or groups."
        raise Refusal("invalid", message)


def _as_stored(value: bool | Iterable[Any]) -> Any:
    if isinstance(value, bool):
        return value
    return sorted({each if isinstance(each, int) else str(each) for each in value})


def _audited(limits: dict[str, Any]) -> dict[str, Any]:
    return {AUDITED_AS[name]: value for name, value in limits.items()}
