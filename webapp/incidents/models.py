from django.db import models
from django.utils import timezone


class IncidentKind(models.TextChoices):
    """The values are the types of webhook events."""

    STATION_OFFLINE = "station.offline", "A station is offline"
    STATION_FAULTY = "station.faulty", "A station has a fault"
    STATION_RECOVERED = "station.recovered", "A station works again"
    CAPTURE_REFUSED = "station.capture_refused", "A capture was refused"
    WINDOW_DIRTY = "station.window_dirty", "A window is dirty"
    DOOR_FORCED = "door.forced", "A door was forced"
    DOOR_HELD_OPEN = "door.held_open", "A door was held open too long"
    FIRE_ALARM = "door.fire_alarm", "A fire alarm unlocked a door"
    UNLOCKED_BY_HAND = "door.unlocked_by_hand", "A door was unlocked by hand"
    LOCKDOWN_STARTED = "lockdown.started", "A lockdown started"
    LOCKDOWN_LIFTED = "lockdown.lifted", "A lockdown was lifted"
    DUPLICATE_STOPPED = "enrolment.duplicate_stopped", "A duplicate enrolment was stopped"
    ENROLMENT_REPLACED = "enrolment.replaced", "An enrolment was replaced by other veins"
    SIDE_ADDED = "enrolment.side_added", "A second side was added without a match"


def kind_choices() -> list[tuple[str, str]]:
    """List the kinds. As a function, it spares each new one a migration."""
    return [(kind.value, kind.label) for kind in IncidentKind]


class Incident(models.Model):
    """Something that has happened, and is in no alert yet. It names no enrolled person."""

    kind = models.CharField(max_length=30, choices=kind_choices)
    station_id = models.UUIDField(null=True)
    actor_name = models.CharField(max_length=200, blank=True)
    happened_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"incident {self.pk}"
