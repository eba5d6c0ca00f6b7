from uuid import UUID

from django.db import models
from django.urls import reverse

from webapp.core.models import Job, Sealing
from webapp.people.models import Person
from webapp.stations.models import Station


class Side(models.TextChoices):
    LEFT = "left"
    RIGHT = "right"


class Decision(models.TextChoices):
    MATCH = "match"
    NO_MATCH = "no_match", "No match"
    RETRY = "retry"
    DENIED = "denied"


RECOGNISED = (Decision.MATCH, Decision.DENIED)


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    def active(self) -> "EnrolmentQuerySet":
        return self.filter(is_active=True)


class Enrolment(Job, Sealing):
    person = models.ForeignKey(Person, models.CASCADE, related_name="enrolments")
    side = models.CharField(max_length=5, choices=Side)
    actor = models.CharField(max_length=60)
    enrolled_by = models.CharField(max_length=200)
    is_active = models.BooleanField(default=False)
    model_version = models.CharField(max_length=12, blank=True)
    summary = models.BinaryField(default=b"")

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
        indexes = (
            models.Index(fields=["model_version", "is_active"]),
            models.Index(fields=["reason"]),
        )
        constraints = (
            models.UniqueConstraint(
                fields=["person", "side"], condition=models.Q(is_active=True), name="one_per_side"
            ),
        )

    def __str__(self) -> str:
        return f"{self.side} wrist of {self.person_id}"

    @property
    def owner(self) -> str:
        return str(self.person_id)


class SampleQuerySet(models.QuerySet["Sample"]):
    def pending(self) -> "SampleQuerySet":
        """The good samples that are not yet part of an enrolment."""
        return self.filter(enrolment=None, reason="")


class Sample(Job, Sealing):
    """A sample has no enrolment while the operator is still capturing the others."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="samples")
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, null=True, related_name="samples")
    quality = models.PositiveSmallIntegerField(default=0)
    template_format = models.PositiveSmallIntegerField(default=0)
    model_version = models.CharField(max_length=12, blank=True)
    template = models.BinaryField(default=b"")
    image = models.BinaryField()

    objects = SampleQuerySet.as_manager()

    class Meta:
        ordering = ("created_at",)

    def __str__(self) -> str:
        return f"sample {self.pk}"

    @property
    def owner(self) -> str:
        return str(self.person_id)


class GalleryChange(models.Model):
    """One row for each enrolment that starts or stops counting, so that an index can catch up."""

    enrolment_id = models.UUIDField()

    def __str__(self) -> str:
        return f"change {self.pk}"


class Duplicate(models.Model):
    """An enrolment of `person` that was stopped, because `holder` is enrolled with that wrist."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="duplicates")
    side = models.CharField(max_length=5, choices=Side)
    holder = models.ForeignKey(Person, models.CASCADE, related_name="+")
    score = models.FloatField()
    enrolled_by = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return f"duplicate {self.pk}"


class Streak(models.Model):
    """Misses in a row: a person's in verifying, or a station's or caller's in identifying."""

    subject = models.CharField(max_length=60, primary_key=True)
    misses = models.PositiveIntegerField()
    last_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"streak of {self.subject}"


class Attempt(Job):
    class Kind(models.TextChoices):
        VERIFY = "verify"
        IDENTIFY = "identify"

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
    def admitted_id(self) -> UUID | None:
        """What programs get as the person, so that a careless one lets nobody else in."""
        return self.person_id if self.decision == Decision.MATCH else None

    @property
    def claimed_id(self) -> UUID | None:
        return self.person_id if self.kind == self.Kind.VERIFY else None


class Probe(Sealing):
    """An attempt's frame. It is deleted long before the attempt, and keeps the log's rows small."""

    attempt = models.OneToOneField(Attempt, models.CASCADE, primary_key=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    image = models.BinaryField()

    def __str__(self) -> str:
        return f"probe {self.pk}"


def with_enrolments(people: models.QuerySet[Person]) -> models.QuerySet[Person]:
    """Each person's `enrolments` are then the active ones, and cost no further query."""
    active = Enrolment.objects.active().order_by("side")
    return people.select_related("consent").prefetch_related(models.Prefetch("enrolments", active))
