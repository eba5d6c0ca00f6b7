"""Dirt on a station's window, as the frames of the latest people there show it."""

from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet

from ml import Template
from ml.arrays import Array
from ml.engine.window import FEWEST_PEOPLE, is_window_dirty
from ml.errors import PoorFrameError
from webapp.attempts.models import RECOGNISED, Attempt, Probe, WindowCheck
from webapp.core.database import write_transaction
from webapp.core.engine import engine
from webapp.core.images import decrypt_frame
from webapp.incidents.models import IncidentKind
from webapp.incidents.reporting import report_incident
from webapp.stations.models import Station

_ATTEMPTS_LOOKED_AT = 200
_PEOPLE_TO_CHECK_A_WINDOW, _PEOPLE_TO_CHECK_A_MATCH = 8, 3


def recent_templates(station_id: UUID | None, other_than: UUID) -> list[Template]:
    """Of the latest people at a station. They show dirt that no other enrolment has seen."""
    templates = []
    if station_id:
        for frame in _latest_frames(station_id, _PEOPLE_TO_CHECK_A_MATCH, other_than):
            with suppress(PoorFrameError):
                templates.append(engine().extract(frame))
    return templates


def check_windows() -> None:
    """Look again at each station at which someone has been recognised since the last look."""
    checked = dict(WindowCheck.objects.values_list("station", "latest_attempt_at"))
    for station_id in Station.objects.values_list("pk", flat=True):
        latest = _recognised_at(station_id).values_list("created_at", flat=True).first()
        if latest == checked.get(station_id):
            continue
        frames = list(_latest_frames(station_id, _PEOPLE_TO_CHECK_A_WINDOW))
        is_dirty = len(frames) >= FEWEST_PEOPLE and is_window_dirty(engine(), frames)
        with write_transaction():
            if is_dirty and not stations_to_clean().filter(pk=station_id).exists():
                report_incident(IncidentKind.WINDOW_DIRTY, station_id)
            found = {"latest_attempt_at": latest, "is_dirty": is_dirty}
            WindowCheck.objects.update_or_create(station_id=station_id, defaults=found)


def stations_to_clean() -> QuerySet[Station]:
    return Station.objects.in_use().filter(windowcheck__is_dirty=True)


def _recognised_at(station_id: UUID) -> QuerySet[Attempt]:
    return Attempt.objects.filter(station=station_id, decision__in=RECOGNISED)


def _latest_frames(station_id: UUID, count: int, other_than: UUID | None = None) -> Iterator[Array]:
    """One of each person. Only a recognised frame is known to be of someone else than the rest."""
    attempts = _recognised_at(station_id)
    latest: dict[UUID, UUID] = {}
    for person, attempt in attempts.values_list("person", "pk")[:_ATTEMPTS_LOOKED_AT]:
        if person and person != other_than and len(latest) < count:
            latest.setdefault(person, attempt)
    return map(decrypt_frame, Probe.objects.filter(pk__in=latest.values()))
