import uuid
from urllib.parse import urlsplit

from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.attempts.models import Attempt
from webapp.core.models import EncryptedModel
from webapp.incidents.models import IncidentKind, kind_choices
from webapp.stations.models import Station

DECIDED = "attempt.decided"
EVENT_TYPES = [(DECIDED, "An attempt is decided"), *kind_choices()]


class Alert(models.Model):
    """One or more incidents of one kind, at one station or at none."""

    kind = models.CharField(max_length=30, choices=kind_choices)
    station = models.ForeignKey(Station, models.CASCADE, null=True, db_index=False)
    actor_names = models.CharField(max_length=200, blank=True)
    count = models.PositiveIntegerField()
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    quiet_until = models.DateTimeField()
    # Until an admin dismisses it, the Alerts page lists it and every page's header counts it.
    needs_attention = models.BooleanField(default=False, db_index=True)

    class Meta:
        ordering = ("-pk",)
        indexes = (models.Index(fields=["station", "kind", "quiet_until"]),)

    def __str__(self) -> str:
        return f"alert {self.pk}"


class Outage(models.Model):
    """A spell in which a station has not worked steadily. Its lengths count while the site runs."""

    station = models.OneToOneField(Station, models.CASCADE, primary_key=True)
    created_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField(default=timezone.now)
    seconds_down = models.FloatField(default=0)
    seconds_steady = models.FloatField(default=0)
    is_reported = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"outage of {self.station_id}"


class Recipient(EncryptedModel):
    """A mailbox, channel or topic that is told of alerts."""

    MAX_URL_LENGTH = 2000

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100)
    url = models.BinaryField()
    service = models.CharField(max_length=100)
    kinds = models.JSONField()
    untold = models.ManyToManyField(Alert, related_name="recipients")
    # Until then a worker is sending, or pausing after a failure.
    next_try_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    problem = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    @property
    def kind_labels(self) -> list[str]:
        return [kind.label for kind in IncidentKind if kind in self.kinds]


def decisions_alone() -> list[str]:
    return [DECIDED]


class Webhook(EncryptedModel):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    url = models.CharField(max_length=500)
    secret = models.BinaryField()
    # A receiver that has not asked for alerts may take every event for a decision.
    events = models.JSONField(default=decisions_alone)
    created_at = models.DateTimeField(auto_now_add=True)
    # One worker at a time sends to an address, so that a slow one holds up no other.
    busy_until = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at",)

    def __str__(self) -> str:
        return self.url

    def get_absolute_url(self) -> str:
        return reverse("webhook", args=[self.pk])

    @property
    def host(self) -> str:
        """The part of the address that auditors may see. The path may hold a secret."""
        return urlsplit(self.url).netloc

    @property
    def owner(self) -> str:
        return self.url


class Delivery(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed", "Given up"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    # It has one of these two.
    attempt = models.ForeignKey(Attempt, models.CASCADE, null=True)
    alert = models.ForeignKey(Alert, models.CASCADE, null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    state = models.CharField(max_length=9, choices=State, default=State.WAITING)
    tries = models.PositiveSmallIntegerField(default=0)
    next_try_at = models.DateTimeField(default=timezone.now)
    last_answer = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ("-created_at",)
        indexes = (
            models.Index(fields=["webhook", "created_at"]),
            models.Index(fields=["state", "webhook", "next_try_at"]),
        )

    def __str__(self) -> str:
        return f"delivery {self.pk}"

    @property
    def type(self) -> str:
        return self.alert.kind if self.alert else DECIDED
