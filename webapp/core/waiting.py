"""Let a request wait for a row that a task or a socket is about to change."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING
from uuid import UUID
from weakref import WeakKeyDictionary

from django.conf import settings

from webapp.core.database import release_connection

if TYPE_CHECKING:
    from redis import Redis


class Announcement(threading.Event):
    """Set whenever a change of a row is announced."""

    # The row's new values, if the change was made in this process and its maker passed them on.
    changes: Mapping[str, object] = {}


# The database is the record. An announcement only saves the wait for the next look at it.
_LOOK_EVERY_SECONDS = 0.25
_waiting: WeakKeyDictionary[Announcement, UUID] = WeakKeyDictionary()
_lock = threading.Lock()


def subscribe(row: UUID) -> Announcement:
    changed = Announcement()
    with _lock:
        _waiting[changed] = row
    return changed


def wait_until(row: UUID, is_ready: Callable[[], bool]) -> bool:
    """Ask `is_ready` now, and after each change of the row. False if the time runs out."""
    changed = subscribe(row)
    return is_ready() or wait_for_change(changed, is_ready)


def wait_for_change(changed: Announcement, is_ready: Callable[[], bool]) -> bool:
    """Ask `is_ready` after each change of a subscribed row. False if the time runs out."""
    deadline = time.monotonic() + settings.TASK_WAIT_SECONDS
    while time.monotonic() < deadline:
        release_connection()
        changed.wait(_LOOK_EVERY_SECONDS)
        changed.clear()
        if is_ready():
            return True
    return False


def announce(*rows: UUID) -> None:
    _wake(rows)
    if settings.REDIS_URL:
        from redis import RedisError

        with suppress(RedisError):
            _redis().publish(_channel(), " ".join(row.hex for row in rows))


def pass_on(row: UUID, changes: Mapping[str, object]) -> None:
    """Give a row's committed changes to those in this process who wait for it."""
    for announcement in _announcements_of((row,)):
        announcement.changes = changes


def listen_to_other_processes() -> None:
    from redis import RedisError

    def listen() -> None:
        while True:
            with suppress(RedisError), _redis().pubsub(ignore_subscribe_messages=True) as news:
                news.subscribe(_channel())
                while True:
                    if message := news.get_message(timeout=1):
                        _wake(tuple(map(UUID, message["data"].decode().split())))
            time.sleep(0.5)

    threading.Thread(target=listen, name="announcements", daemon=True).start()


def _wake(rows: tuple[UUID, ...]) -> None:
    for announcement in _announcements_of(rows):
        announcement.set()


def _announcements_of(rows: tuple[UUID, ...]) -> list[Announcement]:
    with _lock:
        return [announcement for announcement, row in _waiting.items() if row in rows]


def _channel() -> str:
    return f"{settings.SITE.id}.changed"


@cache
def _redis() -> "Redis":
    from redis import Redis

    return Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2)
