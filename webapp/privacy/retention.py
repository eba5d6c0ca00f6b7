"""Delete what has been kept for long enough."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from dateutil.relativedelta import relativedelta
from django.db.models import Q, QuerySet
from django.utils import timezone

from webapp.attempts import throttle
from webapp.attempts.models import MissStreak, Probe
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.models import Job, SiteRecord
from webapp.enrolments.models import Enrolment, Sample
from webapp.people.models import Consent, Person
from webapp.privacy.erasure import erase_biometrics
from webapp.stations.models import Capture

_ABANDONED_AFTER = timedelta(minutes=15)
# A client may poll for this long to learn why its enrolment was refused.
_REFUSALS_KEPT = timedelta(days=1)
NOTICE = timedelta(days=30)
# Also when the server was off at the usual time, or an admin has just shortened the period.
_LEAST_NOTICE = timedelta(days=7)
_BATCH = 50
_DATES = ("last_contact", "valid_until", "suspended_on")


def apply_retention(now: datetime) -> None:
    """Delete what is due. `now` is `clock.trusted_now`, which may lag behind the calendar."""
    site = SiteRecord.current()
    abandoned = now - _ABANDONED_AFTER
    refused = Enrolment.objects.filter(progress=Job.Progress.DONE, is_active=False)
    kept_since = min(abandoned, now - timedelta(site.probe_days))
    for rows in (
        Probe.objects.filter(created_at__lt=kept_since),
        Probe.objects.filter(delete_at__lt=now),
        Sample.objects.filter(enrolment=None, created_at__lt=abandoned),
        Capture.objects.filter(requested_at__lt=abandoned),
        MissStreak.objects.filter(last_at__lt=now - throttle.MISSES_EXPIRE_AFTER),
        refused.filter(created_at__lt=now - _REFUSALS_KEPT),
    ):
        _delete_in_batches(rows)
    today = timezone.localdate(now)
    _withdraw_notices(site)
    _give_notice(site, today)
    due = Person.objects.filter(expires_on__lte=today).order_by()
    for person in list(due):
        with write_transaction():
            dates = due.filter(pk=person.pk).values_list(*_DATES).first()
            if dates and _due_on(SiteRecord.current(), *dates) <= today:
                expire_biometrics(person=person, actor=trail.SYSTEM)
    truncate_write_ahead_log()


@write_transaction()
def expire_biometrics(*, person: Person, actor: trail.AuditActor) -> None:
    """Delete a person's biometrics and consent, now that their time is up.

    The person stays on the list. To enrol again, they consent again.
    """
    erase_biometrics(person=person)
    Consent.objects.filter(person=person).delete()
    Person.objects.filter(pk=person.pk).update(last_contact=None, expires_on=None)
    trail.record(actor, Action.BIOMETRICS_EXPIRED, person)


def _due_on(site: SiteRecord, last_contact: date | None, *access_ends: date | None) -> date:
    """The day on which the biometrics of someone with these dates have been kept long enough."""
    if last_contact is None:
        return date.max
    due = last_contact + relativedelta(months=site.biometric_months)
    ended = min(filter(None, [due, *access_ends]))
    if site.leaver_days is not None:
        return min(due, ended + timedelta(site.leaver_days))
    return due


def _withdraw_notices(site: SiteRecord) -> None:
    """Withdraw each notice that newer dates have overtaken, or that a clock ahead has given."""
    warned = Person.objects.filter(expires_on__isnull=False).order_by()
    latest = timezone.localdate() + NOTICE
    for *dates, expires_on in set(warned.values_list(*_DATES, "expires_on")):
        if not _due_on(site, *dates) <= expires_on <= latest:
            with write_transaction():
                warned.filter(_has(dates), expires_on=expires_on).update(expires_on=None)


def _give_notice(site: SiteRecord, today: date) -> None:
    horizon = today + NOTICE
    # A few days wide of the mark, since months differ in length.
    nearly_due = Q(last_contact__lte=horizon - relativedelta(months=site.biometric_months, days=-3))
    if site.leaver_days is not None:
        ended_by = horizon - timedelta(site.leaver_days)
        nearly_due |= Q(valid_until__lte=ended_by) | Q(suspended_on__lte=ended_by)
    unwarned = Person.objects.filter(nearly_due, expires_on=None, last_contact__isnull=False)
    for dates in set(unwarned.order_by().values_list(*_DATES)):
        if (due := _due_on(site, *dates)) <= horizon:
            with write_transaction():
                expires_on = max(due, timezone.localdate() + _LEAST_NOTICE)
                unwarned.filter(_has(dates)).update(expires_on=expires_on)


def _has(dates: Sequence[date | None]) -> Q:
    return Q(**dict(zip(_DATES, dates, strict=True)))


def _delete_in_batches(rows: QuerySet[Any]) -> None:
    """Delete the rows a few at a time, so that decisions get their turn in between."""
    while batch := list(rows.order_by().values_list("pk", flat=True)[:_BATCH]):
        with write_transaction():
            rows.filter(pk__in=batch).delete()
