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
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.db import Error, close_old_connections
from filelock import FileLock

from webapp.audit.models import Action, Event
from webapp.site import Site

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


def own_ledger() -> Path:
    """The path of the ledger that this site writes to.

    Each restore starts a new one, so that trying a backup out leaves the real site's alone.
    """
    restored = Event.objects.filter(action=Action.SITE_RESTORED).first()
    site: Site = settings.SITE
    return site.ledger(f".{restored.created_at:%Y%m%d-%H%M%S-%f}" if restored else "")


def entries(path: Path) -> Iterator[Entry]:
    if path.exists():
        with path.open("rb") as file:
            yield from _decoded(file)


def catch_up() -> None:
    path = own_ledger()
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


def catch_up_in_background() -> None:
    """Keep copying other processes' events into this machine's ledger.

    On several machines, each one's ledger is whole, so a restore needs no other's disk.
    """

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
