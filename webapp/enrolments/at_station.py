"""Enrol from a station's camera, for a program."""

from django.core.files.base import ContentFile

from webapp.accounts.models import ApiKey
from webapp.enrolments.enrolling import enrol_files
from webapp.enrolments.models import Enrolment
from webapp.people.consent import require_consent
from webapp.people.models import Person
from webapp.stations.awaiting import await_wrist
from webapp.stations.captures import capture_frame
from webapp.stations.holding import held_for_call
from webapp.stations.models import Station

_PROMPTS = (
    "1 of 3: flat to the camera.",
    "2 of 3: rolled a little towards the thumb.",
    "3 of 3: rolled a little the other way.",
)


def enrol_at_station(
    *, person: Person, side: str, station: Station, actor: ApiKey, replace: bool
) -> Enrolment:
    """Capture three samples, each once the wrist is good and still, and queue the enrolment."""
    require_consent(person)
    files = []
    with held_for_call(station=station, key=actor) as hold:
        for number, prompt in enumerate(_PROMPTS, 1):
            await_wrist(hold, prompt)
            files.append(ContentFile(capture_frame(station=station), f"Capture {number}"))
    return enrol_files(
        person=person, side=side, files=files, actor=actor, replace=replace, station=station
    )
