"""Take a card or a PIN at an unattended door.

Either one waits a little for the wrist. Both together let in someone who is exempt from the wrist.
"""

import logging
import time
from dataclasses import dataclass, field
from uuid import UUID

from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from devicebridge import protocol
from webapp.access.rule import why_denied
from webapp.attempts.models import Decision
from webapp.core.database import write_transaction
from webapp.core.outages import as_refusal
from webapp.doors import kiosk, unlocking
from webapp.people import pins
from webapp.people.cards import holder_of
from webapp.people.models import Person
from webapp.stations import messaging
from webapp.stations.models import Station, StationEvent

logger = logging.getLogger(__name__)

# frontend/static/kiosk.js shows a prompt for as long.
WAITING_SECONDS = 15
_UNKNOWN_CARD = "The card is nobody's."
_NOT_ENROLLED = "They are not enrolled, and may not enter on card and PIN, or have no PIN."


@dataclass(frozen=True)
class Credential:
    """A card as it was typed, or a PIN's digest."""

    card: str = field(default="", repr=False)
    pin_digest: bytes = field(default=b"", repr=False)


class PendingCredential:
    """What was last presented at one door. It lives in memory, for seconds, and is used once."""

    def __init__(self) -> None:
        self.clear()

    @property
    def current(self) -> Credential:
        return self._credential if time.monotonic() < self._expires else Credential()

    def keep(self, credential: Credential) -> None:
        self._credential, self._expires = credential, time.monotonic() + WAITING_SECONDS
        self.has_missed = False

    def clear(self) -> None:
        self.keep(Credential())


@sensitive_variables()
def handle_credential(
    *, station_id: UUID, typed: protocol.CardRead | protocol.PinTyped, pending: PendingCredential
) -> bool:
    """Act on a card or a PIN, and tell the kiosk. It returns whether a wrist is now wanted."""
    station = None
    try:
        station = Station.objects.filter(pk=station_id).first()
        if station is None or not station.works_unattended or station.is_taken:
            return False
        if isinstance(typed, protocol.PinTyped):
            shown = _take_pin(station, pins.hash_pin(typed.pin), pending)
        # Some readers repeat a card for as long as it is held to them.
        elif typed.number == pending.current.card:
            return False
        else:
            shown = _take_card(station, typed.number, pending)
    except Exception as error:
        logger.warning("Station %s: %s", station_id, error, exc_info=not as_refusal(error))
        pending.clear()
        shown = Decision.RETRY
    if station is None:
        return False
    if shown in (kiosk.WRIST_NEXT, kiosk.PIN_NEXT):
        messaging.from_thread(messaging.show_on_kiosks(station, shown))
    else:
        kiosk.show_result(station, shown)
    return shown == kiosk.WRIST_NEXT


def _take_card(station: Station, number: str, pending: PendingCredential) -> str:
    pending.clear()
    if not (person := holder_of(number)):
        # Not with its number, which could be a PIN that was typed on the wrong device.
        return _refuse(station, None, _UNKNOWN_CARD)
    if denial := why_denied(person=person, station=station, at=timezone.now()):
        return _refuse(station, person, str(denial.label))
    if person.is_wrist_exempt and person.has_pin:
        shown = kiosk.PIN_NEXT
    elif person.enrolments.active().exists():
        shown = kiosk.WRIST_NEXT
    else:
        return _refuse(station, person, _NOT_ENROLLED)
    pending.keep(Credential(card=number))
    return shown


def _take_pin(station: Station, digest: bytes, pending: PendingCredential) -> str:
    person = holder_of(pending.current.card)
    if not (person and person.is_wrist_exempt):
        pending.keep(Credential(pin_digest=digest))
        return kiosk.WRIST_NEXT
    denial = why_denied(person=person, station=station, at=timezone.now()) or pins.check_pin(
        person, digest
    )
    # After a slip of the finger, the card need not be shown again.
    pending.keep(pending.current if denial == pins.PinDenial.WRONG_PIN else Credential())
    if denial:
        _refuse(station, person, str(denial.label))
        return kiosk.state_of_denial(denial)
    return kiosk.state_of_order(unlocking.unlock_on_card_and_pin(station=station, person=person))


@write_transaction()
def _refuse(station: Station, person: Person | None, reason: str) -> str:
    station.events.create(kind=StationEvent.Kind.REFUSED_ENTRY, person=person, reason=reason)
    return Decision.DENIED
