"""Enrol from a station's camera, for a program."""

from django.core.files.base import ContentFile

from webapp.accounts.models import ApiKey
from webapp.enrolments.enrolling import enrol_files
from webapp.enrolments.models import Enrolment
from webapp.enrolments.samples import POSES
from webapp.people.consent import require_consent
from webapp.people.models import Person
from webapp.stations.awaiting import await_wrist
from webapp.stations.captures import capture_frame
from webapp.stations.holding import held_for_call
from webapp.stations.models import Station


def enrol_at_station(
    *, person: Person, side: str, station: Station, actor: ApiKey, replace: bool
) -> Enrolment:
    """Capture three samples, each once the wrist is good and still, and queue the enrolment."""
    require_consent(person)
    files = []
    with held_for_call(station=station, key=actor) as hold:
        for number, pose in enumerate(POSES, 1):
            await_wrist(hold, f"{number} of {len(POSES)}: {pose}.")
            files.append(ContentFile(capture_frame(station=station), f"Capture {number}"))
    return enrol_files(
        person=person, side=side, files=files, actor=actor, replace=replace, station=station
    )
