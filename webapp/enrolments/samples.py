"""Samples, and the templates that are made from them."""

from collections.abc import Sequence
from http import HTTPStatus

from django.conf import settings

from ml import Engine, Template
from ml.engine.quality import richness
from ml.engine.template import FORMAT_VERSION
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import jobs
from webapp.core.database import write_transaction
from webapp.core.engine import engine, scoring_engine
from webapp.core.errors import Refusal, busy
from webapp.core.images import decrypt_frame, encode_sample
from webapp.core.models import Job
from webapp.enrolments.models import Sample
from webapp.people.consent import require_consent
from webapp.people.models import Person

# What the person is asked for at a station, one for each capture.
POSES = (
    "flat to the camera",
    "rolled a little towards the thumb",
    "rolled a little the other way",
)


def require_sample_count(count: int) -> None:
    if not 1 <= count <= settings.MAX_SAMPLES:
        raise Refusal("sample_count", f"An enrolment takes 1 to {settings.MAX_SAMPLES} images.")


def require_may_take_sample(*, person: Person, taken: Sequence[Sample]) -> None:
    """Refuse one more sample before the camera is asked for it."""
    require_sample_count(len(taken) + 1)
    require_consent(person)


def enrolling_engine() -> Engine:
    """The engine under the threshold at which an enrolment's samples count as one wrist."""
    scoring = scoring_engine()
    # However strict the site is today, it may go back to the default tomorrow.
    scoring.threshold = min(scoring.threshold, Engine.threshold)
    return scoring


def odd_ones_out(samples: Sequence[Sample]) -> list[Sample]:
    """The samples that do not show the same wrist as the others."""
    places = enrolling_engine().odd_ones_out([template_of(sample) for sample in samples])
    return [samples[place] for place in places]


def discard_sample(*, sample: Sample) -> None:
    Sample.objects.pending().filter(pk=sample.pk).delete()


def read_sample_image(*, sample: Sample, actor: trail.AuditActor) -> bytes:
    """Decrypt a sample's PNG, and audit that it was seen."""
    trail.record(actor, Action.IMAGE_VIEWED, sample.person, sample=sample.pk)
    return sample.unseal("image")


def new_sample(person: Person, png: bytes, progress: str = Job.Progress.DONE) -> Sample:
    sample = Sample(person=person, progress=progress)
    sample.seal("image", png)
    return sample


def take_sample(*, person: Person, file: bytes, taken: Sequence[Sample] = ()) -> Sample:
    """Store an image as a sample, once a worker has found it good enough to enrol.

    A poor one, or a copy of one that is already `taken`, is refused and not kept.
    """
    png = encode_sample(file)
    if any(each.unseal("image") == png for each in taken):
        raise Refusal("same_image", "This image is already a sample. Each must be a new capture.")
    sample = new_sample(person, png, Job.Progress.QUEUED)
    with write_transaction():
        require_consent(person)
        sample.save(force_insert=True)
        jobs.queue(sample)
    if jobs.wait(sample) and not sample.reason:
        return sample
    sample.delete()
    if not sample.reason:
        raise busy()
    raise Refusal(sample.reason, sample.advice, HTTPStatus.UNPROCESSABLE_ENTITY)


def check_sample(sample: Sample) -> None:
    template_of(sample)
    jobs.finish(sample)


def reject(sample: Sample, reason: str, advice: str) -> None:
    jobs.finish(sample, reason=reason, advice=advice, image=b"")


def template_of(sample: Sample) -> Template:
    """The template of today's model. One of another model is rebuilt from the stored image."""
    current = {"model_version": engine().model_version, "template_format": FORMAT_VERSION}
    if all(getattr(sample, column) == value for column, value in current.items()):
        return Template.from_bytes(sample.unseal("template"))
    reading = engine().read(decrypt_frame(sample))
    sample.seal("template", reading.template.to_bytes())
    quality = richness(reading.limb, reading.segmentation)
    with write_transaction():
        row = Sample.objects.filter(pk=sample.pk)
        row.update(template=sample.template, quality=quality, **current)
    return reading.template
