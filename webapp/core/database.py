"""What the site needs of SQLite and of PostgreSQL alike."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from django.conf import settings
from django.db import OperationalError, connection, transaction

_WRITERS_LOCK = 0x43415250
_sqlite_writer_lock = threading.Lock()
_is_writing = ContextVar("is_writing", default=False)


@contextmanager
def write_transaction() -> Iterator[None]:
    """Run a transaction during which no other one runs, in any process. Keep it short.

    Nothing can come between a check and the write that rests on it, and ids grow in the order of
    commit.
    """
    if _is_writing.get():
        yield
        return
    with ExitStack() as turn:
        turn.callback(_is_writing.reset, _is_writing.set(True))
        if connection.vendor == "sqlite":
            # SQLite's own wait for its lock sleeps in long steps.
            turn.enter_context(_sqlite_writer_lock)
            if not settings.SITE.database.exists():
                raise OperationalError(f"{settings.SITE.database} has been deleted.")
        with transaction.atomic():
            transaction.on_commit(turn.close)
            if connection.vendor == "postgresql":
                connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [_WRITERS_LOCK])
            yield


def release_connection() -> None:
    """Give a pooled connection back. Call it before a wait."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def truncate_write_ahead_log() -> None:
    """Empty SQLite's write-ahead log, from which erased rows could still be read.

    A long reader, such as a backup, keeps it from finishing. Retention tries again each minute.
    """
    if connection.vendor != "sqlite":
        return
    with _sqlite_writer_lock, connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout=300")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")
