import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Model, Sum
from django.db.models.functions import Length
from django.http import Http404, HttpResponse
from django.utils import timezone

from ml.arrays import Array
from ml.errors import EngineError, Flaw
from ml.images import encode_png
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency, jobs
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.engine import engine
from webapp.core.errors import Refusal, gone
from webapp.core.images import decode_frame, encode_sample
from webapp.core.models import SiteRecord, max_length
from webapp.enrolments.models import Sample
from webapp.lab.data_sets import data_set_from
from webapp.lab.models import Evaluation, LabImage, LabJob, Matcher, Study, StudyImage, Trial
from webapp.people.search import person_with_id

_MOST_IMAGES = 60
# An evaluation holds its images in memory, in the worker and again in its child process.
_MOST_STUDY_BYTES = 2**29
# The report is a whole page of its own, with its styles and pictures inside it.
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


def add_image(*, file: bytes, label: str, actor: AuditActor) -> LabImage:
    return _store_image(
        LabImage(label=label[: max_length(LabImage, "label")]), encode_sample(file), actor
    )


def add_capture(*, file: bytes, actor: AuditActor) -> LabImage:
    flaw_of_capture(frame := decode_frame(file))
    label = f"Captured at {timezone.localtime():%H:%M:%S}"
    return _store_image(LabImage(label=label), encode_png(frame), actor)


def flaw_of_capture(frame: Array, label: str = "") -> Flaw | None:
    """Say what is wrong with a frame, if anything, and refuse an empty one."""
    if (flaw := engine().survey(frame).flaw) == Flaw.NO_WRIST:
        message = f"{label}{Flaw.NO_WRIST.advice} Nothing was added."
        raise Refusal(Flaw.NO_WRIST, SiteRecord.current().name_scanned_part(message))
    return flaw


@write_transaction()
def add_enrolled(*, external_id: str, actor: AuditActor) -> list[LabImage]:
    samples = Sample.objects.filter(person=person_with_id(external_id), enrolment__is_active=True)
    if not samples:
        raise Refusal("not_enrolled", "This person is not enrolled.", HTTPStatus.NOT_FOUND)
    return [
        _store_image(
            LabImage(label=f"{sample.enrolment.side} {number}", person=sample.person),
            sample.unseal("image"),
            actor,
        )
        for number, sample in enumerate(samples.order_by("enrolment__side", "created_at"), 1)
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
    """Remove an image, a matcher, a study or a job from the lab.

    Removing a job also stops it.
    """
    trail.record(actor, Action.LAB_REMOVED, row)
    row.delete()
    if isinstance(row, Study):
        transaction.on_commit(truncate_write_ahead_log, robust=True)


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
    _list_contents(evaluation, archive := file.read() if file else b"")
    if archive:
        evaluation.seal("archive", archive)
    _start(evaluation, evaluation.methods, actor, at_once=1)
    return evaluation


@write_transaction()
def evaluate_study(
    *, study: Study, methods: Sequence[str], bank: int, actor: AuditActor
) -> Evaluation:
    images = study.images_under(bank)
    if not (size := images.aggregate(size=Sum(Length("image")))["size"]):
        raise Refusal("no_images", f"The study has no images{f' of {bank} nm' if bank else ''}.")
    if size > _MOST_STUDY_BYTES:
        message = (
            f"The lab evaluates up to {_MOST_STUDY_BYTES >> 20} MB of images. Download the study, "
            "and use `carpus evaluate`."
        )
        raise Refusal("too_large", message)
    title = f"{study}, at {bank} nm" if bank else str(study)
    evaluation = Evaluation(
        title=title, methods=list(dict.fromkeys(methods)), study=study, bank=bank
    )
    _list_contents(evaluation, files={image.path: b"" for image in images.defer("image")})
    _start(evaluation, evaluation.methods, actor, at_once=1)
    return evaluation


def _list_contents(
    evaluation: Evaluation, archive: bytes = b"", files: Mapping[str, bytes] | None = None
) -> None:
    try:
        data_set = data_set_from(archive, files)
    except EngineError as error:
        raise Refusal("too_few" if files else "unreadable_file", str(error)) from error
    hands = [dict(zip(("person", "hand", "images"), r, strict=True)) for r in data_set.listing()]
    found = {"overview": " ".join(data_set.overview()), "hands": hands}
    evaluation.seal("contents", json.dumps(found).encode())


@write_transaction()
def _start(job: LabJob, methods: list[str], actor: AuditActor, at_once: int) -> None:
    if jobs.unfinished(type(job)).count() >= at_once:
        message = "The lab is busy. Wait for what is running, or stop it."
        raise Refusal("lab_busy", message, HTTPStatus.TOO_MANY_REQUESTS, retry_after=5)
    job.save(force_insert=True)
    idempotency.record_effect(job)
    jobs.queue(job)
    trail.record(actor, Action.LAB_RAN, job, methods=methods)


def show_image(*, image: LabImage | StudyImage, actor: AuditActor) -> HttpResponse:
    shown = image.subject if isinstance(image, StudyImage) else image.person or image
    trail.record(actor, Action.IMAGE_VIEWED, shown)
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
