"""Enrol a wrist. The old enrolment of that side counts until the new one is good."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from http import HTTPStatus
from uuid import UUID

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ml import Engine, Template
from ml.errors import PoorFrameError
from webapp.accounts.models import Actor
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency, jobs
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.errors import Refusal
from webapp.core.images import encode_sample
from webapp.core.models import SiteRecord, row_reference
from webapp.core.vault import VaultError
from webapp.enrolments.models import Duplicate, Enrolment, GalleryChange, Replacement, Sample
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
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.people.consent import require_consent
from webapp.people.models import Person
from webapp.people.services import record_contact
from webapp.stations.models import Station


def delete_enrolments(enrolments: QuerySet[Enrolment]) -> None:
    ids = enrolments.values_list("pk", flat=True)
    GalleryChange.objects.bulk_create(GalleryChange(enrolment_id=each) for each in ids)
    enrolments.delete()


# For this long, a match shows who is at the desk.
_ONE_VISIT = timedelta(minutes=10)
ANOTHER_WRIST, _DUPLICATE, _OTHER_SIDE = "another_wrist", "duplicate_wrist", "other_side"
_STATUS = {
    **dict.fromkeys([ANOTHER_WRIST, _DUPLICATE, _OTHER_SIDE], HTTPStatus.CONFLICT),
    **dict.fromkeys(["fault", "rebuilding", "unavailable"], HTTPStatus.SERVICE_UNAVAILABLE),
}


def enrol_files(
    *,
    person: Person,
    side: str,
    files: Sequence[File[bytes]],
    actor: Actor,
    replace: bool = False,
    is_vouched_for: bool = False,
    station: Station | None = None,
) -> Enrolment:
    """Queue an enrolment from image files. Copies of one image count as one sample.

    The files are uploads, unless they were captured at `station`.
    """
    actor.require_station(station.pk if station else None)
    require_sample_count(len(files))
    is_named = len({file.name for file in files}) == len(files)
    name_of: dict[bytes, str] = {}
    for number, file in enumerate(files, 1):
        name = str(file.name) if is_named else f"Image {number}"
        name_of.setdefault(encode_sample(file.read(), f"{name}: "), name)
    samples = [new_sample(person, png) for png in name_of]
    names = {str(sample.pk): name for sample, name in zip(samples, name_of.values(), strict=True)}
    with write_transaction():
        require_consent(person)
        Sample.objects.bulk_create(samples)
        enrolment = Enrolment(
            person=person,
            side=side,
            may_replace=replace,
            file_names=names,
            is_vouched_for=is_vouched_for,
        )
        return _queue(enrolment, [sample.pk for sample in samples], actor)


@write_transaction()
def enrol_samples(
    *, person: Person, side: str, ids: Sequence[UUID], actor: Actor, replace: bool = False
) -> Enrolment:
    """Queue an enrolment from samples that were taken, or return the one that already has them."""
    require_sample_count(len(ids))
    require_consent(person)
    earlier = person.enrolments.filter(side=side, samples=ids[0]).first()
    if earlier and set(earlier.samples.values_list("pk", flat=True)) == set(ids):
        return earlier
    return _queue(Enrolment(person=person, side=side, may_replace=replace), ids, actor)


def this_visit() -> tuple[datetime, datetime]:
    """The time in which someone who was seen is taken to be still there."""
    now = timezone.now()
    return now - _ONE_VISIT, now


def _queue(enrolment: Enrolment, ids: Sequence[UUID], actor: Actor) -> Enrolment:
    enrolment.actor, enrolment.enrolled_by = row_reference(actor), str(actor)
    own_matches = enrolment.person.attempts.filter(
        actor=enrolment.actor, decision__in=("match", "denied")
    )
    enrolment.is_vouched_for |= own_matches.filter(created_at__range=this_visit()).exists()
    enrolment.save(force_insert=True)
    unused = enrolment.person.samples.pending().filter(pk__in=ids)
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
            Enrolment.objects.filter(pk=enrolment.pk).delete()
        status = _STATUS.get(enrolment.reason, HTTPStatus.UNPROCESSABLE_ENTITY)
        raise Refusal(enrolment.reason, enrolment.advice, status)
    return True


def activate(enrolment: Enrolment) -> None:
    samples = list(enrolment.samples.all())
    names = [
        enrolment.file_names.get(str(each.pk), f"Sample {n}") for n, each in enumerate(samples, 1)
    ]
    templates = list(map(_usable_template, samples, names))
    engine = enrolling_engine()
    # Two people in one enrolment would both open the door.
    if (odd := engine.odd_ones_out(templates)) or not templates:
        message = SiteRecord.current().name_scanned_part(
            "The images do not all show the same wrist."
        )
        again = " and ".join(names[place] for place in odd) or "them"
        raise Refusal("samples_disagree", f"{message} Take {again} again.")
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
        person, side = enrolment.person, enrolment.side
        is_replacement = _replaces_another_wrist(enrolment, templates, engine)
        sides = set(person.enrolments.active().values_list("side", flat=True))
        is_added_side = bool(sides) and side not in sides and not enrolment.is_vouched_for
        if is_replacement or is_added_side:
            Replacement.objects.create(
                person=person,
                side=side,
                is_added_side=is_added_side,
                enrolled_by=enrolment.enrolled_by,
            )
            kind = IncidentKind.SIDE_ADDED if is_added_side else IncidentKind.ENROLMENT_REPLACED
            report_incident(kind, actor_name=enrolment.enrolled_by)
        delete_enrolments(person.enrolments.active().filter(side=side))
        jobs.finish(enrolment, is_active=True, file_names={})
        publish_to_index(enrolment, templates)
        record_contact(person)
        details = {"replaced": True} if is_replacement else {}
        trail.record(enrolment.actor, Action.ENROLLED, person, side=side, **details)


def _replaces_another_wrist(
    enrolment: Enrolment, templates: list[Template], engine: Engine
) -> bool:
    """Compare a new enrolment with the person's present ones.

    It refuses the wrist of their other side, and another wrist on this side unless that is meant.
    """
    is_same = {
        present.side: _is_same_wrist(present, templates, engine)
        for present in enrolment.person.enrolments.active()
    }
    is_replacement = not is_same.pop(enrolment.side, True)
    if other := next((side for side in is_same if is_same[side]), None):
        message = f"This wrist is enrolled as their {other} one. Ask for the other arm."
        raise Refusal(_OTHER_SIDE, SiteRecord.current().name_scanned_part(message))
    if is_replacement and not enrolment.may_replace:
        message = (
            f"This does not match the {enrolment.side} wrist that they are enrolled with. "
            "Make sure that this is the right person. To replace it, which alerts an admin, "
        )
        how = "send replace=true." if enrolment.file_names else "confirm below."
        raise Refusal(ANOTHER_WRIST, SiteRecord.current().name_scanned_part(message + how))
    return is_replacement


def _is_same_wrist(present: Enrolment, templates: list[Template], engine: Engine) -> bool:
    try:
        enrolled = [template_of(sample) for sample in present.samples.all()]
    except (PoorFrameError, VaultError):
        # An enrolment that cannot be read must still be replaceable.
        return False
    return bool(enrolled) and any(
        engine.compare(each, enrolled) >= engine.threshold for each in templates
    )


@write_transaction()
def reject(enrolment: Enrolment, reason: str, advice: str) -> None:
    if not jobs.finish(enrolment, reason=reason, advice=advice, file_names={}):
        return
    if reason == ANOTHER_WRIST and not enrolment.file_names:
        # The operator is asked, and need not capture again.
        enrolment.samples.update(enrolment=None)
    else:
        enrolment.samples.all().delete()


@write_transaction()
def remove_enrolment(*, person: Person, side: str, actor: trail.AuditActor) -> None:
    delete_enrolments(person.enrolments.active().filter(side=side))
    trail.record(actor, Action.ENROLMENT_REMOVED, person, side=side)
    transaction.on_commit(truncate_write_ahead_log, robust=True)


@write_transaction()
def dismiss_alert(*, alert: Duplicate | Replacement, actor: Actor) -> None:
    trail.record(actor, Action.DUPLICATE_DISMISSED, alert.person)
    alert.delete()


def _usable_template(sample: Sample, name: str) -> Template:
    try:
        return template_of(sample)
    except PoorFrameError as error:
        advice = SiteRecord.current().name_scanned_part(str(error))
        raise Refusal(error.flaw, f"{name}: {advice}") from error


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
    report_incident(IncidentKind.DUPLICATE_STOPPED, actor_name=enrolment.enrolled_by)
    message = "This wrist is already enrolled under someone else. An admin has been told."
    reject(enrolment, _DUPLICATE, SiteRecord.current().name_scanned_part(message))
