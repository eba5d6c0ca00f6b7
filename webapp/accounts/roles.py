"""Who may do what. Pages, the API and sockets all ask this one table."""

from enum import StrEnum, auto

from django.db import models


class Role(models.TextChoices):
    ADMIN = "admin"
    OPERATOR = "operator"
    AUDITOR = "auditor"
    RECOGNISER = "recogniser"


# A recogniser is a program, and has no use for the console.
STAFF_ROLES = [choice for choice in Role.choices if choice[0] != Role.RECOGNISER]
# The roles that can be limited to stations and groups.
LIMITED_ROLES = (Role.OPERATOR, Role.RECOGNISER)


class Right(StrEnum):
    SEE_PEOPLE = auto()
    SEE_OUTCOMES = auto()
    VERIFY = auto()
    IDENTIFY = auto()
    OPERATE = auto()
    ADD_PEOPLE = auto()
    UNLOCK = auto()
    REVIEW = auto()
    ADMINISTER = auto()


_RECOGNISING = frozenset({Right.VERIFY, Right.IDENTIFY, Right.SEE_OUTCOMES})
RIGHTS: dict[str, frozenset[Right]] = {
    Role.ADMIN: frozenset(Right),
    Role.OPERATOR: _RECOGNISING | {Right.SEE_PEOPLE, Right.OPERATE, Right.ADD_PEOPLE},
    Role.AUDITOR: frozenset({Right.SEE_PEOPLE, Right.SEE_OUTCOMES, Right.REVIEW}),
    Role.RECOGNISER: _RECOGNISING,
}
