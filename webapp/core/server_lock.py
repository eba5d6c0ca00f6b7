"""Keep a second process off an embedded site."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock, Timeout

from webapp.site import SiteError


@contextmanager
def exclusive_server_lock() -> Iterator[None]:
    """Hold the lock on the data folder, or fail if a server has it.

    The broker and the channel layer are in memory, so a second server would lose messages.
    """
    try:
        lock = FileLock(settings.SITE.folder / "server.lock").acquire(timeout=0)
    except Timeout:
        raise SiteError(
            f"Another server is running on {settings.SITE.folder}. Stop it first. To run several, "
            "set DATABASE_URL and REDIS_URL."
        ) from None
    with lock:
        yield
