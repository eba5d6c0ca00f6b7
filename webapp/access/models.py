import uuid

from django.db import models

from webapp.people.models import Group
from webapp.stations.models import Station


class Lockdown(models.Model):
    """A lockdown that is in force. Lifting it deletes the row."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # None stands for the whole site.
    station = models.OneToOneField(Station, models.CASCADE, null=True)
    actor_name = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"lockdown of {self.station_id or 'the site'}"


class Hours(models.Model):
    """When a group may pass a station that allows it. Without a row, at any time.

    The row outlives the group's being allowed, so that allowing it again widens nothing.
    """

    station = models.ForeignKey(Station, models.CASCADE, db_index=False)
    group = models.ForeignKey(Group, models.CASCADE)
    # As `weeks.tidy_hours` spells them.
    text = models.TextField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["station", "group"], name="one_week_each"),)

    def __str__(self) -> str:
        return self.text


class Holiday(models.Model):
    """One or more days on which groups keep their holiday hours, at every station."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100)
    first_day = models.DateField()
    last_day = models.DateField()

    class Meta:
        ordering = ("first_day", "last_day", "name")

    def __str__(self) -> str:
        return self.name
