"""A copy of the audit log beside the key, one line of JSON an event, which holds ids alone.

It keeps the chain's head outside the database, and tells a restore what was erased or revoked
after the backup. Its order is that of its lines. No time in it is trusted to be in order.
"""

import logging
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http import HTTPStatus
from io import FileIO
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.db import Error, close_old_connections
from filelock import FileLock

from webapp.audit.models import Action, Event
from webapp.core.errors import Refusal
from webapp.site import Site, is_restored

logger = logging.getLogger(__name__)

MAC_CHARACTERS = 16
_TAIL_BYTES = 2**12
# More than the line of any harmless event, which is all that can wait for room.
_LINE_BYTES = 512
_LOOK_EVERY_SECONDS = 2
_lock = threading.Lock()


class Entry(msgspec.Struct, array_like=True):
    created_at: datetime
    sequence: int
    mac: str
    action: str
    subject: str
    details: dict[str, Any]

    @property
    def identity(self) -> str:
        return identity_of(self.sequence, self.created_at)

    def is_in_log(self) -> bool:
        return Event.objects.filter(sequence=self.sequence, created_at=self.created_at).exists()


def identity_of(sequence: int, created_at: datetime) -> str:
    """Tell an event from those that a copy of the site has given the same number.

    Its MAC would not do, since that changes with the key.
    """
    return f"{sequence} {created_at.astimezone(UTC).isoformat()}"


def own_ledger(site_id: str = "") -> Path:
    """The ledger that this database is copied to, as this site's or as that of `site_id`."""
    site: Site = settings.SITE
    name = site_id or site.id
    # Under release 0.1.0 a restored site kept its id, and put the time in its ledger's name.
    if not is_restored(name) and (old := Event.objects.filter(action=Action.SITE_RESTORED).first()):
        name += f".{old.created_at:%Y%m%d-%H%M%S-%f}"
    return site.ledger(name)


def entries(path: Path, action: str = "") -> Iterator[Entry]:
    """Read a ledger's entries, or only those of one action."""
    if path.exists():
        wanted = f'"{action}",'.encode() if action else b""
        with path.open("rb") as file:
            yield from _decoded(line for line in file if wanted in line)


def last_entry(path: Path) -> Entry | None:
    size, length = path.stat().st_size if path.exists() else 0, 0
    while length < size:
        length = min(size, 16 * length or _TAIL_BYTES)
        with path.open("rb") as file:
            file.seek(size - length)
            if last := next(_decoded(reversed(file.read().splitlines())), None):
                return last
    return None


def catch_up() -> None:
    """Append the events that the ledger lacks."""
    with _opened(path := own_ledger()) as file:
        events = Event.objects.filter(sequence__gt=_copied_up_to(path)).order_by("sequence")
        size = file.tell()
        with open(file.fileno(), "ab", closefd=False) as buffered:
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                buffered.write(b"\n")
            buffered.writelines(map(_line, events.iterator()))
        if file.tell() > size:
            os.fsync(file.fileno())


def require_room(events: list[Event]) -> None:
    """Refuse unless the ledger can take these events, and all that it lacks before them.

    Nothing stays written, because their transaction may yet be rolled back.
    """
    try:
        with _opened(path := own_ledger()) as file:
            last, size = last_entry(path), file.tell()
            lacking = max(0, events[0].sequence - (last.sequence if last else 0))
            needed = lacking * _LINE_BYTES + sum(len(_line(event)) for event in events)
            try:
                while needed > 0:
                    needed -= file.write(b" " * min(needed, 2**20))
            finally:
                file.truncate(size)
    except OSError as error:
        logger.error("The ledger cannot be written: %s", error)
        message = (
            "Nothing was changed, because the ledger beside the site's key cannot be written, and "
            "a restore would undo the change. An admin must make room on that disk."
        )
        raise Refusal("unavailable", message, HTTPStatus.SERVICE_UNAVAILABLE, 5) from error


def try_to_catch_up() -> None:
    try:
        catch_up()
    except (Error, OSError) as error:
        logger.error("The ledger is behind: %s", error)


@contextmanager
def catching_up_in_background() -> Iterator[None]:
    """Keep copying other processes' events, and any whose copying failed, into the ledger.

    On several machines, each one's ledger is whole, so a restore needs no other's disk.
    """
    is_over = threading.Event()

    def follow() -> None:
        while not is_over.is_set():
            try_to_catch_up()
            close_old_connections()
            is_over.wait(_LOOK_EVERY_SECONDS)

    thread = threading.Thread(target=follow, name="ledger", daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join(5)


@contextmanager
def _opened(path: Path) -> Iterator[FileIO]:
    with _lock, FileLock(f"{path}.lock", poll_interval=0.002), FileIO(path, "a+") as file:
        yield file


def _copied_up_to(path: Path) -> int:
    """The sequence number of the last event that the ledger and the log have in common."""
    if not (last := last_entry(path)):
        return 0
    if last.is_in_log():
        return last.sequence
    # The database has gone back, and what it writes now is numbered as the events that it lost.
    times = dict(Event.objects.values_list("sequence", "created_at"))
    shared = (
        each.sequence for each in entries(path) if times.get(each.sequence) == each.created_at
    )
    return max(shared, default=0)


def _line(event: Event) -> bytes:
    entry = Entry(*(getattr(event, name) for name in Entry.__struct_fields__))
    entry.mac = entry.mac[:MAC_CHARACTERS]
    return msgspec.json.encode(entry) + b"\n"


def _decoded(lines: Iterable[bytes]) -> Iterator[Entry]:
    for line in lines:
        # A crash may have cut a line short. The next catch-up wrote it again.
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            yield msgspec.json.decode(line, type=Entry)
