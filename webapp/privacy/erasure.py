"""Erase a person, or only their biometrics."""

from django.db import transaction
from django.db.models import QuerySet

from webapp.attempts.models import RECOGNISED, Attempt, Probe
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.enrolments.enrolling import delete_enrolments
from webapp.people.models import Person


def probes_of(person: Person, recognised: bool = False) -> QuerySet[Probe]:
    attempts = person.attempts.filter(decision__in=RECOGNISED) if recognised else person.attempts
    return Probe.objects.filter(attempt__in=attempts.all())


def erase_biometrics(*, person: Person) -> None:
    """Delete a person's images and templates. Call it in a transaction.

    Their attempts stay in the log, without their frames.
    """
    probes_of(person).delete()
    # An identify that failed, and came closest to them, may well have been theirs.
    near_misses = Attempt.objects.filter(reference__in=person.samples.all())
    Probe.objects.filter(attempt__in=near_misses).delete()
    delete_enrolments(person.enrolments.all())
    person.samples.all().delete()
    person.lab_images.all().delete()


@write_transaction()
def erase_person(*, person: Person, actor: AuditActor, has_withdrawn: bool = False) -> None:
    trail.record(actor, Action.CONSENT_WITHDRAWN if has_withdrawn else Action.PERSON_ERASED, person)
    erase_biometrics(person=person)
    # An auditor's note may well name them.
    person.attempts.exclude(note="").update(note="")
    Person.objects.filter(pk=person.pk).delete()
    transaction.on_commit(truncate_write_ahead_log, robust=True)
