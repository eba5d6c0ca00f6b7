"""Enrolling a wrist. The old enrolment of that side counts until the new one is good."""

from collections.abc import Sequence
from http import HTTPStatus
from uuid import UUID

from django.conf import settings
from django.db import transaction

from ml import Template
from ml.errors import PoorFrameError
from webapp.accounts.models import Actor
from webapp.core.errors import Refusal
from webapp.matching import jobs
from webapp.matching.engine import engine, scoring_engine
from webapp.matching.erasure import retire
from webapp.matching.frames import admit
from webapp.matching.models import Enrolment, GalleryChange, Sample
from webapp.matching.samples import new_sample, require_consent, require_present, template_of
from webapp.matching.search import Candidate, compare_with, index, latest_change, store_summary
from webapp.people.models import Person

_STATUS = {
    "duplicate_wrist": HTTPStatus.CONFLICT,
    "fault": HTTPStatus.SERVICE_UNAVAILABLE,
}


def enrol_files(*, person: Person, side: str, files: Sequence[bytes], actor: Actor) -> Enrolment:
    require_consent(person)
    _check_count(len(files))
    samples = [
        new_sample(person, admit(file, f"Image {number}: ")) for number, file in enumerate(files, 1)
    ]
    with transaction.atomic():
        Sample.objects.bulk_create(samples)
        return enrol_samples(person=person, side=side, ids=[s.pk for s in samples], actor=actor)


@transaction.atomic
def enrol_samples(*, person: Person, side: str, ids: Sequence[UUID], actor: Actor) -> Enrolment:
    _check_count(len(ids))
    require_present(person)
    enrolment = Enrolment.objects.create(person=person, side=side, enrolled_by=str(actor))
    unused = person.samples.filter(pk__in=ids, enrolment=None, reason="")
    if unused.update(enrolment=enrolment) != len(ids):
        raise Refusal("samples_expired", "These captures are too old. Start again.")
    jobs.queue(enrolment)
    return enrolment


def await_enrolment(enrolment: Enrolment) -> bool:
    """False if the task is still at work. Raises if it refused the enrolment."""
    if not jobs.wait(enrolment):
        return False
    if enrolment.reason:
        enrolment.delete()
        status = _STATUS.get(enrolment.reason, HTTPStatus.UNPROCESSABLE_ENTITY)
        raise Refusal(enrolment.reason, enrolment.advice, status)
    return True


def activate(enrolment: Enrolment) -> None:
    templates = [
        _usable_template(sample, number) for number, sample in enumerate(enrolment.samples.all(), 1)
    ]
    if not templates:
        return
    _check_agreement(templates)
    checked_up_to = latest_change()
    for template in templates:
        _check_is_new(enrolment, *index.search(template))
    with transaction.atomic():
        # Writers take turns, so of two enrolments of one wrist the later sees the earlier here.
        since = GalleryChange.objects.filter(pk__gt=checked_up_to).values("enrolment_id")
        newcomers = list(
            Enrolment.objects.active().filter(pk__in=since).values_list("pk", flat=True)
        )
        for template in templates if newcomers else ():
            _check_is_new(enrolment, compare_with(template, newcomers), engine().threshold)
        retire(Enrolment.objects.active().filter(person=enrolment.person_id, side=enrolment.side))
        if jobs.finish(enrolment, is_active=True):
            store_summary(enrolment, templates)
            GalleryChange.objects.create(enrolment_id=enrolment.pk)


@transaction.atomic
def reject(enrolment: Enrolment, reason: str, advice: str) -> None:
    enrolment.samples.all().delete()
    jobs.finish(enrolment, reason=reason, advice=advice)


def _check_count(count: int) -> None:
    if not 1 <= count <= settings.MAX_SAMPLES:
        raise Refusal("sample_count", f"An enrolment takes 1 to {settings.MAX_SAMPLES} images.")


def _usable_template(sample: Sample, number: int) -> Template:
    try:
        return template_of(sample)
    except PoorFrameError as error:
        raise Refusal(error.flaw, f"Image {number}: {error}") from error


def _check_agreement(templates: list[Template]) -> None:
    """Two people's wrists in one enrolment would both open the door."""
    if not scoring_engine().agree(templates):
        raise Refusal("samples_disagree", "The images do not all show the same wrist. Start again.")


def _check_is_new(enrolment: Enrolment, candidates: list[Candidate], threshold: float) -> None:
    if any(c.score >= threshold and c.sample.person_id != enrolment.person_id for c in candidates):
        raise Refusal("duplicate_wrist", "This wrist is already enrolled under someone else.")
