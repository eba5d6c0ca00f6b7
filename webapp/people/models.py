import unicodedata
import uuid
from datetime import datetime

from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.core.models import EncryptedModel
from webapp.people.validity import (
    Limit,
    first_moment,
    join_limit,
    last_moment,
    latest_clock_reading,
)


def fold_case_and_accents(text: str) -> str:
    """Remove letter case and accents from a text, for searching and comparing.

    Strokes are listed apart, since Unicode does not take one for an accent.
    """
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_STROKED))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


_STROKED = str.maketrans("øłđħ\u0131\0", "oldhi ")


def fold_id(external_id: str) -> str:
    """The form in which IDs are compared: letter case makes no difference."""
    return unicodedata.normalize("NFC", external_id.strip().casefold())


class Group(models.Model):
    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class Person(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    external_id = models.CharField("ID", max_length=100, unique=True)
    # Not unique, because release 0.1.0 stored IDs that differ in letter case alone.
    folded_id = models.TextField(editable=False, db_index=True, default="")
    name = models.CharField(max_length=200)
    search_text = models.TextField(editable=False, db_index=True)
    groups = models.ManyToManyField(Group, blank=True, related_name="people")
    is_suspended = models.BooleanField("suspended", default=False)
    # Their access ended then, as far as retention goes. None unless they are suspended.
    suspended_on = models.DateField(null=True, editable=False, db_index=True)
    valid_from = models.DateField(null=True, blank=True)
    valid_until = models.DateField(null=True, blank=True)
    # In the site's time zone. Without a time, the whole day counts.
    valid_from_time = models.TimeField(null=True, blank=True)
    valid_until_time = models.TimeField(null=True, blank=True)
    # As `read_card_number` spells it. Empty for someone who has no card.
    card_number = models.CharField(max_length=32, blank=True, db_index=True)
    # Their card and PIN together open a door, since they cannot or will not enrol.
    is_wrist_exempt = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # The day on which they were last enrolled or recognised, while they have biometrics here.
    last_contact = models.DateField(null=True, db_index=True)
    # The day on which those will be deleted, once the dashboard has given notice.
    expires_on = models.DateField(null=True, db_index=True)

    class Meta:
        ordering = ("search_text",)
        constraints = (
            models.UniqueConstraint(
                fields=["card_number"], condition=~models.Q(card_number=""), name="one_card_holder"
            ),
        )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("person", args=[self.pk])

    def rename(self, name: str, external_id: str) -> None:
        self.name, self.external_id = name, external_id
        self.folded_id = fold_id(external_id)
        self.search_text = fold_case_and_accents(f"{name} {external_id}")

    @property
    def has_consented(self) -> bool:
        return hasattr(self, "consent")

    @property
    def has_pin(self) -> bool:
        return hasattr(self, "pin")

    @property
    def name_and_id(self) -> str:
        return f"{self.name} (ID {self.external_id})"

    @property
    def starts(self) -> Limit:
        return join_limit(self.valid_from, self.valid_from_time)

    @property
    def ends(self) -> Limit:
        return join_limit(self.valid_until, self.valid_until_time)

    @property
    def is_in_date(self) -> bool:
        return self.is_valid_at(timezone.now())

    def is_valid_at(self, moment: datetime) -> bool:
        return first_moment(self.starts) <= latest_clock_reading(moment) <= last_moment(self.ends)


class PinKey(EncryptedModel):
    """The one row with the key under which PINs are hashed.

    It is random, and encrypted under the master key, so that every PIN outlives a rotation.
    """

    key = models.BinaryField()

    def __str__(self) -> str:
        return "the PIN key"


class Pin(EncryptedModel):
    """A PIN's digest. It is encrypted too, so that the table does not show who shares a PIN."""

    MISSES_ALLOWED = 10

    person = models.OneToOneField(Person, models.CASCADE, primary_key=True)
    digest = models.BinaryField()
    # Wrong PINs in a row.
    misses = models.PositiveSmallIntegerField(default=0)
    missed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"PIN of {self.pk}"

    @property
    def is_blocked(self) -> bool:
        return self.misses >= self.MISSES_ALLOWED


class ConsentText(models.Model):
    """One version of the consent statement.

    It is never changed: a new wording is a new version.
    """

    version = models.AutoField(primary_key=True)
    text = models.TextField(max_length=10_000)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ("-version",)
        get_latest_by = "version"

    def __str__(self) -> str:
        return self.text


class Consent(models.Model):
    person = models.OneToOneField(Person, models.CASCADE)
    text = models.ForeignKey(ConsentText, models.PROTECT)
    recorded_by = models.CharField(max_length=200)
    recorded_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Consent of {self.person_id}"


class ErasedId(EncryptedModel):
    """The digest of an erased person's ID, kept so that no import gives their consent back."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    digest = models.BinaryField()

    def __str__(self) -> str:
        return f"erased ID {self.pk}"
