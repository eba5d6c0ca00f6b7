import uuid
from datetime import timedelta
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from devicebridge.protocol import HEARTBEAT_SECONDS
from webapp.people.models import Group


class Station(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100, unique=True)
    credential_digest = models.CharField(max_length=64, blank=True, db_index=True)
    pairing_digest = models.CharField(max_length=64, blank=True, db_index=True)
    pairing_expires_at = models.DateTimeField(null=True)
    # The channel of the socket that now speaks for the station, if there is one.
    channel = models.CharField(max_length=200, blank=True)
    seen_at = models.DateTimeField(null=True)
    # What the bridge last reported of itself: `protocol.Status`, as a dictionary.
    reported = models.JSONField(default=dict)
    is_unattended = models.BooleanField("unattended", default=False)
    allowed_groups = models.ManyToManyField(Group, blank=True, related_name="stations")
    bank = models.PositiveIntegerField(default=0)
    kiosk_digest = models.CharField(max_length=64, blank=True, db_index=True)
    # The browser session that has the station, under a lease that its preview renews.
    holder = models.CharField(max_length=64, blank=True)
    holder_name = models.CharField(max_length=200, blank=True)
    held_until = models.DateTimeField(null=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("station", args=[self.pk])

    @property
    def settings(self) -> dict[str, Any]:
        groups = list(self.allowed_groups.all())
        return {"name": self.name, "is_unattended": self.is_unattended, "allowed_groups": groups}

    @property
    def kiosk_group(self) -> str:
        return f"kiosks.{self.pk.hex}"

    @property
    def is_online(self) -> bool:
        silence = timedelta(seconds=3 * HEARTBEAT_SECONDS)
        return bool(self.channel and self.seen_at and timezone.now() - self.seen_at < silence)

    @property
    def is_working(self) -> bool:
        return self.is_online and not self.reported.get("fault")

    @property
    def bridge_group(self) -> str:
        return f"bridge.{self.pk.hex}"

    @property
    def viewer_group(self) -> str:
        return f"viewers.{self.pk.hex}"


class Capture(models.Model):
    """A frame that the server has asked a station for. The row lives until the asker takes it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    station = models.ForeignKey(Station, models.CASCADE)
    requested_at = models.DateTimeField(auto_now_add=True)
    is_answered = models.BooleanField(default=False)
    sealed_frame = models.BinaryField(default=b"")
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"capture {self.pk}"


class StationEvent(models.Model):
    """What happened at a station besides its attempts."""

    class Kind(models.TextChoices):
        UNLOCK = "unlock", "Unlocked on a match"
        MANUAL_UNLOCK = "manual_unlock", "Unlocked by hand"
        REFUSED_CAPTURE = "refused_capture", "Capture refused"

    MAX_REASON_LENGTH = 500

    # An unlock on a match has its attempt's id, so that no attempt can unlock twice.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    station = models.ForeignKey(Station, models.PROTECT, related_name="events")
    kind = models.CharField(max_length=20, choices=Kind)
    reason = models.TextField(blank=True)
    actor_name = models.CharField(max_length=200, blank=True)
    is_confirmed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return f"{self.kind} at {self.station_id}"
