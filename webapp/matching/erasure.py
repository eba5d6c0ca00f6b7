"""Delete biometrics."""

from django.db.models import QuerySet

from webapp.matching.models import RECOGNISED, Attempt, Enrolment, GalleryChange, Probe
from webapp.people.models import Person


def retire(enrolments: QuerySet[Enrolment]) -> None:
    ids = enrolments.values_list("pk", flat=True)
    GalleryChange.objects.bulk_create(GalleryChange(enrolment_id=each) for each in ids)
    enrolments.delete()


def probes_of(person: Person, recognised: bool = False) -> QuerySet[Probe]:
    attempts = person.attempts.filter(decision__in=RECOGNISED) if recognised else person.attempts
    return Probe.objects.filter(attempt__in=attempts.all())


def erase_biometrics(*, person: Person) -> None:
    """In a transaction. The person's attempts stay in the log, without their frames."""
    probes_of(person).delete()
    # An identify that failed, and came closest to them, may well have been theirs.
    near_misses = Attempt.objects.filter(reference__in=person.samples.all())
    Probe.objects.filter(attempt__in=near_misses).delete()
    retire(person.enrolments.all())
    person.samples.all().delete()
    person.lab_images.all().delete()
