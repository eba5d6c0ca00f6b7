"""Verify and identify."""

from http import HTTPStatus

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from webapp.accounts.models import Actor
from webapp.accounts.roles import Right
from webapp.core.errors import Refusal
from webapp.matching import jobs
from webapp.matching.engine import engine
from webapp.matching.frames import admit, frame_of
from webapp.matching.models import Attempt, Decision, Enrolment, Probe, Sample
from webapp.matching.samples import require_present
from webapp.matching.search import Candidate, compare_with, index
from webapp.people.models import Person
from webapp.stations.captures import capture_frame
from webapp.stations.models import Station

_DENIALS = {
    "suspended": "They are suspended.",
    "out_of_date": "Their access is not valid today.",
    "not_allowed": "They are in no group that this station allows.",
}


def start_attempt(
    *, source: bytes | Station, claimed: Person | None, actor: Actor | Station
) -> Attempt:
    """Verify the `claimed` person, or identify if there is none, from a file or a capture."""
    if claimed and not claimed.enrolments.active().exists():
        raise Refusal("not_enrolled", "This person has no enrolled wrist.", HTTPStatus.CONFLICT)
    png = admit(capture_frame(station=source) if isinstance(source, Station) else source)
    attempt = Attempt(
        kind=Attempt.Kind.VERIFY if claimed else Attempt.Kind.IDENTIFY,
        person=claimed,
        station=source if isinstance(source, Station) else None,
        actor=actor.reference,
        actor_name=str(actor),
    )
    probe = Probe(attempt=attempt)
    probe.seal("image", png)
    with transaction.atomic():
        if claimed:
            require_present(claimed)
        attempt.save()
        probe.save(force_insert=True)
        jobs.queue(attempt)
    return attempt


def attempts_seen_by(actor: Actor) -> QuerySet[Attempt]:
    """Those who may not review the log still get the outcome of their own attempts."""
    attempts = Attempt.objects.select_related("person", "station")
    return attempts if Right.REVIEW in actor.rights else attempts.filter(actor=actor.reference)


def may_see_reference(actor: Actor, attempt: Attempt) -> bool:
    """After a miss, the reference would show an impostor what to aim for."""
    return Right.REVIEW in actor.rights or attempt.recognised is not None


def decide(attempt: Attempt) -> None:
    stored = Probe.objects.filter(attempt=attempt).first()
    if stored is None:
        raise Refusal("erased", "The frame was erased before it could be compared.")
    probe = engine().extract(frame_of(stored))
    if attempt.kind == Attempt.Kind.IDENTIFY:
        candidates, threshold = index.search(probe)
    else:
        claimed = Enrolment.objects.active().filter(person=attempt.person_id)
        candidates = compare_with(probe, claimed.values_list("pk", flat=True))
        threshold = engine().threshold
    with transaction.atomic():
        # Someone who was erased while the engine ran must not be let in.
        best = next((each for each in candidates if _is_still_enrolled(each)), None)
        results: dict[str, object] = {"threshold": threshold, "decision": Decision.NO_MATCH}
        if best:
            results |= {"score": best.score, "reference": best.sample}
            if best.score >= threshold:
                results |= {"decision": Decision.MATCH, "person": best.sample.person_id}
                if denial := _denial(best.sample.person, attempt.station):
                    results |= {
                        "decision": Decision.DENIED,
                        "reason": denial,
                        "advice": _DENIALS[denial],
                    }
        _finish(attempt, model_version=probe.model_version, **results)


def ask_to_retry(attempt: Attempt, reason: str, advice: str) -> None:
    _finish(attempt, decision=Decision.RETRY, reason=reason, advice=advice)


def _denial(person: Person, station: Station | None) -> str | None:
    if person.is_suspended:
        return "suspended"
    if not person.is_in_date:
        return "out_of_date"
    # A door with no groups lets nobody in. An operator's desk with none is open to all.
    if station and (station.is_unattended or station.allowed_groups.exists()):
        return None if station.allowed_groups.filter(people=person).exists() else "not_allowed"
    return None


def _is_still_enrolled(candidate: Candidate) -> bool:
    return Sample.objects.filter(pk=candidate.sample.pk, enrolment__is_active=True).exists()


def _finish(attempt: Attempt, **results: object) -> None:
    elapsed = max(0.0, (timezone.now() - attempt.created_at).total_seconds())
    jobs.finish(attempt, milliseconds=round(1000 * elapsed), **results)
