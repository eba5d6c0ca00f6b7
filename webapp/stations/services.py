from collections.abc import Collection
from http import HTTPStatus

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import max_length
from webapp.people.models import Group
from webapp.stations import messaging, pairing
from webapp.stations.models import Station


@write_transaction()
def add_station(*, name: str, actor: trail.AuditActor) -> Station:
    _require_free(name, Station())
    station = Station.objects.create(name=name)
    idempotency.record_effect(station)
    trail.record(actor, Action.STATION_ADDED, station)
    return station


@write_transaction()
def change_station(
    *,
    station: Station,
    name: str,
    is_unattended: bool,
    allowed_groups: Collection[Group],
    actor: trail.AuditActor,
) -> None:
    _require_free(name, station)
    if is_unattended and station.has_own_lamp:
        message = "This camera has its own lamp, and so no light check. It cannot work unattended."
        raise Refusal("own_lamp", message, HTTPStatus.CONFLICT)
    old_groups = sorted(station.allowed_groups.values_list("pk", flat=True))
    before: dict[str, object] = {"is_unattended": station.is_unattended, "groups": old_groups}
    if name != station.name:
        before["former_name"] = station.name
    station.name, station.is_unattended = name, is_unattended
    # Saving the whole row could undo a revocation made meanwhile.
    station.save(update_fields=["name", "is_unattended"])
    station.allowed_groups.set(allowed_groups)
    groups = sorted(group.pk for group in allowed_groups)
    trail.record(
        actor,
        Action.STATION_CHANGED,
        station,
        is_unattended=is_unattended,
        groups=groups,
        before=before,
    )
    messaging.on_commit(lambda: messaging.send_settings(station))


@write_transaction()
def remove_station(*, station: Station, actor: trail.AuditActor) -> None:
    """Revoke a station and its kiosk link, take it off every list, and free its name."""
    suffix = f" (removed, {station.pk.hex[:6]})"
    name = station.name[: max_length(Station, "name") - len(suffix)] + suffix
    row = Station.objects.in_use().filter(pk=station.pk)
    if row.update(is_removed=True, name=name, kiosk_digest="", is_unattended=False):
        pairing.revoke(station=station, actor=actor)
        station.allowed_groups.clear()
        trail.record(actor, Action.STATION_REMOVED, station)


def _require_free(name: str, station: Station) -> None:
    if Station.objects.filter(name=name).exclude(pk=station.pk).exists():
        raise Refusal("duplicate_name", "Another station has this name.", HTTPStatus.CONFLICT)
