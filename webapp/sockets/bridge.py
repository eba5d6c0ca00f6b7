"""The server's end of a bridge's sockets."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import UUID

from channels.db import database_sync_to_async
from django.conf import settings
from django.utils import timezone
from msgspec.structs import asdict

from devicebridge import __version__, protocol
from devicebridge.errors import ProtocolError
from webapp.core.tokens import bearer_token
from webapp.doors.credentials import PendingCredential, handle_credential
from webapp.doors.unattended import Stay, handle_arrival
from webapp.sockets.base import SocketConsumer
from webapp.sockets.door import DoorLink
from webapp.stations import captures, messaging, pairing
from webapp.stations.models import Station

logger = logging.getLogger(__name__)

_DOORS = ThreadPoolExecutor(64, "door")
# Nobody types faster than the door answers, so any more are dropped.
_MOST_TYPED_WAITING = 3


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
    sent_settings: protocol.Settings | None = None
    is_dropped = False
    arrival: asyncio.Future[None] | None = None
    stay: Stay | None = None
    is_next_try_waiting = False

    async def connect(self) -> None:
        credential = bearer_token(self.header("authorization"))
        if station := await database_sync_to_async(pairing.station_with)(credential=credential):
            self.station, self.door = station, DoorLink(station, self._send_command)
            # Wrists, cards and PINs take turns, since each may use up what came before it.
            self.turn, self.pending = asyncio.Lock(), PendingCredential()
            self.typings: set[asyncio.Future[None]] = set()
            await self.accept()
        else:
            await self.close()

    async def disconnect(self, code: int) -> None:
        if self.status:
            await self.leave_group()
            if await Station.objects.filter(channel=self.channel_name).aupdate(channel=""):
                await messaging.show_status(self.station, None)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.is_dropped:
            return
        try:
            report = protocol.decode_report(bytes_data)
        except ProtocolError as error:
            if self.status and self.status.release not in ("", __version__):
                logger.debug("Station %s, of another release: %s", self.station.pk, error)
                return
            logger.warning("Dropping station %s: %s", self.station.pk, error)
            await self._hang_up()
            return
        if isinstance(report, protocol.Status):
            await self._record_status(report)
        elif not self.status:
            await self._hang_up()
        elif isinstance(report, protocol.Preview):
            await messaging.show_frame(self.station, report.jpeg)
        elif isinstance(report, protocol.Presented):
            self._start_arrival(report)
        elif isinstance(report, protocol.Typed):
            self._start_typing(report)
        elif isinstance(report, protocol.DoorReport):
            await self.door.receive(report)
        else:
            await database_sync_to_async(captures.store_answer)(station=self.station, answer=report)

    async def command(self, event: dict[str, Any]) -> None:
        if self.is_dropped:
            return
        await self.send(bytes_data=event["data"])
        command = protocol.decode_command(event["data"])
        if isinstance(command, protocol.Settings):
            self.sent_settings = command
        # A viewer that has just come needs the status before the next heartbeat.
        elif isinstance(command, protocol.Watch):
            await messaging.show_status(self.station, self.status)

    async def unlock(self, event: dict[str, Any]) -> None:
        await self.door.unlock(UUID(event["id"]), event["since"], event["card"])

    async def renew_hold_open(self, event: dict[str, Any]) -> None:
        await self.door.renew_hold_open()

    async def typed(self, event: dict[str, Any]) -> None:
        # Someone who can write to Redis could otherwise play a sealed PIN back later.
        if abs(time.time() - event["at"]) < settings.UNLOCK_WITHIN_SECONDS:
            await self.receive(bytes_data=event["data"])

    async def _send_command(self, command: protocol.Command) -> None:
        await self.command({"data": protocol.encode(command)})

    def _start_arrival(self, presented: protocol.Presented) -> None:
        """Handle a wrist that has come, unless an earlier one is still being handled."""
        if self.arrival is None or self.arrival.done():
            if not (presented.is_again and self.stay):
                self.stay = Stay()
            self.arrival = asyncio.ensure_future(self._try_the_wrist())
        elif presented.is_again:
            # The try that asked for this one has only the kiosk left to tell.
            self.is_next_try_waiting = True

    async def _try_the_wrist(self) -> None:
        """On a thread of its own, since it waits for a frame that this consumer must receive."""
        in_thread = database_sync_to_async(handle_arrival, thread_sensitive=False, executor=_DOORS)
        self.is_next_try_waiting = True
        while self.is_next_try_waiting:
            self.is_next_try_waiting = False
            async with self.turn:
                await in_thread(station_id=self.station.pk, stay=self.stay, pending=self.pending)

    def _start_typing(self, typed: protocol.Typed) -> None:
        if len(self.typings) < _MOST_TYPED_WAITING:
            self.typings.add(typing := asyncio.ensure_future(self._take_typed(typed)))
            typing.add_done_callback(self.typings.discard)

    async def _take_typed(self, typed: protocol.Typed) -> None:
        """On a thread of its own, since it may wait for the confirmation of an unlock."""
        handle = database_sync_to_async(handle_credential, thread_sensitive=False, executor=_DOORS)
        async with self.turn:
            if await handle(station_id=self.station.pk, typed=typed, pending=self.pending):
                self.stay = Stay()
                # A bridge of 0.1.0 reports no release, and does not know this command.
                if self.status and self.status.release:
                    await self._send_command(protocol.LookAgain())

    async def drop(self, event: dict[str, Any]) -> None:
        if event["keep"] != self.channel_name:
            await self._hang_up(protocol.DISPLACED if event["keep"] else None)

    async def _hang_up(self, code: int | None = None) -> None:
        if not self.is_dropped:
            self.is_dropped = True
            await self.close(code)

    async def _record_status(self, status: protocol.Status) -> None:
        is_first, self.status = self.status is None, status
        self.door.note_status(status)
        await self.join(self.station.bridge_group)
        still_paired = Station.objects.filter(credential_digest=self.station.credential_digest)
        if not await still_paired.aupdate(
            channel=self.channel_name, seen_at=timezone.now(), reported=asdict(status)
        ):
            await self._hang_up()
            return
        await messaging.show_status(self.station, status)
        if is_first:
            await messaging.drop_bridges(self.station, keep=self.channel_name)
            await messaging.ask_viewers_to_watch(self.station)
        await self.station.arefresh_from_db(fields=["is_unattended", "bank"])
        wanted = protocol.Settings(self.station.is_unattended, self.station.bank)
        if wanted != self.sent_settings:
            await self._send_command(wanted)
        await self.door.answer_status()
