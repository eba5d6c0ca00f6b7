"""Samples, and the templates that are made from them."""

from http import HTTPStatus

from ml import Template
from ml.engine.quality import richness
from ml.engine.template import FORMAT_VERSION
from webapp.core import jobs
from webapp.core.database import writing
from webapp.core.errors import Refusal, busy
from webapp.core.models import Job
from webapp.matching.engine import engine
from webapp.matching.frames import frame_of, sample_image
from webapp.matching.models import Sample
from webapp.people.models import Consent, Person


def require_consent(person: Person) -> None:
    """Asks the database, since they may have withdrawn after the request began."""
    if not Consent.objects.filter(person=person).exists():
        raise Refusal("no_consent", "Record this person's consent first.", HTTPStatus.CONFLICT)


def new_sample(person: Person, png: bytes, progress: str = Job.Progress.DONE) -> Sample:
    sample = Sample(person=person, progress=progress)
    sample.seal("image", png)
    return sample


def take_sample(*, person: Person, file: bytes) -> Sample:
    """A sample that is good enough to enrol. A poor one is not kept."""
    sample = new_sample(person, sample_image(file), Job.Progress.QUEUED)
    with writing():
        require_consent(person)
        sample.save(force_insert=True)
        jobs.queue(sample)
    if jobs.wait(sample) and not sample.reason:
        return sample
    sample.delete()
    if not sample.reason:
        raise busy()
    raise Refusal(sample.reason, sample.advice, HTTPStatus.UNPROCESSABLE_ENTITY)


def examine(sample: Sample) -> None:
    template_of(sample)
    jobs.finish(sample)


def reject(sample: Sample, reason: str, advice: str) -> None:
    jobs.finish(sample, reason=reason, advice=advice, image=b"")


def template_of(sample: Sample) -> Template:
    """The template of today's model. One of another model is rebuilt from the stored image."""
    current = {"model_version": engine().model_version, "template_format": FORMAT_VERSION}
    if all(getattr(sample, column) == value for column, value in current.items()):
        return Template.from_bytes(sample.unseal("template"))
    reading = engine().read(frame_of(sample))
    sample.seal("template", reading.template.to_bytes())
    quality = richness(reading.limb, reading.segmentation)
    with writing():
        row = Sample.objects.filter(pk=sample.pk)
        row.update(template=sample.template, quality=quality, **current)
    return reading.template
