"""The station's one socket to the server."""

import logging
import math
import random
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from socket import IPPROTO_TCP
from typing import NoReturn
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from devicebridge import protocol
from devicebridge.config import Config
from devicebridge.errors import BridgeError, DisplacedError, RefusedError, RestartNeededError
from devicebridge.trust import fetch_certificate, tls_context

logger = logging.getLogger(__name__)

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0


def socket_address(server: str, path: str) -> str:
    try:
        parts = urlsplit(server)
        well_formed = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        well_formed = False
    if not well_formed:
        raise BridgeError(f"'{server}' is no server address. It looks like https://carpus.example.")
    if parts.scheme == "http" and parts.hostname not in LOOPBACK_HOSTS:
        raise BridgeError("Frames leave this machine only encrypted. Use an https:// address.")
    return f"{parts.scheme.replace('http', 'ws')}://{parts.netloc}/{path}"


@contextmanager
def dial(server: str, path: str, secret: str, pinned: str = "") -> Iterator[ClientConnection]:
    try:
        with connect(
            socket_address(server, path),
            additional_headers={"Authorization": f"Bearer {secret}"},
            ssl=tls_context(pinned) if urlsplit(server).scheme == "https" else None,
            compression=None,
            proxy=None,
            ping_interval=protocol.HEARTBEAT_SECONDS,
            ping_timeout=2 * protocol.HEARTBEAT_SECONDS,
            close_timeout=1,
        ) as socket:
            _give_up_on_stalled_sends(socket)
            yield socket
    except ssl.SSLCertVerificationError as error:
        raise BridgeError(
            f"The certificate of {server} is not trusted ({error.verify_message}). If it has been "
            "replaced, pair again with the command from its Stations page."
        ) from error
    except (OSError, WebSocketException) as error:
        if isinstance(error, InvalidStatus) and error.response.status_code == HTTPStatus.FORBIDDEN:
            raise RefusedError(
                "The server refused this station. Get a new pairing code from its Stations page."
            ) from error
        closing = error.rcvd if isinstance(error, ConnectionClosed) else None
        if closing and closing.code == protocol.DISPLACED:
            raise DisplacedError(
                "Another bridge has connected with this station's credential. Stop one of the "
                "two, or add a station for it on the Stations page and pair it again."
            ) from error
        raise BridgeError(f"No link to {server} ({error}). Check that it is running.") from error


def _give_up_on_stalled_sends(socket: ClientConnection) -> None:
    """A send that blocks on a dead network also blocks the pings that would notice."""
    if sys.platform == "linux":
        from socket import TCP_USER_TIMEOUT

        # The server may already have answered and closed.
        with suppress(OSError):
            socket.socket.setsockopt(
                IPPROTO_TCP, TCP_USER_TIMEOUT, 2000 * protocol.HEARTBEAT_SECONDS
            )


def pair(server: str, code: str, pin: str = "") -> Config:
    is_encrypted = socket_address(server, "").startswith("wss")
    certificate = fetch_certificate(server, pin) if pin and is_encrypted else ""
    with dial(server, protocol.PAIRING_PATH, code, certificate) as socket:
        answer = protocol.decode_command(socket.recv(timeout=10))
    if not isinstance(answer, protocol.Paired):
        raise BridgeError("The server gave no credential. Check that both run the same version.")
    return Config(server, answer.station, answer.credential, certificate)


class Link:
    """Stays connected to the server, and remembers whether another bridge has taken its place."""

    # Coming back at once would leave neither bridge any time to work.
    seconds_after_displacement = 30.0

    def __init__(self, config: Config) -> None:
        self._config = config
        self._displaced_at = -math.inf

    def has_rival(self) -> bool:
        """A rival that is still running would have come back in this time."""
        return time.monotonic() < self._displaced_at + 4 * self.seconds_after_displacement

    def stay_connected(
        self, serve: Callable[[ClientConnection], None], on_outage: Callable[[], None]
    ) -> NoReturn:
        config, pause = self._config, _FIRST_PAUSE
        while True:
            try:
                with dial(
                    config.server, protocol.STATION_PATH, config.credential, config.certificate
                ) as socket:
                    logger.info("Connected to %s as %s", config.server, config.station)
                    pause = _FIRST_PAUSE
                    serve(socket)
            except (RefusedError, RestartNeededError):
                raise
            except DisplacedError as error:
                logger.error("%s", error)
                self._displaced_at, pause = time.monotonic(), self.seconds_after_displacement
            except BridgeError as error:
                logger.warning("%s", error)
                on_outage()
            # The jitter keeps a site's stations from all dialling at once after a restart.
            time.sleep(pause * random.uniform(0.7, 1.3))
            pause = min(2 * pause, _LONGEST_PAUSE)
