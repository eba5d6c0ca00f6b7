"""Ask a station for a frame. A frame counts only as the answer to such a request, and only once."""

from http import HTTPStatus

from devicebridge import protocol
from webapp.core import vault
from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.waiting import announce, wait_until
from webapp.stations import messaging
from webapp.stations.models import Capture, Station, StationEvent


def capture_frame(*, station: Station, bank: int = 0) -> bytes:
    """Ask a station for a frame, wait for it, and return its image file."""
    if not station.is_online:
        raise _unavailable("station_offline", f"{station} is offline. Check its power and network.")
    capture = Capture.objects.create(station=station)
    row = Capture.objects.filter(pk=capture.pk)
    try:
        messaging.from_thread(messaging.command(station, protocol.Capture(capture.pk, bank)))
        if not wait_until(capture.pk, row.filter(is_answered=True).exists):
            raise _unavailable("station_silent", f"{station} did not answer. Try again.")
        capture.refresh_from_db()
    finally:
        row.delete()
    if not capture.sealed_frame:
        raise _unavailable("capture_failed", capture.failure)
    return vault.unseal(capture.sealed_frame, f"capture {capture.pk}")


def store_answer(*, station: Station, answer: protocol.Captured | protocol.CaptureFailed) -> None:
    awaited = Capture.objects.filter(pk=answer.id, station=station, is_answered=False)
    if isinstance(answer, protocol.Captured):
        awaited.update(
            is_answered=True, sealed_frame=vault.seal(answer.png, f"capture {answer.id}")
        )
    else:
        with write_transaction():
            if awaited.update(is_answered=True, failure=answer.reason) and answer.ignored_leds:
                station.events.create(kind=StationEvent.Kind.REFUSED_CAPTURE, reason=answer.reason)
    announce(answer.id)


def _unavailable(code: str, message: str) -> Refusal:
    return Refusal(code, message, HTTPStatus.SERVICE_UNAVAILABLE)
