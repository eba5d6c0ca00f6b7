"""Tell whether the site can make decisions."""

import os
import time
from http import HTTPStatus

from django.core.cache import cache

from webapp.core.database import write_transaction
from webapp.core.errors import Refusal
from webapp.core.models import SiteRecord, WriteCheck

_WORKER_SILENCE_SECONDS = 15
_FRAME_BYTES = 2**19


def record_worker_heartbeat() -> None:
    cache.set("worker", True, _WORKER_SILENCE_SECONDS)


class _WriteChecker:
    """Writes to the database at most once a second while all is well, since anyone may ask."""

    def __init__(self) -> None:
        self.has_failed = False
        self._next_at = 0.0

    def check(self) -> None:
        if not self.has_failed and time.monotonic() < self._next_at:
            return
        # A full disk may still have room for a few bytes, though not for a frame.
        filler = os.urandom(_FRAME_BYTES if self.has_failed else 1)
        with write_transaction():
            WriteCheck.objects.create(filler=filler).delete()
        self.has_failed, self._next_at = False, time.monotonic() + 1


_writes = _WriteChecker()


def note_database_failure() -> None:
    _writes.has_failed = True


def require_ready() -> None:
    """Refuse unless the database takes a write and a worker has lately been at work."""
    SiteRecord.current()
    _writes.check()
    if not cache.get("worker"):
        raise Refusal("no_worker", "No worker is ready.", HTTPStatus.SERVICE_UNAVAILABLE)
