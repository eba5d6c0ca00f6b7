"""A copy of the audit log beside the key, one line of JSON an event, which holds ids alone.

It keeps the chain's head outside the database, and tells a restore what was erased or revoked
after the backup.
"""

import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from django.conf import settings
from django.db import Error, close_old_connections
from filelock import FileLock

from webapp.audit.models import Event

logger = logging.getLogger(__name__)

MAC_CHARACTERS = 16
_TAIL_BYTES = 2**16
_LOOK_EVERY_SECONDS = 2
_lock = threading.Lock()


class Entry(msgspec.Struct, array_like=True):
    created_at: datetime
    sequence: int
    mac: str
    action: str
    subject: str
    details: dict[str, Any]


def entries() -> Iterator[Entry]:
    if settings.SITE.ledger.exists():
        with settings.SITE.ledger.open("rb") as file:
            yield from _decoded(file)


def catch_up() -> None:
    path = settings.SITE.ledger
    with _lock, FileLock(f"{path}.lock", poll_interval=0.002), path.open("a+b") as file:
        file.seek(max(0, file.tell() - _TAIL_BYTES))
        tail = file.read()
        events = Event.objects.order_by("created_at")
        if last := next(_decoded(reversed(tail.splitlines())), None):
            events = events.filter(created_at__gt=last.created_at)
        size = file.tell()
        if tail and not tail.endswith(b"\n"):
            file.write(b"\n")
        for row in events.values_list(*Entry.__struct_fields__).iterator():
            entry = Entry(*row)
            entry.mac = entry.mac[:MAC_CHARACTERS]
            file.write(msgspec.json.encode(entry) + b"\n")
        if file.tell() > size:
            file.flush()
            os.fsync(file.fileno())


def keep_up_with_others() -> None:
    """On several machines, each one's ledger is whole, so a restore needs no other's disk."""

    def follow() -> None:
        while True:
            try:
                catch_up()
            except (Error, OSError) as error:
                logger.error("The ledger is behind: %s", error)
            close_old_connections()
            time.sleep(_LOOK_EVERY_SECONDS)

    threading.Thread(target=follow, name="ledger", daemon=True).start()


def _decoded(lines: Iterable[bytes]) -> Iterator[Entry]:
    for line in lines:
        # A crash may have cut a line short. The next catch-up wrote it again.
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            yield msgspec.json.decode(line, type=Entry)
