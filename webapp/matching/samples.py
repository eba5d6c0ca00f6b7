"""Samples, and the templates that are made from them."""

from http import HTTPStatus

from django.db import transaction

from ml import Template
from ml.engine.template import FORMAT_VERSION
from webapp.core.errors import Refusal
from webapp.matching import jobs
from webapp.matching.engine import engine
from webapp.matching.frames import admit, frame_of
from webapp.matching.models import Job, Sample
from webapp.people.models import Person
from webapp.stations.captures import capture_frame
from webapp.stations.models import Station


def require_consent(person: Person) -> None:
    if not person.has_consented:
        raise Refusal("no_consent", "Record this person's consent first.", HTTPStatus.CONFLICT)


def require_present(person: Person) -> None:
    """For use in a transaction: the person may have been erased since the request began."""
    if not Person.objects.filter(pk=person.pk).exists():
        raise Refusal("not_found", "This person has been erased.", HTTPStatus.NOT_FOUND)


def new_sample(person: Person, png: bytes, progress: str = Job.Progress.DONE) -> Sample:
    sample = Sample(person=person, progress=progress)
    sample.seal("image", png)
    return sample


def capture_sample(*, person: Person, station: Station) -> Sample:
    """A sample that is good enough to enrol. A poor one is not kept."""
    require_consent(person)
    sample = new_sample(person, admit(capture_frame(station=station)), Job.Progress.QUEUED)
    with transaction.atomic():
        require_present(person)
        sample.save()
        jobs.queue(sample)
    if not jobs.wait(sample):
        sample.reason, sample.advice = "busy", "The server is busy. Capture again."
    if sample.reason:
        sample.delete()
        raise Refusal(sample.reason, sample.advice, HTTPStatus.UNPROCESSABLE_ENTITY)
    return sample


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
    template = engine().extract(frame_of(sample))
    sample.seal("template", template.to_bytes())
    Sample.objects.filter(pk=sample.pk).update(template=sample.template, **current)
    return template
