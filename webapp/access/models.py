import uuid

from django.db import models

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
