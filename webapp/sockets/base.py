import asyncio
import logging
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from channels.consumer import get_handler_name
from channels.db import aclose_old_connections
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings

from webapp.core.outages import as_refusal
from webapp.stations import messaging

logger = logging.getLogger(__name__)

_TRY_AGAIN_LATER = 1013


class _FromSocket(dict[str, Any]):
    """Marks a message as the socket's own.

    Channels hands over the socket's messages and the layer's alike.
    """


class SocketConsumer(AsyncWebsocketConsumer):
    """The base of every consumer. By itself, it refuses the handshake."""

    group = ""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        messaging.use_loop(asyncio.get_running_loop())

        async def receive_from_socket() -> dict[str, Any]:
            return _FromSocket(await receive())

        try:
            await super().__call__(scope, receive_from_socket, send)
        except Exception as error:
            if not (refusal := as_refusal(error)):
                raise
            # The other end dials again, and so joins its groups again.
            logger.warning("Closing a socket: %s", refusal.message)
            with suppress(OSError, RuntimeError):
                await send({"type": "websocket.close", "code": _TRY_AGAIN_LATER})
        finally:
            await aclose_old_connections()

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Unseal a message from the layer, and call its handler.

        Channels would visit the database's thread first, also for every preview frame.
        """
        if (
            event := message
            if isinstance(message, _FromSocket)
            else messaging.unseal_message(message, self.group)
        ):
            await getattr(self, get_handler_name(event))(event)

    async def join(self, group: str) -> None:
        """Join a group of the channel layer.

        Joining again on each heartbeat keeps the membership from expiring.
        """
        self.group = group
        await self.channel_layer.group_add(group, self.channel_name)

    async def leave_group(self) -> None:
        if self.group:
            await self.channel_layer.group_discard(self.group, self.channel_name)

    async def connect(self) -> None:
        await self.close()

    async def send(self, *args: Any, **kwargs: Any) -> None:
        # ASGI raises this if the other end has just gone, and `disconnect` must still run.
        with suppress(OSError):
            await super().send(*args, **kwargs)

    async def close(self, *args: Any, **kwargs: Any) -> None:
        with suppress(OSError):
            await super().close(*args, **kwargs)

    @property
    def is_from_own_page(self) -> bool:
        host = self.header("origin").partition(b"://")[2]
        public_host = urlsplit(settings.PUBLIC_URL).netloc.encode()
        return bool(host) and host in (self.header("host"), public_host)

    def header(self, name: str) -> bytes:
        return bytes(dict(self.scope["headers"]).get(name.encode(), b""))
