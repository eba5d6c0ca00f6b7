"""Enrol from a folder, one person's side at a time."""

import re
from collections.abc import Sequence

from django.core.files import File

from webapp.accounts.models import Actor
from webapp.core.errors import Refusal
from webapp.core.models import row_reference
from webapp.enrolments.enrolling import await_enrolment, enrol_files, this_visit
from webapp.enrolments.models import Side
from webapp.people.search import person_with_id

_FOLDER = re.compile(r"(?:.*/)?([^/]+)[/_ -](l|r|left|right)", re.IGNORECASE)


def enrol_folder(*, folder: str, files: Sequence[File[bytes]], actor: Actor) -> str:
    """Enrol the images of one folder, and say how it went.

    `folder` ends in a person's ID and a side. One that is already enrolled is passed over.
    """
    if not (found := _FOLDER.fullmatch(folder)):
        raise Refusal("invalid", "Name the folder by the ID and the side, as in A-1/left or A-1_L.")
    side = Side.LEFT if found[2].lower().startswith("l") else Side.RIGHT
    person = person_with_id(found[1].strip(), actor)
    if person.enrolments.active().filter(side=side).exists():
        return "Already enrolled"
    # Both sides of a new person come from one folder, and the first vouches for the second.
    own = person.enrolments.active().filter(
        actor=row_reference(actor), created_at__range=this_visit()
    )
    enrolment = enrol_files(
        person=person, side=side, files=files, actor=actor, is_vouched_for=own.exists()
    )
    return "Enrolled" if await_enrolment(enrolment) else "Still being checked"
