import uuid
from typing import Any, ClassVar, cast

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import OperationalError, models
from django.utils import timezone

from webapp.core import vault
from webapp.core.waiting import Announcement
from webapp.site import SiteError

COPY_NOTICE = (
    "This site is a restored copy, so it sends no alerts or webhooks, and unlocks no doors. To "
    "make it the real site, stop the old one and run `carpus promote`."
)


def row_reference(row: models.Model | str) -> str:
    """Name a row of any table, as in `person:ID`, without saying whose it is."""
    return row if isinstance(row, str) else f"{row._meta.model_name}:{row.pk}"


def max_length(model: type[models.Model], field: str) -> int:
    """The limit of a model's text field, for the forms, serializers and imports that fill it."""
    return cast(int, cast(Any, model._meta.get_field(field)).max_length)


class SiteRecord(models.Model):
    """The one row that holds a site's settings."""

    class Part(models.TextChoices):
        WRIST = "wrist", "Wrists"
        PALM = "palm", "Palms"
        HAND = "hand", "Backs of hands"

    FALSE_MATCH_RATES = {threshold: f"1 in {10**threshold:,}" for threshold in range(4, 9)}

    key_fingerprint = models.CharField(max_length=64)
    # Set while a rotation has put some rows under a new key, and not yet the others.
    next_key_fingerprint = models.CharField(max_length=64, blank=True)
    part = models.CharField("this site scans", max_length=5, choices=Part, default=Part.WRIST)
    threshold = models.PositiveSmallIntegerField(
        "false match rate", choices=FALSE_MATCH_RATES, default=5
    )
    probe_days = models.PositiveSmallIntegerField(
        "days to keep an attempt's frame", default=30, validators=[MaxValueValidator(3650)]
    )
    biometric_months = models.PositiveSmallIntegerField(
        "months to keep biometrics after the last contact",
        default=36,
        validators=[MinValueValidator(1), MaxValueValidator(120)],
    )
    leaver_days = models.PositiveSmallIntegerField(
        "days to keep biometrics after access ends",
        null=True,
        blank=True,
        default=90,
        validators=[MaxValueValidator(3650)],
        help_text="From a person's last valid day or their suspension. Leave it empty to go by "
        "the last contact alone.",
    )
    # What `carpus calibrate` fitted, by model version.
    calibrations = models.JSONField(default=dict)
    # When an erasure was last under way. A frame that was then being decided may be that person's.
    erased_at = models.DateTimeField(null=True, editable=False)
    # A restored site sends nothing outward and unlocks no door until it is promoted.
    is_copy = models.BooleanField(default=False, editable=False)
    # By each ledger's name, the identity of the last entry that has been replayed from it.
    replayed_up_to = models.JSONField(default=dict)

    def __str__(self) -> str:
        return "the site"

    @classmethod
    def current(cls) -> "SiteRecord":
        for site in cls.objects.all():
            return site
        raise OperationalError("The database holds no site.")

    def require_own_key(self) -> None:
        """Fail if the site's key has begun to change since this process read it."""
        if self.next_key_fingerprint or self.key_fingerprint != settings.SITE.fingerprint:
            raise SiteError("The site's key was changed meanwhile. Run this again.")

    def name_scanned_part(self, sentence: str) -> str:
        """Replace "wrist" in a sentence with the part that this site scans."""
        return sentence.replace("wrist", self.part)


class IdempotencyRecord(models.Model):
    """Says that a request with an Idempotency-Key has had its effect, and on what."""

    key_digest = models.CharField(max_length=64, primary_key=True)
    request_digest = models.CharField(max_length=64)
    subject = models.CharField(max_length=60)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        db_table = "core_receipt"

    def __str__(self) -> str:
        return f"idempotency record for {self.subject}"


class ClockRecord(models.Model):
    """The one row that holds what `core.clock` has seen of the machine's clock."""

    read_at = models.DateTimeField(default=timezone.now)
    # For each leap that is in doubt, its seconds and the seconds of running until it is believed.
    leaps = models.JSONField(default=list)

    def __str__(self) -> str:
        return "the clock"


class WriteCheck(models.Model):
    """A row that is written and deleted at once, to learn whether the database has room."""

    filler = models.BinaryField()

    def __str__(self) -> str:
        return "write check"


class Job(models.Model):
    """A row that a task works on."""

    class Progress(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"

    UNFINISHED = (Progress.QUEUED, Progress.RUNNING)
    is_long: ClassVar[bool] = False

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    progress = models.CharField(
        max_length=7, choices=Progress, default=Progress.QUEUED, db_index=True
    )
    # When it was last sent to a worker, or a worker last showed that it is still at it.
    touched_at = models.DateTimeField(default=timezone.now)
    tries = models.PositiveSmallIntegerField(default=0)
    # Why the job did not end well: a code for programs, and a sentence for people.
    reason = models.CharField(max_length=30, blank=True)
    advice = models.TextField(blank=True)

    # Not stored. The process that queued the job is told through it when a worker is done.
    announcement: Announcement | None = None

    class Meta:
        abstract = True

    @property
    def is_done(self) -> bool:
        return self.progress == self.Progress.DONE


class EncryptedModel(models.Model):
    """A model whose binary columns are encrypted, and bound to their row."""

    class Meta:
        abstract = True

    def seal(self, column: str, plain: bytes) -> None:
        setattr(self, column, vault.seal(plain, self.associated_data(column)))

    def unseal(self, column: str) -> bytes:
        return vault.unseal(getattr(self, column), self.associated_data(column))

    @property
    def owner(self) -> str:
        """Whose row this is, as its ciphertext is bound to it.

        So a row cannot be handed to someone else.
        """
        return ""

    def associated_data(self, column: str) -> str:
        """What a column's ciphertext is bound to. A model with stored rows must keep its name."""
        return f"{self._meta.model_name} {self.pk} {column} {self.owner}".strip()
