"""Erase a person, or only their biometrics."""

from collections import defaultdict
from contextlib import suppress

from django.db import transaction
from django.db.models import QuerySet

from webapp.attempts.models import RECOGNISED, Attempt, Probe
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core.database import write_transaction
from webapp.core.models import EncryptedModel
from webapp.core.vault import VaultError
from webapp.enrolments.enrolling import delete_enrolments
from webapp.people.consent import remember_erasure
from webapp.people.models import Person
from webapp.privacy import pending

_FRAMES = 4


def probes_of(person: Person, recognised: bool = False) -> QuerySet[Probe]:
    attempts = person.attempts.filter(decision__in=RECOGNISED) if recognised else person.attempts
    return Probe.objects.filter(attempt__in=attempts.all())


def erase_biometrics(*, person: Person, with_names: bool = False) -> None:
    """Delete a person's images and templates. Call it in a transaction.

    Their attempts stay in the log, without their frames. The frames that are not known to be theirs
    are left to `pending.finish_erasures`.
    """
    pending.add(person, _images_of(person), with_names)
    probes_of(person).delete()
    # An identify that failed, and came closest to them, may well have been theirs.
    near_misses = Attempt.objects.filter(reference__in=person.samples.all())
    Probe.objects.filter(attempt__in=near_misses).delete()
    delete_enrolments(person.enrolments.all())
    person.samples.all().delete()
    person.lab_images.all().delete()


@write_transaction()
def erase_person(*, person: Person, actor: AuditActor, has_withdrawn: bool = False) -> None:
    trail.record(actor, Action.CONSENT_WITHDRAWN if has_withdrawn else Action.PERSON_ERASED, person)
    erase_biometrics(person=person, with_names=True)
    # An auditor's note may well name them.
    person.attempts.exclude(note="").update(note="")
    remember_erasure(person)
    Person.objects.filter(pk=person.pk).delete()
    transaction.on_commit(pending.finish_now_or_soon, robust=True)


def _images_of(person: Person) -> list[list[bytes]]:
    """Decrypt the images that a person can be recognised by, grouped by wrist."""
    wrists: dict[object, list[bytes]] = defaultdict(list)
    # Frames that matched an earlier enrolment may be all that is left of that wrist.
    earlier = probes_of(person, recognised=True).filter(attempt__reference=None)
    rows: list[EncryptedModel] = [*person.samples.all(), *earlier.order_by("-created_at")[:_FRAMES]]
    for row in rows:
        with suppress(VaultError):
            image = row.unseal("image")
            wrists[getattr(row, "enrolment_id", row.pk)].append(image)
    return list(wrists.values())
