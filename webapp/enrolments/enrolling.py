"""Enrol a wrist. The old enrolment of that side counts until the new one is good."""

from collections.abc import Sequence
from http import HTTPStatus
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from ml import Template
from ml.errors import PoorFrameError
from webapp.accounts.models import Actor
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency, jobs
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.errors import Refusal
from webapp.core.images import encode_sample
from webapp.core.models import SiteRecord, row_reference
from webapp.enrolments.models import Duplicate, Enrolment, GalleryChange, Sample
from webapp.enrolments.samples import (
    enrolling_engine,
    new_sample,
    require_sample_count,
    template_of,
)
from webapp.enrolments.search import (
    Candidate,
    compare_with,
    enrolled_samples,
    index,
    latest_change,
    publish_to_index,
    rebuilding_refusal,
)
from webapp.people.consent import require_consent
from webapp.people.models import Person
from webapp.people.services import record_contact


def delete_enrolments(enrolments: QuerySet[Enrolment]) -> None:
    ids = enrolments.values_list("pk", flat=True)
    GalleryChange.objects.bulk_create(GalleryChange(enrolment_id=each) for each in ids)
    enrolments.delete()


_DUPLICATE = "duplicate_wrist"
_STATUS = {
    _DUPLICATE: HTTPStatus.CONFLICT,
    "fault": HTTPStatus.SERVICE_UNAVAILABLE,
    "rebuilding": HTTPStatus.SERVICE_UNAVAILABLE,
}


def enrol_files(*, person: Person, side: str, files: Sequence[bytes], actor: Actor) -> Enrolment:
    require_sample_count(len(files))
    samples = [
        new_sample(person, encode_sample(file, f"Image {number}: "))
        for number, file in enumerate(files, 1)
    ]
    with write_transaction():
        require_consent(person)
        Sample.objects.bulk_create(samples)
        return enrol_samples(person=person, side=side, ids=[s.pk for s in samples], actor=actor)


@write_transaction()
def enrol_samples(*, person: Person, side: str, ids: Sequence[UUID], actor: Actor) -> Enrolment:
    require_sample_count(len(ids))
    require_consent(person)
    enrolment = Enrolment.objects.create(
        person=person, side=side, actor=row_reference(actor), enrolled_by=str(actor)
    )
    unused = person.samples.pending().filter(pk__in=ids)
    if unused.update(enrolment=enrolment) != len(ids):
        raise Refusal("samples_expired", "These captures are too old. Start again.")
    idempotency.record_effect(enrolment)
    jobs.queue(enrolment)
    return enrolment


def await_enrolment(enrolment: Enrolment) -> bool:
    """Wait for an enrolment to be checked.

    False if the task is still at work. Raises if it refused the enrolment.
    """
    if not jobs.wait(enrolment):
        return False
    if not enrolment.is_active:
        with write_transaction():
            idempotency.forget_effect(enrolment)
            enrolment.delete()
        status = _STATUS.get(enrolment.reason, HTTPStatus.UNPROCESSABLE_ENTITY)
        raise Refusal(enrolment.reason, enrolment.advice, status)
    return True


def activate(enrolment: Enrolment) -> None:
    templates = [
        _usable_template(sample, number) for number, sample in enumerate(enrolment.samples.all(), 1)
    ]
    engine = enrolling_engine()
    # Two people in one enrolment would both open the door.
    if not templates or engine.odd_ones_out(templates):
        message = "The images do not all show the same wrist. Take the odd one again."
        raise Refusal("samples_disagree", SiteRecord.current().name_scanned_part(message))
    checked_up_to = latest_change()
    searches = [index.search(engine, template) for template in templates]
    if not all(found.is_complete for found in searches):
        raise rebuilding_refusal()
    candidates = [candidate for found in searches for candidate in found.candidates]
    with write_transaction():
        if not jobs.unfinished(Enrolment, pk=enrolment.pk).exists():
            return
        # Writers take turns, so of two enrolments of one wrist the later sees the earlier here.
        since = GalleryChange.objects.filter(pk__gt=checked_up_to).values("enrolment_id")
        newcomers = list(enrolled_samples().filter(enrolment__in=since))
        for template in templates:
            candidates += compare_with(engine, template, newcomers)
        if rival := _find_duplicate(
            enrolment, candidates, engine.search_threshold(searches[0].searched)
        ):
            _stop_duplicate(enrolment, rival)
            return
        person = enrolment.person
        delete_enrolments(person.enrolments.active().filter(side=enrolment.side))
        jobs.finish(enrolment, is_active=True)
        publish_to_index(enrolment, templates)
        record_contact(person)
        trail.record(enrolment.actor, Action.ENROLLED, person, side=enrolment.side)


@write_transaction()
def reject(enrolment: Enrolment, reason: str, advice: str) -> None:
    if jobs.finish(enrolment, reason=reason, advice=advice):
        enrolment.samples.all().delete()


@write_transaction()
def remove_enrolment(*, person: Person, side: str, actor: trail.AuditActor) -> None:
    delete_enrolments(person.enrolments.active().filter(side=side))
    trail.record(actor, Action.ENROLMENT_REMOVED, person, side=side)
    transaction.on_commit(truncate_write_ahead_log, robust=True)


@write_transaction()
def dismiss_duplicate(*, duplicate: Duplicate, actor: Actor) -> None:
    trail.record(actor, Action.DUPLICATE_DISMISSED, duplicate.person)
    duplicate.delete()


def _usable_template(sample: Sample, number: int) -> Template:
    try:
        return template_of(sample)
    except PoorFrameError as error:
        advice = SiteRecord.current().name_scanned_part(str(error))
        raise Refusal(error.flaw, f"Image {number}: {advice}") from error


def _find_duplicate(
    enrolment: Enrolment, candidates: list[Candidate], threshold: float
) -> Candidate | None:
    for each in sorted(candidates, key=lambda candidate: -candidate.score):
        is_rival = each.score >= threshold and each.sample.person_id != enrolment.person_id
        if is_rival and Sample.objects.filter(pk=each.sample.pk).exists():
            return each
    return None


def _stop_duplicate(enrolment: Enrolment, rival: Candidate) -> None:
    """Reject an enrolment of a wrist that someone else is enrolled with.

    The operator is not told whose it is. An admin is.
    """
    Duplicate.objects.update_or_create(
        person=enrolment.person,
        side=enrolment.side,
        holder_id=rival.sample.person_id,
        defaults={"score": rival.score, "enrolled_by": enrolment.enrolled_by},
    )
    trail.record(enrolment.actor, Action.DUPLICATE_STOPPED, enrolment.person, side=enrolment.side)
    message = "This wrist is already enrolled under someone else. An admin has been told."
    reject(enrolment, _DUPLICATE, SiteRecord.current().name_scanned_part(message))
