"""Set each group's hours at a station, and the site's holidays."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from webapp.access.models import Holiday, Hours
from webapp.access.weeks import tidy_hours
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.people.models import Group
from webapp.stations.models import Station

_LONGEST_HOLIDAY_DAYS = 366


def hours_at(station: Station) -> dict[int, str]:
    """By each group's id, its hours at this station, if it has any."""
    return dict(Hours.objects.filter(station=station).values_list("group", "text"))


@write_transaction()
def set_hours(*, station: Station, hours: Mapping[Group, str], actor: AuditActor) -> None:
    """Set the hours of these groups at a station. An empty text means at any time."""
    present = hours_at(station)
    for group, text in hours.items():
        old, new = present.get(group.pk, ""), tidy_hours(text)
        if new == old:
            continue
        Hours.objects.filter(station=station, group=group).delete()
        if new:
            Hours.objects.create(station=station, group=group, text=new)
        trail.record(
            actor,
            Action.HOURS_CHANGED,
            station,
            groups=[group.pk],
            hours=new,
            before={"hours": old},
        )


@write_transaction()
def add_holiday(
    *,
    name: str,
    first_day: date,
    last_day: date | None = None,
    actor: AuditActor,
) -> Holiday:
    """Add a holiday, unless the very same is there."""
    last_day = last_day or first_day
    if not 0 <= (last_day - first_day).days < _LONGEST_HOLIDAY_DAYS:
        raise Refusal("invalid", "A holiday must end on its first day, or within a year after it.")
    holiday, is_new = Holiday.objects.get_or_create(
        name=name, first_day=first_day, last_day=last_day
    )
    idempotency.record_effect(holiday)
    if is_new:
        trail.record(actor, Action.HOLIDAY_ADDED, SiteRecord.current(), **_audited(holiday))
    return holiday


@write_transaction()
def remove_holiday(*, holiday: Holiday, actor: AuditActor) -> None:
    if Holiday.objects.filter(pk=holiday.pk).delete()[0]:
        trail.record(actor, Action.HOLIDAY_REMOVED, SiteRecord.current(), **_audited(holiday))


def _audited(holiday: Holiday) -> dict[str, Any]:
    return {"name": holiday.name, "first_day": holiday.first_day, "last_day": holiday.last_day}
