"""Decide an attempt."""

import logging
import time
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.utils import timezone

from webapp.core import jobs
from webapp.core.database import writing
from webapp.core.errors import Refusal
from webapp.core.waiting import announce
from webapp.matching import throttle
from webapp.matching.engine import scoring_engine
from webapp.matching.frames import frame_of
from webapp.matching.models import Attempt, Decision, Probe
from webapp.matching.retention import note_contact
from webapp.matching.search import (
    Candidate,
    Found,
    compare_with,
    enrolled_samples,
    index,
    rebuilding,
)
from webapp.people.models import Person
from webapp.stations.models import Station
from webapp.webhooks.delivery import queue_deliveries

logger = logging.getLogger(__name__)

_CANDIDATES_KEPT = 5
_DENIALS = {
    "suspended": "They are suspended.",
    "out_of_date": "Their access is not valid today.",
    "not_allowed": "They are in no group that this station allows.",
}


def decide(attempt: Attempt) -> None:
    waited, started = _milliseconds_since_start(attempt), time.perf_counter()
    try:
        stored = Probe.objects.get(pk=attempt.pk)
    except Probe.DoesNotExist:
        raise Refusal("erased", "The frame was erased before it could be compared.") from None
    engine = scoring_engine()
    probe = engine.extract(frame_of(stored))
    extracted = time.perf_counter()
    if attempt.kind == Attempt.Kind.IDENTIFY:
        found = index.search(engine, probe)
    else:
        samples = enrolled_samples().filter(person=attempt.person_id) if attempt.person_id else []
        found = Found(compare_with(engine, probe, samples), searched=1)
    threshold = engine.search_threshold(found.searched)
    results: dict[str, Any] = {
        "decision": Decision.NO_MATCH,
        "threshold": threshold,
        "searched": found.searched,
        "model_version": probe.model_version,
        "candidates": [
            {"person": str(each.sample.person_id), "score": each.score}
            for each in found.candidates[:_CANDIDATES_KEPT]
        ],
        "timings": {
            "waiting": waited,
            "extracting": round(1000 * (extracted - started)),
            "comparing": round(1000 * (time.perf_counter() - extracted)),
        },
    }
    with writing():
        best, person = _best_still_enrolled(found.candidates)
        if best:
            results |= {"score": best.score, "reference": best.sample}
        if best and person and best.score >= threshold:
            results |= {"decision": Decision.MATCH, "person": person}
            if denial := _denial(person, attempt.station):
                results.update(decision=Decision.DENIED, reason=denial, advice=_DENIALS[denial])
            note_contact(person)
        elif not found.is_complete:
            raise rebuilding()
        _finish(attempt, **results)


def ask_to_retry(attempt: Attempt, reason: str, advice: str) -> None:
    with writing():
        _finish(attempt, decision=Decision.RETRY, reason=reason, advice=advice)


def _best_still_enrolled(candidates: list[Candidate]) -> tuple[Candidate | None, Person | None]:
    """Someone who was erased while the engine ran must not be let in."""
    for each in candidates:
        with suppress(Person.DoesNotExist):
            return each, Person.objects.get(
                enrolments=each.sample.enrolment_id, enrolments__is_active=True
            )
    return None, None


def _denial(person: Person, station: Station | None) -> str | None:
    if person.is_suspended:
        return "suspended"
    if not person.is_in_date:
        return "out_of_date"
    # A door with no groups lets nobody in. An operator's desk with none is open to all.
    if station and (station.is_unattended or station.allowed_groups.exists()):
        return None if station.allowed_groups.filter(people=person).exists() else "not_allowed"
    return None


def _finish(attempt: Attempt, decision: str, **results: object) -> None:
    milliseconds = _milliseconds_since_start(attempt)
    if not jobs.finish(attempt, decision=decision, milliseconds=milliseconds, **results):
        return
    throttle.count(attempt, decision)
    queue_deliveries(attempt)
    logger.info("decided", extra={"attempt": attempt.pk, "decision": decision})
    if claimed := attempt.person_id:
        # Further verifies of this person may be waiting to see how this one went.
        transaction.on_commit(lambda: announce(claimed))


def _milliseconds_since_start(attempt: Attempt) -> int:
    return min(
        2**31 - 1, max(0, round(1000 * (timezone.now() - attempt.created_at).total_seconds()))
    )
