"""Studies, and their subjects' consent and withdrawal."""

import secrets
from collections.abc import Sequence
from http import HTTPStatus

from django.db import transaction
from django.utils import timezone

from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.errors import Refusal, gone
from webapp.enrolments.models import Side
from webapp.lab.models import Study, Subject

MOST_SUBJECTS = 1000


@write_transaction()
def add_study(
    *,
    name: str,
    consent_text: str,
    sides: Sequence[str],
    sessions: int,
    captures: int,
    has_every_bank: bool,
    actor: AuditActor,
) -> Study:
    if sessions * captures < 2:
        message = "Plan two captures or two sessions at least: one to enrol, and one to compare."
        raise Refusal("invalid", message)
    if Study.objects.filter(name__iexact=name).exists():
        raise Refusal("duplicate_name", "Another study has this name.", HTTPStatus.CONFLICT)
    study = Study.objects.create(
        name=name,
        consent_text=consent_text,
        sides=[side for side in Side.values if side in sides],
        sessions=sessions,
        captures=captures,
        has_every_bank=has_every_bank,
    )
    idempotency.record_effect(study)
    trail.record(actor, Action.LAB_ADDED, study)
    return study


@write_transaction()
def add_subject(*, study: Study, consent: bool, actor: AuditActor) -> Subject:
    if not consent:
        raise Refusal("no_consent", "A subject must first agree to the study's consent text.")
    if not Study.objects.filter(pk=study.pk).exists():
        raise gone()
    taken = set(study.subjects.values_list("pseudonym", flat=True))
    if len(taken) >= MOST_SUBJECTS:
        raise Refusal("too_many", f"A study takes {MOST_SUBJECTS:,} subjects.")
    # Not counted up: that would tell the order of arrival, and a restore would reuse numbers.
    while (pseudonym := f"P{10_000 + secrets.randbelow(90_000)}") in taken:
        pass
    subject = study.subjects.create(pseudonym=pseudonym)
    idempotency.record_effect(subject)
    trail.record(actor, Action.CONSENT_GIVEN, subject)
    return subject


@write_transaction()
def withdraw(*, subject: Subject, actor: AuditActor) -> None:
    """Delete a subject's images, and the study's reports, which may show them.

    The pseudonym stays, so that a data sheet can say whom to delete from earlier downloads.
    """
    if Subject.objects.taking_part().filter(pk=subject.pk).update(withdrawn_at=timezone.now()):
        trail.record(actor, Action.SUBJECT_WITHDREW, subject)
        subject.study.evaluations.all().delete()
        subject.images.all().delete()
        transaction.on_commit(truncate_write_ahead_log, robust=True)
