"""Finish an erasure by searching the logs, which takes too long for its own transaction."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from uuid import UUID

import msgspec
from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from ml import Gallery, Template
from ml.engine.gallery import summarise
from ml.errors import PoorFrameError
from ml.images import decode_image
from webapp.attempts.frames import mark_as_poor
from webapp.attempts.models import Decision, PendingErasure, Probe
from webapp.core.database import truncate_write_ahead_log, write_transaction
from webapp.core.engine import scoring_engine
from webapp.core.images import decrypt_frame
from webapp.core.jobs import stopping
from webapp.core.models import SiteRecord
from webapp.core.queues import LONG, send
from webapp.core.vault import VaultError
from webapp.people.models import Person
from webapp.privacy.mentions import remove_mentions

TASK = "carpus.erasures"
# Far under any threshold, so that their own misses go too, and one stranger's frame in a thousand.
_RECOGNISABLE_SCORE = 3
_MOST_FRAMES_IN_A_REQUEST = 100
_MOST_ERASURES_AT_ONCE = 200
# Each pass after the first is for the frames that were decided during the one before.
_PASSES = 3
_searching = threading.Lock()


def add(person: Person, images: list[list[bytes]], with_names: bool) -> None:
    """Keep what the search needs. Call it in the transaction that erases."""
    erasure = PendingErasure()
    erasure.seal("images", msgspec.msgpack.encode(images))
    if with_names:
        erasure.seal("names", msgspec.msgpack.encode([person.pk, person.external_id, person.name]))
    erasure.save(force_insert=True)
    SiteRecord.objects.update(erased_at=timezone.now())


def finish_now_or_soon() -> None:
    """Finish the erasures before the request is answered, or leave a long search to a worker."""
    _remove_names()
    if _unattributed_frames().count() <= _MOST_FRAMES_IN_A_REQUEST:
        finish_erasures(wait=settings.TASK_WAIT_SECONDS)
    if PendingErasure.objects.exists():
        truncate_write_ahead_log()
        send(LONG, TASK)


def finish_erasures(wait: float = 0) -> None:
    """Search the logs for everyone who has been erased. If it is cut short, it starts again."""
    if not _searching.acquire(timeout=wait):
        return
    try:
        while ids := list(
            PendingErasure.objects.values_list("pk", flat=True)[:_MOST_ERASURES_AT_ONCE]
        ):
            _remove_names()
            batch = PendingErasure.objects.filter(pk__in=ids)
            if not _FrameSearch(batch).delete_their_frames():
                return
            with write_transaction():
                batch.only("pk").delete()
                SiteRecord.objects.update(erased_at=timezone.now())
            truncate_write_ahead_log()
    finally:
        _searching.release()


def _remove_names() -> None:
    for erasure in list(PendingErasure.objects.exclude(names=b"").only("names")):
        with suppress(VaultError):
            remove_mentions(*msgspec.msgpack.decode(erasure.unseal("names")))
        with write_transaction():
            PendingErasure.objects.filter(pk=erasure.pk).update(names=b"")


def _unattributed_frames() -> QuerySet[Probe]:
    """The decided frames that are not known to show a wrist that is still enrolled."""
    missed = Q(attempt__decision__in=[Decision.NO_MATCH, Decision.RETRY])
    frames = Probe.objects.filter(missed | Q(attempt__reference=None), delete_at=None)
    return frames.exclude(attempt__decision="")


class _FrameSearch:
    """Compares the unattributed frames with the wrists of some erased people."""

    def __init__(self, erasures: QuerySet[PendingErasure]) -> None:
        self._erasures, self._engine = erasures, scoring_engine()
        self._wrists: list[list[Template]] = []

    def delete_their_frames(self) -> bool:
        """False if the process is stopping, and the search is unfinished."""
        searched: set[UUID] = set()
        for _ in range(_PASSES):
            frames = set(_unattributed_frames().values_list("pk", flat=True)) - searched
            if not frames or not self._gallery:
                break
            for frame_id in frames:
                if stopping.is_set():
                    return False
                self._check(frame_id)
            searched |= frames
        return True

    @cached_property
    def _gallery(self) -> Gallery[int]:
        gallery: Gallery[int] = Gallery()
        for erasure_id in list(self._erasures.values_list("pk", flat=True)):
            with suppress(PendingErasure.DoesNotExist, VaultError):
                sealed = PendingErasure.objects.get(pk=erasure_id).unseal("images")
                for templates in filter(None, map(self._extract, msgspec.msgpack.decode(sealed))):
                    gallery.put(len(self._wrists), summarise(templates))
                    self._wrists.append(templates)
        return gallery

    def _extract(self, files: Iterable[bytes]) -> list[Template]:
        templates = []
        for file in files:
            with suppress(PoorFrameError):
                templates.append(self._engine.extract(decode_image(file)))
        return templates

    def _check(self, frame_id: UUID) -> None:
        try:
            probe = self._engine.extract(decrypt_frame(Probe.objects.get(pk=frame_id)))
        except (Probe.DoesNotExist, VaultError):
            return
        except PoorFrameError:
            with write_transaction():
                mark_as_poor(frame_id)
            return
        matches = self._gallery.search(
            self._engine, probe, lambda keys: {key: self._wrists[key] for key in keys}
        )
        if any(match.score >= _RECOGNISABLE_SCORE for _, match in matches):
            with write_transaction():
                Probe.objects.filter(pk=frame_id).delete()
