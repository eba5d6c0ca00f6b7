"""The states of a kiosk, besides the decisions. Their words are in frontend/static/kiosk.js."""

from django.utils import timezone

from webapp.access.rule import why_denied
from webapp.stations.models import Station

# Shown only once the station has confirmed that the door is unlocked.
WELCOME = "match"
# A match at a station that has no door.
RECOGNISED = "recognised"
UNCONFIRMED = "unconfirmed"


def standby_state(station: Station) -> str:
    """What the kiosk shows between results."""
    released_by = station.reported.get("released_by", []) if station.is_online else []
    if "fire" in released_by:
        return "fire"
    if "hold" in released_by:
        return "open"
    if not station.is_working:
        return "offline"
    if why_denied(person=None, station=station, at=timezone.now()):
        return "closed"
    if not station.works_unattended:
        return "desk"
    return "taken" if station.is_taken else "ready"
