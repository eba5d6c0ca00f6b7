"""Keep what happened at the door until the server has stored it, also across restarts."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from uuid import UUID, uuid4

import msgspec

from devicebridge.config import replacing
from devicebridge.errors import BridgeError
from devicebridge.protocol import DoorEvent, Happening

logger = logging.getLogger(__name__)

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
# A long backlog goes out a few at a time, so that it does not delay whoever is at the door.
_MOST_UNANSWERED = 5


class _Entry(msgspec.Struct, frozen=True):
    """`clock` is the monotonic clock, which means something only during the same `boot`."""

    kind: Happening
    boot: str
    clock: float
    time: float
    is_time_certain: bool


class _Contents(msgspec.Struct):
    """`ongoing` has what has begun and not ended, so that a restart does not report it again."""

    entries: dict[UUID, _Entry] = {}
    ongoing: set[Happening] = set()


class Journal:
    """The file is written on a thread of its own, so a slow or full disk never delays the lock."""

    most_entries = 10_000

    def __init__(self) -> None:
        self._contents = _Contents()
        self._sent: set[UUID] = set()
        self._boot = _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else uuid4().hex
        # The server's time of day less the monotonic clock. A Pi has no clock that keeps time.
        self._server_offset: float | None = None
        self._lock = threading.RLock()
        self._is_changed = threading.Event()

    @contextmanager
    def kept_in(self, path: Path) -> Iterator[None]:
        try:
            self._contents = msgspec.json.decode(path.read_bytes(), type=_Contents)
        except FileNotFoundError:
            pass
        except (OSError, msgspec.DecodeError) as error:
            logger.error("The door's unreported events in %s are lost: %s", path, error)
        stopping = threading.Event()
        saver = threading.Thread(target=self._keep_saving, args=(path, stopping), daemon=True)
        saver.start()
        try:
            yield
        finally:
            stopping.set()
            saver.join()

    def set_time(self, time_of_day: float) -> None:
        self._server_offset = time_of_day - time.monotonic()

    def add(self, kind: Happening, event_id: UUID | None = None) -> None:
        now, offset = time.monotonic(), self._server_offset
        time_of_day = time.time() if offset is None else now + offset
        entry = _Entry(kind, self._boot, now, time_of_day, is_time_certain=offset is not None)
        with self._lock:
            entries = self._contents.entries
            entries[event_id or uuid4()] = entry
            if len(entries) > self.most_entries:
                dropped = entries.pop(min(entries, key=lambda each: entries[each].kind != "exit"))
                logger.warning("Too many unreported events. Dropping an old %s.", dropped.kind)
            self._is_changed.set()

    def begin(self, kind: Happening) -> None:
        """Add an event, unless it is still going on."""
        with self._lock:
            if kind not in self._contents.ongoing:
                logger.warning("Door event: %s", kind)
                self._contents.ongoing.add(kind)
                self.add(kind)

    def end(self, *kinds: Happening, adding: Happening | None = None) -> None:
        """If any of these is going on, end it, and add the event that says so."""
        with self._lock:
            if self._contents.ongoing.intersection(kinds):
                self._contents.ongoing.difference_update(kinds)
                self._is_changed.set()
                if adding:
                    self.add(adding)

    def note_new_link(self) -> None:
        with self._lock:
            self._sent.clear()
            self.end("outage")

    def take_unsent(self) -> list[DoorEvent]:
        with self._lock:
            oldest = islice(self._contents.entries.items(), _MOST_UNANSWERED)
            unsent = {key: entry for key, entry in oldest if key not in self._sent}
            self._sent.update(unsent)
        return [self._as_report(key, entry) for key, entry in unsent.items()]

    def forget(self, event_id: UUID) -> None:
        with self._lock:
            self._sent.discard(event_id)
            if self._contents.entries.pop(event_id, None):
                self._is_changed.set()

    def _as_report(self, event_id: UUID, entry: _Entry) -> DoorEvent:
        clock = entry.clock if entry.boot == self._boot else None
        return DoorEvent(event_id, entry.kind, clock, entry.time, entry.is_time_certain)

    def _keep_saving(self, path: Path, stopping: threading.Event) -> None:
        while not stopping.is_set() or self._is_changed.is_set():
            if not self._is_changed.wait(0.1):
                continue
            with self._lock:
                self._is_changed.clear()
                data = msgspec.json.encode(self._contents)
            try:
                with replacing(path) as draft:
                    draft.write(data)
            except (BridgeError, OSError) as error:
                cause = error.__cause__ or error
                logger.error("Door events will not outlast a restart. %s: %s", path, cause)
