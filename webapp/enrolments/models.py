from django.db import models

from webapp.core.models import EncryptedModel, Job
from webapp.people.models import Person


class Side(models.TextChoices):
    LEFT = "left"
    RIGHT = "right"


class EnrolmentQuerySet(models.QuerySet["Enrolment"]):
    def active(self) -> "EnrolmentQuerySet":
        return self.filter(is_active=True)


class Enrolment(Job, EncryptedModel):
    person = models.ForeignKey(Person, models.CASCADE, related_name="enrolments")
    side = models.CharField(max_length=5, choices=Side)
    actor = models.CharField(max_length=60)
    enrolled_by = models.CharField(max_length=200)
    is_active = models.BooleanField(default=False)
    model_version = models.CharField(max_length=12, blank=True)
    summary = models.BinaryField(default=b"")
    # Whether it may take the place of an enrolment that shows another wrist.
    may_replace = models.BooleanField(default=False)
    # Whether the person is known to be the one whose other side is enrolled.
    is_vouched_for = models.BooleanField(default=False)
    # By sample, the name of the file that it came from. It is emptied once they are checked.
    file_names = models.JSONField(default=dict)

    objects = EnrolmentQuerySet.as_manager()

    class Meta:
        db_table = "matching_enrolment"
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


class Sample(Job, EncryptedModel):
    """One image of a wrist, and its template.

    A sample has no enrolment while the operator is still capturing the others.
    """

    person = models.ForeignKey(Person, models.CASCADE, related_name="samples")
    enrolment = models.ForeignKey(Enrolment, models.CASCADE, null=True, related_name="samples")
    quality = models.PositiveSmallIntegerField(default=0)
    template_format = models.PositiveSmallIntegerField(default=0)
    model_version = models.CharField(max_length=12, blank=True)
    template = models.BinaryField(default=b"")
    image = models.BinaryField()

    objects = SampleQuerySet.as_manager()

    class Meta:
        db_table = "matching_sample"
        ordering = ("created_at",)

    def __str__(self) -> str:
        return f"sample {self.pk}"

    @property
    def owner(self) -> str:
        return str(self.person_id)


class GalleryChange(models.Model):
    """One row for each enrolment that starts or stops counting, so that an index can catch up."""

    enrolment_id = models.UUIDField()

    class Meta:
        db_table = "matching_gallerychange"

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
        db_table = "matching_duplicate"
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return f"duplicate {self.pk}"


class Replacement(models.Model):
    """A wrist of `person` that nothing ties to their earlier enrolment.

    It replaced one that it does not match, or was added without a match of their other side.
    """

    person = models.ForeignKey(Person, models.CASCADE, related_name="replacements")
    side = models.CharField(max_length=5, choices=Side)
    is_added_side = models.BooleanField(default=False)
    enrolled_by = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"replacement {self.pk}"


def with_enrolments(people: models.QuerySet[Person]) -> models.QuerySet[Person]:
    """Prefetch these people's consent and active enrolments.

    Each person's `enrolments` are then the active ones, and cost no further query.
    """
    active = Enrolment.objects.active().order_by("side")
    return people.select_related("consent").prefetch_related(models.Prefetch("enrolments", active))
