from contextlib import suppress
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer


class SocketConsumer(AsyncWebsocketConsumer):
    """Refuses the handshake, unless a subclass knows better."""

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
        return self.header("origin").partition(b"://")[2] == self.header("host")

    def header(self, name: str) -> bytes:
        return bytes(dict(self.scope["headers"]).get(name.encode(), b""))
