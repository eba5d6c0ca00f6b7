"""The server's end of a bridge's sockets."""

import logging
from typing import Any

from channels.db import database_sync_to_async
from django.utils import timezone

from devicebridge import protocol
from devicebridge.errors import ProtocolError
from webapp.core.tokens import bearer_token
from webapp.stations import captures, messaging, pairing
from webapp.stations.consumer import SocketConsumer
from webapp.stations.models import Station

logger = logging.getLogger(__name__)


class PairingConsumer(SocketConsumer):
    async def connect(self) -> None:
        code = bearer_token(self.header("authorization"))
        if paired := await database_sync_to_async(pairing.redeem_code)(code=code):
            await self.accept()
            await self.send(bytes_data=protocol.encode(paired))
        await self.close()


class BridgeConsumer(SocketConsumer):
    station: Station
    # A socket speaks for its station from its first status on, so `check` displaces no one.
    status: protocol.Status | None = None
    is_dropped = False

    async def connect(self) -> None:
        credential = bearer_token(self.header("authorization"))
        if station := await database_sync_to_async(pairing.station_with)(credential=credential):
            self.station = station
            await self.accept()
        else:
            await self.close()

    async def disconnect(self, code: int) -> None:
        if self.status:
            await self.channel_layer.group_discard(self.station.bridge_group, self.channel_name)
            if await Station.objects.filter(channel=self.channel_name).aupdate(channel=""):
                await messaging.show_status(self.station, None)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.is_dropped:
            return
        try:
            report = protocol.decode_report(bytes_data)
        except ProtocolError as error:
            logger.warning("Dropping station %s: %s", self.station.pk, error)
            await self._hang_up()
            return
        if isinstance(report, protocol.Status):
            await self._note(report)
        elif not self.status:
            await self._hang_up()
        elif isinstance(report, protocol.Preview):
            await messaging.show_frame(self.station, report.jpeg)
        else:
            await database_sync_to_async(captures.take_answer)(station=self.station, answer=report)

    async def command(self, event: dict[str, Any]) -> None:
        if self.is_dropped:
            return
        await self.send(bytes_data=event["data"])
        # A viewer that has just come needs the status before the next heartbeat.
        if isinstance(protocol.decode_command(event["data"]), protocol.Watch):
            await messaging.show_status(self.station, self.status)

    async def drop(self, event: dict[str, Any]) -> None:
        if event["keep"] != self.channel_name:
            await self._hang_up()

    async def _hang_up(self) -> None:
        if not self.is_dropped:
            self.is_dropped = True
            await self.close()

    async def _note(self, status: protocol.Status) -> None:
        is_first, self.status = self.status is None, status
        # Joining again on each heartbeat keeps the membership from expiring.
        await self.channel_layer.group_add(self.station.bridge_group, self.channel_name)
        still_paired = Station.objects.filter(credential_digest=self.station.credential_digest)
        if not await still_paired.aupdate(channel=self.channel_name, seen_at=timezone.now()):
            await self._hang_up()
            return
        await messaging.show_status(self.station, status)
        if is_first:
            await messaging.drop_bridges(self.station, keep=self.channel_name)
            await messaging.call_viewers(self.station)
