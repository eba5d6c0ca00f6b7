import json
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import Model
from django.http import Http404, HttpResponse

from ml.errors import EngineError
from ml.evaluation.datasets import read_archive
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency, jobs
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal, gone
from webapp.core.images import encode_sample
from webapp.core.models import max_length
from webapp.enrolments.models import Sample
from webapp.lab.models import Evaluation, LabImage, LabJob, Matcher, Trial
from webapp.people.search import person_with_id

_MOST_IMAGES = 60
# The report is a whole page of its own, with its styles and pictures inside it.
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


def add_image(*, file: bytes, label: str, actor: AuditActor) -> LabImage:
    return _store_image(
        LabImage(label=label[: max_length(LabImage, "label")]), encode_sample(file), actor
    )


@write_transaction()
def add_enrolled(*, external_id: str, actor: AuditActor) -> list[LabImage]:
    samples = Sample.objects.filter(person=person_with_id(external_id), enrolment__is_active=True)
    if not samples:
        raise Refusal("not_enrolled", "This person is not enrolled.", HTTPStatus.NOT_FOUND)
    return [
        _store_image(
            LabImage(label=sample.enrolment.side, person=sample.person),
            sample.unseal("image"),
            actor,
        )
        for sample in samples
        if sample.enrolment
    ]


@write_transaction()
def _store_image(image: LabImage, png: bytes, actor: AuditActor) -> LabImage:
    if LabImage.objects.count() >= _MOST_IMAGES:
        raise Refusal("too_many", f"The lab holds {_MOST_IMAGES} images. Remove some first.")
    image.seal("image", png)
    image.save(force_insert=True)
    idempotency.record_effect(image)
    trail.record(actor, Action.LAB_ADDED, image, person=image.person_id)
    return image


def add_matcher(*, name: str, file: "UploadedFile[bytes]", actor: AuditActor) -> Matcher:
    from ml.methods import SHIPPED
    from ml.methods.own_matcher import check_apart

    try:
        check_apart(content := file.read(), SHIPPED)
    except EngineError as error:
        raise Refusal("unusable_matcher", str(error)) from error
    with write_transaction():
        if Matcher.objects.filter(pk=name).exists():
            raise Refusal("duplicate_name", "Another matcher has this name.", HTTPStatus.CONFLICT)
        matcher = Matcher.objects.create(name=name, content=content)
        idempotency.record_effect(matcher)
        trail.record(actor, Action.LAB_ADDED, matcher)
    return matcher


@write_transaction()
def remove(*, row: Model, actor: AuditActor) -> None:
    """Remove an image, a matcher or a job from the lab.

    Removing a job also stops it.
    """
    trail.record(actor, Action.LAB_REMOVED, row)
    row.delete()


@write_transaction()
def start_trial(*, probe: LabImage, reference: LabImage, method: str, actor: AuditActor) -> Trial:
    if LabImage.objects.filter(pk__in=[probe.pk, reference.pk]).count() < len({probe, reference}):
        raise gone()
    trial = Trial(probe=probe, reference=reference, method=method)
    _start(trial, [method], actor, at_once=2)
    return trial


def start_evaluation(
    *, methods: Sequence[str], file: "UploadedFile[bytes] | None", actor: AuditActor
) -> Evaluation:
    title = str(file.name)[: max_length(Evaluation, "title")] if file else "20 synthetic wrists"
    evaluation = Evaluation(title=title, methods=list(dict.fromkeys(methods)))
    if file:
        try:
            read_archive(archive := file.read())
        except EngineError as error:
            raise Refusal("unreadable_file", str(error)) from error
        evaluation.seal("archive", archive)
    _start(evaluation, evaluation.methods, actor, at_once=1)
    return evaluation


@write_transaction()
def _start(job: LabJob, methods: list[str], actor: AuditActor, at_once: int) -> None:
    if jobs.unfinished(type(job)).count() >= at_once:
        message = "The lab is busy. Wait for what is running, or stop it."
        raise Refusal("lab_busy", message, HTTPStatus.TOO_MANY_REQUESTS, retry_after=5)
    job.save(force_insert=True)
    idempotency.record_effect(job)
    jobs.queue(job)
    trail.record(actor, Action.LAB_RAN, job, methods=methods)


def show_image(*, image: LabImage, actor: AuditActor) -> HttpResponse:
    trail.record(actor, Action.IMAGE_VIEWED, image.person or image)
    return HttpResponse(image.unseal("image"), content_type="image/png")


def read_result(*, trial: Trial, actor: AuditActor) -> dict[str, Any] | None:
    if not trial.result:
        return None
    shown = {image.person or image for image in (trial.probe, trial.reference)}
    trail.record_each(actor, Action.IMAGE_VIEWED, [(each, {"trial": trial.pk}) for each in shown])
    return dict(json.loads(trial.unseal("result")))


def show_report(*, evaluation: Evaluation, actor: AuditActor) -> HttpResponse:
    if not evaluation.result:
        raise Http404
    trail.record(actor, Action.IMAGE_VIEWED, evaluation)
    headers = {"Content-Security-Policy": _REPORT_POLICY}
    return HttpResponse(evaluation.unseal("result"), headers=headers)
