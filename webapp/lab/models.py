import json
import uuid
from typing import Any

from django.db import models
from django.db.models import Count, Q
from django.urls import reverse

from ml.errors import Flaw
from ml.evaluation.wording import counted
from ml.methods import OWN_MATCHER
from webapp.core.models import EncryptedModel, Job
from webapp.enrolments.models import Side
from webapp.people.models import Person


class Matcher(models.Model):
    """A TFLite file that an admin added."""

    name = models.SlugField(max_length=40, primary_key=True)
    content = models.BinaryField()

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return OWN_MATCHER + self.name


class LabImage(EncryptedModel):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    label = models.CharField(max_length=200)
    # Set for a copy of an enrolled sample, which is erased with its person.
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="lab_images")
    image = models.BinaryField()

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return f"{self.person.name_and_id}, {self.label}" if self.person else self.label


class StudyQuerySet(models.QuerySet["Study"]):
    def with_counts(self) -> "StudyQuerySet":
        subjects = Count("subjects", filter=Q(subjects__withdrawn_at=None), distinct=True)
        captures = Count("subjects__images", filter=Q(subjects__images__is_other_bank=False))
        counts = self.annotate(subject_count=subjects, capture_count=captures)
        return counts.order_by("-created_at")


class Study(models.Model):
    """A consent text, and the plan of captures that each subject gives."""

    MOST_SESSIONS, MOST_CAPTURES = 10, 12

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    name = models.CharField(max_length=100)
    consent_text = models.TextField(max_length=10_000)
    sides = models.JSONField()
    sessions = models.PositiveSmallIntegerField()
    captures = models.PositiveSmallIntegerField()
    has_every_bank = models.BooleanField()

    objects = StudyQuerySet.as_manager()

    class Meta:
        ordering = ("-created_at",)
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def plan(self) -> str:
        sides = "each side" if len(self.sides) > 1 else f"the {self.sides[0]} side"
        banks = ", under every LED bank" if self.has_every_bank else ""
        sessions = f"each of {self.sessions} sessions" if self.sessions > 1 else "one session"
        return f"{counted(self.captures, 'capture')} of {sides} in {sessions}{banks}"

    @property
    def planned_count(self) -> int:
        return self.subjects.taking_part().count() * len(self.sides) * self.sessions * self.captures

    @property
    def images(self) -> "models.QuerySet[StudyImage]":
        return StudyImage.objects.filter(subject__study=self)

    def images_under(self, bank: int) -> "models.QuerySet[StudyImage]":
        """One image of each capture. With 0, that of the bank which its station was using."""
        chosen = self.images.filter(bank=bank) if bank else self.images.filter(is_other_bank=False)
        return chosen.select_related("subject")

    def plans_for(self, session: int, side: str) -> bool:
        return 1 <= session <= self.sessions and side in self.sides


class SubjectQuerySet(models.QuerySet["Subject"]):
    def taking_part(self) -> "SubjectQuerySet":
        return self.filter(withdrawn_at=None)


class Subject(models.Model):
    """Someone who agreed to a study. Nothing ties them to a name, or to a `Person`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    study = models.ForeignKey(Study, models.CASCADE, related_name="subjects")
    pseudonym = models.CharField(max_length=10)
    consented_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)

    objects = SubjectQuerySet.as_manager()

    class Meta:
        ordering = ("pseudonym",)
        constraints = (models.UniqueConstraint("study", "pseudonym", name="one_pseudonym"),)

    def __str__(self) -> str:
        return self.pseudonym


def flaw_choices() -> list[tuple[str, str]]:
    return [(flaw.value, flaw.replace("_", " ").capitalize()) for flaw in Flaw]


class StudyImage(EncryptedModel):
    """One frame of a capture. `bank` is in nanometres, and 0 where it is not known."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="images")
    session = models.PositiveSmallIntegerField()
    side = models.CharField(max_length=5, choices=Side)
    number = models.PositiveSmallIntegerField()
    bank = models.PositiveIntegerField()
    # False for the bank that the station was using, which each capture has once.
    is_other_bank = models.BooleanField()
    station = models.TextField(blank=True)
    flaw = models.CharField(max_length=30, blank=True, choices=flaw_choices)
    image = models.BinaryField()

    class Meta:
        ordering = ("subject__pseudonym", "session", "side", "number", "is_other_bank", "bank")

    def __str__(self) -> str:
        return f"study image {self.pk}"

    @property
    def owner(self) -> str:
        return str(self.subject_id)

    @property
    def path(self) -> str:
        """Its place in a data set's folder."""
        return f"{self.subject}_{self.side[0].upper()}/s{self.session}_{self.number}.png"


class LabJob(Job, EncryptedModel):
    is_long = True

    stage = models.CharField(max_length=100, blank=True)
    percent = models.PositiveSmallIntegerField(default=0)
    result = models.BinaryField(default=b"")

    class Meta:
        abstract = True
        ordering = ("-created_at",)


class Trial(LabJob):
    """One method on two images."""

    method = models.CharField(max_length=50)
    probe = models.ForeignKey(LabImage, models.CASCADE, related_name="+")
    reference = models.ForeignKey(LabImage, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"trial {self.pk}"


class EvaluationQuerySet(models.QuerySet["Evaluation"]):
    def without_files(self) -> "EvaluationQuerySet":
        return self.defer("archive", "result")


class Evaluation(LabJob):
    """Methods on a study, a ZIP file or, with neither, synthetic wrists.

    With a result, `advice` names the methods that failed.
    """

    title = models.CharField(max_length=200)
    methods = models.JSONField()
    # A ZIP file of labelled images, until the job is over.
    archive = models.BinaryField(default=b"")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="evaluations")
    bank = models.PositiveIntegerField(default=0)
    # The people, hands and sessions that were found, as JSON.
    contents = models.BinaryField(default=b"")

    objects = EvaluationQuerySet.as_manager()

    def __str__(self) -> str:
        return f"evaluation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])

    @property
    def found(self) -> dict[str, Any] | None:
        return dict(json.loads(self.unseal("contents"))) if self.contents else None
