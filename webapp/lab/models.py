import uuid

from django.db import models
from django.urls import reverse

from ml.methods import OWN_MATCHER
from webapp.core.models import EncryptedModel, Job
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


class Evaluation(LabJob):
    title = models.CharField(max_length=200)
    methods = models.JSONField()
    # A ZIP file of labelled images, until the job is over. Without one, synthetic wrists are used.
    archive = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"evaluation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])
