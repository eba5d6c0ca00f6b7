"""Repeat from the ledger what closes a door or erases. What was added after the backup is lost."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any

from django.apps import apps
from django.utils.dateparse import parse_date, parse_datetime

from webapp.access.groups import remove_group
from webapp.access.hours import add_holiday, remove_holiday, set_hours
from webapp.access.limits import AUDITED_AS
from webapp.access.models import Holiday
from webapp.accounts import company, second_factor
from webapp.accounts import services as accounts
from webapp.accounts.models import ApiKey, Staff
from webapp.attempts.frames import delete_frame
from webapp.audit.ledger import Entry
from webapp.audit.models import Action
from webapp.core.models import SiteRecord
from webapp.doors.lockdown import lift_lockdown, start_lockdown
from webapp.enrolments.enrolling import remove_enrolment
from webapp.lab import services as lab
from webapp.lab import studies
from webapp.notifications.recipients import remove_recipient
from webapp.notifications.webhooks import remove_webhook
from webapp.people import cards, pins
from webapp.people.access import change_access
from webapp.people.models import Group, Person
from webapp.people.services import ID_CHANGED, rename_person
from webapp.privacy import erasure
from webapp.privacy.retention import expire_biometrics
from webapp.stations import pairing, skin_check
from webapp.stations.models import Station
from webapp.stations.services import remove_station

_RESTORE = "restore"
LOST_ID_PREFIX = "lost-id-"


def replay(entries: Iterable[Entry]) -> int:
    models = {model._meta.model_name: model for model in apps.get_models()}
    replayed = 0
    for entry in entries:
        kind, _, row_id = entry.subject.partition(":")
        if (repeat := REPEATS.get(entry.action)) and kind in models:
            for row in models[kind]._default_manager.filter(pk=row_id):
                # `before` holds the old values, for the audit page.
                repeat(row, **{k: v for k, v in entry.details.items() if k != "before"})
                replayed += 1
    return replayed


def _change_access(person: Person, groups: list[int], is_suspended: bool, **days: str) -> None:
    dates = {
        name: parse_date(day) or parse_datetime(day) if day else None for name, day in days.items()
    }
    known = list(Group.objects.filter(pk__in=groups))
    change_access(person=person, groups=known, is_suspended=is_suspended, actor=_RESTORE, **dates)


def _change_station(station: Station, groups: list[int], is_unattended: bool) -> None:
    known = Group.objects.filter(pk__in=groups)
    Station.objects.filter(pk=station.pk).update(is_unattended=is_unattended)
    station.allowed_groups.set(known)
    # A desk with no groups is open to everybody, which is not what was meant.
    if groups and not known:
        pairing.revoke(station=station, actor=_RESTORE)


def _set_hours(station: Station, groups: list[int], hours: str) -> None:
    known = Group.objects.filter(pk__in=groups)
    set_hours(station=station, hours=dict.fromkeys(known, hours), actor=_RESTORE)


def _add_holiday(site: SiteRecord, name: str, first_day: str, last_day: str) -> None:
    first, last = date.fromisoformat(first_day), date.fromisoformat(last_day)
    add_holiday(name=name, first_day=first, last_day=last, actor=_RESTORE)


def _remove_holiday(site: SiteRecord, **details: str) -> None:
    for holiday in Holiday.objects.filter(**details):
        remove_holiday(holiday=holiday, actor=_RESTORE)


def _change_limits(holder: ApiKey | Staff, **limits: Any) -> None:
    # Not through the service, since a station or group may be newer than the backup.
    vars(holder).update({field: limits[name] for field, name in AUDITED_AS.items()})
    holder.save(update_fields=list(AUDITED_AS))


def _withdraw_card(person: Person, **_: Any) -> None:
    cards.change_card(person=person, card_number="", actor=_RESTORE)


def _remove_pin(person: Person, **_: Any) -> None:
    pins.change_pin(person=person, pin=None, actor=_RESTORE)


def _void_old_id(person: Person, changed_fields: Sequence[str] = (), **_: Any) -> None:
    # The ledger does not hold the new ID. Other systems may know someone else by the old one.
    if ID_CHANGED in changed_fields:
        external_id = f"{LOST_ID_PREFIX}{person.pk.hex}"
        rename_person(person=person, name=person.name, external_id=external_id, actor=_RESTORE)


def _erase(person: Person) -> None:
    erasure.erase_person(person=person, actor=_RESTORE)


def _revoke(station: Station) -> None:
    pairing.revoke(station=station, actor=_RESTORE)


def _reset(staff: Staff) -> None:
    if staff.is_local:
        accounts.reset_staff(staff=staff, actor=_RESTORE)


def _remove_enrolment(person: Person, side: str, **_: Any) -> None:
    if person.enrolments.active().filter(side=side).exists():
        remove_enrolment(person=person, side=side, actor=_RESTORE)


def _remove_group(group: Group, **_: Any) -> None:
    # A desk that lost its last group would be open to everybody.
    if group.stations.exists():
        group.people.clear()
    else:
        remove_group(group=group, actor=_RESTORE)


def _station_or_none(row: Station | SiteRecord) -> Station | None:
    return row if isinstance(row, Station) else None


def _void_pairing_code(station: Station) -> None:
    Station.objects.filter(pk=station.pk).update(pairing_digest="")


def _calibrate(site: SiteRecord, model_version: str = "", **fitted: float) -> None:
    # Release 0.1.0 did not note which model a calibration was for.
    if model_version:
        SiteRecord.objects.update(calibrations=site.calibrations | {model_version: fitted})


# Each is called with the event's subject, and its details as keywords. An action that is not here
# must be in `audit/harmless.py`.
REPEATS: dict[str, Callable[..., Any]] = {
    Action.PERSON_ERASED: _erase,
    Action.CONSENT_WITHDRAWN: _erase,
    Action.BIOMETRICS_EXPIRED: lambda person: expire_biometrics(person=person, actor=_RESTORE),
    Action.ENROLMENT_REMOVED: _remove_enrolment,
    # The backup's enrolment of that side was replaced, perhaps because it was the wrong wrist.
    Action.ENROLLED: _remove_enrolment,
    Action.GROUP_REMOVED: _remove_group,
    Action.CODE_ISSUED: _void_pairing_code,
    Action.SITE_CALIBRATED: _calibrate,
    Action.PERSON_CHANGED: _void_old_id,
    Action.ACCESS_CHANGED: _change_access,
    # The ledger holds neither the new card nor the new PIN, and the old ones must not work.
    Action.CARD_CHANGED: _withdraw_card,
    Action.PIN_CHANGED: _remove_pin,
    Action.PIN_BLOCKED: pins.block_pin,
    Action.EXEMPTION_CHANGED: lambda row, **new: cards.change_exemption(
        person=row, actor=_RESTORE, **new
    ),
    Action.LIMITS_CHANGED: _change_limits,
    Action.API_KEY_REVOKED: lambda key: accounts.revoke_api_key(key=key, actor=_RESTORE),
    # Not through the service, since the admin who took over may be newer than the backup.
    Action.STAFF_CHANGED: lambda staff, **new: Staff.objects.filter(pk=staff.pk).update(**new),
    # The ledger does not hold the new password or credential, and the old one must not work.
    Action.STAFF_RESET: _reset,
    Action.PASSWORD_CHANGED: _reset,
    Action.SECOND_FACTOR_CHANGED: _reset,
    Action.PROVIDER_SET_UP: lambda site, **_: company.remove_provider(actor=_RESTORE),
    Action.PROVIDER_REMOVED: lambda site: company.remove_provider(actor=_RESTORE),
    Action.COMPANY_STAFF_RESTRICTED: lambda site, company_id: company.keep_out_if_unknown(
        company_id=company_id, actor=_RESTORE
    ),
    Action.SECOND_FACTOR_REQUIRED: lambda site, is_required: second_factor.set_requirement(
        is_required=is_required, actor=_RESTORE
    ),
    Action.STATION_PAIRED: _revoke,
    Action.STATION_REVOKED: _revoke,
    Action.STATION_REMOVED: lambda station: remove_station(station=station, actor=_RESTORE),
    Action.STATION_CHANGED: _change_station,
    Action.HOURS_CHANGED: _set_hours,
    Action.HOLIDAY_ADDED: _add_holiday,
    Action.HOLIDAY_REMOVED: _remove_holiday,
    Action.LOCKDOWN_STARTED: lambda row: start_lockdown(
        station=_station_or_none(row), actor=_RESTORE
    ),
    Action.LOCKDOWN_LIFTED: lambda row: lift_lockdown(
        station=_station_or_none(row), actor=_RESTORE
    ),
    Action.SKIN_CHECK_CHANGED: lambda row, limits: skin_check.store(station=row, limits=limits),
    Action.FACTORS_CHANGED: lambda row, **new: Station.objects.filter(pk=row.pk).update(**new),
    Action.KIOSK_LINKED: lambda station: pairing.issue_kiosk_path(station=station, actor=_RESTORE),
    Action.WEBHOOK_REMOVED: lambda webhook: remove_webhook(webhook=webhook, actor=_RESTORE),
    Action.RECIPIENT_REMOVED: lambda row: remove_recipient(recipient=row, actor=_RESTORE),
    Action.FRAME_DELETED: lambda attempt: delete_frame(attempt=attempt, actor=_RESTORE),
    Action.LAB_REMOVED: lambda row: lab.remove(row=row, actor=_RESTORE),
    Action.SUBJECT_WITHDREW: lambda subject: studies.withdraw(subject=subject, actor=_RESTORE),
    Action.SITE_CHANGED: lambda site, **changes: SiteRecord.objects.update(
        **{name: value for name, value in changes.items() if name != "part"}
    ),
}
