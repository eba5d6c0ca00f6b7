import uuid
from datetime import timedelta

from django.db import models
from django.utils import timezone

from devicebridge.protocol import HEARTBEAT_SECONDS


class Station(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100, unique=True)
    credential_digest = models.CharField(max_length=64, blank=True, db_index=True)
    pairing_digest = models.CharField(max_length=64, blank=True, db_index=True)
    pairing_expires_at = models.DateTimeField(null=True)
    # The channel of the socket that now speaks for the station, if there is one.
    channel = models.CharField(max_length=200, blank=True)
    seen_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    @property
    def is_online(self) -> bool:
        silence = timedelta(seconds=3 * HEARTBEAT_SECONDS)
        return bool(self.channel and self.seen_at and timezone.now() - self.seen_at < silence)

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
