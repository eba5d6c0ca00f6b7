"""The socket of a kiosk page. It is told results, and nothing about who caused them."""

import json
import re
from typing import Any

from channels.db import database_sync_to_async

from devicebridge import protocol
from devicebridge.cards import LONGEST_PIN
from webapp.core.tokens import digest
from webapp.doors.kiosk import standby_state
from webapp.sockets.base import SocketConsumer
from webapp.stations import messaging
from webapp.stations.models import Station

_PIN = re.compile(f"PIN ([0-9]{{1,{LONGEST_PIN}}})")


class KioskConsumer(SocketConsumer):
    async def connect(self) -> None:
        if self.is_from_own_page and await self._station():
            await self.accept()
            await self.receive()
        else:
            await self.close()

    async def disconnect(self, code: int) -> None:
        await self.leave_group()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """Answer with the station's state. A message is the page's heartbeat, or a PIN."""
        if station := await self._station():
            await self.join(station.kiosk_group)
            if typed := _PIN.fullmatch(text_data or ""):
                await messaging.pass_on_typed(station, protocol.PinTyped(typed[1]))
            state = await database_sync_to_async(standby_state)(station)
            await self.send(json.dumps({"state": state}))
        else:
            await self.close()

    async def show(self, event: dict[str, Any]) -> None:
        if await self._station():
            await self.send(json.dumps({"state": event["state"], "advice": event["advice"]}))

    async def _station(self) -> Station | None:
        token = self.scope["url_route"]["kwargs"]["token"]
        return await Station.objects.filter(kiosk_digest=digest(token)).afirst()
