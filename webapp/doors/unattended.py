"""Identify whoever comes to a station that has no operator, and unlock on a match."""

import logging
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from devicebridge import protocol
from webapp.attempts.models import Decision
from webapp.attempts.services import prepare_attempt, submit_attempt
from webapp.core import jobs
from webapp.core.errors import Refusal
from webapp.core.outages import as_refusal
from webapp.doors import unlocking
from webapp.stations import messaging
from webapp.stations.captures import capture_frame
from webapp.stations.models import Station

logger = logging.getLogger(__name__)

_TRY_AGAIN = "Take your arm away, and try again."


def handle_arrival(*, station_id: UUID) -> None:
    try:
        _identify_and_show_result(station_id)
    except Exception as error:
        if not (refusal := as_refusal(error)):
            raise
        logger.warning("Station %s: %s", station_id, refusal.message)


def _identify_and_show_result(station_id: UUID) -> None:
    station = Station.objects.filter(pk=station_id, is_unattended=True).first()
    if station is None:
        return
    messaging.from_thread(messaging.show_on_kiosks(station, "working"))
    try:
        decision, advice = _identify_and_unlock(station)
    except Exception as error:
        logger.warning("Station %s: %s", station.pk, error, exc_info=not as_refusal(error))
        decision, advice = Decision.RETRY, _TRY_AGAIN
    messaging.from_thread(messaging.command(station, protocol.Signal(decision == Decision.MATCH)))
    messaging.from_thread(messaging.show_on_kiosks(station, str(decision), advice))


def _identify_and_unlock(station: Station) -> tuple[str, str]:
    """Capture, identify, and unlock on a match.

    It returns the decision and what the person may be told: advice, but never why they are denied.
    """
    attempt = prepare_attempt(claimed=None, station=station, actor=station)
    submit_attempt(attempt=attempt, file=capture_frame(station=station))
    is_decided = jobs.wait(attempt)
    waited = (timezone.now() - attempt.created_at).total_seconds()
    if not is_decided or waited > settings.UNLOCK_WITHIN_SECONDS:
        raise Refusal("late", "The decision came too late to open the door.")
    if attempt.decision == Decision.MATCH:
        unlocking.unlock_on_match(station=station, attempt=attempt)
    return attempt.decision, attempt.advice if attempt.decision == Decision.RETRY else ""
