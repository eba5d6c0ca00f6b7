"""Slow down someone who keeps trying. The verify limit follows NIST SP 800-63B."""

import logging
import time
from datetime import timedelta
from http import HTTPStatus

from django.utils import timezone

from webapp.attempts.models import RECOGNISED, Attempt, Decision, MissStreak
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core import idempotency
from webapp.core.database import release_connection, write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import row_reference
from webapp.people import pins
from webapp.people.models import Person

logger = logging.getLogger(__name__)

MISSES_ALLOWED = 5
MISSES_EXPIRE_AFTER = timedelta(minutes=15)
BETWEEN_VERIFIES = timedelta(seconds=30)
# Short, because the next person at a door is not the one who failed.
BETWEEN_IDENTIFIES = timedelta(seconds=2)
_MOST_IDENTIFIES_WAITING = 3


def may_start_verify(person: Person, undecided: int) -> bool:
    """Whether a verify of this person may start now. Call it in a transaction.

    False means that undecided verifies could still use up the allowed misses. It raises once they
    are used up.
    """
    streak = _streak_of(row_reference(person))
    if streak is None or streak.misses < MISSES_ALLOWED:
        return (streak.misses if streak else 0) + undecided < MISSES_ALLOWED
    waited = max(timedelta(), timezone.now() - streak.last_at)
    if (wait := (BETWEEN_VERIFIES - waited).total_seconds()) > 0:
        message = f"There were too many misses in a row. Try again in {wait + 0.5:.0f} seconds."
        raise Refusal("throttled", message, HTTPStatus.TOO_MANY_REQUESTS, wait)
    MissStreak.objects.filter(pk=streak.pk).update(last_at=timezone.now())
    return True


def delay_identify(attempt: Attempt) -> None:
    if not _has_too_many_misses(subject := _subject(attempt)):
        return
    slowed = MissStreak.objects.filter(pk=subject)
    with write_transaction():
        now, streak = timezone.now(), _streak_of(subject)
        turn = max(now, streak.last_at if streak else now) + BETWEEN_IDENTIFIES
        if turn - now > _MOST_IDENTIFIES_WAITING * BETWEEN_IDENTIFIES:
            message = "There were too many misses in a row. Send one identify at a time."
            raise Refusal("throttled", message, HTTPStatus.TOO_MANY_REQUESTS, (turn - now).seconds)
        slowed.update(last_at=turn)
    release_connection()
    time.sleep((turn - now).total_seconds())


def record_decision(attempt: Attempt, decision: str) -> None:
    """Count a miss, or end the streak. Call it in the transaction that decides."""
    subject = _subject(attempt)
    if decision in RECOGNISED:
        MissStreak.objects.filter(pk=subject).delete()
    # A door's further tries of one wrist are paid for by a stricter threshold.
    elif decision == Decision.NO_MATCH and (attempt.try_number or 1) == 1:
        streak = _streak_of(subject) or MissStreak(subject, 0, timezone.now())
        streak.misses, streak.last_at = streak.misses + 1, max(streak.last_at, timezone.now())
        streak.save()
        if streak.misses == MISSES_ALLOWED and attempt.kind == Attempt.Kind.IDENTIFY:
            logger.warning("Slowing %s down after a run of failed identifies.", subject)
            trail.record(trail.SYSTEM, Action.IDENTIFY_SLOWED, subject)


def is_throttled(person: Person) -> bool:
    return _has_too_many_misses(row_reference(person))


@write_transaction()
def reset(*, person: Person, actor: trail.AuditActor) -> None:
    MissStreak.objects.filter(pk=row_reference(person)).delete()
    pins.forgive_misses(person)
    idempotency.record_effect(person)
    trail.record(actor, Action.TRIES_RESET, person)


def _has_too_many_misses(subject: str) -> bool:
    streak = _streak_of(subject)
    return streak is not None and streak.misses >= MISSES_ALLOWED


def _streak_of(subject: str) -> MissStreak | None:
    for streak in MissStreak.objects.filter(pk=subject):
        now = timezone.now()
        # The clock has been set back. The misses still count, and the wait is over.
        if streak.last_at - now > _MOST_IDENTIFIES_WAITING * BETWEEN_IDENTIFIES:
            streak.last_at = now - BETWEEN_VERIFIES
        if now - streak.last_at < MISSES_EXPIRE_AFTER:
            return streak
    return None


def _subject(attempt: Attempt) -> str:
    if attempt.kind == Attempt.Kind.VERIFY:
        return row_reference(Person(pk=attempt.person_id))
    return row_reference(attempt.station or attempt.actor)
