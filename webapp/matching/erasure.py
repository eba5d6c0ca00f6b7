"""Everything that deletes biometrics."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from webapp.matching.models import Enrolment, GalleryChange, Job, Probe, Sample
from webapp.people.models import Person
from webapp.stations.models import Capture

_ABANDONED_AFTER = timedelta(minutes=15)


def retire(enrolments: QuerySet[Enrolment]) -> None:
    ids = enrolments.values_list("pk", flat=True)
    GalleryChange.objects.bulk_create(GalleryChange(enrolment_id=each) for each in ids)
    enrolments.delete()


def erase_biometrics(*, person: Person) -> None:
    """The person's attempts stay in the log, without frame or name."""
    Probe.objects.filter(attempt__person=person).delete()
    retire(person.enrolments.all())
    person.samples.all().delete()


def delete_expired() -> None:
    now = timezone.now()
    abandoned = now - _ABANDONED_AFTER
    Probe.objects.filter(created_at__lt=now - timedelta(settings.PROBE_RETENTION_DAYS)).delete()
    Sample.objects.filter(enrolment=None, created_at__lt=abandoned).delete()
    Capture.objects.filter(requested_at__lt=abandoned).delete()
    refused = Enrolment.objects.filter(progress=Job.Progress.DONE, is_active=False)
    refused.filter(created_at__lt=abandoned).delete()
