"""The web server. Without Redis it also holds the workers."""

import gc
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack

import uvicorn
from django.conf import settings
from django.db import close_old_connections
from django.urls import get_resolver

from devicebridge.link import LOOPBACK_HOSTS
from devicebridge.protocol import MAX_MESSAGE_BYTES
from webapp.core.server_lock import exclusive_server_lock
from webapp.site import SiteError, database_url, open_site, public_url
from webapp.tls import Tls, own_certificate
from webapp.workers import running_workers


class Server:
    """Serves the site on one port.

    It takes the port when it is made, so that a busy one is reported before any other work.
    """

    def __init__(self, host: str, port: int, tls: Tls | None = None) -> None:
        if database_url() and not os.environ.get("REDIS_URL"):
            raise SiteError(
                "Set REDIS_URL too. Without it, servers that share a database would lose each "
                "other's messages."
            )
        if tls is None and host not in LOOPBACK_HOSTS:
            tls = own_certificate(open_site())
        self.tls = tls
        # Django reads its settings after this.
        os.environ["CARPUS_CERTIFICATE"] = str(tls.certificate) if tls else ""
        os.environ["CARPUS_PUBLIC_URL"] = public_url()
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
        exit_on_signals()

    def run(self, when_ready: Callable[[], None]) -> None:
        from webapp.asgi import application
        from webapp.audit.ledger import catching_up_in_background
        from webapp.core.waiting import listen_to_other_processes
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
        with ExitStack() as running:
            # Load now what the first request would otherwise wait for, or fail on.
            get_resolver().url_patterns  # noqa: B018
            if settings.REDIS_URL:
                listen_to_other_processes()
            else:
                running.enter_context(exclusive_server_lock())
                Station.objects.update(channel="")
                running.enter_context(running_workers())
            running.enter_context(catching_up_in_background())
            close_old_connections()
            tune_interpreter()
            when_ready()
            uvicorn.Server(config).run([self._socket])


def tune_interpreter() -> None:
    """Tune garbage collection and thread switching. Call it once everything is loaded."""
    gc.freeze()
    # The engine gives up the interpreter's lock hundreds of times a frame, and waits each time.
    sys.setswitchinterval(0.001)


def exit_on_signals() -> None:
    """Exit cleanly on SIGTERM and SIGHUP.

    The default would skip every clean-up. uvicorn raises the signal again after its own.
    """
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))
