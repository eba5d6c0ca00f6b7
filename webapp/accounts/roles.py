"""Who may do what. Pages, the API and sockets all ask this one table."""

from enum import StrEnum, auto

from django.db import models


class Role(models.TextChoices):
    ADMIN = "admin"
    OPERATOR = "operator"
    AUDITOR = "auditor"


class Right(StrEnum):
    SEE_PEOPLE = auto()
    OPERATE = auto()
    REVIEW = auto()
    ADMINISTER = auto()


RIGHTS: dict[str, frozenset[Right]] = {
    Role.ADMIN: frozenset(Right),
    Role.OPERATOR: frozenset({Right.SEE_PEOPLE, Right.OPERATE}),
    Role.AUDITOR: frozenset({Right.SEE_PEOPLE, Right.REVIEW}),
}
