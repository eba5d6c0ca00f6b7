import uuid
from urllib.parse import urlsplit

from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.attempts.models import Attempt
from webapp.core.models import EncryptedModel


class Webhook(EncryptedModel):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    url = models.CharField(max_length=500)
    secret = models.BinaryField()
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
    attempt = models.ForeignKey(Attempt, models.CASCADE)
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
