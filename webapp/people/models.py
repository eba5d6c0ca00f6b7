import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone


class Group(models.Model):
    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class Person(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    external_id = models.CharField(max_length=100, unique=True)
    name = models.CharField(max_length=200)
    search_text = models.TextField(editable=False, db_index=True)
    groups = models.ManyToManyField(Group, blank=True, related_name="people")
    is_suspended = models.BooleanField("suspended", default=False)
    valid_from = models.DateField(null=True, blank=True)
    valid_until = models.DateField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("search_text",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("person", args=[self.pk])

    @property
    def has_consented(self) -> bool:
        return hasattr(self, "consent")

    @property
    def is_in_date(self) -> bool:
        """Both dates are included, in the site's time zone."""
        today = timezone.localdate()
        return (self.valid_from or today) <= today <= (self.valid_until or today)


class Consent(models.Model):
    """`text` is what the person agreed to, word for word."""

    person = models.OneToOneField(Person, models.CASCADE)
    text = models.TextField()
    recorded_by = models.CharField(max_length=200)
    recorded_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Consent of {self.person_id}"
