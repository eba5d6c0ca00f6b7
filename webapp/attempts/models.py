from uuid import UUID, uuid4

from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.core.models import EncryptedModel, Job
from webapp.enrolments.models import (
    Sample,
)
from webapp.people.models import Person
from webapp.stations.models import Station


class Decision(models.TextChoices):
    MATCH = "match"
    NO_MATCH = "no_match", "No match"
    RETRY = "retry"
    DENIED = "denied"


RECOGNISED = (Decision.MATCH, Decision.DENIED)


class MissStreak(models.Model):
    """Misses in a row: a person's in verifying, or a station's or caller's in identifying."""

    subject = models.CharField(max_length=60, primary_key=True)
    misses = models.PositiveIntegerField()
    last_at = models.DateTimeField()

    class Meta:
        db_table = "matching_streak"

    def __str__(self) -> str:
        return f"streak of {self.subject}"


class Attempt(Job):
    class Kind(models.TextChoices):
        VERIFY = "verify"
        IDENTIFY = "identify"

    class SecondFactor(models.TextChoices):
        CARD = "card", "card"
        PIN = "pin", "PIN"

    MAX_NOTE_LENGTH = 2000

    kind = models.CharField(max_length=8, choices=Kind)
    actor = models.CharField(max_length=60)
    actor_name = models.CharField(max_length=200)
    station = models.ForeignKey(Station, models.PROTECT, null=True, db_index=False)
    # A verify names the person that was claimed. An identify names only one that it recognised.
    person = models.ForeignKey(
        Person, models.SET_NULL, null=True, related_name="attempts", db_index=False
    )
    decision = models.CharField(max_length=8, choices=Decision, blank=True)
    score = models.FloatField(null=True)
    threshold = models.FloatField(null=True)
    reference = models.ForeignKey(Sample, models.SET_NULL, null=True)
    model_version = models.CharField(max_length=12, blank=True)
    # How many enrolments the threshold allowed for.
    searched = models.PositiveIntegerField(default=1)
    # Which comparison this is since the wrist came to an unattended door. None anywhere else.
    try_number = models.PositiveSmallIntegerField(null=True)
    # What was presented before the wrist, at an unattended door.
    second_factor = models.CharField(max_length=4, choices=SecondFactor, blank=True)
    candidates = models.JSONField(default=list)
    milliseconds = models.PositiveIntegerField(null=True)
    timings = models.JSONField(default=dict)
    is_flagged = models.BooleanField(default=False)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ("-created_at",)
        indexes = (
            models.Index(fields=["person", "created_at"]),
            models.Index(fields=["station", "created_at", "decision"]),
            models.Index(fields=["decision", "created_at", "reason"]),
            models.Index(
                fields=["created_at"], condition=models.Q(is_flagged=True), name="flagged"
            ),
        )

    def __str__(self) -> str:
        return f"attempt {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("attempt", args=[self.pk])

    @property
    def recognised(self) -> Person | None:
        return self.person if self.decision in RECOGNISED else None

    @property
    def matched_person_id(self) -> UUID | None:
        """The person's id on a match, and None on any other decision.

        Programs get this as the person, so that a careless one lets nobody else in.
        """
        return self.person_id if self.decision == Decision.MATCH else None

    @property
    def claimed_id(self) -> UUID | None:
        return self.person_id if self.kind == self.Kind.VERIFY else None


class Probe(EncryptedModel):
    """An attempt's frame. It is deleted long before the attempt, and keeps the log's rows small."""

    attempt = models.OneToOneField(Attempt, models.CASCADE, primary_key=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    image = models.BinaryField()
    # The digest of a PIN that was typed before the wrist. It is wiped with the decision.
    pin_digest = models.BinaryField(default=b"")
    # Set for a frame that is too poor to tell whose it is, and that no erasure could find.
    delete_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return f"probe {self.pk}"


class PendingErasure(EncryptedModel):
    """What it takes to find an erased person in the logs. It is deleted once they are searched."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    # Their id, external id and name, as MessagePack. Empty when only their biometrics went.
    names = models.BinaryField(default=b"")
    # For each of their wrists, some image files of it, as MessagePack.
    images = models.BinaryField()

    def __str__(self) -> str:
        return f"pending erasure {self.pk}"


class WindowCheck(models.Model):
    """What the frames of the latest people at a station say of its window."""

    station = models.OneToOneField(Station, models.CASCADE, primary_key=True)
    latest_attempt_at = models.DateTimeField(null=True)
    is_dirty = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"window of {self.station_id}"
