from http import HTTPStatus
from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from webapp.accounts.roles import LIMITED_ROLES, RIGHTS, Right, Role
from webapp.core.errors import Refusal
from webapp.core.models import EncryptedModel


class Actor(models.Model):
    """Whoever acts on the site: a member of staff, or a program with a key."""

    role = models.CharField(max_length=10, choices=Role)
    # Empty for no limit. They are not relations, so removing the last one widens nothing.
    station_ids = models.JSONField(default=list, blank=True)
    group_ids = models.JSONField(default=list, blank=True)
    # The stations that an operator may unlock by hand.
    door_ids = models.JSONField(default=list, blank=True)
    # True only of operators from before doors had to be named.
    has_every_door = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def rights(self) -> frozenset[Right]:
        rights = RIGHTS.get(self.role, frozenset())
        if self.role == Role.OPERATOR and (self.has_every_door or self.door_ids):
            rights |= {Right.UNLOCK}
        # A new person is in no group.
        return rights - {Right.ADD_PEOPLE} if self.has_group_limit else rights

    @property
    def has_station_limit(self) -> bool:
        return bool(self.station_ids) and self.role in LIMITED_ROLES

    @property
    def has_group_limit(self) -> bool:
        return bool(self.group_ids) and self.role in LIMITED_ROLES

    @property
    def may_see_cards(self) -> bool:
        """A card's number is enough to copy many kinds of card."""
        return Right.ADMINISTER in self.rights

    def may_unlock(self, station_id: UUID) -> bool:
        has_door = (
            self.role == Role.ADMIN or self.has_every_door or str(station_id) in self.door_ids
        )
        return has_door and Right.UNLOCK in self.rights

    def may_use_station(self, station_id: UUID | None) -> bool:
        """Whether they may take images from this station. None stands for an upload."""
        return not self.has_station_limit or str(station_id) in self.station_ids

    def require_station(self, station_id: UUID | None) -> None:
        if not self.may_use_station(station_id):
            message = f"{self} may capture only at their own stations, and may not upload images."
            raise Refusal("permission_denied", message, HTTPStatus.FORBIDDEN)


class Staff(AbstractUser, Actor):
    # A new one ends all their sessions for good.
    session_salt = models.CharField(max_length=50, blank=True, default="")
    # A digest of the issuer and the subject by which a provider knows them. None for local staff.
    company_id = models.CharField(max_length=64, null=True, blank=True, unique=True, editable=False)

    class Meta:
        ordering = ("username",)

    def __str__(self) -> str:
        return self.username

    @property
    def is_local(self) -> bool:
        return self.company_id is None

    def require_local(self) -> None:
        """Refuse a password or a link to company staff, since it would outlast their role."""
        if not self.is_local:
            message = f"{self} signs in at the company's provider, and has no password here."
            raise Refusal("company_account", message, HTTPStatus.CONFLICT)

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.session_salt


class ApiKey(Actor):
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    is_revoked = models.BooleanField(default=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    # Django REST framework takes a key for the request's user.
    is_authenticated = True

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return f"{self.name} (API key)"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


def actor_of(reference: str) -> Actor | None:
    """The member of staff or the key that a row reference names. None for anything else."""
    kind, _, row_id = reference.partition(":")
    if kind == Staff._meta.model_name:
        return Staff.objects.get(pk=row_id)
    return ApiKey.objects.get(pk=row_id) if kind == ApiKey._meta.model_name else None


class SignInSettings(EncryptedModel):
    """The one row that says how staff sign in. Company sign-in is off while it has no issuer."""

    requires_second_factor = models.BooleanField(default=False)
    issuer = models.CharField(max_length=500)
    client_id = models.CharField("client ID", max_length=191)
    sealed_secret = models.BinaryField(default=b"")
    scopes = models.CharField(max_length=500, blank=True, default="profile email")
    roles_claim = models.CharField("claim with the roles", max_length=200, default="roles")
    admin_values = models.TextField("values that make an admin", max_length=2000, blank=True)
    operator_values = models.TextField("values that make an operator", max_length=2000, blank=True)
    auditor_values = models.TextField("values that make an auditor", max_length=2000, blank=True)
    session_hours = models.PositiveSmallIntegerField(
        "hours until they must sign in again",
        default=8,
        validators=[MinValueValidator(1), MaxValueValidator(12)],
    )

    def __str__(self) -> str:
        return "the sign-in settings"

    @classmethod
    def current(cls) -> "SignInSettings":
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def stored(cls) -> "SignInSettings":
        """The row, which is made when it is first wanted for a change."""
        return cls.objects.get_or_create(pk=1)[0]

    @property
    def owner(self) -> str:
        return f"{self.issuer} {self.client_id}"
