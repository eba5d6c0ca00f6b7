"""Let a request wait for a row that a task or a socket is about to change."""

import threading
import time
from collections.abc import Callable
from uuid import UUID
from weakref import WeakValueDictionary

from django.conf import settings

# The database is the record. An announcement only saves the wait for the next look at it.
_LOOK_EVERY_SECONDS = 0.25
_waiting: WeakValueDictionary[UUID, threading.Event] = WeakValueDictionary()


def wait_until(row: UUID, is_ready: Callable[[], bool]) -> bool:
    changed = _waiting.setdefault(row, threading.Event())
    deadline = time.monotonic() + settings.TASK_WAIT_SECONDS
    while not is_ready():
        if time.monotonic() >= deadline:
            return False
        changed.wait(_LOOK_EVERY_SECONDS)
        changed.clear()
    return True


def announce(row: UUID) -> None:
    if changed := _waiting.get(row):
        changed.set()
