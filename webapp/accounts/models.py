from django.contrib.auth.models import AbstractUser
from django.db import models

from webapp.accounts.roles import RIGHTS, Right, Role


class Actor(models.Model):
    """Whoever acts on the site: a member of staff, or a program with a key."""

    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        abstract = True

    @property
    def rights(self) -> frozenset[Right]:
        return RIGHTS.get(self.role, frozenset())


class Staff(AbstractUser, Actor):
    # A new one ends all their sessions for good.
    session_salt = models.CharField(max_length=50, blank=True, default="")

    class Meta:
        ordering = ("username",)

    def __str__(self) -> str:
        return self.username

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.session_salt


class ApiKey(Actor):
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    is_revoked = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    # Django REST framework takes a key for the request's user.
    is_authenticated = True

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return f"{self.name} (API key)"
