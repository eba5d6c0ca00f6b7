"""Ask a station for a frame. A frame counts only as the answer to such a request, and only once."""

from http import HTTPStatus

from devicebridge import protocol
from webapp.core import vault
from webapp.core.database import write_transaction
from webapp.core.engine import engine
from webapp.core.errors import Refusal
from webapp.core.images import decode_frame
from webapp.core.waiting import announce, wait_until
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.stations import messaging
from webapp.stations.models import Capture, Station, StationEvent

SKIN_UNMEASURED = "skin_unmeasured"


def capture_frame(*, station: Station) -> bytes:
    """Capture at a station, apply its skin check if that is on, and return the image file."""
    if not (check := station.skin_check):
        return request_capture(station=station).png
    if station.is_online and station.lacks_skin_banks:
        message = f"{station} cannot do its skin check. An admin can see why on its page."
        raise _refused(station, "no_skin_check", message)
    captured = request_capture(station=station, skin_banks=(check.other_bank,))
    ratio = captured.skin.get(check.other_bank) if captured.bank == check.bank else None
    if ratio is None:
        # A frame that could not have matched is no attack, and the engine has better advice.
        if flaw := engine().survey(decode_frame(captured.png)).flaw:
            raise Refusal(SKIN_UNMEASURED, flaw.advice)
        message = "The skin could not be checked. Hold it still in the middle, out of daylight."
        raise _refused(station, SKIN_UNMEASURED, message)
    if not check.low <= ratio <= check.high:
        message = "The picture did not change with the light as living skin does."
        measured = f" It gave {ratio:.2f}, and skin gives {check.low:.2f} to {check.high:.2f}."
        raise _refused(station, "not_skin", message, measured)
    return captured.png


def request_capture(
    *, station: Station, bank: int = 0, skin_banks: tuple[int, ...] = ()
) -> protocol.Captured:
    """Ask a station for a frame, and wait for it. No decision may rest on this alone."""
    if not station.is_online:
        raise _unavailable("station_offline", station.why_offline)
    capture = Capture.objects.create(station=station)
    row = Capture.objects.filter(pk=capture.pk)
    try:
        order = protocol.Capture(capture.pk, bank, skin_banks)
        messaging.from_thread(messaging.command(station, order))
        if not wait_until(capture.pk, row.filter(is_answered=True).exists):
            raise _unavailable("station_silent", f"{station} did not answer. Try again.")
        capture.refresh_from_db()
    finally:
        row.delete()
    if not capture.sealed_frame:
        raise _unavailable("capture_failed", capture.failure)
    answer = protocol.decode_report(vault.unseal(capture.sealed_frame, f"capture {capture.pk}"))
    assert isinstance(answer, protocol.Captured)
    return answer


def store_answer(*, station: Station, answer: protocol.Captured | protocol.CaptureFailed) -> None:
    awaited = Capture.objects.filter(pk=answer.id, station=station, is_answered=False)
    if isinstance(answer, protocol.Captured):
        sealed = vault.seal(protocol.encode(answer), f"capture {answer.id}")
        awaited.update(is_answered=True, sealed_frame=sealed)
    else:
        with write_transaction():
            if awaited.update(is_answered=True, failure=answer.reason) and answer.ignored_leds:
                _record_refusal(station, answer.reason)
    announce(answer.id)


@write_transaction()
def _record_refusal(station: Station, reason: str) -> None:
    station.events.create(kind=StationEvent.Kind.REFUSED_CAPTURE, reason=reason)
    report_incident(IncidentKind.CAPTURE_REFUSED, station.pk)


def _refused(station: Station, code: str, message: str, for_the_log: str = "") -> Refusal:
    _record_refusal(station, message + for_the_log)
    return _unavailable(code, message)


def _unavailable(code: str, message: str) -> Refusal:
    return Refusal(code, message, HTTPStatus.SERVICE_UNAVAILABLE)
