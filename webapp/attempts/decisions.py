"""Decide an attempt."""

import logging
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from ml.errors import Flaw
from webapp.access.rule import Denial, why_denied
from webapp.accounts.models import actor_of
from webapp.attempts import frames, throttle, windows
from webapp.attempts.models import RECOGNISED, Attempt, Decision, Probe
from webapp.core import jobs
from webapp.core.database import write_transaction
from webapp.core.engine import scoring_engine
from webapp.core.errors import Refusal
from webapp.core.images import decrypt_frame
from webapp.core.waiting import announce
from webapp.enrolments.search import (
    Candidate,
    SearchResult,
    index,
    rebuilding_refusal,
    search_person,
)
from webapp.people.models import Person
from webapp.people.pins import PinDenial, check_pin
from webapp.people.search import people_of
from webapp.people.services import record_contact

logger = logging.getLogger(__name__)

_CANDIDATES_KEPT = 5
_MOST_SEARCHES = 3
_UNOPENED = "A stored template could not be used, so this is not a miss. Call an admin."
_ONLY_SOME_GROUPS = "It matches nobody in the groups that were searched."
_ENROLLED = (
    Person.objects.filter(enrolments__is_active=True)
    .annotate(enrolment_id=F("enrolments"))
    .order_by()
)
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
    recent = partial(windows.recent_templates, attempt.station_id)
    among = _people_allowed_to(attempt) if attempt.kind == Attempt.Kind.IDENTIFY else None
    for _ in range(_MOST_SEARCHES):
        if attempt.kind == Attempt.Kind.IDENTIFY:
            found = index.search(engine, probe, recent, among)
        else:
            found = search_person(engine, probe, attempt.person_id, recent)
        timings = {
            "waiting": waited,
            "extracting": round(1000 * (extracted - started)),
            "comparing": round(1000 * (time.perf_counter() - extracted)),
        }
        threshold = engine.search_threshold(found.searched) + _allowance_for(attempt.try_number)
        with write_transaction():
            if results := _judge(attempt, stored, found, threshold):
                results |= {"model_version": probe.model_version, "timings": timings}
                if among is not None and results["decision"] == Decision.NO_MATCH:
                    results["advice"] = _ONLY_SOME_GROUPS
                _finish(attempt, on_decided, **results)
                return
    raise Refusal("fault", "The enrolments kept changing during the search. Try again.")


def ask_to_retry(attempt: Attempt, reason: str, advice: str, *, on_decided: _OnDecided) -> None:
    with write_transaction():
        if reason in tuple(Flaw):
            frames.mark_as_poor(attempt.pk)
        _finish(attempt, on_decided, decision=Decision.RETRY, reason=reason, advice=advice)


def _judge(
    attempt: Attempt, stored: Probe, found: SearchResult, threshold: float
) -> dict[str, Any] | None:
    """Turn a search into the attempt's results. Call it in the transaction that stores them.

    None if it missed while an enrolment went: one that has replaced it may well match.
    """
    standing = _still_enrolled(found.candidates)
    results: dict[str, Any] = {
        "decision": Decision.NO_MATCH,
        "threshold": threshold,
        "searched": found.searched,
        "candidates": [
            {"person": str(person.pk), "score": each.score}
            for each, person in standing[:_CANDIDATES_KEPT]
        ],
    }
    if standing:
        best, person = standing[0]
        results |= {"score": best.score, "reference": best.sample}
        if best.score >= threshold:
            results |= {"decision": Decision.MATCH, "person": person}
            if denial := _denial_of(person, attempt, stored):
                results.update(decision=Decision.DENIED, reason=denial.value, advice=denial.label)
            record_contact(person)
            return results
    if found.is_faulty:
        return results | {"decision": Decision.RETRY, "reason": "fault", "advice": _UNOPENED}
    if found.is_outdated or len(standing) < len(found.candidates):
        return None
    if not found.is_complete:
        raise rebuilding_refusal()
    return results


def _denial_of(person: Person, attempt: Attempt, stored: Probe) -> Denial | PinDenial | None:
    denial = why_denied(person=person, station=attempt.station, at=timezone.now())
    if denial or attempt.second_factor != Attempt.SecondFactor.PIN:
        return denial
    return check_pin(person, stored.unseal("pin_digest"))


def _allowance_for(try_number: int | None) -> float:
    """The further evidence that one of a run of tries needs.

    Try n gets 1 / (n (n + 1)) of the allowed chance of a false match. However many there are,
    together they stay within the chance that a single try would have had.
    """
    return math.log10(try_number * (try_number + 1)) if try_number else 0


def _people_allowed_to(attempt: Attempt) -> QuerySet[Person] | None:
    """The people whom the caller may know of, or None for everybody.

    Nobody else is compared, so that to this caller they are like any stranger.
    """
    actor = actor_of(attempt.actor)
    return people_of(actor) if actor and actor.has_group_limit else None


def _still_enrolled(candidates: list[Candidate]) -> list[tuple[Candidate, Person]]:
    """Keep the candidates whose enrolment still counts, each with its person.

    Someone who was erased while the engine ran must be neither let in nor named.
    """
    ids = [each.sample.enrolment_id for each in candidates]
    people = {person.enrolment_id: person for person in _ENROLLED.filter(enrolment_id__in=ids)}
    return [(each, people[key]) for each, key in zip(candidates, ids, strict=True) if key in people]


def _finish(attempt: Attempt, on_decided: _OnDecided, decision: str, **results: object) -> None:
    results |= {"decision": decision, "milliseconds": _milliseconds_since_start(attempt)}
    if not jobs.finish(attempt, **results):
        return
    # Only a recognised person is known not to have been erased from the row meanwhile.
    if decision in RECOGNISED:
        jobs.pass_on_results(attempt, **results)
    else:
        frames.drop_if_overtaken_by_erasure(attempt)
    if attempt.second_factor == Attempt.SecondFactor.PIN:
        Probe.objects.filter(pk=attempt.pk).update(pin_digest=b"")
    # A fault must not give an impostor free tries at the templates that did open.
    has_missed = decision == Decision.RETRY and "score" in results
    throttle.record_decision(attempt, Decision.NO_MATCH if has_missed else decision)
    on_decided(attempt)
    logger.info("decided", extra={"attempt": attempt.pk, "decision": decision})
    if claimed := attempt.person_id:
        # Further verifies of this person may be waiting to see how this one went.
        transaction.on_commit(lambda: announce(claimed))


def _milliseconds_since_start(attempt: Attempt) -> int:
    return min(
        2**31 - 1, max(0, round(1000 * (timezone.now() - attempt.created_at).total_seconds()))
    )
