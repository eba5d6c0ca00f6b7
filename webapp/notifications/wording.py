"""Put alerts into words.

They name no enrolled person, and quote no note: an erasure cannot reach a mailbox.
"""

from collections.abc import Sequence

from django.conf import settings

from webapp.core.days import spell_moment
from webapp.incidents.models import IncidentKind
from webapp.notifications.models import Alert

_CHECK = "Check it under Alerts."
_SENTENCES: dict[str, str] = {
    IncidentKind.STATION_OFFLINE: (
        "{place} is offline, or keeps dropping out. Check its power and network."
    ),
    IncidentKind.STATION_FAULTY: "{place} has a fault. Its page under Stations says which.",
    IncidentKind.STATION_RECOVERED: "{place} works again.",
    IncidentKind.CAPTURE_REFUSED: "A capture was refused at {place}. The door log says why.",
    IncidentKind.WINDOW_DIRTY: "The window of {place} was found dirty. Clean it.",
    IncidentKind.DOOR_FORCED: "{place} was forced open.",
    IncidentKind.DOOR_HELD_OPEN: "{place} was held open too long.",
    IncidentKind.FIRE_ALARM: "A fire alarm unlocked {place}.",
    IncidentKind.UNLOCKED_BY_HAND: "{actors} unlocked {place} by hand.",
    IncidentKind.LOCKDOWN_STARTED: "{actors} locked down {place}.",
    IncidentKind.LOCKDOWN_LIFTED: "{actors} lifted the lockdown of {place}.",
    IncidentKind.DUPLICATE_STOPPED: "{actors} was stopped from enrolling someone else's veins. "
    + _CHECK,
    IncidentKind.ENROLMENT_REPLACED: "{actors} replaced an enrolment with other veins. " + _CHECK,
    IncidentKind.SIDE_ADDED: "{actors} added a person's second side without a match of the first. "
    + _CHECK,
}
_MOST_LINES = 20


def line_of(alert: Alert) -> str:
    place = alert.station or "the whole site"
    sentence = _SENTENCES[alert.kind].format(place=place, actors=alert.actor_names)
    when = spell_moment(alert.last_at)
    if alert.count > 1:
        when = f"{alert.count} times from {spell_moment(alert.first_at)} to {when}"
    # A line break in a name must not start what looks like another alert.
    return " ".join(f"{when}: {sentence}".split())


def message_of(alerts: Sequence[Alert]) -> tuple[str, str]:
    """The title and body of one message for these alerts, which have the oldest first.

    The title holds no user's text, since not every service escapes it.
    """
    kinds = {alert.get_kind_display() for alert in alerts}
    title = f"Carpus: {kinds.pop()}" if len(kinds) == 1 else f"Carpus: {len(alerts)} alerts"
    lines = [line_of(alert) for alert in alerts[-_MOST_LINES:]]
    if left_out := len(alerts) - len(lines):
        lines.append(f"There are {left_out} earlier ones under Settings, Who is told.")
    return title, "\n".join([*lines, settings.PUBLIC_URL]).strip()
