"""Decide an attempt."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import transaction
from django.utils import timezone

from webapp.access.rule import why_denied
from webapp.attempts import throttle
from webapp.attempts.models import Attempt, Decision, Probe
from webapp.core import jobs
from webapp.core.database import write_transaction
from webapp.core.engine import scoring_engine
from webapp.core.errors import Refusal
from webapp.core.images import decrypt_frame
from webapp.core.waiting import announce
from webapp.enrolments.search import (
    Candidate,
    SearchResult,
    compare_with,
    enrolled_samples,
    index,
    rebuilding_refusal,
)
from webapp.people.models import Person
from webapp.people.services import record_contact

logger = logging.getLogger(__name__)

_CANDIDATES_KEPT = 5
# Called in the transaction that stores a decision, so that the layers above miss none.
_OnDecided = Callable[[Attempt], None]


def decide(attempt: Attempt, *, on_decided: _OnDecided) -> None:
    """Compare an attempt's frame, apply the access rule, and store the decision."""
    waited, started = _milliseconds_since_start(attempt), time.perf_counter()
    try:
        stored = Probe.objects.get(pk=attempt.pk)
    except Probe.DoesNotExist:
        raise Refusal("erased", "The frame was erased before it could be compared.") from None
    engine = scoring_engine()
    probe = engine.extract(decrypt_frame(stored))
    extracted = time.perf_counter()
    if attempt.kind == Attempt.Kind.IDENTIFY:
        found = index.search(engine, probe)
    else:
        samples = enrolled_samples().filter(person=attempt.person_id) if attempt.person_id else []
        found = SearchResult(compare_with(engine, probe, samples), searched=1)
    threshold = engine.search_threshold(found.searched) + _allowance_for(attempt.try_number)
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
    with write_transaction():
        best, person = _best_still_enrolled(found.candidates)
        if best:
            results |= {"score": best.score, "reference": best.sample}
        if best and person and best.score >= threshold:
            results |= {"decision": Decision.MATCH, "person": person}
            if denial := why_denied(person=person, station=attempt.station, at=timezone.now()):
                results.update(decision=Decision.DENIED, reason=denial.value, advice=denial.label)
            record_contact(person)
        elif not found.is_complete:
            raise rebuilding_refusal()
        _finish(attempt, on_decided, **results)


def ask_to_retry(attempt: Attempt, reason: str, advice: str, *, on_decided: _OnDecided) -> None:
    with write_transaction():
        _finish(attempt, on_decided, decision=Decision.RETRY, reason=reason, advice=advice)


def _allowance_for(try_number: int | None) -> float:
    """The further evidence that one of a run of tries needs.

    Try n gets 1 / (n (n + 1)) of the allowed chance of a false match. However many there are,
    together they stay within the chance that a single try would have had.
    """
    return math.log10(try_number * (try_number + 1)) if try_number else 0


def _best_still_enrolled(candidates: list[Candidate]) -> tuple[Candidate | None, Person | None]:
    """Find the best candidate whose enrolment still counts, and its person.

    Someone who was erased while the engine ran must not be let in.
    """
    for each in candidates:
        with suppress(Person.DoesNotExist):
            return each, Person.objects.get(
                enrolments=each.sample.enrolment_id, enrolments__is_active=True
            )
    return None, None


def _finish(attempt: Attempt, on_decided: _OnDecided, decision: str, **results: object) -> None:
    milliseconds = _milliseconds_since_start(attempt)
    if not jobs.finish(attempt, decision=decision, milliseconds=milliseconds, **results):
        return
    throttle.record_decision(attempt, decision)
    on_decided(attempt)
    logger.info("decided", extra={"attempt": attempt.pk, "decision": decision})
    if claimed := attempt.person_id:
        # Further verifies of this person may be waiting to see how this one went.
        transaction.on_commit(lambda: announce(claimed))


def _milliseconds_since_start(attempt: Attempt) -> int:
    return min(
        2**31 - 1, max(0, round(1000 * (timezone.now() - attempt.created_at).total_seconds()))
    )
