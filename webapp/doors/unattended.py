"""Identify whoever comes to a station that has no operator, and unlock on a match."""

import logging
import time
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from webapp.attempts.models import RECOGNISED, Attempt, Decision
from webapp.attempts.services import prepare_attempt, submit_attempt
from webapp.core import jobs
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord
from webapp.core.outages import as_refusal
from webapp.doors import kiosk, unlocking
from webapp.doors.credentials import PendingCredential
from webapp.people.cards import holder_of
from webapp.people.models import Person
from webapp.stations import messaging
from webapp.stations.captures import SKIN_UNMEASURED, capture_frame
from webapp.stations.models import Station

logger = logging.getLogger(__name__)

_TRY_AGAIN = "Take your arm away, and try again."
_KEEP_TRYING = "Move it a little, and hold it still."
_SECONDS_BETWEEN_TRIES = 0.3
# After this it is a bag or a coat, or someone who needs help.
_LONGEST_STAY_SECONDS = 20


@dataclass
class Stay:
    """One wrist's time in front of a door, from its coming to its leaving."""

    began: float = field(default_factory=time.monotonic)
    tries: int = 0
    misses: int = 0
    is_recognised: bool = False

    def pause_before_next_try(self, decision: str) -> float | None:
        """None if the wrist must leave first. The pause after a miss doubles each time."""
        pause: float = _SECONDS_BETWEEN_TRIES
        if decision == Decision.NO_MATCH:
            pause *= 2 ** (self.misses - 1)
        is_over = time.monotonic() + pause > self.began + _LONGEST_STAY_SECONDS
        return None if decision in RECOGNISED or is_over else pause


def handle_arrival(*, station_id: UUID, stay: Stay, pending: PendingCredential) -> None:
    """Try the wrist once, and tell the bridge whether to present it again."""
    try:
        _identify_and_show_result(station_id, stay, pending)
    except Exception as error:
        if not (refusal := as_refusal(error)):
            raise
        logger.warning("Station %s: %s", station_id, refusal.message)


def _identify_and_show_result(station_id: UUID, stay: Stay, pending: PendingCredential) -> None:
    station = Station.objects.filter(pk=station_id).first()
    if station is None or not station.works_unattended or stay.is_recognised:
        return
    # The wrist that missed has left, and this one may be the next person's.
    if pending.has_missed and not stay.tries:
        pending.clear()
    claimed, pin_digest = holder_of(pending.current.card), pending.current.pin_digest
    if not station.needs_second_factor:
        pin_digest = b""
    elif not (claimed or pin_digest):
        # Nothing is captured, so that nobody can try a print to learn whether it would match.
        kiosk.show_result(station, kiosk.CREDENTIAL_FIRST)
        return
    # On a further try, the advice stays up.
    if not stay.tries:
        messaging.from_thread(messaging.show_on_kiosks(station, "working"))
    stay.tries += 1
    try:
        decision, shown, advice = _identify_and_unlock(station, stay, claimed, pin_digest)
        again_in = stay.pause_before_next_try(decision)
    except Exception as error:
        refusal = as_refusal(error)
        logger.warning("Station %s: %s", station.pk, error, exc_info=not refusal)
        # A scene that failed the light check or the skin check gets no further try.
        decision, shown, advice, again_in = Decision.RETRY, Decision.RETRY, "", None
        if refusal and refusal.code == SKIN_UNMEASURED:
            advice = SiteRecord.current().name_scanned_part(refusal.message)
            again_in = stay.pause_before_next_try(decision)
        elif refusal and refusal.code == "throttled":
            advice = refusal.message
    pending.has_missed = bool(stay.misses)
    if stay.is_recognised:
        pending.clear()
    # A bridge of 0.1.0 reports no release, and never presents a wrist again.
    if not station.reported.get("release"):
        again_in = None
    if decision not in RECOGNISED:
        advice = f"{advice} {_TRY_AGAIN}".strip() if again_in is None else advice or _KEEP_TRYING
    kiosk.show_result(station, shown, advice, again_in)


def _identify_and_unlock(
    station: Station, stay: Stay, claimed: Person | None, pin_digest: bytes
) -> tuple[str, str, str]:
    """Capture, identify or else verify the holder of a card, and unlock on a match.

    It returns the decision, the kiosk's state, and advice.
    """
    attempt = prepare_attempt(claimed=claimed, station=station, actor=station)
    attempt.try_number = stay.misses + 1
    attempt.second_factor = Attempt.SecondFactor.CARD if claimed else ""
    submit_attempt(attempt=attempt, file=capture_frame(station=station), pin_digest=pin_digest)
    is_decided = jobs.wait(attempt)
    waited = abs(timezone.now() - attempt.created_at).total_seconds()
    if not is_decided or waited > settings.UNLOCK_WITHIN_SECONDS:
        raise Refusal("late", "The decision came too late to open the door.")
    stay.misses += attempt.score is not None and attempt.decision not in RECOGNISED
    stay.is_recognised = attempt.decision in RECOGNISED
    if attempt.decision == Decision.DENIED:
        return attempt.decision, kiosk.state_of_denial(attempt.reason), ""
    if attempt.decision != Decision.MATCH:
        advice = attempt.advice if attempt.decision == Decision.RETRY else ""
        return attempt.decision, attempt.decision, advice
    order = unlocking.unlock_on_match(station=station, attempt=attempt)
    return attempt.decision, kiosk.state_of_order(order), ""
