import uuid

from django.db import models
from django.urls import reverse

from webapp.core import vault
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


class Job(models.Model):
    """A row that a task works on."""

    class Progress(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    progress = models.CharField(
        max_length=7, choices=Progress, default=Progress.QUEUED, db_index=True
    )
    # Why the job did not end well: a code for programs, and a sentence for people.
    reason = models.CharField(max_length=30, blank=True)
    advice = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_done(self) -> bool:
        return self.progress == self.Progress.DONE


class Sealing(models.Model):
    """Gives a model columns that are encrypted, and bound to their row."""

    class Meta:
        abstract = True

    def seal(self, column: str, plain: bytes) -> None:
        setattr(self, column, vault.seal(plain, self._place(column)))

    def unseal(self, column: str) -> bytes:
        return vault.unseal(getattr(self, column), self._place(column))

    @property
    def owner(self) -> str:
        """Bound in too, so that a row cannot be handed to someone else."""
        return ""

    def _place(self, column: str) -> str:
        return f"{self._meta.model_name} {self.pk} {column} {self.owner}".strip()


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    def active(self) -> "EnrolmentQuerySet":
        return self.filter(is_active=True)


class Enrolment(Job, Sealing):
    person = models.ForeignKey(Person, models.CASCADE, related_name="enrolments")
    side = models.CharField(max_length=5, choices=Side)
    enrolled_by = models.CharField(max_length=200)
    is_active = models.BooleanField(default=False)
    model_version = models.CharField(max_length=12, blank=True)
    summary = models.BinaryField(default=b"")

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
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


class Sample(Job, Sealing):
    """A sample has no enrolment while the operator is still capturing the others."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="samples")
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, null=True, related_name="samples")
    template_format = models.PositiveSmallIntegerField(default=0)
    model_version = models.CharField(max_length=12, blank=True)
    template = models.BinaryField(default=b"")
    image = models.BinaryField()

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


class SiteCalibration(models.Model):
    """What `carpus calibrate` fitted. The latest one for the model in use counts."""

    model_version = models.CharField(max_length=12)
    location = models.FloatField()
    spread = models.FloatField()
    comparisons = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"calibration {self.pk}"


class Attempt(Job):
    class Kind(models.TextChoices):
        VERIFY = "verify"
        IDENTIFY = "identify"

    kind = models.CharField(max_length=8, choices=Kind)
    actor = models.CharField(max_length=40)
    actor_name = models.CharField(max_length=200)
    station = models.ForeignKey(Station, models.PROTECT, null=True)
    # A verify names the person that was claimed. An identify names only one that it recognised.
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="attempts")
    decision = models.CharField(max_length=8, choices=Decision, blank=True)
    score = models.FloatField(null=True)
    threshold = models.FloatField(null=True)
    reference = models.ForeignKey(Sample, models.SET_NULL, null=True)
    model_version = models.CharField(max_length=12, blank=True)
    milliseconds = models.PositiveIntegerField(null=True)

    class Meta:
        ordering = ("-created_at",)
        indexes = (models.Index(fields=["decision", "created_at"]),)

    def __str__(self) -> str:
        return f"attempt {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("attempt", args=[self.pk])

    @property
    def recognised(self) -> Person | None:
        return self.person if self.decision in (Decision.MATCH, Decision.DENIED) else None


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
