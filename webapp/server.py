"""The embedded set-up: uvicorn, a Celery worker and Celery beat in one process."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn
from celery.beat import Scheduler, Service
from django.conf import settings
from django.urls import get_resolver
from filelock import FileLock, Timeout

from devicebridge.link import LOOPBACK_HOSTS
from devicebridge.protocol import MAX_MESSAGE_BYTES
from webapp.celery import app
from webapp.site import SiteError, open_site
from webapp.tls import Tls, own_certificate


class Server:
    """Takes its port when it is made, so that a busy one is reported before any other work."""

    def __init__(self, host: str, port: int, tls: Tls | None = None) -> None:
        if tls is None and host not in LOOPBACK_HOSTS:
            tls = own_certificate(open_site())
        self.tls = tls
        # Django reads its settings after this.
        os.environ["CARPUS_SERVED_CERTIFICATE"] = str(tls.certificate) if tls else ""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise SiteError(
                f"Cannot listen on {host}, port {port}: {error}. Try another --port."
            ) from error
        # Accepted sockets inherit this. Without it each answer waits 40 ms for an acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        self.address = f"{'https' if tls else 'http'}://{name}:{self._socket.getsockname()[1]}"
        # uvicorn raises the signal again after its shutdown, and the default would skip clean-up.
        for stop in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, lambda *_: sys.exit(0))

    def run(self, when_ready: Callable[[], None]) -> None:
        from webapp.asgi import application
        from webapp.matching.engine import engine
        from webapp.stations.models import Station

        config = uvicorn.Config(
            application,
            ssl_certfile=self.tls.certificate if self.tls else None,
            ssl_keyfile=self.tls.private_key if self.tls else None,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=5,
        )
        with _only_server():
            # Load now what the first request would otherwise wait for, or fail on.
            engine()
            get_resolver().url_patterns  # noqa: B018
            Station.objects.update(channel="")
            with embedded_worker():
                when_ready()
                uvicorn.Server(config).run([self._socket])


@contextmanager
def _only_server() -> Iterator[None]:
    """The broker and the channel layer are in memory, so a second server would lose messages."""
    try:
        lock = FileLock(settings.SITE.folder / "server.lock").acquire(timeout=0)
    except Timeout:
        raise SiteError(f"Another server is running on {settings.SITE.folder}.") from None
    with lock:
        yield


@contextmanager
def embedded_worker() -> Iterator[None]:
    from webapp.matching.tasks import resume_work

    worker = app.WorkController(
        pool_cls="threads",
        concurrency=settings.WORKER_THREADS,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    threading.Thread(target=worker.start, name="celery-worker", daemon=True).start()
    threading.Thread(target=Service(app, scheduler_cls=Scheduler).start, name="celery-beat", daemon=True).start()
    resume_work()
    try:
        yield
    finally:
        worker.stop()
