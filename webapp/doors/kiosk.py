"""The states of a kiosk, besides the decisions. Their words are in frontend/static/kiosk.js."""

from django.utils import timezone

from devicebridge import protocol
from webapp.access.rule import why_denied
from webapp.attempts.models import Decision
from webapp.core.models import SiteRecord
from webapp.people.pins import PinDenial
from webapp.stations import messaging
from webapp.stations.models import Station, StationEvent

# Shown only once the station has confirmed that the door is unlocked.
WELCOME = "match"
# A match at a station that has no door.
RECOGNISED = "recognised"
UNCONFIRMED = "unconfirmed"
# A wrist has come before the card or the PIN that the door asks for.
CREDENTIAL_FIRST = "credential_first"
WRIST_NEXT, PIN_NEXT = "wrist_next", "pin_next"


def show_result(
    station: Station, state: str, advice: str = "", again_in: float | None = None
) -> None:
    """Signal a result at the station, and show it on its kiosks."""
    signal = protocol.Signal(state in (WELCOME, RECOGNISED), again_in)
    messaging.from_thread(messaging.command(station, signal))
    messaging.from_thread(messaging.show_on_kiosks(station, str(state), advice))


def state_of_order(order: StationEvent | None) -> str:
    """What the kiosk shows for an order to unlock. A station without a door gives none."""
    if order is None:
        return RECOGNISED
    if order.kind == StationEvent.Kind.REFUSED_ENTRY:
        return Decision.DENIED
    return WELCOME if order.is_confirmed else UNCONFIRMED


def state_of_denial(reason: str) -> str:
    """Nobody is told why they are denied, unless they can put it right by typing again."""
    is_told = reason in (PinDenial.WRONG_PIN, PinDenial.PIN_THROTTLED)
    return reason if is_told else Decision.DENIED


def standby_state(station: Station) -> str:
    """What the kiosk shows between results."""
    released_by = station.reported.get("released_by", []) if station.is_online else []
    if "fire" in released_by:
        return "fire"
    if "hold" in released_by:
        return "open"
    if not station.is_working or (station.works_unattended and station.controller_fault):
        return "offline"
    if why_denied(person=None, station=station, at=timezone.now()):
        return "closed"
    if not station.works_unattended:
        return "desk"
    # A restored copy unlocks no door.
    if SiteRecord.current().is_copy:
        return "offline"
    if station.is_taken:
        return "taken"
    return "ready_for_credential" if station.needs_second_factor else "ready"
