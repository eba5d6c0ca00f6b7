"""Take a study's captures, and tell which are still missing."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from django.db.models import QuerySet
from django.db.models.functions import Length

from ml.arrays import Array
from ml.errors import PoorFrameError
from ml.images import encode_png
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.audit.trail import AuditActor
from webapp.core import idempotency
from webapp.core.database import write_transaction
from webapp.core.engine import engine
from webapp.core.errors import Refusal
from webapp.core.images import decode_frame, decrypt_frame
from webapp.core.models import SiteRecord
from webapp.lab import services
from webapp.lab.models import Study, StudyImage, Subject
from webapp.stations.captures import request_capture
from webapp.stations.models import Station

_COMPARED_WITH_OTHER_SIDE = 3


@dataclass(frozen=True)
class Series:
    """The captures of one side of one subject in one session."""

    subject: Subject
    session: int
    side: str

    @property
    def images(self) -> QuerySet[StudyImage]:
        return self.subject.images.filter(session=self.session, side=self.side)


@dataclass(frozen=True)
class SeriesProgress:
    series: Series
    taken: int
    missing: int


def progress_of(study: Study, subjects: list[Subject]) -> dict[Subject, list[SeriesProgress]]:
    """Each subject's series, in the order in which they are to be taken."""
    taken: dict[tuple[object, int, str], int] = defaultdict(int)
    images = StudyImage.objects.filter(subject__in=subjects, is_other_bank=False)
    for key in images.values_list("subject", "session", "side"):
        taken[key] += 1
    return {
        subject: [
            SeriesProgress(
                Series(subject, session, side),
                count := taken[subject.pk, session, side],
                study.captures - count,
            )
            for session in range(1, study.sessions + 1)
            for side in study.sides
        ]
        for subject in subjects
    }


def capture_at(*, station: Station, series: Series, actor: AuditActor) -> StudyImage:
    """Capture under the station's own bank, and then under the others if the plan has them.

    Nothing is kept unless every bank gave a frame.
    """
    _next_number(series)
    banks = [0, *(station.other_banks if series.subject.study.has_every_bank else ())]
    answers = [request_capture(station=station, bank=bank) for bank in banks]
    frames = [(answer.bank, decode_frame(answer.png)) for answer in answers]
    if len({bank for bank, _ in frames}) < len(frames):
        raise Refusal("capture_failed", f"{station} did not say which bank it used. Update it.")
    return _store(series, frames, station.name, actor)


def add_file(*, file: bytes, series: Series, actor: AuditActor) -> StudyImage:
    if series.subject.study.has_every_bank:
        raise Refusal("invalid", "This study takes every LED bank, so it needs a station.")
    return _store(series, [(0, decode_frame(file))], "", actor)


@write_transaction()
def remove_capture(*, series: Series, image_id: str, actor: AuditActor) -> None:
    """Remove an image, with those that the other banks gave in the same capture."""
    images = list(series.images.defer("image"))
    numbers = {image.number for image in images if str(image.pk) == image_id}
    for image in images:
        if image.number in numbers:
            services.remove(row=image, actor=actor)


def _store(
    series: Series, frames: list[tuple[int, Array]], station: str, actor: AuditActor
) -> StudyImage:
    # A poor frame is kept, or the failure to acquire could not be measured.
    flaws = [
        services.flaw_of_capture(frame, f"Under {bank} nm: " if place else "")
        for place, (bank, frame) in enumerate(frames)
    ]
    _refuse_earlier_wrist(series, frames[0][1])
    files = [encode_png(frame) for _, frame in frames]
    with write_transaction():
        number, images = _next_number(series), list[StudyImage]()
        for (bank, _), flaw, png in zip(frames, flaws, files, strict=True):
            image = StudyImage(
                subject=series.subject,
                session=series.session,
                side=series.side,
                number=number,
                bank=bank,
                is_other_bank=bool(images),
                station=station,
                flaw=flaw or "",
            )
            image.seal("image", png)
            images.append(image)
        _refuse_copy(images[0], files[0])
        StudyImage.objects.bulk_create(images)
        idempotency.record_effect(images[0])
        trail.record(actor, Action.LAB_ADDED, images[0])
    return images[0]


def _next_number(series: Series) -> int:
    study = series.subject.study
    if not Subject.objects.taking_part().filter(pk=series.subject.pk).exists():
        message = f"{series.subject} is no longer in the study."
        raise Refusal("withdrawn", message, HTTPStatus.CONFLICT)
    if not study.plans_for(series.session, series.side):
        raise Refusal("invalid", "The study's plan has no such session or side.")
    taken = series.images.values_list("number", flat=True)
    if free := set(range(1, study.captures + 1)) - set(taken):
        return min(free)
    message = f"Session {series.session} already has all its captures of the {series.side} side."
    raise Refusal("complete", message, HTTPStatus.CONFLICT)


def _refuse_earlier_wrist(series: Series, frame: Array) -> None:
    """The page captures by itself, so the last wrist may still be there when the next is due."""
    good = series.subject.study.images_under(0).filter(flaw="").order_by("-created_at")
    other_side = good.filter(subject=series.subject).exclude(side=series.side)
    message = ""
    if _matches(frame, own := list(other_side[:_COMPARED_WITH_OTHER_SIDE])):
        code, message = "other_side", f"This is their {own[0].side} wrist. Ask for the other one."
    elif _matches(frame, last := [image for image in good[:1] if image.subject != series.subject]):
        code, message = "other_subject", f"This is the wrist of {last[0].subject}, who came before."
    if message:
        raise Refusal(code, SiteRecord.current().name_scanned_part(message))


def _matches(frame: Array, images: list[StudyImage]) -> bool:
    with suppress(PoorFrameError):
        if templates := [engine().extract(decrypt_frame(image)) for image in images]:
            return engine().compare(engine().extract(frame), templates) >= engine().threshold
    return False


def _refuse_copy(image: StudyImage, png: bytes) -> None:
    stored = StudyImage.objects.filter(subject__study=image.subject.study_id)
    for other in stored.alias(size=Length("image")).filter(size=len(image.image)):
        if other.unseal("image") == png:
            message = f"The study already has this image, of {other.subject}."
            raise Refusal("duplicate_image", message, HTTPStatus.CONFLICT)
