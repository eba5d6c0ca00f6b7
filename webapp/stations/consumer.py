from channels.generic.websocket import AsyncWebsocketConsumer


class SocketConsumer(AsyncWebsocketConsumer):
    """Refuses the handshake, unless a subclass knows better."""

    async def connect(self) -> None:
        await self.close()

    def header(self, name: str) -> bytes:
        return bytes(dict(self.scope["headers"]).get(name.encode(), b""))
