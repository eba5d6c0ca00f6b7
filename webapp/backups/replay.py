"""Repeat from the ledger what closes a door or erases. What was added after the backup is lost."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from django.apps import apps

from webapp.accounts import services as accounts
from webapp.accounts.models import Staff
from webapp.audit.ledger import Entry
from webapp.audit.models import Action
from webapp.core.models import SiteRecord
from webapp.enrolments.enrolling import remove_enrolment
from webapp.lab import services as lab
from webapp.notifications.webhooks import remove_webhook
from webapp.people import services as people
from webapp.people.models import Group, Person
from webapp.privacy import erasure
from webapp.privacy.retention import expire_biometrics
from webapp.stations import pairing
from webapp.stations.models import Station

_RESTORE = "restore"


def replay(entries: Iterable[Entry]) -> int:
    models = {model._meta.model_name: model for model in apps.get_models()}
    replayed = 0
    for entry in entries:
        kind, _, row_id = entry.subject.partition(":")
        if (repeat := _REPEATS.get(entry.action)) and kind in models:
            for row in models[kind]._default_manager.filter(pk=row_id):
                repeat(row, **entry.details)
                replayed += 1
    return replayed


def _change_access(person: Person, groups: list[int], is_suspended: bool, **days: str) -> None:
    dates = {name: date.fromisoformat(day) if day else None for name, day in days.items()}
    known = list(Group.objects.filter(pk__in=groups))
    people.change_access(
        person=person, groups=known, is_suspended=is_suspended, actor=_RESTORE, **dates
    )


def _change_station(station: Station, groups: list[int], is_unattended: bool) -> None:
    known = Group.objects.filter(pk__in=groups)
    Station.objects.filter(pk=station.pk).update(is_unattended=is_unattended)
    station.allowed_groups.set(known)
    # A desk with no groups is open to everybody, which is not what was meant.
    if groups and not known:
        pairing.revoke(station=station, actor=_RESTORE)


def _erase(person: Person) -> None:
    erasure.erase_person(person=person, actor=_RESTORE)


def _revoke(station: Station) -> None:
    pairing.revoke(station=station, actor=_RESTORE)


def _reset(staff: Staff) -> None:
    accounts.reset_staff(staff=staff, actor=_RESTORE)


_REPEATS: dict[str, Callable[..., Any]] = {
    Action.PERSON_ERASED: _erase,
    Action.CONSENT_WITHDRAWN: _erase,
    Action.BIOMETRICS_EXPIRED: lambda person: expire_biometrics(person=person, actor=_RESTORE),
    Action.ENROLMENT_REMOVED: lambda p, side: remove_enrolment(person=p, side=side, actor=_RESTORE),
    Action.ACCESS_CHANGED: _change_access,
    Action.API_KEY_REVOKED: lambda key: accounts.revoke_api_key(key=key, actor=_RESTORE),
    # Not through the service, since the admin who took over may be newer than the backup.
    Action.STAFF_CHANGED: lambda staff, **new: Staff.objects.filter(pk=staff.pk).update(**new),
    # The ledger does not hold the new password or credential, and the old one must not work.
    Action.STAFF_RESET: _reset,
    Action.PASSWORD_CHANGED: _reset,
    Action.STATION_PAIRED: _revoke,
    Action.STATION_REVOKED: _revoke,
    Action.STATION_CHANGED: _change_station,
    Action.KIOSK_LINKED: lambda station: pairing.issue_kiosk_path(station=station, actor=_RESTORE),
    Action.WEBHOOK_REMOVED: lambda webhook: remove_webhook(webhook=webhook, actor=_RESTORE),
    Action.LAB_REMOVED: lambda row: lab.remove(row=row, actor=_RESTORE),
    Action.SITE_CHANGED: lambda site, **changes: SiteRecord.objects.update(
        **{name: value for name, value in changes.items() if name != "part"}
    ),
}
